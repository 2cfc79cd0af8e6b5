# MuJoCo is not among Debian's Python packages, so `./run mujoco` runs its test.
test(
  'python',
  python,
  args: ['-m', 'pytest', '-rA', '--ignore=test_mujoco.py'],
  workdir: meson.current_source_dir(),
  env: {'PYTHONPATH': python_path, 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: python_package,
  suite: 'python',
  timeout: 300,
)
