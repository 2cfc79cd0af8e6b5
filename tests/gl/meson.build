rig = static_library(
  'test-rig',
  ['../support/host_state.cpp', '../support/rig.cpp'],
  dependencies: [helpers_dep, painter_dep],
  override_options: quick,
)
rig_dep = declare_dependency(
  link_with: rig,
  dependencies: [staging_dep, painter_dep, model_dep],
)
gl_tests = executable(
  'gl-tests',
  files(
    'fill_test.cpp',
    'guest_test.cpp',
    'host_depth_test.cpp',
    'old_egl_test.cpp',
    'shadow_mask_test.cpp',
    'stencil_pass_test.cpp',
    'submission_thread_test.cpp',
    'target_cases_test.cpp',
    'thread/hand_over_test.cpp',
  ),
  dependencies: [cases_dep, rig_dep, egl],
  override_options: quickest,
)
too_slow = sanitized ? '-' + largest_cases : ''
# In parts, which run side by side.
foreach name, filter : {
  'meshes': 'MeshCases.*' + too_slow,
  'files': '*RealFiles.*' + too_slow,
  'layers': 'LayerCases.*' + too_slow,
  'poses': 'PoseCases.*' + too_slow,
  'cameras': 'CameraCases.*:TargetCases.*' + too_slow,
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
  'other_loader_test.cpp',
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
