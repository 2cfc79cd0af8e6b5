penumbra_tests = executable(
  'penumbra-tests',
  files(
    'close_up_test.cpp',
    'grazing_test.cpp',
    'point_query_test.cpp',
    'sensor_shares_test.cpp',
    'umbra_test.cpp',
  ),
  allocations,
  dependencies: [helpers_dep, shadowvol_dep],
  override_options: quick,
)
test('penumbra', penumbra_tests, suite: 'core', timeout: 600)
