#pragma once

// The kernel that measures how much of a disc lies under the fewest layers. Like mesh/layout.hpp,
// this header holds no function or template whose wide copy the linker might keep.

#include "penumbra/beam.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {

/// What is known of the ray to a disc's centre.
enum class CentreRay : std::uint8_t { unknown, lit, dark };

/// A light's disc from one point.
struct Disc {
    /// Takes a ray to (x, y, z), where the disc is the unit circle in (x / z, y / z).
    float map[3][3];
    float depth; ///< The z beyond which nothing shades it.
    /// An edge this near the central ray, in x and y, may have been on either side of it when
    /// `centre` was found.
    float error_bound;
    CentreRay centre;
    /// The tangent of its angular radius, if it is too wide to be taken as flat. Otherwise zero.
    float bend;
    std::size_t rows;  ///< An even number. With more slabs than this, even rows are used instead.
    float least_share; ///< Less than this may be rounding.
};

/// The part of a disc that is lit, if any is.
struct Cover {
    float share;
    bool sure; ///< Otherwise the share is zero unless the ray through (x, y) is clear.
    float x, y;
};

/// The kernel needs this many floats for each edge, counting `lanes` more edges than there are.
constexpr std::size_t cover_floats_per_edge = 128;
/// And this many for each of Disc::rows.
constexpr std::size_t cover_floats_per_row = 4;

struct CoverKernels {
    Cover (*cover)(const SeenEdges& edges, const Disc& disc, float* scratch);
};

SHADOWVOL_DECLARE_KERNELS(CoverKernels, cover_kernels);

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
