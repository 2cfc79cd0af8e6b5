gl_sources += files('gl_calls.cpp')
