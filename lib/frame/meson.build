core_sources += files(
  'cull_jobs.cpp',
  'frame.cpp',
  'frame_builder.cpp',
  'frame_exchange.cpp',
  'publisher.cpp',
  'selector.cpp',
  'upkeep.cpp',
)
