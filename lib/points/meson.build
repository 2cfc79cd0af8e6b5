core_sources += files(
  'casters.cpp',
  'outline.cpp',
  'point_query.cpp',
  'shader.cpp',
  'z_order.cpp',
)
kernel_sources += files('beam_kernels.cpp', 'cover_kernels.cpp')
