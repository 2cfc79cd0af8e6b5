#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A shadow that sweeps this many faces is as good as a step.
constexpr double endless_travel = 1e6;
/// The share of a slice's width at the horizon, in which a shadow is marginal.
constexpr double margin_width = 0.02;
/// A smaller share of a disc is the rounding of its cells, and has no mean direction.
constexpr double least_seen = 1e-9;

/// A point with weight `w`, from a face's coordinates to a subtriangle's.
FacePoint in_part(const Subtriangle& part, const FacePoint& p, double w) {
    return part.scale == 1.0 ? p
                             : FacePoint{(p.x - part.origin.x * w) / part.scale,
                                         (p.y - part.origin.y * w) / part.scale, p.height};
}

Vec3 vector_of(const FacePoint& p) {
    return {p.x, p.y, p.height};
}

/// How an edge's shadow crosses a triangle.
struct Sweep {
    double span;     ///< Its length, in the triangle's widths, and at most 1.
    double distance; ///< How many widths it moves, from the light's middle to a corner.
};

/// Nothing, if the shadow never falls on the triangle as the light crosses a rectangle. Each test
/// is linear in the light, so the corners decide.
std::optional<Sweep> sweep_of(const std::array<FacePoint, 2>& ends,
                              const std::array<FacePoint, 5>& lights, double w) {
    std::array<Vec3, 2> shadow{Vec3::Zero(), Vec3::Zero()};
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
        return std::nullopt;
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
        return std::nullopt;
    }
    double span = 1.0;
    if (shadow[0].z() > 0.0 && shadow[1].z() > 0.0) {
        span = std::min(length(shadow[0] / shadow[0].z() - shadow[1] / shadow[1].z()), 1.0);
    }
    return Sweep{span, moved > 0.0 ? moved / std::max(width, moved / endless_travel) : 0.0};
}

/// Adds the line between two directions to the segments over a disc, if it crosses that. They are
/// homogeneous, on the plane of DiscView::integral_over(). Only the edges that cross the disc are
/// known, so one that leaves it, or that is `loose` at an end, is drawn out until it leaves the
/// square.
void add_over_disc(const std::array<Vec3, 2>& ends, const std::array<bool, 2>& loose, int weight,
                   std::vector<Segment>& segments) {
    // A triangle round the disc brings ends that are beside or behind the eye onto the plane.
    constexpr double margin = 1.25;
    constexpr double size = 4.0;
    const auto in_triangle = [](const Vec3& v) {
        return Homogeneous{v.x() + margin * v.z(), v.y() + margin * v.z(), size * v.z()};
    };
    const auto on_plane = [](const Homogeneous& p) {
        return Point2{size * p.x / p.w - margin, size * p.y / p.w - margin};
    };
    Homogeneous from = in_triangle(ends[0]);
    Homogeneous to = in_triangle(ends[1]);
    if (!(overlap(from, to) > 0.0 && trim(from, to) > 0.0)) {
        return;
    }
    const Point2 a = on_plane(from);
    const Point2 b = on_plane(to);
    const auto is_inside = [](const Point2& p) { return p.x * p.x + p.y * p.y < 1.0; };
    const auto [enter, leave] = within_unit_circle(a, b);
    const double extent = std::max(std::abs(b.x - a.x), std::abs(b.y - a.y));
    if (extent > 0.0 && (enter < leave || is_inside(a) || is_inside(b))) {
        segments.push_back({is_inside(a) && !loose[0] ? a : mix(a, b, -size / extent),
                            is_inside(b) && !loose[1] ? b : mix(b, a, -size / extent), weight});
    }
}

} // namespace

void SideShadows::rebuild(const Receiver& receiver, const ShadedFace& target,
                          const Subtriangle& part, const DiscView& disc, const DiscSlice& slice,
                          std::span<const std::uint32_t> edges) {
    receiver_ = &receiver;
    target_ = &target;
    part_ = part;
    disc_ = &disc;
    slice_ = slice;
    over_face_ = over_disc_ = {};
    lines_.clear();
    first_count_.reset();
    counts_by_steps_ = receiver.lamp_cut.planes == 0;

    if (edges.empty() && target.contacts == nullptr) {
        return;
    }
    const int side = slice.side;
    const LightRectangle bounds = disc.rectangle(slice);
    const double w = receiver.instance->light.w;
    std::array<FacePoint, 5> lights;
    for (std::size_t i = 0; i < lights.size(); ++i) {
        lights[i] = in_part(part,
                            receiver.receiving->maps[target.face].locate(
                                receiver.instance->light_at(bounds[i]), side),
                            w);
    }
    std::array<FacePoint, 5> higher = lights;
    for (std::size_t i = 0; i < 4 && disc.step; ++i) {
        const FacePoint& opposite = lights[i ^ 2U];
        if (lights[i].height < opposite.height) {
            const Vec3 p =
                vector_of(lights[i]) + margin_width * (vector_of(opposite) - vector_of(lights[i]));
            higher[i] = {p.x(), p.y(), p.z()};
        }
    }
    for (const std::uint32_t index : edges) {
        const SilhouetteEdge& edge = receiver.edges[index];
        std::array<FacePoint, 2> ends;
        if (!locate_edge(receiver, target, side, edge, ends)) {
            continue;
        }
        ends = {in_part(part, ends[0], 1.0), in_part(part, ends[1], 1.0)};
        if (const std::optional<Sweep> sweep = sweep_of(ends, lights, w)) {
            const ShadowLine line =
                line_of(receiver.blockers[edge.blocker], edge.edge->faces, edge.edge->sign, bounds);
            if (line.weight == 0 && line.blocker == nullptr) {
                continue;
            }
            lines_.emplace_back(line).ends = ends;
            const double across_disc = sweep->distance > 1.0 ? diameters(edge) : 1.0;
            counts_by_steps_ = counts_by_steps_ && (w == 0.0 || is_before_lamp(edge));
            over_face_.add(sweep->span * sweep->distance, across_disc,
                           disc.step && sweep->distance > 1.0 && !sweep_of(ends, higher, w));
            over_disc_.add(across_disc / std::max(sweep->distance, 1.0 / endless_travel),
                           sweep->span);
        }
    }

    for (const ContactLink* link = target.contacts; link != nullptr; link = link->next) {
        const Contact& contact = *link->contact;
        const std::array ends{in_part(part, {contact.a.x, contact.a.y, 0.0}, 1.0),
                              in_part(part, {contact.b.x, contact.b.y, 0.0}, 1.0)};
        const Homogeneous a{ends[0].x, ends[0].y, 1.0};
        const Homogeneous b{ends[1].x, ends[1].y, 1.0};
        const bool is_cover = contact.kind == Contact::Kind::cover;
        if ((is_cover || (contact.kind == Contact::Kind::cut && shows_on(*link, side))) &&
            overlap(a, b) > 0.0 && overlap(thick_line_through(a, b)) > 0.0) {
            lines_
                .emplace_back(
                    is_cover ? ShadowLine{{}, 1, 0, nullptr, {}}
                             : line_of(*link->blocker, {contact.other, contact.other}, 0, bounds))
                .ends = ends;
            over_disc_.add(endless_travel, 1.0);
        }
    }
}

bool SideShadows::is_before_lamp(const SilhouetteEdge& edge) const {
    const auto depth = [&](const double* end) {
        return dot(disc_->toward,
                   times(receiver_->instance->linear(), Vec3(end) - disc_->viewpoint));
    };
    return std::max(depth(edge.a), depth(edge.b)) < disc_->distance * (1.0 - disc_->sine);
}

/// About how many of the disc's diameters an edge spans, and at most 1.
double SideShadows::diameters(const SilhouetteEdge& edge) const {
    const auto toward = [&](const double* end) -> Vec3 {
        return times(receiver_->instance->linear(), Vec3(end) - disc_->viewpoint).normalized();
    };
    return lesser(length(toward(edge.a) - toward(edge.b)) / (2.0 * disc_->sine), 1.0);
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
            slice_.side * blocker.handedness * (first + sign * second),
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
    return slice_.side * blocker.handedness * (of(line.faces[0]) + line.sign * of(line.faces[1]));
}

/// The weight when the light is just behind the edge, and so on the far side of the edge's faces.
int SideShadows::weight_from(const ShadowLine& line, const Vec3& eye) const {
    return weight(line, [&](const Blocker& blocker, const Plane& plane) {
        return -plane.facing({blocker.relation.to_blocker(eye), 1.0});
    });
}

/// Seen from a point, the count changes only across silhouette edges (Laine, Aila, Assarsson,
/// Lehtinen and Akenine-Moller, "Soft shadow volumes for ray tracing", 2005).
void SideShadows::find_steps(const Vec3& first_light) {
    const Vec3 sample = receiver_->mesh->point_at(target_->face, part_(inner_sample));
    steps_.clear();
    for (const ShadowLine& line : lines_) {
        const int change = weight_from(line, sample);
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
        const int count =
            count_by_ray(*receiver_, *target_, part_(inner_sample), slice_.side, shift);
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

Exposure SideShadows::under(const Vec3& shift, CellScratch& cells) {
    ++evaluations_;
    const LocalLight light = receiver_->instance->light_at(shift);
    const FacePoint located = in_part(
        part_, receiver_->receiving->maps[target_->face].locate(light, slice_.side), light.w);
    if (located.height <= grazing_height(*receiver_->instance)) {
        return {};
    }
    const Homogeneous shear = shear_of(located, light.w);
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

/// Lists the segments over the disc, as a point of the subtriangle sees it.
void SideShadows::project_onto_disc(const Point2& point) {
    const BarycentricMap& map = receiver_->receiving->maps[target_->face];
    const Vec3 foot(point.x, point.y, 0.0);
    const bool is_lamp = disc_->distance > 0.0;
    const auto located = [&](const LocalLight& light) -> Vec3 {
        return vector_of(in_part(part_, map.locate(light, slice_.side), light.w)) - light.w * foot;
    };
    const Vec3 centre = disc_->shift_on_plane({0.0, 0.0});
    const auto axis = [&](const Point2& along) {
        return located(
            {times(receiver_->instance->inverse(), disc_->shift_on_plane(along) - centre), 0.0});
    };
    // The inverse of the matrix of these three takes a lamp's circle to z = 1.
    const std::array axes{axis({1.0, 0.0}), axis({0.0, 1.0}),
                          located(receiver_->instance->light_at(centre))};
    const double volume = dot(axes[0].cross(axes[1]), axes[2]);
    Mat3 to_disc;
    for (int i = 0; i < 3; ++i) {
        to_disc.row(i) = axes[(i + 1) % 3].cross(axes[(i + 2) % 3]) / volume;
    }
    const auto at_lamp = [](const Vec3& before, const Vec3& beyond) -> Vec3 {
        return before + (beyond - before) * ((1.0 - before.z()) / (beyond.z() - before.z()));
    };

    const Vec3 eye = receiver_->mesh->point_at(target_->face, part_(point));
    segments_.clear();
    for (const ShadowLine& line : lines_) {
        const auto& [from, to] = line.ends;
        const int found = weight_from(line, eye);
        if (found == 0 || from.height + to.height <= 0.0) {
            continue;
        }
        const Vec3 a = times(to_disc, vector_of(from) - foot);
        const Vec3 b = times(to_disc, vector_of(to) - foot);
        const bool a_hides = !is_lamp || a.z() < 1.0;
        const bool b_hides = !is_lamp || b.z() < 1.0;
        if (a_hides || b_hides) {
            add_over_disc({a_hides ? a : at_lamp(b, a), b_hides ? b : at_lamp(a, b)},
                          {a_hides && from.height == 0.0, b_hides && to.height == 0.0},
                          volume > 0.0 ? found : -found, segments_);
        }
    }
    // A face that passes through a lamp's circle stops hiding it there.
    for (const auto& [blocker, face] : receiver_->lamp_cut.faces) {
        std::array<Vec3, 3> corners;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3 corner =
                blocker->relation.to_receiver(blocker->instance->mesh->corner(face, i));
            corners[i] = times(to_disc, located({corner, 1.0}));
        }
        std::array<Vec3, 2> ends;
        bool crosses = false;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3& a = corners[i];
            const Vec3& b = corners[(i + 1) % 3];
            if ((a.z() < 1.0) != (b.z() < 1.0)) {
                ends[a.z() < 1.0 ? 0 : 1] = a.z() < 1.0 ? at_lamp(a, b) : at_lamp(b, a);
                crosses = true;
            }
        }
        if (crosses) {
            add_over_disc(ends, {false, false},
                          dot(corners[0].cross(corners[1]), corners[2]) > 0.0 ? 1 : -1, segments_);
        }
    }
}

Exposure SideShadows::seen_from(const Point2& point, CellScratch& cells) {
    ++evaluations_;
    project_onto_disc(point);
    const auto end = [&](int i) {
        return disc_->step ? std::tan(slice_.angles[i]) / disc_->slope() : 2.0 * i - 1.0;
    };
    const double left = end(0);
    const double right = end(1);
    const std::array<Point2, 4> corners{{{left, -1.0}, {right, -1.0}, {right, 1.0}, {left, 1.0}}};
    const double x = left + inner_sample.x * (right - left);
    const Point2 sample{x, inner_sample.y * std::sqrt(std::max(1.0 - x * x, 0.0))};
    const int count = count_by_ray(*receiver_, *target_, part_(point), slice_.side,
                                   disc_->shift_on_plane(sample));
    Eigen::Array4d seen = Eigen::Array4d::Zero();
    for_each_lit_cell(segments_, {corners, sample, count}, cells, [&](const Polygon2& cell) {
        seen += disc_->integral_over(cells.polygons[cell]);
    });
    if (!(seen[3] > least_seen)) {
        return {};
    }

    // All that it sees shines as its mean direction does, dimmed by that vector's length.
    const Vec3 mean = seen.head<3>() / seen[3];
    Exposure exposure;
    if (disc_->distance > 0.0) {
        const Vec3 unit = mean / length(mean);
        exposure = expose(*receiver_, target_->face, part_, disc_->shift(unit.x(), unit.y()), {}, 0,
                          cells);
        exposure.dim(length(mean));
    } else {
        const Vec3 shift =
            mean.x() * disc_->across + mean.y() * disc_->up + (mean.z() - 1.0) * disc_->toward;
        exposure = expose(*receiver_, target_->face, part_, shift, {}, 0, cells);
    }
    Exposure scaled;
    scaled.add(exposure, seen[3] / slice_.share);
    return scaled;
}

} // namespace shadowvol::detail::areas
