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
struct Shader {
    double a[3];
    double b[3];
    double lift;
    const Edge* edge;
    std::uint32_t caster;
    int weight; ///< Under a light with no disc.
};

/// A Box in the light's space, as the kernels read it.
struct Extent {
    float low[4];
    float high[4];
};

/// Some shaders' numbers, and the boxes of their shadows. Each row has `list_slack` to spare.
struct ShaderList {
    std::uint32_t* numbers;
    float* rows; ///< Three lows and four highs: a shadow has no lower end.
    std::size_t stride;
    std::size_t count;
};

constexpr std::size_t list_rows = 7;
constexpr std::size_t list_slack = 16;

/// Faces are drawn on in groups of this many.
constexpr std::size_t group_size = 8;

/// A group's Charts, with a lane for each face.
struct alignas(64) FaceGroup {
    double origin[3][group_size];
    double normal[3][group_size];
    double along_x[3][group_size];
    double along_y[3][group_size];
    double gates[3][group_size]; ///< How far along each edge its gate is.
    double light[4];
    std::size_t faces; ///< The other lanes hold any numbers.
};

/// What falls on a group. The caller clears it.
struct GroupStrokes {
    Stroke* strokes; ///< Those of face i start at i times `stride`.
    std::size_t stride;
    std::uint32_t counts[group_size];
    std::uint32_t shut[group_size]; ///< A bit for each gate.
};

struct AreaKernels {
    /// Copies the shaders whose shadows may meet a box.
    void (*sift)(const ShaderList& from, const Extent& box, ShaderList& to);
    /// Writes the numbers of those that may meet any of some boxes, and counts them.
    std::size_t (*pick)(const ShaderList& from, const Extent* boxes, std::size_t count,
                        std::uint32_t* numbers);
    /// Draws the shadows of some shaders, in order, under a light with no disc.
    void (*draw)(const FaceGroup& group, const Shader* shaders, const std::uint32_t* numbers,
                 std::size_t count, GroupStrokes& drawn);
    /// Writes the layers at a face's three gates and at its probe, less a constant.
    void (*sound)(const Stroke* strokes, std::size_t count, const Point* gates, int* layers);
    /// Sums the part of a face that has no layers, by walking its outline. `base` is the constant
    /// that sound() leaves out. Returns false if it takes a Sweep, as strokes coincide or crowd.
    bool (*trace)(const Stroke* strokes, std::size_t count, int base, Moments& lit);
};

SHADOWVOL_DECLARE_KERNELS(AreaKernels, area_kernels);

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
