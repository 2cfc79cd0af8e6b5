core_sources += files(
  'deformation_jobs.cpp',
  'job_queue.cpp',
  'reclaimer.cpp',
  'stream_pool.cpp',
  'volume_cache.cpp',
  'volume_jobs.cpp',
)
