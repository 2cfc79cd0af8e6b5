core_sources += files(
  'cast_volume.cpp',
  'light_projection.cpp',
  'lit_pixels.cpp',
  'shadow_counter.cpp',
  'view_volumes.cpp',
)
kernel_sources += files('count_kernels.cpp', 'side_kernels.cpp', 'triangle_kernels.cpp')
