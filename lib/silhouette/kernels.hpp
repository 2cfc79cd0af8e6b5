#pragma once

#include "mesh/layout.hpp"
#include "simd/dispatch.hpp"

namespace shadowvol::detail {

/// A homogeneous light, measured from the point that the planes are.
struct KernelLight {
    float x, y, z, w;
};

/// What plane coefficients are computed from.
struct PlaneSource {
    const float* points;            ///< Three floats a point, and one to spare after the last.
    const std::uint32_t* triangles; ///< Three points a triangle.
    float centre_x, centre_y, centre_z;
    float scale; ///< Applied to edge vectors, so that their products stay in a float's range.
};

/// Kernels store whole vectors, so an output of sides needs this many spare words.
constexpr std::size_t side_slack = lanes;

/// The stateless kernels of one instruction set.
///
/// A triangle is lit when (a x + b y) + (c z + d w) > 0, each operation rounded to float. Every
/// kernel of every set does exactly that, so sides and caps cannot disagree. Those that write sides
/// return the end of what they wrote.
struct Kernels {
    /// Writes one bit a plane, 32 to a word.
    void (*facing)(const PlaneBlock* planes, std::size_t words, const KernelLight& light,
                   std::uint32_t* out);
    /// The same, reading only the planes of the words whose boxes straddle the light.
    void (*boxed_facing)(const Node* boxes, const PlaneBlock* planes, std::size_t words,
                         const KernelLight& light, std::uint32_t* out);
    /// Writes a side for one corner of each of `count` triangles from `first`, a multiple of 16.
    std::uint32_t* (*borders)(const PlaneBlock* planes, std::uint32_t first, std::uint32_t count,
                              std::uint32_t corner, const KernelLight& light, std::uint32_t* out);
    /// Writes the sides in a tree, in leaf order.
    std::uint32_t* (*search)(const Tree& tree, bool twisted, const KernelLight& light,
                             std::uint32_t* out);
    /// Writes those of `sides`, which ascend, that are on the silhouette, from facing bits.
    std::uint32_t* (*scan)(const std::uint32_t* sides, const std::uint32_t* other_triangles,
                           std::uint32_t count, bool twisted, const std::uint32_t* facing,
                           std::uint32_t* out);
    /// Computes the planes of `count` triangles from `first`, a multiple of 16.
    void (*planes)(const PlaneSource& source, std::size_t first, std::size_t count,
                   PlaneBlock* planes);
    InstructionSet instruction_set;
};

SHADOWVOL_DECLARE_KERNELS(Kernels, kernels);

/// Throws Error if this CPU lacks `set`.
const Kernels& select_kernels(InstructionSet set);

} // namespace shadowvol::detail
