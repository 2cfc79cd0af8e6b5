project('consumer', 'cpp', default_options: 'cpp_std=c++20')
executable('minimal', 'minimal.cpp', dependencies: dependency('shadowvol-gl'))
