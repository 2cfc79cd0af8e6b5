core_sources += files(
  'cast_volume.cpp',
  'casting.cpp',
  'hard_mask.cpp',
  'light_projection.cpp',
  'lit_pixels.cpp',
  'pixel_rays.cpp',
  'shadow_bounds.cpp',
  'shadow_counter.cpp',
  'shadow_method.cpp',
  'view_volumes.cpp',
)
kernel_sources += files(
  'count_kernels.cpp',
  'side_kernels.cpp',
  'triangle_kernels.cpp',
  'batch_kernels.cpp',
)
