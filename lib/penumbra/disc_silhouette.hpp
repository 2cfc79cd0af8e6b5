#pragma once

#include "bvh/bvh.hpp"
#include "bvh/morton_order.hpp"
#include "penumbra/beam.hpp"
#include "penumbra/silhouette_kernels.hpp"
#include "penumbra/touching.hpp"
#include "penumbra/umbra_kernels.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {
struct Kernels;
class LightSpace;
struct MeshData;
struct Section;
class Team;
} // namespace shadowvol::detail

namespace shadowvol::detail::penumbra {

struct Caster;

/// Every edge of one occluder that is on a silhouette from some part of a light's disc. It is in
/// light space, measured from the occluder's centre.
struct DiscSilhouette {
    std::vector<EdgeBlock> blocks;
    std::vector<FacePair> faces;
    Bvh tree; ///< Over the blocks.
    TouchingTriangles touching;
    std::vector<UmbraBlock> umbras;
};

/// One worker's scratch space for building silhouettes.
class DiscSilhouetteBuilder {
public:
    /// With a team, its workers share each build. A silhouette is the same either way.
    explicit DiscSilhouetteBuilder(InstructionSet set, Team* team = nullptr);

    void build(const LightSpace& space, const Caster& caster, DiscSilhouette& silhouette);
    [[nodiscard]] std::size_t threads() const;
    /// Reserves as much as the other has.
    void match(const DiscSilhouetteBuilder& other);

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

    void classify(const LightSpace& space, const Caster& caster);
    void find_touching(const LightSpace& space, const Caster& caster, const Corners& corners,
                       DiscSilhouette& silhouette);
    void list_edges(const MeshData& mesh);
    void find_edges(const MeshData& mesh, const Section& section, Part& part);
    void place_edges(const Caster& caster, const Corners& corners, const Section& section,
                     Part& part, DiscSilhouette& silhouette);
    void sort_edges(float depth_weight);
    /// Returns the box round the block.
    Eigen::AlignedBox3f fill_block(std::size_t number, DiscSilhouette& silhouette) const;

    const Kernels* mesh_kernels_;
    const SilhouetteKernels* kernels_;
    Team* team_;
    std::vector<std::uint8_t> facing_;
    std::vector<Part> parts_;
    bool is_ball_cut_ = false;

    // These arrays never shrink.
    std::size_t count_ = 0;
    std::vector<std::uint32_t> sides_;
    std::vector<std::uint32_t> others_; ///< The triangle across each, or its own at a border.
    std::vector<LooseEdge> edges_;
    std::vector<Eigen::AlignedBox3f> boxes_; ///< Of the blocks.
    MortonOrder order_;
};

} // namespace shadowvol::detail::penumbra
