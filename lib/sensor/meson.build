core_sources += files('sensor.cpp', 'share_images.cpp')
