core_sources += files('cameras_and_lights.cpp', 'snapshot.cpp', 'validate.cpp')
