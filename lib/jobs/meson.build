core_sources += files(
  'cpu_quota.cpp',
  'job_runner.cpp',
  'stretches.cpp',
  'tbb_executor.cpp',
  'team.cpp',
)
