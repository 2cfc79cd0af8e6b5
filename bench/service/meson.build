bench_sources += files('change_bench.cpp', 'frame_bench.cpp', 'memory_bench.cpp')
