# One program holds the tests of every folder from lib/support to lib/bvh, and of other internals.
core_tests = executable(
  'core-tests',
  files(
    '../bvh/bvh_test.cpp',
    '../cache/cache_test.cpp',
    '../cull/culling_test.cpp',
    '../frame/failures_test.cpp',
    '../frame/frames_test.cpp',
    '../frame/snapshot_test.cpp',
    '../jobs/cpu_quota_test.cpp',
    '../jobs/once_test.cpp',
    '../jobs/stretches_test.cpp',
    '../jobs/threads_test.cpp',
    '../mesh/edge_set_test.cpp',
    '../penumbra/shortcuts_test.cpp',
    '../scene/errors_test.cpp',
    '../sensor/counting_test.cpp',
    '../service/memory_test.cpp',
    '../silhouette/kernels_test.cpp',
    '../volume/volume_test.cpp',
  ),
  allocations,
  dependencies: [helpers_dep, internals_dep],
  override_options: quick,
)
test('core', core_tests, suite: 'core', timeout: 600)
