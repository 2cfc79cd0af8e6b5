core_sources += files('camera.cpp', 'rasteriser.cpp', 'surfaces.cpp')
kernel_sources += files('image_kernels.cpp', 'raster_kernels.cpp')
