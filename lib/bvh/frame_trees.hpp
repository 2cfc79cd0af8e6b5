#pragma once

#include "bvh/shape_tree.hpp"
#include "jobs/team.hpp"

namespace shadowvol::detail {

/// The trees of the meshes that one reader of a frame needs, built and refit in parallel.
class FrameTrees {
public:
    /// Forgets what was wanted of the last frame.
    void begin(const Frame& frame);
    /// `mesh` is one of the frame's, as in tree().
    void want(const FrameMesh& mesh);
    /// Makes ready all that were wanted since the last call.
    void prepare(Team& team);

    [[nodiscard]] const ClusterTree& tree(const FrameMesh& mesh) const {
        return entries_[&mesh - meshes_.data()].shape.tree();
    }

private:
    struct Entry {
        ShapeTree shape;
        bool wanted = false;
        std::size_t pieces = 0;
    };

    struct Piece {
        std::size_t mesh;
        std::size_t number;
    };

    std::span<const FrameMesh> meshes_;
    std::vector<Entry> entries_; ///< In the order of the frame's meshes.
    std::vector<std::size_t> pending_;
    std::vector<Piece> pieces_;
};

} // namespace shadowvol::detail
