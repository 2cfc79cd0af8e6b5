core_sources += files('select.cpp')
kernel_sources += files('kernels.cpp')
