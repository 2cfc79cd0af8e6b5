# What the programs, the tests and the benchmarks share. Each part is built only if it is used.
demo_include = include_directories('..')
demo_options = {'include_directories': demo_include, 'build_by_default': false}
# The programs cannot do without these. The tests and benchmarks that use them can be left out.
needed = extras['examples']
png = dependency('libpng', required: needed, include_type: 'system', disabler: true)
icu = dependency('icu-uc', required: needed, disabler: true)
readers = [
  dependency('assimp', required: needed, disabler: true),
  dependency('tinyobjloader_double', required: needed, disabler: true),
  # Only CGAL's readers are used, which are headers and need none of its libraries.
  cpp.has_header('CGAL/version.h', required: needed) ? declare_dependency() : disabler(),
]

configure_file(
  output: 'version.hpp',
  configuration: {'DEMO_VERSION': '"@0@"'.format(meson.project_version())},
)

shapes_dep = declare_dependency(
  link_with: static_library(
    'demo-shapes',
    'shapes.cpp',
    dependencies: headers_dep,
    kwargs: demo_options,
  ),
  include_directories: demo_include,
  dependencies: headers_dep,
)
image_dep = declare_dependency(
  link_with: static_library('demo-image', 'image.cpp', dependencies: png, kwargs: demo_options),
  include_directories: demo_include,
)
model_dep = declare_dependency(
  link_with: static_library(
    'demo-model',
    files(
      'model.cpp',
      'readers/assimp.cpp',
      'readers/cgal.cpp',
      'readers/obj.cpp',
      'readers/tidy.cpp',
      'readers/triangulate.cpp',
      'text.cpp',
    ),
    dependencies: [shapes_dep, icu, readers],
    # Its time goes in the libraries that it calls.
    override_options: ['optimization=1'],
    kwargs: demo_options,
  ),
  dependencies: shapes_dep,
)

painter_dep = disabler()
if with_gl
  sources = []
  foreach name : ['painter.vert', 'painter.frag']
    sources += shader_line.format(name.underscorify(), fs.read(name + '.glsl'))
  endforeach
  configure_file(
    input: shader_template,
    output: 'shaders.hpp',
    configuration: {'namespace': 'demo', 'sources': '\n'.join(sources)},
  )
  painter_dep = declare_dependency(
    link_with: static_library(
      'demo-painter',
      ['gl_tools.cpp', 'painter.cpp'],
      dependencies: [headers_dep, glew],
      kwargs: demo_options,
    ),
    dependencies: [shadowvol_gl_dep, shapes_dep, image_dep, glew],
  )
endif
