# The manual's example is compiled as it stands there.
example_blocks = fs.read('../../docs/sunlight.md').split('```cpp\n')
foreach name, index : {'definitions': 1, 'statements': 2, 'points': 3}
  configure_file(
    input: 'example.inc.in',
    output: 'example_@0@.inc'.format(name),
    configuration: {'code': example_blocks[index].split('```')[0]},
  )
endforeach

test(
  'areas',
  executable(
    'areas-tests',
    'areas_test.cpp',
    'cliffs_test.cpp',
    'coincidence_test.cpp',
    'crowds_test.cpp',
    'disc_test.cpp',
    'sides_test.cpp',
    'wide_disc_test.cpp',
    dependencies: [helpers_dep, shadowvol_dep],
    override_options: quick,
  ),
  suite: 'core',
  timeout: 600,
)

clipper = dependency(
  'polyclipping',
  required: extras['tests'],
  include_type: 'system',
  disabler: true,
)
# It runs none of the library's code, and under a sanitizer would take most of the tests' time.
clipper_referee_dep = declare_dependency(
  link_with: static_library(
    'clipper-referee',
    'clipper_referee.cpp',
    cpp_args: unchecked,
    dependencies: [headers_dep, clipper],
    override_options: ['optimization=2'],
  ),
  include_directories: '.',
  dependencies: clipper,
)
test(
  'areas-clipper',
  executable(
    'areas-clipper-tests',
    'bands_test.cpp',
    'clipper_test.cpp',
    'shortcuts_test.cpp',
    dependencies: [helpers_dep, internals_dep, model_dep, clipper_referee_dep],
    override_options: quick,
  ),
  suite: 'areas',
  timeout: 600,
)
