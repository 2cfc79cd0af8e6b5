examples = extras['examples'].require(with_gl, error_message: 'the examples need -Dgl=enabled')
example_deps = [painter_dep, model_dep]
foreach name : ['CLI11', 'assimp', 'libpng']
  example_deps += dependency(name, required: examples, disabler: true).partial_dependency(
    compile_args: true,
  )
endforeach

# CLI11 takes a minute to optimise, and runs once.
unoptimised = ['optimization=0']

render_options = static_library(
  'render-options',
  'render/options.cpp',
  dependencies: example_deps,
  override_options: unoptimised,
)
render = executable(
  'shadowvol-render',
  files('render/main.cpp', 'render/report.cpp', 'render/stage.cpp'),
  link_with: render_options,
  dependencies: example_deps,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)

minimal = disabler()
sandbox_dep = disabler()
if examples.allowed()
  minimal = executable('minimal', 'minimal.cpp', dependencies: shadowvol_gl_dep)
  sandbox = get_option('sandbox')
  subdir('sandbox')
endif
