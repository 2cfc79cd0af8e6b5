bench_sources += files('rays_bench.cpp')
