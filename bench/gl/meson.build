bench_sources += files('gl_bench.cpp')
