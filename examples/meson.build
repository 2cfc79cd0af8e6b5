examples = extras['examples'].require(with_gl, error_message: 'the examples need -Dgl=enabled')
cli11 = dependency('CLI11', required: examples, disabler: true)
example_deps = [painter_dep, model_dep, cli11]
foreach name : ['assimp', 'libpng']
  example_deps += dependency(name, required: examples, disabler: true).partial_dependency()
endforeach

minimal = disabler()
if examples.allowed()
  minimal = executable('minimal', 'minimal.cpp', dependencies: shadowvol_gl_dep)
endif

render = executable(
  'shadowvol-render',
  files('render/main.cpp', 'render/options.cpp', 'render/report.cpp', 'render/stage.cpp'),
  dependencies: example_deps,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
