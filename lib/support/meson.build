core_sources += files('error.cpp', 'profiler.cpp')
