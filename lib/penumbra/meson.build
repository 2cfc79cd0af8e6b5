core_sources += files(
  'casters.cpp',
  'close_up.cpp',
  'gatherer.cpp',
  'outline.cpp',
  'scan.cpp',
  'shader.cpp',
  'shader_close_up.cpp',
  'skyline.cpp',
  'umbras.cpp',
  'z_order.cpp',
)
kernel_sources += files(
  'beam_kernels.cpp',
  'cover_kernels.cpp',
  'grid_kernels.cpp',
  'outline_kernels.cpp',
  'umbra_kernels.cpp',
)
