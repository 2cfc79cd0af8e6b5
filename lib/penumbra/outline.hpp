#pragma once

#include "bvh/box_tree.hpp"
#include "penumbra/beam.hpp"
#include "penumbra/outline_kernels.hpp"
#include "penumbra/skyline.hpp"
#include "penumbra/z_order.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {
struct Kernels;
struct MeshData;
struct Section;
class Team;
} // namespace shadowvol::detail

namespace shadowvol::detail::penumbra {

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
    std::vector<UmbraBlock> umbras;
    Skyline skyline;
};

/// One worker's scratch space for building outlines.
class OutlineBuilder {
public:
    /// With a team, its workers share each build. An outline is the same either way.
    explicit OutlineBuilder(InstructionSet set, Team* team = nullptr);

    void build(const Casters& casters, const Caster& caster, Outline& outline);
    [[nodiscard]] std::size_t threads() const;
    /// Reserves as much as the other has.
    void match(const OutlineBuilder& other);

private:
    class Corners;

    /// The edges of one of a mesh's sections.
    struct Part {
        std::size_t listed; ///< Where it starts in `sides_` and `others_`.
        std::size_t count;
        std::size_t first; ///< Where it starts in `edges_`.
        std::size_t pairs; ///< How many need a FacePair.
        std::size_t first_pair;
        PaddedBox box;
    };

    template <class Job>
    void run(std::size_t jobs, const Job& job) const;
    void classify(const Casters& casters, const Caster& caster);
    void find_touching(const Casters& casters, const Caster& caster, const Corners& corners,
                       Outline& outline);
    void list_edges(const MeshData& mesh);
    void find_edges(const MeshData& mesh, const Section& section, Part& part);
    void place_edges(const Caster& caster, const Corners& corners, const Section& section,
                     Part& part, Outline& outline);
    void sort_edges(float depth_weight);
    void fill_block(std::size_t number, Outline& outline) const;

    const Kernels* mesh_kernels_;
    const OutlineKernels* kernels_;
    const RayKernels* ray_kernels_;
    Team* team_;
    std::vector<PlaneBlock> planes_; ///< Of a deformed mesh.
    std::vector<std::uint8_t> facing_;
    std::vector<Part> parts_;

    // These arrays never shrink.
    std::size_t count_ = 0;
    std::vector<std::uint32_t> sides_;
    std::vector<std::uint32_t> others_; ///< The triangle across each, or its own at a border.
    std::vector<LooseEdge> edges_;
    ZOrder order_;
};

} // namespace shadowvol::detail::penumbra
