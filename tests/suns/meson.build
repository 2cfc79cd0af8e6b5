suns_tests = executable(
  'suns-tests',
  files('calls_test.cpp', 'embree_test.cpp', 'sky_test.cpp', 'sums_test.cpp'),
  allocations,
  dependencies: [helpers_dep, shadowvol_dep, embree],
  override_options: quick,
)
test('suns', suns_tests, suite: 'areas', timeout: 600)
