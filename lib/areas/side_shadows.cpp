#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {
namespace {

Vec3 vector_of(const FacePoint& p) {
    return {p.x, p.y, p.height};
}

} // namespace

void SideShadows::rebuild(const LitSlice& lit, std::span<const SweptEdge> edges) {
    const Receiver& receiver = lit.receiver;
    lit_ = &lit;
    lines_.clear();
    first_count_.reset();
    counts_by_steps_ = receiver.lamp_cut.planes == 0;
    const auto falling = static_cast<std::size_t>(std::ranges::count_if(edges, &SweptEdge::falls));
    beam_budget_ = falling >= crowd_of_segments ? tests_for_segment * falling : 0;
    if (edges.empty() && lit.target.contacts == nullptr) {
        return;
    }
    const LightRectangle bounds = lit.disc.rectangle(lit.slice);
    for (const SweptEdge& swept : edges) {
        const SilhouetteEdge& edge = receiver.edges[swept.number];
        const ShadowLine line =
            line_of(receiver.blockers[edge.blocker], edge.edge->faces, edge.edge->sign, bounds);
        if (line.weight != 0 || line.blocker != nullptr) {
            lines_.emplace_back(line).ends = {swept.ends[0], swept.ends[1]};
            counts_by_steps_ =
                counts_by_steps_ && (lit.disc.distance == 0.0 || is_before_lamp(edge));
        }
    }

    const auto in_part = [&](const Point2& p) {
        return Homogeneous{(p.x - lit.part.origin.x) / lit.part.scale,
                           (p.y - lit.part.origin.y) / lit.part.scale, 1.0};
    };
    for (const ContactLink* link = lit.target.contacts; link != nullptr; link = link->next) {
        const Contact& contact = *link->contact;
        const Homogeneous a = in_part(contact.a);
        const Homogeneous b = in_part(contact.b);
        const bool is_cover = contact.kind == Contact::Kind::cover;
        if ((is_cover || (contact.kind == Contact::Kind::cut && shows_on(*link, lit.slice.side))) &&
            overlap(a, b) > 0.0 && overlap(thick_line_through(a, b)) > 0.0) {
            lines_
                .emplace_back(
                    is_cover ? ShadowLine{{}, 1, 0, nullptr, {}}
                             : line_of(*link->blocker, {contact.other, contact.other}, 0, bounds))
                .ends = {{{a.x, a.y, 0.0}, {b.x, b.y, 0.0}}};
        }
    }
}

bool SideShadows::is_before_lamp(const SilhouetteEdge& edge) const {
    const DiscView& disc = lit_->disc;
    const auto depth = [&](const double* end) {
        return dot(disc.toward,
                   times(lit_->receiver.instance->linear(), Vec3(end) - disc.viewpoint));
    };
    return std::max(depth(edge.a), depth(edge.b)) < disc.distance * (1.0 - disc.sine);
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
            lit_->slice.side * blocker.handedness * (first + sign * second),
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
    return lit_->slice.side * blocker.handedness *
           (of(line.faces[0]) + line.sign * of(line.faces[1]));
}

/// Seen from a point, the count changes only across silhouette edges (Laine, Aila, Assarsson,
/// Lehtinen and Akenine-Moller, "Soft shadow volumes for ray tracing", 2005).
void SideShadows::find_steps(const Vec3& first_light) {
    const Vec3 sample = lit_->receiver.mesh->point_at(lit_->target.face, lit_->part(inner_sample));
    steps_.clear();
    for (const ShadowLine& line : lines_) {
        // The light is then just behind the edge, and so on the far side of the edge's faces.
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

/// The count at the inner sample.
int SideShadows::count_under(const Vec3& shift, const Homogeneous& shear) {
    const Vec3 light(shear.x - shear.w * inner_sample.x, shear.y - shear.w * inner_sample.y, 1.0);
    if (!first_count_) {
        const int count = count_by_ray(lit_->receiver, lit_->target, lit_->part(inner_sample),
                                       lit_->slice.side, shift);
        if (counts_by_steps_) {
            find_steps(light);
            first_count_ = count;
        }
        return count;
    }
    int count = *first_count_;
    for (const CountStep& step : steps_) {
        const bool faces = dot(step.edge, light) > 0.0;
        const bool parts = (dot(step.ends[0], light) > 0.0) != (dot(step.ends[1], light) > 0.0);
        count += faces && parts ? step.change : 0;
    }
    return count;
}

void SideShadows::project(const Vec3& shift, const Homogeneous& shear) {
    segments_.clear();
    for (const ShadowLine& line : lines_) {
        Homogeneous a = cast(line.ends[0], shear);
        Homogeneous b = cast(line.ends[1], shear);
        if (overlap(a, b) > 0.0 && overlap(thick_line_through(a, b)) > 0.0) {
            const int found = weight(line, [&](const Blocker& blocker, const Plane& plane) {
                return plane.facing(blocker.instance->light_at(shift));
            });
            if (found != 0 && trim(a, b) > 0.0) {
                segments_.push_back({{a.x / a.w, a.y / a.w}, {b.x / b.w, b.y / b.w}, found});
            }
        }
    }
}

std::span<const Segment> SideShadows::project(const Vec3& shift) {
    project(shift, shear_of(lit_->locate_light(shift), lit_->receiver.instance->light.w));
    return segments_;
}

Exposure SideShadows::under(const Vec3& shift, CellScratch& cells) {
    const LitInstance& instance = *lit_->receiver.instance;
    const FacePoint light = lit_->locate_light(shift);
    if (light.height <= grazing_height(instance)) {
        return {};
    }
    if (beam_budget_ > 0) {
        if (const std::optional<Exposure> found =
                beams_.measure(lit_->receiver, lit_->target, {lit_->slice.side, lit_->part, shift},
                               beam_budget_, cells.polygons)) {
            return *found;
        }
        beam_budget_ = 0;
    }
    ++evaluations_;
    const Homogeneous shear = shear_of(light, instance.light.w);
    const int count = count_under(shift, shear);
    project(shift, shear);
    int least = count;
    for (const auto& [a, b, weight] : segments_) {
        least -= std::max(share_of(a, b, inner_sample) > 0.0 ? weight : -weight, 0);
    }
    return least > 0 ? Exposure{}
                     : expose(lit_->receiver, lit_->target.face, lit_->part, shift, segments_,
                              count - count_at(segments_, inner_sample), cells);
}

} // namespace shadowvol::detail::areas
