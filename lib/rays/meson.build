core_sources += files(
  'hard_points.cpp',
  'light_space.cpp',
  'ray_caster.cpp',
  'shadow_ray.cpp',
  'surface_finder.cpp',
)
kernel_sources += files('cast_kernels.cpp')
