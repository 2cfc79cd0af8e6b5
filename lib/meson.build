eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
tbb = dependency('tbb', version: '>=2021.6')
threads = dependency('threads')

public_include = include_directories('../include')
private_include = include_directories('.')
# Stated here because a parent project's default would win over this project's.
cpp20 = ['cpp_std=c++20']
library_options = {
  'include_directories': [public_include, private_include],
  'gnu_symbol_visibility': 'inlineshidden',
  'implicit_include_directories': false,
}
# Hidden visibility alone still exports the standard library's template instances.
exports = meson.current_source_dir() / 'exports.map'
shared_options = {
  'version': meson.project_version(),
  'soversion': '0.1',
  'link_args': cpp.get_supported_link_arguments('-Wl,--version-script=' + exports),
  'link_depends': exports,
  'override_options': cpp20,
  'install': true,
  'install_rpath': '$ORIGIN',
}

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mbmi2', '-DSHADOWVOL_AVX2'],
    # Eigen insists on -mfma here, though nothing fuses.
    'avx512': ['-mavx512f', '-mavx512dq', '-mbmi2', '-mfma', '-DSHADOWVOL_AVX512'],
  }
endif
kernels = []
foreach name, flags : instruction_sets
  # Always optimised: every template must be inlined, or the linker might keep its wide copy.
  kernels += static_library(
    'kernels-' + name,
    'silhouette/kernels.cpp',
    cpp_args: flags + ['-DEigen=Eigen_' + name, '-DEIGEN_NO_DEBUG'],
    dependencies: eigen,
    override_options: cpp20 + ['optimization=3'],
    pic: true,
    kwargs: library_options,
  ).extract_all_objects(recursive: false)
endforeach

core_library = library(
  'shadowvol',
  files(
    'mesh/arrange.cpp',
    'mesh/edge_set.cpp',
    'mesh/edge_tree.cpp',
    'mesh/orient.cpp',
    'mesh/pair_edges.cpp',
    'mesh/plane_sort.cpp',
    'mesh/planes.cpp',
    'mesh/source_reader.cpp',
    'mesh/weld.cpp',
    'mesh/word_boxes.cpp',
    'service/frame.cpp',
    'service/frame_builder.cpp',
    'service/frame_exchange.cpp',
    'service/frustum.cpp',
    'service/job_runner.cpp',
    'service/light_index.cpp',
    'service/pair_chunk.cpp',
    'service/scene.cpp',
    'service/service.cpp',
    'service/stream_pool.cpp',
    'service/tbb_executor.cpp',
    'service/validate.cpp',
    'service/volume_jobs.cpp',
    'silhouette/dispatch.cpp',
    'support/error.cpp',
    'support/profiler.cpp',
    'volume/deform.cpp',
    'volume/homogeneous.cpp',
    'volume/lit_shape.cpp',
    'volume/volume.cpp',
  ),
  objects: kernels,
  cpp_pch: 'pch/eigen.hpp',
  dependencies: [eigen, tbb, threads],
  kwargs: library_options + shared_options,
)
headers_dep = declare_dependency(include_directories: public_include, dependencies: eigen)
shadowvol_dep = declare_dependency(link_with: core_library, dependencies: [headers_dep, threads])
meson.override_dependency('shadowvol', shadowvol_dep)

# The same objects, for the tests and benchmarks that reach below the public API.
internals_dep = declare_dependency(
  include_directories: [public_include, private_include],
  link_with: static_library(
    'shadowvol-internals',
    objects: core_library.extract_all_objects(recursive: true),
    build_by_default: false,
  ),
  dependencies: [eigen, tbb, threads],
)

glew = dependency('glew', required: get_option('gl'))
egl = dependency('egl', required: get_option('gl'))
with_gl = glew.found() and egl.found()
if with_gl
  subdir('gl')
endif
subdir('package')
