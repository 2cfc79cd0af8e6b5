core_sources += files('cast_volume.cpp', 'light_space.cpp', 'lit_pixels.cpp', 'shadow_counter.cpp')
kernel_sources += files('count_kernels.cpp', 'side_kernels.cpp', 'triangle_kernels.cpp')
