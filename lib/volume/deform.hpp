#pragma once

#include "silhouette/kernels.hpp"
#include "volume/lit_shape.hpp"

#include <atomic>

namespace shadowvol::detail {

class Team;

/// What one deform() made of a mesh. Frames share it, and read only its points.
struct Deformation {
    Shape shape;
    Vector3d origin = Vector3d::Zero(); ///< What its points are measured from.

    std::uint64_t snapshots_before = 0; ///< How many the service had taken when it was made.

    // Only the jobs use the rest.

    const MeshData* settled = nullptr; ///< What settle() gave, once it has kept still.
    std::uint32_t searched_frames = 0;
    std::atomic<std::uint64_t> last_searched{0}; ///< A frame's number.
};

/// Checks the host's new positions and makes `shape` of them, leaving its planes pending. Returns
/// the origin of its points. After an error `shape` holds nothing of use.
Vector3d read_deformation(const MeshData& mesh, const Positions& positions, Shape& shape);

/// Whether a deformation leaves every point where it was built.
bool is_at_rest(const MeshData& mesh, const Deformation& deformation);

/// A mesh with the same triangles, in the same order, whose rest shape is `shape`, so that it has
/// trees over its edges. It is built on first use, and kept in the shape's cache.
const MeshData& settle(const MeshData& mesh, const Shape& shape);

/// A shape's planes, for a reader of a frame. It cannot use a deformed shape's own, which a
/// frame's jobs may be writing. `team` may be null.
const PlaneBlock* planes_of(const MeshData& mesh, const Shape& shape, const Kernels& kernels,
                            Team* team);

/// Computes the planes of a range of a deformed shape's triangles.
void compute_deformed_planes(const MeshData& mesh, const Kernels& kernels, WordRange words,
                             Shape& shape);

} // namespace shadowvol::detail
