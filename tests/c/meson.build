# How hosts hand over their data: through the C API, and in the forms that C++ users hold.
c_tests = executable(
  'c-tests',
  files('c_api_test.cpp', 'mesh_source_test.cpp'),
  dependencies: [helpers_dep, shadowvol_dep],
  override_options: quickest,
)
test('c', c_tests, suite: 'core', timeout: 300)

add_languages('c', native: false)
c99 = {'override_options': ['c_std=c99', 'warning_level=3'], 'link_language': 'cpp'}
minimal_c = executable('minimal', '../../examples/minimal.c', dependencies: shadowvol_dep, kwargs: c99)
test('minimal-c', minimal_c, suite: 'apps')
if with_gl
  epoxy = dependency('epoxy', required: extras['tests'], disabler: true)
  gl_c_test = executable('gl-test', 'gl_test.c', dependencies: [shadowvol_gl_dep, epoxy], kwargs: c99)
  test('c-gl', gl_c_test, suite: 'gl')
endif
