python_sources = [
  '__init__.py',
  '_areas.py',
  '_arrays.py',
  '_c.py',
  '_mujoco_parts.py',
  '_mujoco_records.py',
  '_mujoco_scene.py',
  '_mujoco_shapes.py',
  '_mujoco_stage.py',
  '_pickling.py',
  '_progress.py',
  '_queries.py',
  '_rays.py',
  '_scene.py',
  '_sensor.py',
  '_suns.py',
  '_terrain.py',
  '_values.py',
  'mujoco.py',
  'py.typed',
]
python_folder = python.get_install_dir(subdir: 'shadowvol', pure: false)
# Meson's choice on Debian is a folder that Debian's Python searches only under /usr.
if python_folder == '/usr/local/lib/python3/dist-packages/shadowvol' and not get_option('wheel')
  python_folder = python_folder.replace('python3', 'python' + python.language_version())
endif
install_data(python_sources, install_dir: python_folder)

# The core, for ctypes. It uses nothing of Python's, which the suffix tells wheel builders.
python_exports = meson.current_source_dir() / 'exports.map'
python_package = [
  shared_module(
    '_library',
    'bits.cpp',
    'copies.cpp',
    'mujoco_states.cpp',
    'signals.cpp',
    cpp_args: '-DSHADOWVOL_VERSION="@0@"'.format(meson.project_version()),
    include_directories: [public_include, private_include],
    dependencies: eigen,
    name_prefix: '',
    name_suffix: 'abi3.so',
    link_whole: compiled['shadowvol'],
    link_args: '-Wl,--version-script=' + python_exports,
    link_depends: python_exports,
    link_language: 'cpp',
    install: true,
    install_dir: python_folder,
  ),
]

# Beside the library, so that the package can be imported from the build folder.
foreach name : python_sources
  python_package += fs.copyfile(name)
endforeach
alias_target('python-package', python_package)
python_path = fs.parent(meson.current_build_dir())
