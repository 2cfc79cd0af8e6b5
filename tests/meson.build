gtest = dependency('gtest', main: true, required: extras['tests'], disabler: true)
test_include = include_directories('.')

helpers_dep = declare_dependency(
  link_with: static_library(
    'test-helpers',
    'support/helpers.cpp',
    dependencies: [gtest.partial_dependency(compile_args: true), shapes_dep],
  ),
  include_directories: test_include,
  dependencies: [gtest, shapes_dep],
)

if with_gl
  embree = cpp.find_library(
    'embree3',
    has_headers: 'embree3/rtcore.h',
    required: extras['tests'],
    disabler: true,
  )
  rig_dep = declare_dependency(
    link_with: static_library(
      'test-rig',
      ['support/referee.cpp', 'support/rig.cpp'],
      dependencies: [helpers_dep, painter_dep, embree],
    ),
    dependencies: [helpers_dep, painter_dep, model_dep],
  )
  gl_tests = executable(
    'gl-tests',
    files(
      'gl/camera_cases_test.cpp',
      'gl/mesh_cases_test.cpp',
      'gl/pose_cases_test.cpp',
    ),
    dependencies: rig_dep,
  )
endif
