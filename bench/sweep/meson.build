executable(
  'shadowvol-sweep',
  files('main.cpp', 'ray_referee.cpp', 'trials.cpp'),
  dependencies: [internals_dep, model_dep, get_variable('clipper_referee_dep', disabler())],
  override_options: ['optimization=2'],
  build_by_default: extras['benchmarks'].enabled(),
)
