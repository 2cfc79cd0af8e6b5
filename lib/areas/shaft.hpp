#pragma once

// Deep in a stack of separate occluders, all the others are between a receiver and the light, and
// the nearest hide the rest. So the instances are walked from near to far, and those that miss the
// *shaft* from what is still lit of the receiver's box are passed over, whole nodes at a time
// (Haines and Wallace, "Shaft culling for efficient ray-cast radiosity", 1991).

#include "areas/lit_instances.hpp"
#include "areas/lit_polygons.hpp"

namespace shadowvol::detail::areas {

/// One worker's scratch space.
class Shaft {
public:
    /// The instances that may touch a receiver, or shade what the others leave lit. They last until
    /// the next call. It gives up if the light is in the receiver's box.
    std::optional<std::span<const Instance* const>> list_blockers(const LitInstances& all,
                                                                  const Instance& receiver);

private:
    /// The side of a plane where dot(normal, point) is at least `least`.
    struct HalfSpace {
        Vec3 normal;
        double least;
    };

    /// A face of the receiver's box. Its point (x, y) is at corner + x axes[0] + y axes[1].
    struct BoxFace {
        Vec3 corner;
        std::array<Vec3, 2> axes;
        LitPolygons lit;
    };

    bool find_faces();
    void bound(const BoxFace& face, const SmallPolygon& piece);
    void find_volumes();
    [[nodiscard]] bool meets(const WorldBox& box) const;
    void subtract(const LitInstance& blocker, double tolerance);
    void walk(std::int32_t node);

    // Points are on the world's axes, and measured from the centre of the receiver's box.
    const LitInstances* all_ = nullptr;
    const Instance* receiver_ = nullptr;
    const WorldBox* box_ = nullptr;
    LocalLight light_;
    std::array<BoxFace, 6> faces_;
    std::size_t face_count_ = 0;
    /// Convex volumes: the box itself, and one from each lit piece to the light.
    std::vector<HalfSpace> planes_;
    std::vector<std::size_t> volume_ends_;
    std::size_t subtractions_left_ = 0;
    std::vector<const Instance*> found_;
};

} // namespace shadowvol::detail::areas
