core_sources += files('hard_points.cpp', 'light_space.cpp', 'shadow_ray.cpp', 'surface_finder.cpp')
kernel_sources += files('point_kernels.cpp')
