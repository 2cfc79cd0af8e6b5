core_sources += files('area_query.cpp', 'point_query.cpp')
