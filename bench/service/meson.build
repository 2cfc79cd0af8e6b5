bench_sources += files('frame_bench.cpp')
