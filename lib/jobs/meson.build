core_sources += files('job_runner.cpp', 'stretches.cpp', 'tbb_executor.cpp', 'team.cpp')
