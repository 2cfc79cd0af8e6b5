#pragma once

// A reader for each format. Each takes a file's bytes, and throws the cause of a failure for the
// caller to put the file's name to.

#include "common/readers/builder.hpp"

namespace demo {

// Assimp and OpenMesh round the coordinates of these to floats, and read part of a cut file in
// silence. tinyobjloader takes "0,5" and a mistyped number for 0.
void read_obj(std::string bytes, ModelBuilder& builder);
void read_off(std::string bytes, ModelBuilder& builder);
void read_ply(std::string bytes, ModelBuilder& builder);
void read_stl(std::string bytes, ModelBuilder& builder);

/// Takes the default scene in its default pose. Leaves version 1 to Assimp.
void read_gltf(std::string bytes, ModelBuilder& builder);
void read_3mf(std::string bytes, ModelBuilder& builder);
/// Joins holes to their polygons, and leaves the rest to Assimp.
void read_collada(std::string bytes, ModelBuilder& builder);
void read_with_assimp(std::string bytes, ModelBuilder& builder);

} // namespace demo
