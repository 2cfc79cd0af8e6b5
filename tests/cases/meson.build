# What a rig builds on.
staging_dep = declare_dependency(
  link_with: [
    static_library('test-staging', 'cases.cpp', dependencies: helpers_dep, override_options: quick),
    referee,
  ],
  dependencies: [helpers_dep, shadowvol_dep],
)
# The cases, compiled once. Link them with a rig that defines CaseTest's functions.
cases_dep = declare_dependency(
  link_whole: static_library(
    'test-cases',
    files(
      'camera_cases_test.cpp',
      'layer_cases_test.cpp',
      'mesh_cases_test.cpp',
      'pose_cases_test.cpp',
    ),
    dependencies: [helpers_dep, model_dep],
    override_options: quickest,
  ),
  dependencies: [staging_dep, model_dep],
)
