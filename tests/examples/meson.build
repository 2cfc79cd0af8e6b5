if with_gl
  render_tests = executable(
    'render-tests',
    'render_test.cpp',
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
        'sandbox_test.cpp',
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
