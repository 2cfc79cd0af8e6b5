gtest = dependency('gtest', main: true, required: extras['tests'], disabler: true)
test_include = include_directories('.')

helpers_dep = declare_dependency(
  link_with: static_library(
    'test-helpers',
    ['support/helpers.cpp', 'support/world.cpp'],
    dependencies: [gtest.partial_dependency(compile_args: true), shapes_dep],
  ),
  include_directories: test_include,
  dependencies: [gtest, shapes_dep],
)

core_tests = executable(
  'core-tests',
  files(
    'mesh/edge_set_test.cpp',
    'service/errors_test.cpp',
    'service/frames_test.cpp',
    'service/memory_test.cpp',
    'service/skipping_test.cpp',
    'service/threads_test.cpp',
    'silhouette/kernels_test.cpp',
    'support/allocations.cpp',
    'volume/volume_test.cpp',
  ),
  dependencies: [helpers_dep, internals_dep],
)
test('core', core_tests, suite: 'core', timeout: 600)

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
      ['support/host_state.cpp', 'support/referee.cpp', 'support/rig.cpp'],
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
      'gl/shadow_mask_test.cpp',
      'gl/stencil_pass_test.cpp',
      'gl/submission_thread_test.cpp',
    ),
    dependencies: [rig_dep, egl],
  )
endif
