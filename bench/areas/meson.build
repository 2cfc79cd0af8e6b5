bench_sources += files('area_bench.cpp', 'cost_bench.cpp', 'spacecraft.cpp')
# Errors are measured by the tests' referee, and left out if that is not built.
if not is_disabler(get_variable('clipper_referee_dep', disabler()))
  bench_deps += clipper_referee_dep
  bench_args += '-DWITH_CLIPPER'
endif
