bench_sources += files('gl_bench.cpp', 'mask_bench.cpp', 'shadow_map.cpp')
