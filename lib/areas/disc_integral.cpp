#include "areas/disc_integral.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shadowvol::detail::areas {

class DiscIntegral {
public:
    DiscIntegral(const Receiver& receiver, const ShadedFace& target, double tolerance,
                 DiscScratch& scratch)
        : receiver_(&receiver), target_(&target), tolerance_(tolerance),
          back_is_dark_(!receiver.seen_within && receiver.receiving->enclosed[target.face] != 0),
          edges_(scratch.edges), segments_(scratch.segments), sweep_(scratch.sweep) {}

    Exposure over_window(const Subtriangle& part, std::size_t first, std::size_t end);

private:
    struct DiscView;

    [[nodiscard]] DiscView disc_over(const Subtriangle& part) const;
    [[nodiscard]] double travel(const SilhouetteEdge& edge, const Subtriangle& part,
                                const DiscView& disc, int side) const;
    [[nodiscard]] bool is_wide(const Subtriangle& part, const DiscView& disc) const;
    Exposure over_disc(const Subtriangle& part, const DiscView& disc, double count,
                       std::size_t first);
    double over_slice(const Subtriangle& part, const DiscView& disc, std::array<double, 2> angles,
                      double count, std::size_t first, Exposure& sum);
    Exposure from_point(const Subtriangle& part, const Vec3& shift, std::size_t first);

    const Receiver* receiver_;
    const ShadedFace* target_;
    double tolerance_;
    bool back_is_dark_;
    std::vector<std::uint32_t>& edges_;
    std::vector<Segment>& segments_;
    PlaneSweep& sweep_;
};

/// The light's disc as a subtriangle's centre sees it. Vectors are in the world.
struct DiscIntegral::DiscView {
    /// From the light's centre to the point of the disc in a direction, whose parts along `across`
    /// and `up` are x and y.
    [[nodiscard]] Vec3 shift(double x, double y) const {
        const double ahead = std::sqrt(std::max(1.0 - x * x - y * y, 1e-18));
        const Vec3 sideways = x * across + y * up;
        return distance > 0.0 ? on_plane(sideways / ahead)
                              : Vec3(sideways + (ahead - 1.0) * toward);
    }

    /// A ball is replaced by the circle along which the subtriangle's lines of sight touch it.
    [[nodiscard]] Vec3 on_plane(const Vec3& slope) const {
        return distance * ((1.0 - sine * sine) * slope - sine * sine * toward);
    }

    /// About how many times an edge would span the disc, but no more than once.
    [[nodiscard]] double diameters(const LitInstance& instance, const SilhouetteEdge& edge) const {
        const Vec3 a = times(instance.linear(), Vec3(edge.a) - viewpoint);
        const Vec3 b = times(instance.linear(), Vec3(edge.b) - viewpoint);
        return lesser(length(a / length(a) - b / length(b)) / (2.0 * sine), 1.0);
    }

    Vec3 viewpoint; ///< The subtriangle's centre, in the receiver's space.
    Vec3 toward;
    Vec3 across;
    Vec3 up;               ///< It lies in the face's plane.
    double horizon = 0.0;  ///< The angle about `up`, from the centre to that plane.
    double distance = 0.0; ///< Zero for a directional light.
    double sine = 0.0;     ///< Of the angular radius.
    double fall = 0.0;     ///< One less its cosine.
    /// The corners of a square around it, and then its centre, in the receiver's space.
    std::array<LocalLight, 5> square;
};

DiscIntegral::DiscView DiscIntegral::disc_over(const Subtriangle& part) const {
    const LitInstance& instance = *receiver_->instance;
    DiscView disc;
    disc.viewpoint = instance.mesh->point_at(target_->face, part({1.0 / 3.0, 1.0 / 3.0}));
    if (receiver_->lighting->space.directional()) {
        disc.toward = receiver_->lighting->space.toward();
        disc.sine = std::sin(receiver_->lighting->light.angular_radius);
    } else {
        const Vec3 to_light = times(instance.linear(), instance.light.xyz - disc.viewpoint);
        disc.distance = length(to_light);
        disc.toward = disc.distance > 0.0 ? Vec3(to_light / disc.distance) : Vec3::UnitX();
        // From inside the ball, only its centre shines.
        const double radius = receiver_->lighting->light.radius;
        disc.sine = radius < disc.distance ? radius / disc.distance : 0.0;
    }
    const double cosine = std::sqrt(std::max(1.0 - disc.sine * disc.sine, 1e-18));
    disc.fall = disc.sine * disc.sine / (1.0 + cosine);
    const Vec3 normal = world_normal(instance, target_->face);
    const Vec3 level = disc.toward.cross(normal / length(normal));
    disc.up = length(level) > 1e-6 ? Vec3(level / length(level)) : disc.toward.unitOrthogonal();
    disc.across = disc.up.cross(disc.toward);
    disc.horizon = std::atan(-dot(normal, disc.toward) / dot(normal, disc.across));
    for (unsigned i = 0; i < 4; ++i) {
        const Vec3 slope = (disc.sine / cosine) * (((i & 1U) != 0 ? 1.0 : -1.0) * disc.across +
                                                   ((i & 2U) != 0 ? 1.0 : -1.0) * disc.up);
        disc.square[i] = instance.light_at(disc.distance > 0.0 ? disc.on_plane(slope) : slope);
    }
    disc.square[4] = instance.light;
    return disc;
}

/// Roughly how much of a subtriangle an edge's shadow sweeps as the light crosses its disc, or a
/// negative number if it never falls there. Each test is linear in the light, so the square's
/// corners decide.
double DiscIntegral::travel(const SilhouetteEdge& edge, const Subtriangle& part,
                            const DiscView& disc, int side) const {
    const BarycentricMap& map = receiver_->receiving->maps[target_->face];
    FacePoint a = map.locate(Vec3(edge.a), side, edge.offset);
    FacePoint b = map.locate(Vec3(edge.b), side, edge.offset);
    if (!keep_above(a, b)) {
        return -1.0;
    }
    const auto in_window = [&](const FacePoint& p, double w) {
        return Vec3((p.x - part.origin.x * w) / part.scale, (p.y - part.origin.y * w) / part.scale,
                    p.height);
    };
    const std::array ends{in_window(a, 1.0), in_window(b, 1.0)};
    std::array<Vec3, 2> cast;
    std::array<Eigen::Array3d, 5> sides; // Of the shadow's line, at each corner of the subtriangle.
    Eigen::Array3d inside = Eigen::Array3d::Constant(-1.0);
    for (std::size_t i = 0; i < disc.square.size(); ++i) {
        const double w = disc.square[i].w;
        const Vec3 light = in_window(map.locate(disc.square[i], side), w);
        for (std::size_t end = 0; end < 2; ++end) {
            const Vec3& p = ends[end];
            cast[end] = {p.x() * light.z() - p.z() * light.x(),
                         p.y() * light.z() - p.z() * light.y(), light.z() - p.z() * w};
            const Vec3& c = cast[end];
            inside = inside.max(Eigen::Array3d(c.x(), c.y(), c.z() - c.x() - c.y()));
        }
        const Vec3 normal = (ends[1] - ends[0]).cross(light - w * ends[0]);
        sides[i] = Eigen::Array3d(0.0, normal.x(), normal.y()) - dot(normal, ends[0]);
    }
    double least = sides[4].minCoeff();
    double most = sides[4].maxCoeff();
    const double width = most - least;
    double moved = 0.0;
    for (std::size_t i = 0; i < 4; ++i) {
        least = std::min(least, sides[i].minCoeff());
        most = std::max(most, sides[i].maxCoeff());
        moved = std::max(moved, (sides[i] - sides[4]).abs().maxCoeff());
    }
    if (inside.minCoeff() < 0.0 || least > 0.0 || most < 0.0) {
        return -1.0;
    }
    double span = 1.0;
    if (cast[0].z() > 0.0 && cast[1].z() > 0.0) {
        span = std::min(length(cast[0] / cast[0].z() - cast[1] / cast[1].z()), 1.0);
    }
    return moved > 0.0 ? span * moved / std::max(width, 1e-6 * moved) : 0.0;
}

Exposure DiscIntegral::from_point(const Subtriangle& part, const Vec3& shift, std::size_t first) {
    const Receiver& receiver = *receiver_;
    const LitInstance& instance = *receiver.instance;
    const LocalLight light = instance.light_at(shift);
    const double height = instance.mesh->planes[target_->face].height(light);
    if (std::abs(height) <= grazing_height(instance) || (height < 0.0 && back_is_dark_)) {
        return {};
    }
    const auto facing = [&](const Blocker& blocker, std::uint32_t face) -> int {
        const LitInstance& owner = *blocker.instance;
        return blocker.facing[face] != either_side
                   ? blocker.facing[face]
                   : owner.mesh->planes[face].facing(owner.light_at(shift));
    };
    const int side = height > 0.0 ? 1 : -1;
    segments_.clear();
    Projector projector(receiver, target_->face, side, part, light, segments_);
    for (const std::uint32_t index : std::span(edges_).subspan(first)) {
        const SilhouetteEdge& edge = receiver.edges[index];
        const Blocker& blocker = receiver.blockers[edge.blocker];
        const int weight = facing(blocker, edge.edge->faces[0]) +
                           edge.edge->sign * facing(blocker, edge.edge->faces[1]);
        if (weight != 0) {
            projector.add_shadow(edge, blocker.handedness * weight);
        }
    }
    projector.add_contacts(target_->contacts, facing);
    const int layers = count_by_ray(receiver, *target_, part(inner_sample), side, shift);
    return expose(receiver, target_->face, part, shift, segments_, inner_sample,
                  layers - count_at(segments_, inner_sample), sweep_);
}

bool DiscIntegral::is_wide(const Subtriangle& part, const DiscView& disc) const {
    const LitInstance& instance = *receiver_->instance;
    double widest = 0.0;
    for (const Point2& corner : {Point2{0.0, 0.0}, Point2{1.0, 0.0}, Point2{0.0, 1.0}}) {
        const Vec3 point = instance.mesh->point_at(target_->face, part(corner));
        widest = std::max(widest, length(times(instance.linear(), point - disc.viewpoint)));
    }
    return std::abs(part.scale) > 0x1p-6 && widest > 3.0 * std::sqrt(tolerance_) * disc.distance;
}

/// Adds about `count` points of the slice of the disc between two angles about `up`, each weighted
/// by its solid angle. Returns the sum of the weights.
double DiscIntegral::over_slice(const Subtriangle& part, const DiscView& disc,
                                std::array<double, 2> angles, double count, std::size_t first,
                                Exposure& sum) {
    const double half = 0.5 * (angles[1] - angles[0]);
    const auto last = static_cast<std::int64_t>(0.5 * count);
    double total = 0.0;
    for (std::int64_t row = -last; row <= last; ++row) {
        const auto step = static_cast<double>(row);
        // Rows crowd toward the ends, where their weights fade to nothing. So the count need not be
        // whole, and the sum does not jump when it gains a row.
        const double t = 2.0 * step / count;
        const double sine = std::sin(angles[0] + half * (1.0 + 0.5 * t * (3.0 - t * t)));
        const double chord = std::sqrt(std::max(disc.sine * disc.sine - sine * sine, 0.0) /
                                       std::max(1.0 - sine * sine, 1e-18));
        const double weight = (1.0 - t * t) * chord * half / count;
        // Each row has one point. Golden steps take it up and down, so that it never jumps back.
        const double turn = step * (std::numbers::phi - 1.0) + 0.25;
        const double y = chord * (1.0 - std::abs(4.0 * (turn - std::floor(turn)) - 2.0));
        sum.add(from_point(part, disc.shift(sine * std::sqrt(1.0 - y * y), y), first), weight);
        total += weight;
    }
    return total;
}

/// The mean over the disc, from a lattice of about `count` points.
Exposure DiscIntegral::over_disc(const Subtriangle& part, const DiscView& disc, double count,
                                 std::size_t first) {
    const double radius = std::asin(disc.sine);
    Exposure sum;
    double total = 0.0;
    if (std::abs(disc.horizon) < radius) {
        // The light changes sides there, which is a step. So each side gets a lattice of its own.
        const double least = 3.0 / std::sqrt(tolerance_);
        const double before = 0.5 + 0.5 * disc.horizon / radius;
        total = over_slice(part, disc, {-radius, disc.horizon}, least + before * count, first, sum);
        total += over_slice(part, disc, {disc.horizon, radius}, least + (1.0 - before) * count,
                            first, sum);
    } else {
        total = over_slice(part, disc, {-radius, radius}, 8.0 + count, first, sum);
    }
    Exposure mean;
    mean.add(sum, 1.0 / total);
    return mean;
}

Exposure DiscIntegral::over_window(const Subtriangle& part, std::size_t first, std::size_t end) {
    const LitInstance& instance = *receiver_->instance;
    const DiscView disc = disc_over(part);
    std::array<bool, 2> lit_from{}; // The back, and the front.
    for (const LocalLight& corner : disc.square) {
        lit_from[instance.mesh->planes[target_->face].facing(corner) > 0 ? 1 : 0] = true;
    }
    const bool on_horizon = lit_from[0] && lit_from[1];
    lit_from[0] = lit_from[0] && !back_is_dark_;

    // A ball shows another circle to each point, so a subtriangle that is wide as it sees it is
    // divided. Its quarters' circles stray from its own, and so may not rely on its tests.
    const bool plain = first == end && !on_horizon && disc.fall < tolerance_;
    if (disc.distance > 0.0 && !plain && is_wide(part, disc)) {
        Exposure sum;
        for (const Subtriangle& quarter : part.quarters()) {
            sum.add(over_window(quarter, first, end), 1.0);
        }
        return sum;
    }

    edges_.resize(end);
    double swept = 0.0;
    double outline = 0.0; // The length of the edges that the whole subtriangle may pass behind.
    for (std::size_t i = first; i < end; ++i) {
        const std::uint32_t index = edges_[i];
        const SilhouetteEdge& edge = receiver_->edges[index];
        const double share = std::max(lit_from[0] ? travel(edge, part, disc, -1) : -1.0,
                                      lit_from[1] ? travel(edge, part, disc, 1) : -1.0);
        if (share >= 0.0) {
            edges_.push_back(index);
            swept += share;
            outline += share > 1.0 ? disc.diameters(instance, edge) : 0.0;
        }
    }
    constexpr double no_disc = 1e-100;
    if ((edges_.size() > end || on_horizon) && disc.sine > no_disc) {
        // A lattice's error falls as 1 / n or faster where the area changes gradually. Where it
        // steps, the error falls as n^(-3/4), and grows with the steps' length.
        const double gradual = (0.5 * swept + 10.0 * disc.fall) / tolerance_;
        const double stepped =
            3.0 * std::cbrt((1.0 + outline) * (1.0 + outline) / tolerance_) / tolerance_;
        return over_disc(part, disc, std::min(gradual, stepped), end);
    }
    Exposure lit = from_point(part, Vec3::Zero(), end);
    add_to(lit.projected, Moments(lit.projected), -0.5 * disc.fall); // The disc's mean cosine.
    lit.projected_behind *= 1.0 - 0.5 * disc.fall;
    return lit;
}

Exposure measure_under_disc(const Receiver& receiver, const ShadedFace& target,
                            std::span<const std::uint32_t> edges, double tolerance,
                            DiscScratch& scratch) {
    scratch.edges.assign(edges.begin(), edges.end());
    return DiscIntegral(receiver, target, tolerance, scratch).over_window({}, 0, edges.size());
}

} // namespace shadowvol::detail::areas
