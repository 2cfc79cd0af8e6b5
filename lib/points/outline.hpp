#pragma once

#include "points/box_tree.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {
struct Kernels;
} // namespace shadowvol::detail

namespace shadowvol::detail::points {

class Casters;
struct Caster;

/// Every edge of one occluder that is on a silhouette from some part of a light's disc. It is in
/// light space, measured from the occluder's centre.
struct Outline {
    using Triangle = std::array<Eigen::Vector3f, 3>;

    std::vector<EdgeBlock> blocks;
    std::vector<FacePair> faces;
    BoxTree tree; ///< Over the blocks.
    /// The triangles that may cut a ball light. Only part of one is in the way, so it is left out
    /// of the silhouettes, and clipped for each point.
    std::vector<Triangle> touching;
};

/// One worker's scratch space for building outlines.
class OutlineBuilder {
public:
    explicit OutlineBuilder(InstructionSet set);

    void build(const Casters& casters, const Caster& caster, Outline& outline);
    /// Reserves as much as the other has.
    void match(const OutlineBuilder& other);

private:
    struct Edge {
        std::array<Eigen::Vector3f, 2> ends;
        std::uint32_t faces;
        std::int32_t layers;
    };

    void classify(const Casters& casters, const Caster& caster);
    void find_touching(const Casters& casters, const Caster& caster, Outline& outline);
    void find_edges(const Caster& caster, Outline& outline);
    void arrange(float depth_weight, Outline& outline);

    const Kernels* mesh_kernels_;
    const BeamKernels* kernels_;
    std::vector<PlaneBlock> planes_; ///< Of a deformed mesh.
    std::vector<std::uint8_t> facing_;
    std::vector<std::uint32_t> links_;
    std::vector<Edge> edges_;
    ZOrder order_;
};

} // namespace shadowvol::detail::points
