project(
  'fst-select', 'c', 'cython',
  version: '1.3.0',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')

# Without contraction or reassociation, every build rounds alike.
add_project_arguments(
  cc.get_supported_arguments('-fno-math-errno', '-fno-trapping-math', '-ffp-contract=off'),
  language: 'c',
)
checked = get_option('boundscheck') ? 'True' : 'False'
add_project_arguments(
  '-Xlanguage_level=3', '-Xcdivision=True', '-Xwraparound=False', '-Xauto_pickle=False',
  '-Xautotestdict=False', '-Xboundscheck=' + checked, '-Xinitializedcheck=' + checked,
  language: 'cython',
)

subdir('src/fstcore')
install_subdir('src/fst', install_dir: py.get_install_dir())
