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

gl_sources += files(
  'device/headless_context.cpp',
  'device/objects.cpp',
  'device/renderer.cpp',
  'device/saved_state.cpp',
  'device/target.cpp',
  'draw/debug_draw.cpp',
  'draw/draw_batch.cpp',
  'draw/volume_renderer.cpp',
  'mask/shadow_mask.cpp',
  'residency/gpu_heap.cpp',
  'residency/residency.cpp',
  'stencil/counter_buffer.cpp',
  'stencil/light_timer.cpp',
  'stencil/scissor_groups.cpp',
  'stencil/stencil_counter.cpp',
  'stencil/stencil_pass.cpp',
  'thread/submission_thread.cpp',
)
