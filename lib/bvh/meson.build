core_sources += files(
  'blockers.cpp',
  'box_tree.cpp',
  'eye_probe.cpp',
  'frame_trees.cpp',
  'shape_tree.cpp',
)
kernel_sources += files('ray_kernels.cpp')
