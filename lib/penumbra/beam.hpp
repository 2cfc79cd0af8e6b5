#pragma once

// The kernels that find what may shade a batch of points. Like mesh/layout.hpp, this header holds
// no function or template whose wide copy the linker might keep.
//
// All is in light space: the world, turned so that z points at the light. See LightSpace.

#include "bvh/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {

/// The most points in a batch. A set of them is one 64-bit word.
constexpr std::size_t batch_size = 64;

/// The two triangles of an edge, wound so that it runs forward in both. One whose facing does not
/// depend on the point has no normal here. Each triangle has the same bits at all three of its
/// edges, so that silhouettes always close.
struct alignas(64) FacePair {
    float normal[2][3];
    float corner[2][3];
    /// One more than the number of each that has a normal, negated if it was reversed. Or zero.
    std::int32_t triangle[2];
};

/// An edge's mark holds two numbers. One more than that of its FacePair, or zero, is multiplied by
/// `mark_faces`. To that are added `mark_layers`, and how many more layers lie to the edge's left
/// from faces that are sure.
constexpr std::uint32_t mark_faces = 8;
constexpr std::int32_t mark_layers = 2;

/// Sixteen edges that lie close together. Unused lanes are NaN.
struct alignas(64) EdgeBlock {
    float end[2][3][lanes];
    std::uint32_t marks[lanes];
    std::uint32_t sides[lanes]; ///< Where each is in the mesh, as a side's word.
};

struct BatchPoints {
    alignas(64) float position[3][batch_size];
};

/// Holds every ray from a box of points to the light. In its own axes, it is the box widened by
/// `spread` for each unit above the box's floor.
struct Beam {
    float origin[3];  ///< The centre of the box.
    float axes[3][3]; ///< One to a row. Not read if `parallel`.
    float half[3];
    float spread;
    float length;
    float pad; ///< For rounding, and for the offset of rays.
    bool parallel;
};

/// The points in a Beam, in its axes.
struct BeamPoints {
    const BatchPoints* points;
    const BatchPoints* slopes; ///< Of x and y over z, on the way to the light. Not if `parallel`.
    float centre[3];           ///< Where the beam's origin is among them.
    std::uint64_t active;
};

/// One occluder's part in a batch.
struct CasterEdges {
    float offset[3];  ///< The batch's origin, from the occluder's centre.
    float ray_offset; ///< How far this occluder sees points moved off their surfaces.
    float per_shift;  ///< One over how far that and rounding may shift an edge against a point.
    std::uint32_t number;
    const EdgeBlock* blocks;
    const BvhNode* boxes; ///< Of the blocks.
    const FacePair* faces;
};

/// Sixteen edges that may cross the disc of some point in a batch, with their FacePair and
/// CasterEdges.
struct alignas(64) Candidates {
    /// The low and the high half of the set of points that each may shade. Zero in unused lanes.
    std::int32_t points[2][lanes];
    float end[2][3][lanes];
    float normal[2][3][lanes];
    float corner[2][3][lanes];
    float layers[lanes];
    float offset[3][lanes];
    float ray_offset[lanes];
    float per_shift[lanes];
    std::uint32_t run[lanes];
    std::uint32_t edge[lanes]; ///< Counts the lanes of the run's blocks.
};

struct CandidateList {
    Candidates* blocks;
    std::size_t count;    ///< Of edges.
    std::uint64_t shaded; ///< The points that any may shade.
};

/// Edges as measured from one point, a row to each of: the start's x, y and z, the end's, and how
/// many more layers lie to the left. That is always positive.
struct SeenEdges {
    float* rows;
    std::size_t stride; ///< At least `lanes` more than `count`.
    std::size_t count;
};

constexpr std::size_t seen_edge_rows = 7;

struct BeamKernels {
    /// Maps points projectively, and gives the low and high corners of the box around the active
    /// ones.
    void (*place)(const BatchPoints& points, std::uint64_t active, const float (&map)[4][4],
                  BatchPoints& out, float (&box)[2][3]);
    /// Whether the beam meets a box of these half sizes, whose centre is zero.
    bool (*meets_box)(const Beam& beam, const float* half);
    /// Lists the leaves whose boxes the beam meets, in ascending order, and returns how many.
    std::size_t (*walk)(const BvhView& tree, const Beam& beam, std::uint32_t* out);
    /// Whether any edge of a silhouette may pass through the beam.
    bool (*crossed)(const BvhView& tree, const EdgeBlock* blocks, const Beam& beam);
    /// Appends the candidates in some of a run's blocks.
    void (*gather)(const CasterEdges& run, const std::uint32_t* blocks, std::size_t count,
                   const Beam& beam, const BeamPoints& points, CandidateList& list);
    /// Appends the candidates that are on a silhouette from point `number`. Returns the squared
    /// distance to the nearest that may shade it, counted in its shifts.
    float (*collect)(const CandidateList& list, std::uint32_t number, const float* position,
                     const float* up, SeenEdges& out);
};

SHADOWVOL_DECLARE_KERNELS(BeamKernels, beam_kernels);

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
