core_sources += files(
  'box_tree.cpp',
  'casters.cpp',
  'outline.cpp',
  'point_query.cpp',
  'shader.cpp',
)
kernel_sources += files('beam_kernels.cpp', 'cover_kernels.cpp')
