rays_tests = executable(
  'rays-tests',
  files('cancel_test.cpp', 'ray_query_test.cpp', 'surface_points_test.cpp'),
  include_directories: private_include,
  dependencies: [helpers_dep, shadowvol_dep],
  override_options: quick,
)
test('rays', rays_tests, suite: 'core', timeout: 600)
