#pragma once

#include "silhouette/kernels.hpp"
#include "volume/lit_shape.hpp"

#include <atomic>

namespace shadowvol::detail {

/// What one deform() made of a mesh. Frames share it, and read only its points.
struct Deformation {
    Shape shape;
    Vector3d origin = Vector3d::Zero(); ///< What its points are measured from.

    // Only the jobs use the rest.

    /// The mesh as if it had been built in this shape, trees included. Null until it has kept
    /// still.
    std::unique_ptr<const MeshData> settled;
    std::uint32_t searched_frames = 0;
    std::atomic<std::uint64_t> last_searched{0}; ///< A frame's number.
};

/// Checks the host's new positions and makes `shape` of them, leaving its planes pending. Returns
/// the origin of its points. After an error `shape` holds nothing of use.
Vector3d read_deformation(const MeshData& mesh, const Positions& positions, Shape& shape);

/// Whether a deformation leaves every point where it was built.
bool is_at_rest(const MeshData& mesh, const Deformation& deformation);

/// Builds a mesh with the same triangles, in the same order, whose rest shape is `shape`.
std::unique_ptr<const MeshData> settle(const MeshData& mesh, const Shape& shape);

/// What a mesh's planes are computed from, when it has these points within these bounds.
PlaneSource plane_source(const MeshData& mesh, std::span<const Vector3f> points,
                         const Eigen::AlignedBox3f& bounds);

/// Computes the planes of a range of a deformed shape's triangles.
void compute_deformed_planes(const MeshData& mesh, const Kernels& kernels, WordRange words,
                             Shape& shape);

} // namespace shadowvol::detail
