kernels = [
  'answers', 'cells', 'copying', 'counting', 'cpu', 'hashing', 'lexicon',
  'multinomial', 'phrases', 'scanner', 'scores', 'subsets', 'texts', 'tokenising',
]
vector_kernels = [
  'bhattacharyya', 'likelihood', 'estimates', 'linear', 'minhash', 'pruning', 'refinement',
  'runs', 'screening', 'tuning', 'valuation',
]

libm = cc.find_library('m', required: false)
foreach name : kernels + vector_kernels
  py.extension_module(
    name, name + '.pyx',
    dependencies: libm, limited_api: '3.11', install: true, subdir: 'fstcore',
  )
  py.install_sources(name + '.pyi', subdir: 'fstcore')
endforeach

py.install_sources(
  '__init__.py', 'interrupt.py', 'py.typed',
  '__init__.pxd', 'bhattacharyya.pxd', 'counting.pxd', 'interrupt.pxd', 'scores.pxd',
  'types.pxd', 'vecmath.pxd',
  subdir: 'fstcore',
)

if host_machine.cpu_family() == 'x86_64' and cc.has_argument('-mavx2')
  subdir('avx2')
endif
