#pragma once

#include "clusters/box_tree.hpp"
#include "points/beam.hpp"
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
        std::uint32_t triangle;
        std::uint32_t other; ///< The triangle across it, or the same at a border.
        std::uint8_t corner; ///< Where it starts.
        /// 1 if the other triangle runs the same way along it, -1 if not, 0 at a border.
        std::int8_t turn;
    };

    using Ends = std::array<Eigen::Array4f, 2>;

    void classify(const Casters& casters, const Caster& caster);
    void find_touching(const Casters& casters, const Caster& caster, Outline& outline);
    void find_edges(const MeshData& mesh);
    void sort_edges(const Caster& caster, float depth_weight);
    void fill_blocks(const Caster& caster, Outline& outline);
    void fill_faces(const Caster& caster, Outline& outline) const;

    const Kernels* mesh_kernels_;
    const BeamKernels* kernels_;
    std::vector<PlaneBlock> planes_; ///< Of a deformed mesh.
    std::vector<std::uint8_t> facing_;
    std::vector<std::uint32_t> links_;
    std::vector<Edge> edges_;
    std::vector<Ends> ends_;            ///< Of each of edges_.
    std::vector<std::uint32_t> unsure_; ///< Those of edges_ that need a FacePair.
    ZOrder order_;
};

} // namespace shadowvol::detail::points
