core_sources += files(
  'casters.cpp',
  'disc_integrator.cpp',
  'disc_silhouette.cpp',
  'edge_gatherer.cpp',
  'exact_edges.cpp',
  'surface_probe.cpp',
  'touching.cpp',
  'visibility.cpp',
)
kernel_sources += files(
  'beam_kernels.cpp',
  'cover_kernels.cpp',
  'silhouette_kernels.cpp',
  'umbra_kernels.cpp',
)
