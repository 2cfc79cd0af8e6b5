core_sources += files(
  'area_calls.cpp',
  'bridge.cpp',
  'frame_calls.cpp',
  'light_calls.cpp',
  'ray_calls.cpp',
  'scene_calls.cpp',
  'sensor_calls.cpp',
)
