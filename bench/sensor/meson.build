bench_sources += files('embree_camera.cpp', 'sensor_bench.cpp')
