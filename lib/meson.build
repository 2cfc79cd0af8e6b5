eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
tbb = dependency('tbb', version: '>=2021.6')
threads = dependency('threads')

public_include = include_directories('../include')
private_include = include_directories('.')
# Stated here because a parent project's defaults would win over this project's.
own_options = ['cpp_std=c++20']
if meson.is_subproject()
  own_options += 'unity=on'
endif
library_options = {
  'include_directories': [public_include, private_include],
  'gnu_symbol_visibility': 'inlineshidden',
  'implicit_include_directories': false,
}
# Hidden visibility alone still exports the standard library's template instances.
exports = meson.current_source_dir() / 'exports.map'
shared_options = {
  'version': meson.project_version(),
  'soversion': '0.3',
  'link_args': cpp.get_supported_link_arguments('-Wl,--version-script=' + exports),
  'link_depends': exports,
  'override_options': own_options,
  'install': true,
  'install_rpath': '$ORIGIN',
}

# Each folder lists its own files. It may include only those before it.
#
# Most of the compiler's time goes on Eigen's templates, and is spent again in each translation
# unit. So a group of folders shares one, or two if one would take over a tenth of the libraries'
# time.
groups = [
  ['support', 'simd', 'jobs', 'mesh', 'silhouette', 'volume'],
  ['scene', 'cull'],
  ['cache', 'frame', 'service'],
  ['bvh', 'rays'],
  ['penumbra'],
  ['areas'],
  ['raster', 'hard_shadows', 'shading'],
  ['sensor', 'queries'],
  ['suns', 'c'],
]
units_of_large_groups = {'areas': 2, 'raster': 2} # By their first folders.
kernel_sources = []
core_objects = []
foreach folders : groups
  core_sources = []
  foreach folder : folders
    subdir(folder)
  endforeach
  # Meson 1.0 cannot extract objects if the size divides the number of files.
  unity_size = core_sources.length() / units_of_large_groups.get(folders[0], 1) + 1
  core_objects += static_library(
    'core-' + folders[0],
    core_sources,
    dependencies: [eigen, tbb, threads],
    override_options: own_options + ['unity_size=@0@'.format(unity_size)],
    pic: true,
    kwargs: library_options,
  ).extract_all_objects(recursive: false)
endforeach

foreach name, flags : instruction_sets
  # Always optimised: every template must be inlined, or the linker might keep its wide copy.
  core_objects += static_library(
    'kernels-' + name,
    kernel_sources,
    cpp_args: flags + ['-DEigen=Eigen_' + name, '-DEIGEN_NO_DEBUG'],
    dependencies: eigen,
    override_options: own_options + ['optimization=3', 'unity_size=100'],
    pic: true,
    kwargs: library_options,
  ).extract_all_objects(recursive: false)
endforeach

parts = {
  'shadowvol': {'objects': core_objects, 'dependencies': [eigen, tbb, threads]},
}

glew = dependency('glew', required: get_option('gl'))
egl = dependency('egl', required: get_option('gl'))
with_gl = glew.found() and egl.found()
if with_gl
  gl_sources = []
  subdir('gl')
  subdir('gl_c')
  parts += {
    'shadowvol-gl': {
      'sources': gl_sources,
      'cpp_args': ['-DGLEW_NO_GLU', '-DEGL_NO_X11'],
      'dependencies': [eigen, threads, glew, egl],
    },
  }
endif

# Each library is compiled once, whether it ends up shared, static, in the tests or in Python.
kind = get_option('default_library')
compiled = {}
libraries = {}
foreach name, part : parts
  objects = static_library(
    name + '-objects',
    override_options: own_options + ['unity_size=16'],
    link_language: 'cpp',
    pic: true,
    kwargs: part + library_options,
  )
  common = {
    'dependencies': part['dependencies'],
    'link_with': libraries.get('shadowvol', []),
    'link_language': 'cpp',
    'install': not get_option('wheel'),
  }
  if kind != 'shared'
    sealed = custom_target(
      input: objects,
      output: name + '.o',
      command: [find_program('package/seal'), '@INPUT@', '@OUTPUT@', cpp.cmd_array()],
    )
    linked = static_library(name, sealed, pic: true, kwargs: common)
  endif
  if kind != 'static'
    linked = shared_library(name, link_whole: objects, kwargs: shared_options + common)
  endif
  compiled += {name: objects}
  libraries += {name: linked}
endforeach

core_library = libraries['shadowvol']
headers_dep = declare_dependency(include_directories: public_include, dependencies: eigen)
shadowvol_dep = declare_dependency(link_with: core_library, dependencies: [headers_dep, threads])
meson.override_dependency('shadowvol', shadowvol_dep)

# For the tests and benchmarks that reach below the public API.
internals_dep = declare_dependency(
  include_directories: [public_include, private_include],
  link_with: compiled['shadowvol'],
  dependencies: [eigen, tbb, threads],
)

if with_gl
  gl_library = libraries['shadowvol-gl']
  shadowvol_gl_dep = declare_dependency(link_with: gl_library, dependencies: shadowvol_dep)
  meson.override_dependency('shadowvol-gl', shadowvol_gl_dep)
endif
if not get_option('wheel')
  subdir('package')
endif
