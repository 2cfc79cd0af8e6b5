shared_module('step', 'step.cpp', name_prefix: '', dependencies: shadowvol_dep)
