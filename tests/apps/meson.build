if not is_disabler(render) and not is_disabler(sunlight)
  program_tests = executable(
    'program-tests',
    files(
      'csv_test.cpp',
      'gltf_test.cpp',
      'model_formats_test.cpp',
      'model_looks_test.cpp',
      'model_test.cpp',
      'render_test.cpp',
      'sunlight_test.cpp',
      'version_test.cpp',
    ),
    cpp_args: with_gl ? ['-DWITH_GL'] : [],
    link_with: referee,
    dependencies: [helpers_dep, model_dep, image_dep, shadowvol_dep, dependency('libzip')],
    override_options: quickest,
  )
  foreach name, filter : {'render': 'Render.*', 'sunlight': '-Render.*'}
    test(
      name + '-program',
      program_tests,
      args: [render, sunlight, meson.current_source_dir() / 'models', '--gtest_filter=' + filter],
      suite: 'apps',
      timeout: 600,
    )
  endforeach
endif

if with_gl
  test('minimal', minimal, suite: 'apps')
  test(
    'sandbox',
    find_program('xvfb-run', required: extras['tests'], disabler: true),
    args: [
      '--auto-servernum',
      # A server that resets when one test's window closes may drop the next test's connection.
      '--server-args=-screen 0 1280x720x24 -noreset',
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
    suite: 'apps',
    timeout: 600,
  )
endif
