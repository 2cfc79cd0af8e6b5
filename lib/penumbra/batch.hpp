#pragma once

// A batch of points under a light with a disc, and what is found for it on the way to their shares.
// All is in the light's space.

#include "penumbra/casters.hpp"
#include "penumbra/cover.hpp"

namespace shadowvol::detail::penumbra {

/// How far behind a pixel its triangle is looked for, in PointSurface::error.
constexpr double deepest_surface = 16.0;
/// How far the depth bias has moved a pixel toward the eye, at most, in the same.
constexpr double most_bias = 8.0;

/// Points that lie close together.
struct Batch {
    [[nodiscard]] Eigen::Vector3f at(std::size_t i) const {
        return {points.position[0][i], points.position[1][i], points.position[2][i]};
    }

    BatchPoints points; ///< Measured from `origin`.
    Eigen::Vector3d origin;
    std::uint64_t active;
    Eigen::AlignedBox3f box; ///< Around the active points.
};

/// Where a probe ray through a point meets an occluder.
struct SurfaceHit {
    double height;          ///< Of the surface above the point.
    Eigen::Vector3d normal; ///< Unit, and on the upper side.
    double clearance; ///< A point this far over the surface is on its upper side, despite rounding.
};

/// The surface of a point or of a pixel.
struct ShadedSurface : PointSurface {
    [[nodiscard]] bool is_pixel() const { return !to_eye.isZero(0.0F); }

    /// For a pixel, the unit direction to the eye. The depth bias has moved its point that way.
    Eigen::Vector3f to_eye = Eigen::Vector3f::Zero();
    CentreRay centre = CentreRay::unknown;
};

/// One of a batch's points.
struct ShadingPoint {
    /// The sine of the light's height over its horizon.
    [[nodiscard]] double elevation() const {
        return surface.is_normal ? surface.up.cast<double>().dot(cone.axis) : 1.0;
    }
    [[nodiscard]] bool has_set() const { return elevation() <= -cone.sine; }
    /// Whether the depth bias may have moved a pixel's horizon over a lamp, by more than `most`
    /// radii of the disc.
    [[nodiscard]] bool has_uncertain_horizon(double most) const {
        const double angle = most_bias * surface.error / cone.depth;
        return cone.sine > 0.0 && angle > most * cone.tangent &&
               std::abs(elevation()) < cone.sine + angle;
    }
    /// Whether a pixel is within rounding of its highest hit.
    [[nodiscard]] bool is_on_top() const {
        return top != nullptr && std::abs(top->height) <= deepest_surface * surface.error;
    }

    std::uint32_t number;   ///< In its batch.
    Eigen::Vector3f offset; ///< From the batch's origin.
    Eigen::Vector3d position;
    ShadedSurface surface;
    LightCone cone;
    Eigen::Vector3d moved; ///< From `position` to where `cone` starts.
    const SurfaceHit* top; ///< The highest surface on its probe ray. Null until probe_surfaces().
    Eigen::Vector3d line;  ///< The unit direction up that ray, likewise.
    double shift;          ///< How far its nearest edge may be off, in radii of the disc.
    float share;
};

using ShadingPoints = std::array<ShadingPoint, batch_size>;

/// An occluder that a batch's beam meets.
struct BeamCaster {
    /// Where it sees a point, among its mesh's points.
    [[nodiscard]] Eigen::Vector3d eye_at(const Eigen::Vector3d& point) const {
        return caster->in_mesh(point) + caster->to_mesh * step;
    }

    const Caster* caster;
    const DiscSilhouette* silhouette;
    double ray_offset;            ///< Zero unless a point of the batch may be on it.
    std::uint32_t hint = 0;       ///< For RayKernels::blocked().
    std::size_t touching_end = 0; ///< Of its run in Gathered::touching.

    /// From the point that is being measured to where this occluder sees it.
    Eigen::Vector3d step = Eigen::Vector3d::Zero();
};

/// Where the probe rays of a batch's points meet one occluder.
struct CasterHits {
    std::uint64_t found; ///< The points that have a hit.
    std::array<SurfaceHit, batch_size> hits;
};

/// What may shade a batch.
struct Gathered {
    const LightSpace* space = nullptr;
    float error = 0.0F; ///< The points' PointSurface::error.
    std::vector<BeamCaster> met;
    CandidateList list{};
    std::uint64_t eclipsed = 0; ///< Points that are surely dark. Nothing is gathered for them.
    bool is_ball_cut = false;   ///< Whether any of `met` has a touching triangle.
    std::vector<std::uint32_t> touching; ///< Those that may have edges, caster by caster.
    float most_ray_offset = 0.0F;        ///< Of the casters that have a candidate.
    std::size_t blocker = 0;             ///< The one of `met` that blocked the last ray.
    std::uint64_t probed = 0;            ///< The points that probe_surfaces() has been given.
    std::vector<CasterHits> hits;        ///< For each of `met` whose ray offset is not zero.
};

} // namespace shadowvol::detail::penumbra
