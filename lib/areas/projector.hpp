#pragma once

// One face under one point of the light.

#include "areas/incidence.hpp"

namespace shadowvol::detail::areas {

/// A contact, in a list of those on one face.
struct ContactLink {
    const Contact* contact;
    const Blocker* blocker;
    const ContactLink* next;
};

/// A face, and what may shade it.
struct ShadedFace {
    std::uint32_t face;
    const ContactLink* contacts;
    std::span<const std::uint32_t> blockers; ///< Indices into the Receiver's.
};

/// Below this height over a face's plane, a light is edge on to it, and lights nothing.
inline double grazing_height(const LitInstance& instance) {
    return 0x1p-32 * (length(instance.light.xyz) + instance.light.w * instance.mesh->reach);
}

/// Cuts an edge off at the plane. Returns false if none of it is above.
inline bool keep_above(FacePoint& a, FacePoint& b) {
    if (a.height <= 0.0) {
        if (b.height <= 0.0) {
            return false;
        }
        a = plane_crossing(a, b);
    } else if (b.height <= 0.0) {
        b = plane_crossing(b, a);
    }
    return true;
}

/// Projects the segments on a subtriangle of a face.
class Projector {
public:
    /// `light` is in the receiver's space, on the given side of the face.
    Projector(const Receiver& receiver, std::uint32_t face, int side, const Subtriangle& part,
              const LocalLight& light, std::vector<Segment>& segments)
        : map_(receiver.receiving->maps[face]), side_(side), face_(receiver.mesh->faces[face]),
          origin_(part.origin), scale_(part.scale), segments_(segments) {
        const FacePoint located = map_.locate(light, side_);
        const double rate = 1.0 / located.height;
        shear_ = {located.x * rate, located.y * rate, light.w * rate};
    }

    /// The shadow of an edge whose faces' facings sum to `weight`.
    void add_shadow(const SilhouetteEdge& edge, int weight) {
        FacePoint a = map_.locate(Vec3(edge.a), side_, edge.offset);
        FacePoint b = map_.locate(Vec3(edge.b), side_, edge.offset);
        if (keep_above(a, b)) {
            line(cast(a, shear_), cast(b, shear_), side_ * weight);
        }
    }

    /// A face's contacts. facing(blocker, face) gives Plane::facing().
    template <class Facing>
    void add_contacts(const ContactLink* link, const Facing& facing) {
        for (; link != nullptr; link = link->next) {
            const Contact& contact = *link->contact;
            const Blocker& blocker = *link->blocker;
            const bool cover = contact.kind == Contact::Kind::cover;
            if (!cover && (contact.side != side_ || !blocker.instance->casts)) {
                continue;
            }
            spoiled |= contact.samples;
            if (contact.kind == Contact::Kind::sample) {
                continue;
            }
            const int weight =
                cover ? 1 : side_ * blocker.handedness * facing(blocker, contact.other);
            if (cover || scale_ != 1.0) {
                line({contact.a.x, contact.a.y, 1.0}, {contact.b.x, contact.b.y, 1.0}, weight);
            } else {
                segments_.push_back({contact.a, contact.b, weight});
            }
        }
    }

    unsigned spoiled = 0; ///< A bit for each edge sample.

private:
    void line(Homogeneous a, Homogeneous b, int weight) {
        if (scale_ != 1.0) {
            for (Homogeneous* p : {&a, &b}) {
                *p = {(p->x - origin_.x * p->w) / scale_, (p->y - origin_.y * p->w) / scale_, p->w};
            }
        }
        if (overlap(a, b) > 0.0) {
            spoiled |= add_segment(a, b, weight, edge_samples_of(face_), segments_);
        }
    }

    const BarycentricMap& map_;
    int side_;
    const Facet& face_;
    Point2 origin_;
    double scale_;
    Homogeneous shear_{};
    std::vector<Segment>& segments_;
};

/// The layers over a point of a face, by casting a ray to the light at `shift` from its centre.
inline int count_by_ray(const Receiver& receiver, const ShadedFace& target, const Point2& at,
                        int side, const Vec3& shift) {
    const AreaMesh& mesh = *receiver.instance->mesh;
    constexpr double inner = 1.0 - rim_x - rim_y - rim_far;
    const Vec3 start = mesh.point_at(target.face, {inner * (at.x + rim_x), inner * (at.y + rim_y)});
    const Float4 point = receiver.instance->to_cull_space(receiver.lighting->space, start);
    const CullBox box{point - receiver.instance->rounding, point + receiver.instance->rounding};
    int layers = 0;
    for (const std::uint32_t index : target.blockers) {
        const Blocker& blocker = receiver.blockers[index];
        if (blocker.box.meets(box)) {
            const AreaMesh& other = *blocker.instance->mesh;
            const Vec3 from = blocker.relation.to_blocker(
                start + (side * blocker.relation.offset) * mesh.planes[target.face].normal);
            const LocalLight light = blocker.instance->light_at(shift);
            other.for_each_along(*receiver.kernels.rays, from, light, [&](std::uint32_t face) {
                layers += blocker.facing[face] != 0 && other.blocks(face, from, light) ? 1 : 0;
            });
        }
    }
    for (const ContactLink* link = target.contacts; link != nullptr; link = link->next) {
        const Point2& a = link->contact->a;
        const Point2& b = link->contact->b;
        if (link->contact->kind == Contact::Kind::cover && (a.x <= at.x) != (b.x <= at.x) &&
            a.y + (b.y - a.y) * ((at.x - a.x) / (b.x - a.x)) < at.y) {
            layers += a.x <= at.x ? 1 : -1;
        }
    }
    return layers;
}

} // namespace shadowvol::detail::areas
