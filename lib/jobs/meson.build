core_sources += files('job_runner.cpp', 'tbb_executor.cpp', 'team.cpp')
