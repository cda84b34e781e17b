# The same sources again, with 256-bit vectors. fstcore/__init__.py chooses at import.
foreach name : vector_kernels
  py.extension_module(
    name, '..' / name + '.pyx',
    c_args: '-mavx2',
    dependencies: libm, limited_api: '3.11', install: true, subdir: 'fstcore/avx2',
  )
endforeach
py.install_sources('__init__.py', subdir: 'fstcore/avx2')
