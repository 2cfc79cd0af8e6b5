core_sources += files('cancel.cpp', 'error.cpp', 'profiler.cpp')
