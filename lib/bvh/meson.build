core_sources += files(
  'bvh.cpp',
  'coincidence.cpp',
  'eye_probe.cpp',
  'instances.cpp',
  'mesh_bvh.cpp',
  'morton_order.cpp',
  'sah_builder.cpp',
  'umbra.cpp',
)
kernel_sources += files('ray_kernels.cpp')
