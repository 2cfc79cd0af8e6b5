bench_sources += files('query_threads_bench.cpp')
