bench_sources = files(
  'embree_scene.cpp',
  'main.cpp',
  'ratios.cpp',
  'scenes.cpp',
  'silhouette_bench.cpp',
  'town.cpp',
  'workloads.cpp',
)
bench_args = []
bench_links = []
bench_deps = [
  internals_dep,
  model_dep,
  dependency('benchmark', required: extras['benchmarks'], disabler: true),
  dependency('assimp', required: extras['benchmarks'], disabler: true).partial_dependency(),
]

embree_prefix = get_option('embree4')
embree_lib = embree_prefix / 'lib'
if embree_prefix == ''
  bench_deps += cpp.find_library(
    'embree3',
    has_headers: 'embree3/rtcore.h',
    required: extras['benchmarks'],
    disabler: true,
  )
else
  # It needs the newer oneTBB and libstdc++ beside it, which both engines then run on. Only its
  # own headers are taken from there.
  bench_args += ['-DWITH_EMBREE4', '-idirafter', embree_prefix / 'include']
  bench_links = [embree_lib / 'libembree4.so', embree_lib / 'libtbb.so.12']
  bench_links += '-Wl,--allow-shlib-undefined'
endif

ogre = dependency('OGRE', version: ['>=1.12', '<1.13'], required: false, include_type: 'system')
if ogre.found()
  bench_sources += files('ogre_bench.cpp')
  bench_args += '-DWITH_OGRE'
  bench_deps += ogre
endif
foreach folder : ['service', 'sensor', 'points', 'rays', 'areas', 'suns', 'report']
  subdir(folder)
endforeach
if not is_disabler(painter_dep)
  subdir('gl')
  bench_deps += painter_dep
endif

executable(
  'shadowvol-bench',
  bench_sources,
  cpp_args: bench_args,
  link_args: bench_links,
  build_rpath: embree_prefix == '' ? '' : embree_lib,
  dependencies: bench_deps,
  build_by_default: extras['benchmarks'].enabled(),
)

subdir('sweep')
