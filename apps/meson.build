examples = extras['examples']
render = disabler()
sunlight = disabler()
sandbox_dep = disabler()
if not examples.allowed()
  subdir_done()
endif

# CLI11 takes a minute to optimise, and runs once. A unity build parses it once for all programs.
unoptimised = ['optimization=0']
program_flags = static_library(
  'program-flags',
  files('render/options.cpp', 'sandbox/flags.cpp', 'sunlight/options.cpp'),
  dependencies: dependency('CLI11', required: examples, disabler: true),
  override_options: unoptimised,
)
program_dep = declare_dependency(
  link_with: [
    program_flags,
    static_library(
      'program-common',
      files('common/program.cpp', 'common/prop.cpp'),
      dependencies: headers_dep,
      override_options: unoptimised,
    ),
  ],
  dependencies: [shadowvol_dep, model_dep, image_dep],
)
installed = {'install': true, 'install_rpath': '$ORIGIN/..' / get_option('libdir')}

render = executable(
  'shadowvol-render',
  files(
    'render/cpu_backend.cpp',
    with_gl ? ['render/film.cpp', 'render/gl_backend.cpp'] : 'render/no_gl_backend.cpp',
    'render/main.cpp',
    'render/report.cpp',
    'render/stage.cpp',
  ),
  dependencies: [program_dep, with_gl ? painter_dep : []],
  kwargs: installed,
)
sunlight = executable(
  'shadowvol-sunlight',
  files(
    'sunlight/colour_scale.cpp',
    'sunlight/csv_header.cpp',
    'sunlight/csv_input.cpp',
    'sunlight/csv_output.cpp',
    'sunlight/drawing.cpp',
    'sunlight/main.cpp',
    'sunlight/picture.cpp',
    'sunlight/plot.cpp',
    'sunlight/ply_output.cpp',
    'sunlight/survey.cpp',
    'sunlight/table.cpp',
    'sunlight/values.cpp',
  ),
  dependencies: [
    program_dep,
    cpp.find_library('csv', has_headers: 'csv.h', required: examples, disabler: true),
    dependency('stb', required: examples, include_type: 'system', disabler: true).partial_dependency(
      compile_args: true,
      includes: true,
    ),
  ],
  # Its time goes in the library.
  override_options: ['optimization=1'],
  kwargs: installed,
)

if with_gl
  sandbox = get_option('sandbox')
  subdir('sandbox')
endif
