# What the programs, the tests and the benchmarks share. Each part is built only if it is used.
demo_include = include_directories('..')
demo_options = {'include_directories': demo_include, 'build_by_default': false}
# The programs cannot do without these. The tests and benchmarks that use them can be left out.
needed = extras['examples']
png = dependency('libpng', required: needed, include_type: 'system', disabler: true)
icu = dependency('icu-uc', required: needed, disabler: true)
readers = []
# stb is first, because Debian's Draco exports a copy of it.
foreach name : [
  'stb',
  'assimp',
  'draco',
  'glib-2.0',
  'glu',
  'jsoncpp',
  'libzip',
  'pugixml',
  'tinyobjloader_double',
]
  readers += dependency(name, required: needed, include_type: 'system', disabler: true)
endforeach
readers += cpp.find_library(
  'meshoptimizer',
  has_headers: 'meshoptimizer.h',
  required: needed,
  disabler: true,
)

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
      'readers/3mf.cpp',
      'readers/assimp.cpp',
      'readers/builder.cpp',
      'readers/collada.cpp',
      'readers/crash_report.cpp',
      'readers/gltf.cpp',
      'readers/gltf_file.cpp',
      'readers/obj.cpp',
      'readers/off.cpp',
      'readers/ply.cpp',
      'readers/statements.cpp',
      'readers/stl.cpp',
      'readers/triangulate.cpp',
      'text.cpp',
    ),
    dependencies: [shapes_dep, icu, readers],
    # More would double the time to compile it, and hardly speed it up.
    override_options: ['optimization=1', 'unity_size=20'],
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
