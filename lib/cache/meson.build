core_sources += files('pair_chunk.cpp', 'stream_pool.cpp', 'volume_jobs.cpp')
