core_sources += files('deform.cpp', 'homogeneous.cpp', 'lit_shape.cpp', 'volume.cpp')
