shader_template = files('shaders.hpp.in')
shader_line = 'inline constexpr const char* @0@ = R"glsl(@1@)glsl";'
shader_sources = []
foreach name : [
  'host_depth.frag',
  'light_bit.frag',
  'screen.vert',
  'volume.frag',
  'volume.vert',
  'where_counted.frag',
]
  shader_sources += shader_line.format(name.underscorify(), fs.read('shaders' / name + '.glsl'))
endforeach
configure_file(
  input: shader_template,
  output: 'shaders.hpp',
  configuration: {'namespace': 'shadowvol::gl::detail', 'sources': '\n'.join(shader_sources)},
)

gl_sources += files(
  'count/eye_count.cpp',
  'count/light_plan.cpp',
  'count/light_timer.cpp',
  'count/sweep.cpp',
  'count/volume_counter.cpp',
  'device/headless_context.cpp',
  'device/loader.cpp',
  'device/objects.cpp',
  'device/owner.cpp',
  'device/renderer.cpp',
  'device/saved_state.cpp',
  'device/target.cpp',
  'draw/debug_draw.cpp',
  'draw/draw_batch.cpp',
  'draw/extrusion.cpp',
  'draw/occluder_pass.cpp',
  'draw/volume_renderer.cpp',
  'mask/cpu_counter.cpp',
  'mask/depth_pass.cpp',
  'mask/light_bits.cpp',
  'mask/read_back.cpp',
  'mask/shadow_mask.cpp',
  'residency/gpu_heap.cpp',
  'residency/residency.cpp',
  'stencil/counter_buffer.cpp',
  'stencil/layer_bounds.cpp',
  'stencil/overlap_grid.cpp',
  'stencil/stencil_counter.cpp',
  'stencil/stencil_pass.cpp',
  'thread/before_exit.cpp',
  'thread/submission_thread.cpp',
)
