core_sources += files(
  'camera.cpp',
  'cast_volume.cpp',
  'light_space.cpp',
  'lit_pixels.cpp',
  'rasteriser.cpp',
  'sensor.cpp',
  'shadow_counter.cpp',
  'share_images.cpp',
  'surfaces.cpp',
)
kernel_sources += files(
  'count_kernels.cpp',
  'image_kernels.cpp',
  'raster_kernels.cpp',
  'side_kernels.cpp',
  'triangle_kernels.cpp',
)
