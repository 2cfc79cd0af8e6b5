minimal = disabler()
if with_gl and extras['examples'].allowed()
  minimal = executable('minimal', 'minimal.cpp', dependencies: shadowvol_gl_dep)
endif
