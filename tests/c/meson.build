# How hosts hand over their data: through the C API, and in the forms that C++ users hold.
c_tests = executable(
  'c-tests',
  files('mesh_source_test.cpp'),
  dependencies: [helpers_dep, shadowvol_dep],
  override_options: quickest,
)
test('c', c_tests, suite: 'core', timeout: 300)
