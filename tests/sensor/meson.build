sensor_tests = executable(
  'sensor-tests',
  files(
    'methods_test.cpp',
    'refusals_test.cpp',
    'sensor_test.cpp',
    'shortcuts_test.cpp',
    'ties_test.cpp',
  ),
  allocations,
  include_directories: private_include,
  dependencies: [helpers_dep, shadowvol_dep],
  override_options: quick,
)
test('sensor', sensor_tests, suite: 'core', timeout: 600)

sensor_cases = executable(
  'sensor-cases',
  files('rig.cpp', 'views_test.cpp'),
  dependencies: cases_dep,
  override_options: quickest,
)
test(
  'sensor-cases',
  sensor_cases,
  args: '--gtest_filter=*' + (sanitized ? '-' + largest_cases : ''),
  suite: 'cases',
  priority: 1, # The longest starts first.
  timeout: 900,
)
