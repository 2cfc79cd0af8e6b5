core_sources += files(
  'area_sums.cpp',
  'covers.cpp',
  'receivers.cpp',
  'shadow_cache.cpp',
  'sky_lattice.cpp',
  'sky_rays.cpp',
  'sun_cells.cpp',
  'sun_query.cpp',
  'sun_set.cpp',
  'sun_team.cpp',
)
