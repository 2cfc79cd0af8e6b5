core_sources += files('area_query.cpp', 'checks.cpp', 'point_query.cpp', 'ray_query.cpp')
