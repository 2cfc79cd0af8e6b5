core_sources += files(
  'culler.cpp',
  'frustum.cpp',
  'light_index.cpp',
  'lights_and_views.cpp',
  'occluder_index.cpp',
)
