#pragma once

#include "bvh/frame_trees.hpp"
#include "bvh/rays.hpp"
#include "penumbra/cover.hpp"
#include "penumbra/outline.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace shadowvol::detail::penumbra {

/// A point with no normal is lifted along another line, which may be nearly in its surface.
constexpr double oblique_lift = 4.0;

/// What is known of the surface that a point is on. Directions are in light space.
struct Surface {
    [[nodiscard]] bool is_pixel() const { return !to_eye.isZero(0.0F); }

    /// How a point is moved for each unit of lift, with the light along `axis`.
    [[nodiscard]] Eigen::Vector3d lifting(const Eigen::Vector3d& axis) const {
        const Eigen::Vector3d given = up.cast<double>();
        return is_normal ? given : oblique_lift * (given.isZero(0.0) ? axis : given);
    }

    /// The unit direction in which to lift the point off it, or zero if that is not known.
    Eigen::Vector3f up = Eigen::Vector3f::Zero();
    /// Whether `up` is its normal, so that it hides what is behind it.
    bool is_normal = false;
    /// For a pixel, the unit direction to the eye. Its point was pulled that way.
    Eigen::Vector3f to_eye = Eigen::Vector3f::Zero();
    Centre centre = Centre::unknown;
    float slack = 0.0F; ///< How far rounding may have moved the point.
};

/// An occluder in light space.
struct Caster {
    /// How far it sees the points in a box lifted off their surface. Lifting moves shadows a
    /// little, so that is zero unless a point may be on it.
    [[nodiscard]] double lift_at(const Eigen::Vector3d& middle, const Eigen::Vector3d& half,
                                 const Surface& surface) const;
    /// The ray from `point + step` to `length` times `way` from the point, in its mesh's space.
    [[nodiscard]] std::pair<RaySource, RayStart> ray(const Eigen::Vector3d& point,
                                                     const Eigen::Vector3d& step,
                                                     const Eigen::Vector3d& way, double length,
                                                     const Surface& surface) const;
    /// A point in light space, among the mesh's points.
    [[nodiscard]] Eigen::Vector3d in_mesh(const Eigen::Vector3d& point) const {
        return mesh_centre + to_mesh * (point - centre);
    }

    const FrameOccluder* occluder;
    const FrameMesh* mesh;
    const std::uint32_t* triangles; ///< The mesh's.
    const ClusterTree* tree;
    Eigen::Vector3d centre;      ///< Of its bounds.
    Eigen::Vector3d mesh_centre; ///< The same, among the mesh's points.
    Eigen::Vector3d mesh_half;
    Eigen::Matrix3d from_mesh;
    Eigen::Matrix3d to_mesh;
    double radius;     ///< Of a ball round its bounds.
    double lift;       ///< A few times the rounding of its points.
    double least_lift; ///< For a surface that lies any way.
    bool mirrored;
    /// For a relief, an eye in light space that sees every point past it. Zero if none is known.
    Eigen::Vector4d onlooker = Eigen::Vector4d::Zero();
};

/// How the light looks from one point.
struct Sight {
    Eigen::Vector3d axis;
    double sine;    ///< Of its angular radius: zero if it has none, or holds the point.
    double tangent; ///< Likewise.
    double depth;   ///< Along the axis, to the disc.
};

/// Right-handed rows, of which the last is `z`. The first two lie along nothing that people build,
/// because even rows measure an edge that runs along them least well.
Eigen::Matrix3d axes_about(const Eigen::Vector3d& z);

/// One light of one frame, and all that casts its shadows.
///
/// Light space is the world, measured from one of the occluders and turned so that z points at the
/// light. Between calls to set(), any number of threads may use it.
class Casters {
public:
    /// Takes the occluders that have one of `layers`, and one of the light's. The caller must
    /// prepare `trees` before it casts a ray, and keep them and the frame for as long as this is
    /// used.
    void set(const Frame& frame, const Light& light, std::uint32_t layers, FrameTrees& trees);

    /// Tells that all points will be ones that `eye`, in light space, sees past each caster for
    /// which is_seen(caster) holds. Call it before any outline is asked for.
    template <class IsSeen>
    void look_from(const Eigen::Vector4d& eye, const IsSeen& is_seen) {
        for (Caster& caster : casters_) {
            if (caster.tree->relief.slope > 0.0F && is_seen(caster)) {
                caster.onlooker = eye;
            }
        }
    }

    /// Takes the world's directions to light space.
    [[nodiscard]] const Eigen::Matrix3d& axes() const { return axes_; }
    [[nodiscard]] Eigen::Vector3d from_world(const Eigen::Vector3d& point) const {
        return axes_ * (point - origin_);
    }

    [[nodiscard]] bool directional() const { return light_.position.w() == 0.0; }
    /// The way from a point to the light's centre, or the unit direction to a directional light.
    [[nodiscard]] Eigen::Vector3d light_from(const Eigen::Vector3d& point) const {
        return directional() ? Eigen::Vector3d::UnitZ() : Eigen::Vector3d(position_ - point);
    }
    /// The radius of the light as a ball at the end of light_from().
    [[nodiscard]] double radius() const { return radius_; }
    [[nodiscard]] Sight sight_from(const Eigen::Vector3d& point) const {
        return directional() ? from_afar_ : find_sight(point);
    }
    /// Whether a point is within the light's range and cone.
    [[nodiscard]] bool reaches(const Eigen::Vector3d& point) const;
    /// How much a step along z parts two rays, against a step across it.
    [[nodiscard]] float depth_weight() const {
        return directional() ? static_cast<float>(std::clamp(8.0 * radius_, 0.02, 1.0)) : 1.0F;
    }

    /// In the order of tree()'s items.
    [[nodiscard]] std::span<const Caster> all() const { return casters_; }
    [[nodiscard]] const BoxLevels& tree() const { return tree_.levels(); }
    /// Built by the first thread to ask, so an occluder that shades no point costs nothing.
    [[nodiscard]] const Outline& outline(std::size_t caster, OutlineBuilder& builder) const;
    /// Builds the outlines of very large occluders now, if they are fewer than `builder`'s threads.
    void outline_largest(OutlineBuilder& builder) const;

private:
    struct Slot {
        std::mutex mutex;
        std::atomic<bool> ready = false;
        Outline outline;
    };

    void find(const Frame& frame, std::uint32_t layers, FrameTrees& trees);
    void choose_space();
    void arrange(const Frame& frame);
    [[nodiscard]] Sight find_sight(const Eigen::Vector3d& point) const;

    Light light_;
    Eigen::Matrix3d axes_;
    Eigen::Vector3d origin_;
    Eigen::Vector3d position_;
    Eigen::Vector3d cone_axis_;
    double cone_cosine_ = -1.0;
    double radius_ = 0.0;
    Sight from_afar_{}; ///< Of a directional light.

    std::vector<Caster> found_;
    ZOrder order_;
    std::vector<Caster> casters_;
    BoxTree tree_;
    /// One for each occluder in the frame, so that each keeps arrays of the size that it needs.
    std::deque<Slot> slots_;
    std::vector<Slot*> slot_of_;
};

/// Whether a light's shares can be other than 0 and 1.
inline bool has_disc(const Light& light) {
    return light.radius > 0.0 || light.angular_radius > 0.0;
}

} // namespace shadowvol::detail::penumbra
