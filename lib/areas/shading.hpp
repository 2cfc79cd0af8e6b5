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
    /// `light` is in the receiver's space, and on the given side of the face.
    Pen(const Setting& setting, std::uint32_t face, const Source& light, int side,
        const Window& window, std::vector<Stroke>& strokes)
        : chart_(setting.body->prepared->receptor->charts[face]), side_(side),
          gates_(gates_of(setting.body->surface().faces[face])), origin_(window.origin),
          scale_(window.scale), strokes_(strokes) {
        const Raised raised = chart_.raise(light, side);
        const double rate = 1.0 / raised.height;
        lean_ = {raised.x * rate, raised.y * rate, light.w * rate};
    }

    /// Moves to the front those of `list` that may leave a stroke or shut a gate, and counts them.
    /// Most do not, and no predictor could tell which, so there is no branch.
    std::size_t sift(std::span<const Shader> shaders, std::span<std::uint32_t> list) const {
        const Vec3 up = side_ * chart_.normal;
        std::size_t kept = 0;
        for (const std::uint32_t index : list) {
            const Shader& shader = shaders[index];
            const Pair x = Pair{shader.a.x(), shader.b.x()} - chart_.origin.x();
            const Pair y = Pair{shader.a.y(), shader.b.y()} - chart_.origin.y();
            const Pair z = Pair{shader.a.z(), shader.b.z()} - chart_.origin.z();
            const auto along = [&](const Vec3& v) { return v.x() * x + v.y() * y + v.z() * z; };
            const Pair height = along(up) - shader.lift;
            const Pair w = 1.0 - height * lean_.w;
            const Pair u = along(chart_.along_x) - height * lean_.x;
            const Pair v = along(chart_.along_y) - height * lean_.y;
            const Pair margin = 2.0 * gate_width * w;
            const auto most = [](Pair pair) { return std::max(pair[0], pair[1]); };
            const double inside = std::min(std::min(most(height), most(u + margin)),
                                           std::min(most(v + margin), most(w - u - v + margin)));
            list[kept] = index;
            kept += inside > 0.0 ? 1 : 0;
        }
        return kept;
    }

    /// The shadow of an edge whose faces' facings sum to `weight`.
    void draw(const Shader& shader, int weight) {
        Raised a = chart_.raise(shader.a, side_, shader.lift);
        Raised b = chart_.raise(shader.b, side_, shader.lift);
        if (keep_above(a, b)) {
            line(cast(a), cast(b), side_ * weight);
        }
    }

    /// A face's contacts. facing(caster's body, face) gives Plane::facing().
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
                cover ? 1 : side_ * caster.handedness * facing(*caster.body, contact.other);
            if (cover || scale_ != 1.0) {
                line({contact.a.x, contact.a.y, 1.0}, {contact.b.x, contact.b.y, 1.0}, weight);
            } else {
                strokes_.push_back({contact.a, contact.b, weight});
            }
        }
    }

    unsigned shut = 0; ///< A bit for each gate.

private:
    using Pair = double __attribute__((vector_size(16)));

    [[nodiscard]] Cast cast(const Raised& p) const {
        return {p.x - p.height * lean_.x, p.y - p.height * lean_.y, 1.0 - p.height * lean_.w};
    }

    void line(Cast a, Cast b, int weight) {
        if (scale_ != 1.0) {
            for (Cast* p : {&a, &b}) {
                *p = {(p->x - origin_.x * p->w) / scale_, (p->y - origin_.y * p->w) / scale_, p->w};
            }
        }
        const double inside = std::min(
            {std::max(a.x + gate_width * a.w, b.x + gate_width * b.w),
             std::max(a.y + gate_width * a.w, b.y + gate_width * b.w),
             std::max((1.0 + gate_width) * a.w - a.x - a.y, (1.0 + gate_width) * b.w - b.x - b.y)});
        if (inside > 0.0) {
            shut |= add_stroke(a, b, weight, gates_, strokes_);
        }
    }

    const Chart& chart_;
    int side_;
    Gates gates_;
    Point origin_;
    double scale_;
    Cast lean_{};
    std::vector<Stroke>& strokes_;
};

/// The layers over a point of a face, by casting a ray to the light at `offset` from its centre.
inline int count_layers(const Setting& setting, const Target& target, const Point& at, int side,
                        const Vec3& offset) {
    const Surface& surface = setting.body->surface();
    constexpr double inner = 1.0 - Chart::rim_x - Chart::rim_y - Chart::rim_far;
    const Vec3 start = surface.point_at(
        target.face, {inner * (at.x + Chart::rim_x), inner * (at.y + Chart::rim_y)});
    int layers = 0;
    for (const std::uint32_t index : target.casters) {
        const Caster& caster = setting.casters[index];
        if (caster.box.meets(target.box)) {
            const Vec3 lifted =
                start + (side * caster.relation.lift) * surface.planes[target.face].normal;
            caster.body->surface().cross(caster.relation.to_caster(lifted),
                                         caster.body->light_at(offset),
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
