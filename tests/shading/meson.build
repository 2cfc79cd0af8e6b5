# The colours themselves are checked in tests/python, against formulas in NumPy.
colour_tests = executable(
  'colour-tests',
  'colour_test.cpp',
  allocations,
  dependencies: [helpers_dep, shadowvol_dep],
  override_options: quickest,
)
test('colour', colour_tests, suite: 'core', timeout: 300)
