core_sources += files('dispatch.cpp')
kernel_sources += files('kernels.cpp')
