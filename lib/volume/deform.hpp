#pragma once

#include "volume/lit_shape.hpp"

namespace shadowvol::detail {

/// Checks the host's new positions and makes `shape` of them, leaving its planes pending. After an
/// error `shape` holds nothing of use.
void read_deformation(const MeshData& mesh, const Positions& positions, Shape& shape);

/// Computes the planes of a range of a deformed shape's triangles.
void compute_deformed_planes(const MeshData& mesh, const Kernels& kernels, WordRange words,
                             Shape& shape);

} // namespace shadowvol::detail
