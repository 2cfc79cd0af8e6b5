shader_template = files('shaders.hpp.in')
shader_line = 'inline constexpr const char* @0@ = R"glsl(@1@)glsl";'
shader_sources = []
foreach name : [
  'copy_depth.frag',
  'flat.frag',
  'mask.frag',
  'screen.vert',
  'volume.vert',
  'where_sample_set.frag',
  'where_set.frag',
]
  shader_sources += shader_line.format(name.underscorify(), fs.read('shaders' / name + '.glsl'))
endforeach
configure_file(
  input: shader_template,
  output: 'shaders.hpp',
  configuration: {'namespace': 'shadowvol::gl::detail', 'sources': '\n'.join(shader_sources)},
)

gl_library = library(
  'shadowvol-gl',
  files(
    'counter_buffer.cpp',
    'debug_draw.cpp',
    'draw_batch.cpp',
    'gpu_heap.cpp',
    'headless_context.cpp',
    'light_timer.cpp',
    'objects.cpp',
    'residency.cpp',
    'saved_state.cpp',
    'scissor_groups.cpp',
    'shadow_mask.cpp',
    'stencil_counter.cpp',
    'stencil_pass.cpp',
    'submission_thread.cpp',
    'target.cpp',
    'volume_renderer.cpp',
  ),
  cpp_args: ['-DGLEW_NO_GLU', '-DEGL_NO_X11'],
  cpp_pch: '../pch/eigen.hpp',
  dependencies: [shadowvol_dep, glew, egl],
  kwargs: library_options + shared_options,
)
shadowvol_gl_dep = declare_dependency(link_with: gl_library, dependencies: shadowvol_dep)
meson.override_dependency('shadowvol-gl', shadowvol_gl_dep)
