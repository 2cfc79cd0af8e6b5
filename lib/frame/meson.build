core_sources += files(
  'cull_jobs.cpp',
  'frame.cpp',
  'frame_builder.cpp',
  'frame_exchange.cpp',
  'frame_variant.cpp',
  'publisher.cpp',
  'selector.cpp',
  'silhouette_cache.cpp',
  'snapshot_pool.cpp',
  'upkeep.cpp',
)
