gtest = dependency('gtest', main: true, required: extras['tests'], disabler: true)
test_include = include_directories('.')
# The tests' own code takes far longer to optimise than to run.
quick = ['optimization=1', 'unity_size=16']
quickest = ['optimization=0', 'unity_size=16']
sanitized = get_option('b_sanitize') != 'none'
unchecked = sanitized ? ['-fno-sanitize=all', '-DEIGEN_NO_DEBUG'] : []

helpers_dep = declare_dependency(
  link_with: static_library(
    'test-helpers',
    ['support/helpers.cpp', 'support/world.cpp'],
    dependencies: [gtest.partial_dependency(compile_args: true), shapes_dep],
    override_options: quick,
  ),
  include_directories: test_include,
  dependencies: [gtest, shapes_dep],
)

embree = cpp.find_library(
  'embree3',
  has_headers: 'embree3/rtcore.h',
  required: extras['tests'],
  disabler: true,
)
# It runs none of the library's code, and under a sanitizer would take most of the tests' time.
referee = static_library(
  'referee',
  'support/referee.cpp',
  cpp_args: unchecked,
  override_options: ['optimization=2'],
  dependencies: [helpers_dep, embree],
)
allocations = files('support/allocations.cpp')

# These take minutes under a sanitizer: the largest meshes, and the cases with the most images.
largest_cases = ':'.join(
  '*Million*',
  '*SixteenBits',
  '*RealFiles.*/2',
  '*RealFiles.*/3',
  '*.EyeWalksThrough*',
  '*.RandomDirtyScenes',
  '*.SpotLight',
)

subdir('core')
subdir('cases')
subdir('sensor')
subdir('rays')
subdir('penumbra')
subdir('areas')
subdir('suns')
subdir('shading')
subdir('c')
if with_gl
  subdir('gl')
endif
if get_option('b_sanitize') == 'thread'
  subdir('gl/thread')
endif
subdir('apps')

if get_option('fuzzer')
  executable(
    'shadowvol-fuzz',
    'fuzz/fuzz.cpp',
    dependencies: shadowvol_dep,
    link_args: '-fsanitize=fuzzer',
  )
endif
