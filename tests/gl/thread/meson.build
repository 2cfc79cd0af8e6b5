# The submission thread alone, for ThreadSanitizer. It needs none of the rest of shadowvol-gl.
thread_tests = executable(
  'thread-tests',
  files(
    '../../../lib/gl/device/owner.cpp',
    '../../../lib/gl/thread/before_exit.cpp',
    '../../../lib/gl/thread/submission_thread.cpp',
    'hand_over_test.cpp',
    'stand_in.cpp',
  ),
  cpp_args: ['-DGLEW_NO_GLU', '-DEGL_NO_X11'],
  dependencies: [helpers_dep, internals_dep, dependency('glew'), dependency('egl')],
  override_options: quickest,
)
test('submission-thread', thread_tests, suite: 'gl', timeout: 300)
