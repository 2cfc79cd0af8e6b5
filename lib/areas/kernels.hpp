#pragma once

// The area query's kernels. They give the same bits at any width.

#include "areas/lines.hpp"
#include "simd/dispatch.hpp"

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {

struct Edge;

/// An edge that may shade the receiver, in the receiver's space.
struct SilhouetteEdge {
    double a[3];
    double b[3];
    double offset;
    const Edge* edge;
    std::uint32_t blocker;
    int weight; ///< Under a light with no disc.
};

/// A CullBox, as the kernels read it.
struct Extent {
    float low[4];
    float high[4];
};

/// Some edges' numbers, and the boxes of their shadows. Each row has `list_slack` to spare.
struct EdgeBoxes {
    std::uint32_t* numbers;
    float* rows; ///< Three lows and four highs: a shadow has no lower end.
    std::size_t stride;
    std::size_t count;
};

constexpr std::size_t list_rows = 7;
constexpr std::size_t list_slack = 16;

/// Shadows are projected onto this many faces at once.
constexpr std::size_t group_size = 8;

/// A group's BarycentricMaps, with a lane for each face.
struct alignas(64) FaceGroup {
    double origin[3][group_size];
    double normal[3][group_size];
    double along_x[3][group_size];
    double along_y[3][group_size];
    double samples[3][group_size]; ///< How far along each edge its sample is.
    double light[4];
    std::size_t faces; ///< The other lanes hold any numbers.
};

/// The segments that fall on a group. The caller clears it.
struct GroupSegments {
    Segment* segments; ///< Those of face i start at i times `stride`.
    std::size_t stride;
    std::uint32_t counts[group_size];
    std::uint32_t spoiled[group_size]; ///< A bit for each edge sample.
};

struct AreaKernels {
    /// Copies the edges whose shadows may meet a box.
    void (*cull)(const EdgeBoxes& from, const Extent& box, EdgeBoxes& to);
    /// Writes the numbers of those that may meet any of some boxes, and counts them.
    std::size_t (*pick)(const EdgeBoxes& from, const Extent* boxes, std::size_t count,
                        std::uint32_t* numbers);
    /// Projects the shadows of some edges, in order, under a light with no disc.
    void (*project)(const FaceGroup& group, const SilhouetteEdge* edges,
                    const std::uint32_t* numbers, std::size_t count, GroupSegments& projected);
    /// Writes the counts at a face's three edge samples and at its inner sample, less a constant.
    void (*count_at_samples)(const Segment* segments, std::size_t count, const Point2* samples,
                             int* counts);
    /// Sums the part of a face whose count is zero, by walking its outline. `base` is the constant
    /// that count_at_samples() leaves out. Returns false if segments coincide or crowd: that takes
    /// sum_lit_bands().
    bool (*trace)(const Segment* segments, std::size_t count, int base, Moments& lit);
};

SHADOWVOL_DECLARE_KERNELS(AreaKernels, area_kernels);

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
