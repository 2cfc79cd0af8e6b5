# `./run arm` compares what this prints on the two machines.
executable('bits', 'bits.c', c_args: '-ffp-contract=off', dependencies: shadowvol_dep, kwargs: c99)
