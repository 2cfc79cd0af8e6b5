core_sources += files('cameras_and_lights.cpp', 'validate.cpp')
