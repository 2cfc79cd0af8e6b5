sources = []
foreach name : ['text.vert', 'text.frag']
  sources += shader_line.format(name.underscorify(), fs.read(name + '.glsl'))
endforeach
configure_file(
  input: shader_template,
  output: 'shaders.hpp',
  configuration: {'namespace': 'demo', 'sources': '\n'.join(sources)},
)

sandbox_deps = [painter_dep]
foreach name : ['bullet', 'glfw3', 'stb']
  sandbox_deps += dependency(name, required: sandbox, include_type: 'system', disabler: true)
endforeach
sandbox_dep = declare_dependency(
  link_with: static_library(
    'sandbox',
    ['app.cpp', 'display.cpp', 'window.cpp', 'world.cpp'],
    cpp_args: '-DGLFW_INCLUDE_NONE',
    dependencies: sandbox_deps,
  ),
  dependencies: painter_dep,
)
executable(
  'shadowvol-sandbox',
  'main.cpp',
  dependencies: [sandbox_dep, program_dep],
  override_options: unoptimised,
)
