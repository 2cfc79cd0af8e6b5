core_sources += files(
  'box_tree.cpp',
  'contacts.cpp',
  'disc.cpp',
  'incidence.cpp',
  'receiver.cpp',
  'screens.cpp',
  'stage.cpp',
  'strokes.cpp',
  'surface.cpp',
  'survey.cpp',
)
kernel_sources += files('kernels.cpp')
