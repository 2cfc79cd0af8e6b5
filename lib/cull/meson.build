core_sources += files('frustum.cpp', 'light_index.cpp')
