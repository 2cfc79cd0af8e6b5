gtest = dependency('gtest', main: true, required: extras['tests'], disabler: true)
test_include = include_directories('.')
# The tests' own code takes far longer to optimise than to run.
quick = ['optimization=1']
quickest = ['optimization=0']

helpers_dep = declare_dependency(
  link_with: static_library(
    'test-helpers',
    ['support/helpers.cpp', 'support/world.cpp'],
    dependencies: [gtest.partial_dependency(compile_args: true), shapes_dep],
    override_options: quick,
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
  override_options: quick,
)
test('core', core_tests, suite: 'core', timeout: 600)

if get_option('fuzzer')
  executable(
    'shadowvol-fuzz',
    'fuzz/fuzz.cpp',
    dependencies: shadowvol_dep,
    link_args: '-fsanitize=fuzzer',
  )
endif

if with_gl
  embree = cpp.find_library(
    'embree3',
    has_headers: 'embree3/rtcore.h',
    required: extras['tests'],
    disabler: true,
  )
  # It runs none of the library's code, and under a sanitizer would take most of the tests' time.
  referee = static_library(
    'referee',
    'support/referee.cpp',
    cpp_args: ['-fno-sanitize=all', '-DEIGEN_NO_DEBUG'],
    override_options: ['optimization=2'],
    dependencies: [helpers_dep, embree],
  )
  rig = static_library(
    'test-rig',
    ['support/host_state.cpp', 'support/rig.cpp'],
    dependencies: [helpers_dep, painter_dep],
    override_options: quick,
  )
  rig_dep = declare_dependency(
    link_with: [rig, referee],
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
    override_options: quickest,
  )
  # The 2,000,000-triangle mesh and the CAD engine take minutes under a sanitizer.
  too_slow = get_option('b_sanitize') == 'none' ? '' : '-*.TwoMillionTriangles:*RealFiles.*/2'
  # In parts, which run side by side.
  foreach name, filter : {
    'meshes': 'MeshCases.*' + too_slow,
    'files': '*RealFiles.*' + too_slow,
    'poses': 'PoseCases.*',
    'cameras': 'CameraCases.*',
    'passes': '-*Cases.*:*RealFiles.*:OldGl.*',
  }
    test(name, gl_tests, args: '--gtest_filter=' + filter, suite: 'gl', timeout: 900)
  endforeach
  test(
    'gl-3.1',
    gl_tests,
    args: '--gtest_filter=OldGl.*',
    env: {'MESA_GL_VERSION_OVERRIDE': '3.1'},
    suite: 'gl',
  )
  # A host with another loader, on a context that really is 3.3 and has no later extension.
  later = ['buffer_storage', 'multi_draw_indirect', 'draw_indirect', 'clip_control', 'viewport_array']
  loader_tests = executable(
    'loader-tests',
    'gl/other_loader_test.cpp',
    link_with: referee,
    dependencies: [
      helpers_dep,
      shadowvol_gl_dep,
      dependency('epoxy', required: extras['tests'], disabler: true),
    ],
    override_options: quickest,
  )
  test(
    'loader',
    loader_tests,
    env: {
      'MESA_GL_VERSION_OVERRIDE': '3.3',
      'MESA_EXTENSION_OVERRIDE': '-GL_ARB_' + ' -GL_ARB_'.join(later + 'polygon_offset_clamp'),
    },
    suite: 'gl',
  )

  render_tests = executable(
    'render-tests',
    'examples/render_test.cpp',
    dependencies: rig_dep,
    override_options: quickest,
  )
  test('render', render_tests, args: render, suite: 'examples', timeout: 600)
  test('minimal', minimal, suite: 'examples')
  test(
    'sandbox',
    find_program('xvfb-run', required: extras['tests'], disabler: true),
    args: [
      '--auto-servernum',
      '--server-args=-screen 0 1280x720x24',
      executable(
        'sandbox-tests',
        'examples/sandbox_test.cpp',
        dependencies: [
          rig_dep,
          sandbox_dep,
          dependency('xtst', required: extras['tests'], disabler: true),
          dependency('x11', required: extras['tests'], disabler: true),
        ],
        override_options: quickest,
      ),
    ],
    suite: 'examples',
    timeout: 600,
  )
endif
