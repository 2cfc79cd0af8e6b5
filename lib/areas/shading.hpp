#pragma once

// One face under one point of the light.

#include "areas/incidence.hpp"

namespace shadowvol::detail::areas {

/// A contact, in a list of those on one face.
struct Touch {
    const Contact* contact;
    const Caster* caster;
    const Touch* next;
};

/// A face, and what may shade it.
struct Target {
    std::uint32_t face;
    const Touch* touches;
    std::span<const std::uint32_t> casters; ///< Indices into the Setting's.
    Box box;
};

/// Below this height over a face's plane, a light is edge on to it, and lights nothing.
inline double grazing_height(const Body& body) {
    return 0x1p-32 * (length(body.light.xyz) + body.light.w * body.surface().reach);
}

/// Cuts an edge off at the plane. Returns false if none of it is above.
inline bool keep_above(Raised& a, Raised& b) {
    if (a.height <= 0.0) {
        if (b.height <= 0.0) {
            return false;
        }
        a = surfacing(a, b);
    } else if (b.height <= 0.0) {
        b = surfacing(b, a);
    }
    return true;
}

/// Draws the strokes on a window of a face.
class Pen {
public:
    /// The light is on the given side of the face.
    Pen(const Setting& setting, std::uint32_t face, int side, const Window& window,
        std::vector<Stroke>& strokes)
        : chart_(setting.body->prepared->receptor->charts[face]), side_(side),
          face_(setting.body->surface().faces[face]), origin_(window.origin), scale_(window.scale),
          strokes_(strokes) {}

    /// Call before drawing a shadow. `light` is in the receiver's space.
    void shine(const Source& light) {
        const Raised raised = chart_.raise(light, side_);
        const double rate = 1.0 / raised.height;
        lean_ = {raised.x * rate, raised.y * rate, light.w * rate};
    }

    /// The shadow of an edge whose faces' facings sum to `weight`.
    void draw(const Shader& shader, int weight) {
        Raised a = chart_.raise(Vec3(shader.a), side_, shader.lift);
        Raised b = chart_.raise(Vec3(shader.b), side_, shader.lift);
        if (keep_above(a, b)) {
            line(cast(a, lean_), cast(b, lean_), side_ * weight);
        }
    }

    /// A face's contacts. facing(caster, face) gives Plane::facing().
    template <class Facing>
    void draw(const Touch* touch, const Facing& facing) {
        for (; touch != nullptr; touch = touch->next) {
            const Contact& contact = *touch->contact;
            const Caster& caster = *touch->caster;
            const bool cover = contact.kind == Contact::Kind::cover;
            if (!cover && (contact.side != side_ || !caster.body->casts)) {
                continue;
            }
            shut |= contact.gates;
            if (contact.kind == Contact::Kind::gate) {
                continue;
            }
            const int weight =
                cover ? 1 : side_ * caster.handedness * facing(caster, contact.other);
            if (cover || scale_ != 1.0) {
                line({contact.a.x, contact.a.y, 1.0}, {contact.b.x, contact.b.y, 1.0}, weight);
            } else {
                strokes_.push_back({contact.a, contact.b, weight});
            }
        }
    }

    unsigned shut = 0; ///< A bit for each gate.

private:
    void line(Cast a, Cast b, int weight) {
        if (scale_ != 1.0) {
            for (Cast* p : {&a, &b}) {
                *p = {(p->x - origin_.x * p->w) / scale_, (p->y - origin_.y * p->w) / scale_, p->w};
            }
        }
        if (overlap(a, b) > 0.0) {
            shut |= add_stroke(a, b, weight, gates_of(face_), strokes_);
        }
    }

    const Chart& chart_;
    int side_;
    const Face& face_;
    Point origin_;
    double scale_;
    Cast lean_{};
    std::vector<Stroke>& strokes_;
};

/// The layers over a point of a face, by casting a ray to the light at `offset` from its centre.
inline int count_layers(const Setting& setting, const Target& target, const Point& at, int side,
                        const Vec3& offset) {
    const Surface& surface = setting.body->surface();
    constexpr double inner = 1.0 - rim_x - rim_y - rim_far;
    const Vec3 start =
        surface.point_at(target.face, {inner * (at.x + rim_x), inner * (at.y + rim_y)});
    int layers = 0;
    for (const std::uint32_t index : target.casters) {
        const Caster& caster = setting.casters[index];
        if (caster.box.meets(target.box)) {
            const Vec3 lifted =
                start + (side * caster.relation.lift) * surface.planes[target.face].normal;
            caster.body->surface().cross(caster.relation.to_caster(lifted),
                                         caster.body->light_at(offset), caster.facing,
                                         [&](std::uint32_t) { ++layers; });
        }
    }
    for (const Touch* touch = target.touches; touch != nullptr; touch = touch->next) {
        const Point& a = touch->contact->a;
        const Point& b = touch->contact->b;
        if (touch->contact->kind == Contact::Kind::cover && (a.x <= at.x) != (b.x <= at.x) &&
            a.y + (b.y - a.y) * ((at.x - a.x) / (b.x - a.x)) < at.y) {
            layers += a.x <= at.x ? 1 : -1;
        }
    }
    return layers;
}

} // namespace shadowvol::detail::areas
