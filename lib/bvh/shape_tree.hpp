#pragma once

#include "bvh/box_tree.hpp"

#include <shadowvol/frame.hpp>

#include <vector>

namespace shadowvol::detail {

struct MeshData;

/// The arrays that a ClusterTree points into.
struct Clusters {
    // These three are empty in a deformed copy, which shares the order.
    std::vector<std::uint32_t> triangles;
    std::vector<std::uint32_t> source_triangles;
    std::vector<std::uint32_t> large;

    std::vector<Cluster> clusters;
    BoxTree boxes;
    ClusterTree tree{};
};

/// The tree of a mesh as one frame has it.
///
/// A mesh's tree is built when it is first asked for, by any thread, and then shared. If the mesh
/// is deformed, this holds a copy that is refit to its points. shadowvol-gl uses it too.
class SHADOWVOL_API ShapeTree {
public:
    /// Makes tree() that of `mesh`, for as long as the mesh's frame lives.
    void update(const FrameMesh& mesh);

    /// The same in steps. This one returns how many pieces there are to refit, if any.
    std::size_t begin(const FrameMesh& mesh);
    /// Pieces may be refit side by side.
    void refit(const FrameMesh& mesh, std::size_t piece);
    void finish(const FrameMesh& mesh);

    [[nodiscard]] const ClusterTree& tree() const { return tree_; }

private:
    ClusterTree tree_{};
    Clusters deformed_;
    std::uint64_t deformed_key_ = 0;
    bool refitting_ = false;
};

} // namespace shadowvol::detail
