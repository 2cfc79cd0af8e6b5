core_sources += files('batch_renderer.cpp', 'pipeline.cpp', 'sensor.cpp', 'share_images.cpp')
