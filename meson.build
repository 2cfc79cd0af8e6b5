project(
  'shadowvol',
  'cpp',
  version: '0.3.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'warning_level=2',
    # Parsing Eigen takes as long as compiling a file does, so a few files share each parse.
    'unity=on',
    'unity_size=8',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
# A fused multiply-add would round differently on each instruction set.
add_project_arguments('-ffp-contract=off', '-fno-fast-math', language: 'cpp')
if host_machine.cpu_family() == 'aarch64'
  neon_rounding = meson.current_source_dir() / 'lib/simd/neon_rounding.hpp'
  add_project_arguments('-include', neon_rounding, '-Wno-psabi', language: 'cpp')
endif
if not get_option('debug') and get_option('b_sanitize') == 'none'
  add_project_arguments('-DEIGEN_NO_DEBUG', language: 'cpp')
endif
if cpp.get_id() == 'gcc'
  # Left alone, GCC spends a tenth of its time sweeping for garbage among templates that it keeps.
  add_project_arguments('--param=ggc-min-heapsize=524288', language: 'cpp')
endif
if get_option('fuzzer')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif

subdir('lib')

extras = {}
foreach name : ['tests', 'benchmarks', 'examples', 'python']
  extras += {name: get_option(name).disable_auto_if(meson.is_subproject())}
endforeach
python = import('python').find_installation(required: extras['python'])
if python.found()
  subdir('python/shadowvol')
endif
if extras['tests'].allowed() or extras['benchmarks'].allowed() or extras['examples'].allowed()
  subdir('apps/common')
  subdir('apps')
  subdir('examples')
endif
if extras['tests'].allowed()
  subdir('tests')
  subdir('tests/arm')
  if python.found()
    subdir('tests/python')
  endif
endif
if extras['benchmarks'].allowed()
  subdir('bench')
  if python.found()
    subdir('bench/python')
  endif
endif
