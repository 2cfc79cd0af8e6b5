core_sources += files('barycentrics.cpp', 'colour_pass.cpp')
kernel_sources += files('colour_kernels.cpp')
