bench_sources += files('sky_bench.cpp', 'year_bench.cpp')
