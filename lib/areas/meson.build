core_sources += files(
  'box_tree.cpp',
  'contacts.cpp',
  'disc_integral.cpp',
  'incidence.cpp',
  'face_integrator.cpp',
  'screens.cpp',
  'stage.cpp',
  'segments.cpp',
  'area_mesh.cpp',
  'dark_faces.cpp',
)
kernel_sources += files('kernels.cpp')
