# What the examples, the tests and the benchmarks share. Each part is built only if it is used.
demo_include = include_directories('..')
demo_options = {'include_directories': demo_include, 'build_by_default': false}
assimp = dependency('assimp', required: false, disabler: true)
png = dependency('libpng', required: false, include_type: 'system', disabler: true)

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
model_dep = declare_dependency(
  link_with: static_library(
    'demo-model',
    'model.cpp',
    dependencies: [shapes_dep, assimp],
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
      ['gl_tools.cpp', 'image.cpp', 'painter.cpp'],
      dependencies: [headers_dep, glew, png],
      kwargs: demo_options,
    ),
    dependencies: [shadowvol_gl_dep, shapes_dep, glew],
  )
endif
