bench_sources += files('disc_referee.cpp', 'discs_bench.cpp', 'points_bench.cpp', 'terrains.cpp')
