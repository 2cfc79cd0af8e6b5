// Precompiled, because parsing Eigen is most of the time to compile each of the library's files.
#include <Eigen/Geometry>
