# One program holds the tests of every folder from lib/support to lib/service.
core_tests = executable(
  'core-tests',
  files(
    '../mesh/edge_set_test.cpp',
    '../service/errors_test.cpp',
    '../service/frames_test.cpp',
    '../service/memory_test.cpp',
    '../service/skipping_test.cpp',
    '../service/threads_test.cpp',
    '../silhouette/kernels_test.cpp',
    '../volume/volume_test.cpp',
  ),
  allocations,
  dependencies: [helpers_dep, internals_dep],
  override_options: quick,
)
test('core', core_tests, suite: 'core', timeout: 600)
