#pragma once

// Which sides of its triangles an occluder shows, when it is Occluder::front_only.

#include "bvh/mesh_bvh.hpp"

namespace shadowvol::detail::sensing {

/// The fronts of a mesh's triangles, in the order of its BVH. They are kept in its shape's cache.
class Fronts {
public:
    static const Fronts& of(const FrameMesh& mesh);

    explicit Fronts(const FrameMesh* mesh) { rebuild(mesh); }
    void rebuild(const FrameMesh* mesh);

    /// A word for each leaf. Bit i says that lane i shows the side from which the BVH's corners run
    /// anticlockwise, and bit 16 + i that it shows the other.
    [[nodiscard]] const std::uint32_t* by_leaf() const { return by_leaf_.data(); }
    /// Whether the mesh is closed and faces outward, so that it shows no back from outside.
    [[nodiscard]] bool is_solid() const { return solid_; }
    [[nodiscard]] std::size_t bytes() const { return std::span(by_leaf_).size_bytes(); }

private:
    std::vector<std::uint32_t> by_leaf_;
    bool solid_ = false;
};

} // namespace shadowvol::detail::sensing
