#pragma once

#include "clusters/box_tree.hpp"
#include "points/beam.hpp"
#include "points/outline_kernels.hpp"
#include "points/z_order.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {
struct Kernels;
struct MeshData;
} // namespace shadowvol::detail

namespace shadowvol::detail::points {

class Casters;
struct Caster;

/// Every edge of one occluder that is on a silhouette from some part of a light's disc. It is in
/// light space, measured from the occluder's centre.
struct Outline {
    std::vector<EdgeBlock> blocks;
    std::vector<FacePair> faces;
    BoxTree tree; ///< Over the blocks.
    /// The triangles that may cut a ball light. Only part of one is in the way, so it is left out
    /// of the silhouettes, and clipped for each point.
    std::vector<std::uint32_t> touching;
};

/// One worker's scratch space for building outlines.
class OutlineBuilder {
public:
    explicit OutlineBuilder(InstructionSet set);

    void build(const Casters& casters, const Caster& caster, Outline& outline);
    /// Reserves as much as the other has.
    void match(const OutlineBuilder& other);

private:
    class Corners;

    void classify(const Casters& casters, const Caster& caster);
    void find_touching(const Casters& casters, const Caster& caster, const Corners& corners,
                       Outline& outline);
    void find_edges(const MeshData& mesh);
    void sort_edges(const Corners& corners, float depth_weight);
    void fill_blocks(const Caster& caster, Outline& outline);
    void fill_faces(const Corners& corners, Outline& outline) const;
    /// 1 if an edge's other triangle runs the same way along it, -1 if not, 0 at a border.
    [[nodiscard]] int turn_of(std::size_t edge) const {
        return 2 * static_cast<int>(edge >= first_twisted_) - static_cast<int>(edge >= borders_);
    }

    const Kernels* mesh_kernels_;
    const OutlineKernels* kernels_;
    std::vector<PlaneBlock> planes_; ///< Of a deformed mesh.
    std::vector<std::uint8_t> facing_;

    // The edges: borders first and twisted ones last. These arrays never shrink.
    std::size_t count_ = 0;
    std::size_t borders_ = 0;
    std::size_t first_twisted_ = 0;
    std::vector<std::uint32_t> sides_;
    std::vector<std::uint32_t> others_; ///< The triangle across each, or its own at a border.
    std::vector<Ends> ends_;
    std::vector<std::uint32_t> unsure_; ///< Those that need a FacePair.
    ZOrder order_;
};

} // namespace shadowvol::detail::points
