shared_module(
  'step',
  'step.cpp',
  name_prefix: '',
  dependencies: shadowvol_dep,
  build_by_default: extras['benchmarks'].enabled(),
)
