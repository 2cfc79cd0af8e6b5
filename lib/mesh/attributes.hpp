#pragma once

// What a mesh holds for colour alone: normals, texture coordinates and colours at its vertices.

#include "mesh/mesh_data.hpp"

namespace shadowvol::detail {

/// Checks and copies the source's attributes, if it has any. The rest of the mesh must be built.
void read_attributes(const MeshSource& source, MeshData& mesh);

/// Brings a deformed shape's shaded vertices up to date. `normals` may be empty.
void deform_attributes(const MeshData& mesh, const Positions& normals, Shape& shape);

} // namespace shadowvol::detail
