# What `meson install` adds to the libraries: headers, pkg-config files and a CMake package.
install_subdir(
  '../../include/shadowvol',
  install_dir: get_option('includedir'),
  exclude_directories: with_gl ? [] : ['gl'],
  exclude_files: with_gl ? [] : ['gl.h', 'gl.hpp'],
)

# A C compiler links neither of the last two by itself.
static_needs = [tbb, threads, '-lstdc++', '-lm']
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  core_library,
  description: 'Multithreaded shadow volumes for any triangle soup',
  requires: 'eigen3 >= 3.4',
  libraries: kind == 'static' ? static_needs : [],
  libraries_private: kind == 'both' ? static_needs : [],
)
if with_gl
  pkgconfig.generate(
    gl_library,
    description: 'Draws the volumes of shadowvol into an OpenGL stencil buffer',
    requires: core_library,
    requires_private: kind == 'both' ? [glew, egl] : [],
  )
endif

foreach name : ['shadowvol-config.cmake', 'shadowvol-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
      'kind': get_option('default_library') == 'static' ? 'STATIC' : 'SHARED',
      'with_gl': with_gl.to_string('TRUE', 'FALSE'),
    },
    install_dir: get_option('libdir') / 'cmake/shadowvol',
  )
endforeach
