core_sources += files('frame.cpp', 'frame_builder.cpp', 'frame_exchange.cpp')
