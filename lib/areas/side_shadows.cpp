#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A point with weight `w`, from a face's coordinates to a subtriangle's.
FacePoint in_part(const Subtriangle& part, const FacePoint& p, double w) {
    return part.scale == 1.0 ? p
                             : FacePoint{(p.x - part.origin.x * w) / part.scale,
                                         (p.y - part.origin.y * w) / part.scale, p.height};
}

Vec3 vector_of(const FacePoint& p) {
    return {p.x, p.y, p.height};
}

/// Roughly how much of a triangle an edge's shadow sweeps as the light crosses a rectangle, or a
/// negative number if it never falls there. Each test is linear in the light, so the corners
/// decide.
double travel_of(const std::array<FacePoint, 2>& ends, const std::array<FacePoint, 5>& lights,
                 double w) {
    std::array<Vec3, 2> shadow;
    Eigen::Array3d inside = Eigen::Array3d::Constant(-1.0);
    for (const FacePoint& light : lights) {
        for (std::size_t end = 0; end < 2; ++end) {
            const FacePoint& p = ends[end];
            const Vec3& c = shadow[end] = {p.x * light.height - p.height * light.x,
                                           p.y * light.height - p.height * light.y,
                                           light.height - p.height * w};
            inside = inside.max(Eigen::Array3d(c.x(), c.y(), c.z() - c.x() - c.y()));
        }
    }
    if (inside.minCoeff() < 0.0) {
        return -1.0;
    }
    const Vec3 a = vector_of(ends[0]);
    std::array<Eigen::Array3d, 5> sides; // Of the shadow's plane, at each corner of the triangle.
    for (std::size_t i = 0; i < lights.size(); ++i) {
        const Vec3 normal = (vector_of(ends[1]) - a).cross(vector_of(lights[i]) - w * a);
        sides[i] = Eigen::Array3d(0.0, normal.x(), normal.y()) - dot(normal, a);
    }
    double least = sides[4].minCoeff();
    double most = sides[4].maxCoeff();
    double width = 0.0;
    double moved = 0.0;
    for (const Eigen::Array3d& side : std::span(sides).first<4>()) {
        least = std::min(least, side.minCoeff());
        most = std::max(most, side.maxCoeff());
        width += 0.25 * (side.maxCoeff() - side.minCoeff());
        moved = std::max(moved, (side - sides[4]).abs().maxCoeff());
    }
    if (least > 0.0 || most < 0.0) {
        return -1.0;
    }
    double span = 1.0;
    if (shadow[0].z() > 0.0 && shadow[1].z() > 0.0) {
        span = std::min(length(shadow[0] / shadow[0].z() - shadow[1] / shadow[1].z()), 1.0);
    }
    constexpr double endless_travel = 1e6;
    return moved > 0.0 ? span * moved / std::max(width, moved / endless_travel) : 0.0;
}

} // namespace

void SideShadows::rebuild(const Receiver& receiver, const ShadedFace& target,
                          const Subtriangle& part, int side, const LightRectangle& bounds,
                          std::span<const std::uint32_t> edges) {
    receiver_ = &receiver;
    target_ = &target;
    part_ = part;
    side_ = side;
    travel_ = most_travel_ = 0.0;
    lines_.clear();
    far_edges_.clear();
    first_count_.reset();

    const double w = receiver.instance->light.w;
    std::array<FacePoint, 5> lights;
    for (std::size_t i = 0; i < lights.size(); ++i) {
        lights[i] = in_part(part,
                            receiver.receiving->maps[target.face].locate(
                                receiver.instance->light_at(bounds[i]), side),
                            w);
    }
    for (const std::uint32_t index : edges) {
        const SilhouetteEdge& edge = receiver.edges[index];
        std::array<FacePoint, 2> ends;
        if (!locate_edge(receiver, target, side, edge, ends)) {
            continue;
        }
        ends = {in_part(part, ends[0], 1.0), in_part(part, ends[1], 1.0)};
        if (const double travel = travel_of(ends, lights, w); travel >= 0.0) {
            const ShadowLine line =
                line_of(receiver.blockers[edge.blocker], edge.edge->faces, edge.edge->sign, bounds);
            if (line.weight == 0 && line.blocker == nullptr) {
                continue;
            }
            lines_.emplace_back(line).ends = ends;
            travel_ += travel;
            most_travel_ = std::max(most_travel_, travel);
            if (travel > 1.0) {
                far_edges_.push_back(index);
            }
        }
    }
    moves_ = !lines_.empty();

    for (const ContactLink* link = target.contacts; link != nullptr; link = link->next) {
        const Contact& contact = *link->contact;
        const std::array ends{in_part(part, {contact.a.x, contact.a.y, 0.0}, 1.0),
                              in_part(part, {contact.b.x, contact.b.y, 0.0}, 1.0)};
        if (contact.kind == Contact::Kind::cover) {
            lines_.push_back({ends, 1, 0, nullptr, {}});
        } else if (contact.kind == Contact::Kind::cut && shows_on(*link, side)) {
            lines_.emplace_back(line_of(*link->blocker, {contact.other, contact.other}, 0, bounds))
                .ends = ends;
        }
    }
}

/// A line with no ends yet. Its weight is fixed if its faces face all of the rectangle alike.
SideShadows::ShadowLine SideShadows::line_of(const Blocker& blocker,
                                             const std::array<std::uint32_t, 2>& faces, int sign,
                                             const LightRectangle& bounds) const {
    const auto facing = [&](std::uint32_t face) -> int {
        if (blocker.facing[face] != either_side) {
            return blocker.facing[face];
        }
        int sum = 0;
        for (const Vec3& corner : std::span(bounds).first<4>()) {
            sum += blocker.instance->mesh->planes[face].facing(blocker.instance->light_at(corner));
        }
        return std::abs(sum) == 4 ? sum / 4 : either_side;
    };
    const int first = facing(faces[0]);
    const int second = faces[1] == faces[0] ? first : facing(faces[1]);
    const bool varies = first == either_side || second == either_side;
    return {{},
            side_ * blocker.handedness * (first + sign * second),
            sign,
            varies ? &blocker : nullptr,
            faces};
}

/// facing(blocker, plane) decides for a face that the light may be on either side of.
template <class Facing>
int SideShadows::weight(const ShadowLine& line, const Facing& facing) const {
    if (line.blocker == nullptr) {
        return line.weight;
    }
    const Blocker& blocker = *line.blocker;
    const auto of = [&](std::uint32_t face) -> int {
        return blocker.facing[face] != either_side
                   ? blocker.facing[face]
                   : facing(blocker, blocker.instance->mesh->planes[face]);
    };
    return side_ * blocker.handedness * (of(line.faces[0]) + line.sign * of(line.faces[1]));
}

/// Seen from a point, the count changes only across silhouette edges (Laine, Aila, Assarsson,
/// Lehtinen and Akenine-Moller, "Soft shadow volumes for ray tracing", 2005).
void SideShadows::find_steps(const Vec3& first_light) {
    const Vec3 sample = receiver_->mesh->point_at(target_->face, part_(inner_sample));
    steps_.clear();
    for (const ShadowLine& line : lines_) {
        // When the light is just behind an edge, it is on the far side of the edge's faces.
        const int change = weight(line, [&](const Blocker& blocker, const Plane& plane) {
            return -plane.facing({blocker.relation.to_blocker(sample), 1.0});
        });
        if (change != 0 && line.ends[0].height + line.ends[1].height > 0.0) {
            const Vec3 a = vector_of(line.ends[0]) - Vec3(inner_sample.x, inner_sample.y, 0.0);
            const Vec3 b = vector_of(line.ends[1]) - Vec3(inner_sample.x, inner_sample.y, 0.0);
            const Vec3 normal = a.cross(b - a);
            const int away = dot(normal, first_light) > 0.0 ? -1 : 1;
            steps_.push_back(
                {away * normal, {a.cross(first_light), b.cross(first_light)}, away * change});
        }
    }
}

/// The count at the inner sample. A lamp's ball may be cut by a face, so there each takes a ray.
int SideShadows::count_under(const Vec3& shift, const Homogeneous& shear) {
    const Vec3 light(shear.x, shear.y, 1.0);
    if (!first_count_) {
        const int count = count_by_ray(*receiver_, *target_, part_(inner_sample), side_, shift);
        if (receiver_->lighting->space.directional() && moves_) {
            find_steps(light);
            first_count_ = count;
        }
        return count;
    }
    int count = *first_count_;
    for (const CountStep& step : steps_) {
        const bool passed = (dot(step.edge, light) > 0.0) &
                            ((dot(step.ends[0], light) > 0.0) != (dot(step.ends[1], light) > 0.0));
        count += passed ? step.change : 0;
    }
    return count;
}

Exposure SideShadows::under(const Vec3& shift, CellScratch& cells) {
    const LocalLight light = receiver_->instance->light_at(shift);
    const FacePoint located =
        in_part(part_, receiver_->receiving->maps[target_->face].locate(light, side_), light.w);
    if (located.height <= grazing_height(*receiver_->instance)) {
        return {};
    }
    const double rate = 1.0 / located.height;
    const Homogeneous shear{located.x * rate, located.y * rate, light.w * rate};
    const int count = count_under(shift, shear);
    segments_.clear();
    int least = count;
    for (const ShadowLine& line : lines_) {
        Homogeneous a = cast(line.ends[0], shear);
        Homogeneous b = cast(line.ends[1], shear);
        if (overlap(a, b) > 0.0 && overlap(thick_line_through(a, b)) > 0.0) {
            const int found = weight(line, [&](const Blocker& blocker, const Plane& plane) {
                return plane.facing(blocker.instance->light_at(shift));
            });
            if (found != 0 && trim(a, b) > 0.0) {
                const Segment& segment = segments_.emplace_back(
                    Segment{{a.x / a.w, a.y / a.w}, {b.x / b.w, b.y / b.w}, found});
                least -= std::max(
                    share_of(segment.a, segment.b, inner_sample) > 0.0 ? found : -found, 0);
            }
        }
    }
    return least > 0 ? Exposure{}
                     : expose(*receiver_, target_->face, part_, shift, segments_,
                              count - count_at(segments_, inner_sample), cells);
}

} // namespace shadowvol::detail::areas
