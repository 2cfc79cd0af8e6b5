core_sources += files('service.cpp')
