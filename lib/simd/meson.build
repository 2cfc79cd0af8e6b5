core_sources += files('dispatch.cpp')

# The flags with which each file in kernel_sources is compiled, once for each set.
instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mbmi2', '-DSHADOWVOL_AVX2'],
    # Eigen insists on -mfma here, though nothing fuses.
    'avx512': ['-mavx512f', '-mavx512dq', '-mbmi2', '-mfma', '-DSHADOWVOL_AVX512'],
  }
endif
