core_sources += files('cameras_and_lights.cpp', 'copy.cpp', 'mipmap.cpp', 'validate.cpp')
