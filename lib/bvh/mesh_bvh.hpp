#pragma once

#include "bvh/layout.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {

class Team;

/// The BVH of a mesh as a frame has it. It lasts as long as the frame.
///
/// The first thread to ask builds it, and every reader of every frame with that shape shares it. A
/// deformed mesh's is refit from the one at rest, or built anew if that would be poor. Jobs may
/// call this. Their caller may also give its `team`, which then shares a large refit.
SHADOWVOL_API const MeshBvh& bvh_of(const FrameMesh& mesh, Team* team = nullptr);

/// The same for the mesh as it was built.
SHADOWVOL_API const MeshBvh& bvh_at_rest(const EdgeSet& edge_set);

/// Lets a team share the refits that are too large for one job, ahead of jobs that may need them.
void refit_large_meshes(const Frame& frame, Team& team);

/// One corner of the triangle at a place.
inline Eigen::Vector3d corner_at(const MeshBvh& tree, std::size_t place, std::size_t corner) {
    const auto& rows = tree.blocks[place / lanes].corner[corner];
    return {rows[0][place % lanes], rows[1][place % lanes], rows[2][place % lanes]};
}

} // namespace shadowvol::detail
