#pragma once

// Finds the edges that pass between part of a face and part of a light's disc.

#include "areas/kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {

/// The planes of an edge's two faces, in the receiver's space. Their signs at a point sum to the
/// edge's weight when the light is just behind the edge.
struct Wedge {
    double planes[2][4];
};

/// Some of a receiver's edges.
struct ChosenEdges {
    const SilhouetteEdge* edges;
    const Wedge* wedges;
    const std::uint32_t* numbers;
    const double* offsets; ///< One for each number, in place of the edge's own. It may be null.
    std::size_t count;
};

/// One side of a subtriangle, and a rectangle round the part of the light that shines on it.
struct LitSide {
    // As in BarycentricMap, but with the normal on this side.
    double origin[3];
    double along_x[3];
    double along_y[3];
    double up[3];

    Point2 corner;       ///< Subtriangle::origin.
    double zoom;         ///< One over Subtriangle::scale.
    double points[3][3]; ///< Its corners, in the receiver's space.

    // In the subtriangle's coordinates.
    FacePoint lights[5]; ///< The rectangle's corners, and its middle.
    double light_w;
    Homogeneous shear; ///< Under one point of the light.
    Point2 spread[2];  ///< How that changes from there to about half way out, in two directions.
};

/// An edge whose shadow may fall on a LitSide. Lengths are in widths of the subtriangle.
struct SweptEdge {
    FacePoint ends[2]; ///< Of its part above the face, in the subtriangle's coordinates.
    double span;       ///< Its shadow's length, and at most 1.
    double distance;   ///< How far that moves, from the rectangle's middle to a corner.
    double sideways;   ///< The part of that which is along DiscView::up.
    /// How far it moves with LitSide::spread, where it is sharpest on the subtriangle. That is
    /// `endless_travel` if only the outskirts of the light cast it there.
    double penumbra;
    std::uint32_t number;
    bool falls; ///< Whether its shadow may meet the subtriangle under LitSide::shear.
};

/// A shadow that sweeps this many faces is as good as a step.
constexpr double endless_travel = 1e6;

struct DiscKernels {
    /// Writes those of the edges that may be on the silhouette between the side and its rectangle,
    /// in order, and counts them.
    std::size_t (*sweep)(const LitSide& side, const ChosenEdges& chosen, SweptEdge* swept);
};

SHADOWVOL_DECLARE_KERNELS(DiscKernels, disc_kernels);

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
