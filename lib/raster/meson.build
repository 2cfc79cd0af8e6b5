core_sources += files('camera.cpp', 'fronts.cpp', 'rasteriser.cpp', 'stacking.cpp', 'surfaces.cpp')
kernel_sources += files('image_kernels.cpp', 'raster_kernels.cpp')
