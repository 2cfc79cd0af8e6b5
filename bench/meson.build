bench_sources = files('frame_bench.cpp', 'main.cpp', 'ratios.cpp', 'silhouette_bench.cpp', 'workloads.cpp')
bench_args = []
bench_deps = [
  internals_dep,
  model_dep,
  dependency('benchmark', required: extras['benchmarks'], disabler: true),
  dependency('assimp', required: extras['benchmarks'], disabler: true).partial_dependency(),
]

ogre = dependency('OGRE', version: ['>=1.12', '<1.13'], required: false, include_type: 'system')
if ogre.found()
  bench_sources += files('ogre_bench.cpp')
  bench_args += '-DWITH_OGRE'
  bench_deps += ogre
endif
if not is_disabler(painter_dep)
  bench_sources += files('gl_bench.cpp')
  bench_args += '-DWITH_GL'
  bench_deps += painter_dep
endif

executable('shadowvol-bench', bench_sources, cpp_args: bench_args, dependencies: bench_deps)
