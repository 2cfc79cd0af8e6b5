core_sources += files(
  'area_mesh.cpp',
  'area_meter.cpp',
  'area_writer.cpp',
  'contact_cache.cpp',
  'contacts.cpp',
  'dark_faces.cpp',
  'disc_integral.cpp',
  'exposed_faces.cpp',
  'hard_integral.cpp',
  'incidence.cpp',
  'lit_instances.cpp',
  'receiver.cpp',
  'receiving_mesh.cpp',
  'segments.cpp',
)
kernel_sources += files('kernels.cpp')
