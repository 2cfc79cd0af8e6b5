#include "areas/disc.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shadowvol::detail::areas {

/// The light's disc as a window's centre sees it. Vectors are in the world.
struct DiscIntegral::Disc {
    /// From the light's centre to the point of the disc in a direction, whose parts along `across`
    /// and `up` are x and y.
    [[nodiscard]] Vec3 offset(double x, double y) const {
        const double ahead = std::sqrt(std::max(1.0 - x * x - y * y, 1e-18));
        const Vec3 sideways = x * across + y * up;
        return distance > 0.0 ? on_plane(sideways / ahead)
                              : Vec3(sideways + (ahead - 1.0) * toward);
    }

    /// A ball is replaced by the circle along which the window's lines of sight touch it.
    [[nodiscard]] Vec3 on_plane(const Vec3& slope) const {
        return distance * ((1.0 - sine * sine) * slope - sine * sine * toward);
    }

    /// About how many times an edge would span the disc, but no more than once.
    [[nodiscard]] double diameters(const Body& body, const Shader& shader) const {
        const Vec3 a = times(body.linear, Vec3(shader.a) - viewpoint);
        const Vec3 b = times(body.linear, Vec3(shader.b) - viewpoint);
        return lesser(length(a / length(a) - b / length(b)) / (2.0 * sine), 1.0);
    }

    Vec3 viewpoint; ///< The window's centre, in the receiver's space.
    Vec3 toward;
    Vec3 across;
    Vec3 up;               ///< It lies in the face's plane.
    double horizon = 0.0;  ///< The angle about `up`, from the centre to that plane.
    double distance = 0.0; ///< Zero for a directional light.
    double sine = 0.0;     ///< Of the angular radius.
    double fall = 0.0;     ///< One less its cosine.
    /// The corners of a square around it, and then its centre, in the receiver's space.
    std::array<Source, 5> square;
};

DiscIntegral::Disc DiscIntegral::disc_over(const Window& window) const {
    const Body& body = *setting_->body;
    Disc disc;
    disc.viewpoint = body.surface().point_at(target_->face, window({1.0 / 3.0, 1.0 / 3.0}));
    if (setting_->space.directional()) {
        disc.toward = setting_->space.toward();
        disc.sine = std::sin(setting_->light.angular_radius);
    } else {
        const Vec3 to_light = times(body.linear, body.light.xyz - disc.viewpoint);
        disc.distance = length(to_light);
        disc.toward = disc.distance > 0.0 ? Vec3(to_light / disc.distance) : Vec3::UnitX();
        // From inside the ball, only its centre shines.
        const double radius = setting_->light.radius;
        disc.sine = radius < disc.distance ? radius / disc.distance : 0.0;
    }
    const double cosine = std::sqrt(std::max(1.0 - disc.sine * disc.sine, 1e-18));
    disc.fall = disc.sine * disc.sine / (1.0 + cosine);
    const Vec3 normal = world_normal(body, target_->face);
    const Vec3 level = disc.toward.cross(normal / length(normal));
    disc.up = length(level) > 1e-6 ? Vec3(level / length(level)) : disc.toward.unitOrthogonal();
    disc.across = disc.up.cross(disc.toward);
    disc.horizon = std::atan(-dot(normal, disc.toward) / dot(normal, disc.across));
    for (unsigned i = 0; i < 4; ++i) {
        const Vec3 slope = (disc.sine / cosine) * (((i & 1U) != 0 ? 1.0 : -1.0) * disc.across +
                                                   ((i & 2U) != 0 ? 1.0 : -1.0) * disc.up);
        disc.square[i] = body.light_at(disc.distance > 0.0 ? disc.on_plane(slope) : slope);
    }
    disc.square[4] = body.light;
    return disc;
}

/// Roughly how much of a window an edge's shadow sweeps as the light crosses its disc, or a
/// negative number if it never falls there. Each test is linear in the light, so the square's
/// corners decide.
double DiscIntegral::unrest(const Shader& shader, const Window& window, const Disc& disc,
                            int side) const {
    const Chart& chart = setting_->body->prepared->receptor->charts[target_->face];
    Raised a = chart.raise(Vec3(shader.a), side, shader.lift);
    Raised b = chart.raise(Vec3(shader.b), side, shader.lift);
    if (!keep_above(a, b)) {
        return -1.0;
    }
    const auto in_window = [&](const Raised& p, double w) {
        return Vec3((p.x - window.origin.x * w) / window.scale,
                    (p.y - window.origin.y * w) / window.scale, p.height);
    };
    const std::array ends{in_window(a, 1.0), in_window(b, 1.0)};
    std::array<Vec3, 2> cast;
    std::array<Eigen::Array3d, 5> sides; // Of the shadow's line, at each corner of the window.
    Eigen::Array3d inside = Eigen::Array3d::Constant(-1.0);
    for (std::size_t i = 0; i < disc.square.size(); ++i) {
        const double w = disc.square[i].w;
        const Vec3 light = in_window(chart.raise(disc.square[i], side), w);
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

Exposure DiscIntegral::from_point(const Window& window, const Vec3& offset, std::size_t first) {
    const Setting& setting = *setting_;
    const Body& body = *setting.body;
    const Source light = body.light_at(offset);
    const double height = body.surface().planes[target_->face].height(light);
    if (std::abs(height) <= grazing_height(body) || (height < 0.0 && back_is_dark_)) {
        return {};
    }
    const auto facing = [&](const Caster& caster, std::uint32_t face) -> int {
        const Body& owner = *caster.body;
        return caster.facing[face] != unsure
                   ? caster.facing[face]
                   : owner.surface().planes[face].facing(owner.light_at(offset));
    };
    const int side = height > 0.0 ? 1 : -1;
    strokes_.clear();
    Pen pen(setting, target_->face, side, window, strokes_);
    pen.shine(light);
    for (const std::uint32_t index : std::span(shaders_).subspan(first)) {
        const Shader& shader = setting.shaders[index];
        const Caster& caster = setting.casters[shader.caster];
        const int weight = facing(caster, shader.edge->faces[0]) +
                           shader.edge->sign * facing(caster, shader.edge->faces[1]);
        if (weight != 0) {
            pen.draw(shader, caster.handedness * weight);
        }
    }
    pen.draw(target_->touches, facing);
    const int layers = count_layers(setting, *target_, window(probe), side, offset);
    return expose(setting, target_->face, window, offset, strokes_, probe,
                  layers - layers_at(strokes_, probe), sweep_);
}

bool DiscIntegral::is_wide(const Window& window, const Disc& disc) const {
    const Body& body = *setting_->body;
    double widest = 0.0;
    for (const Point& corner : {Point{0.0, 0.0}, Point{1.0, 0.0}, Point{0.0, 1.0}}) {
        const Vec3 point = body.surface().point_at(target_->face, window(corner));
        widest = std::max(widest, length(times(body.linear, point - disc.viewpoint)));
    }
    return std::abs(window.scale) > 0x1p-6 && widest > 3.0 * std::sqrt(tolerance_) * disc.distance;
}

/// Adds about `count` points of the slice of the disc between two angles about `up`, each weighted
/// by its solid angle. Returns the sum of the weights.
double DiscIntegral::over_slice(const Window& window, const Disc& disc,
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
        sum.add(from_point(window, disc.offset(sine * std::sqrt(1.0 - y * y), y), first), weight);
        total += weight;
    }
    return total;
}

/// The mean over the disc, from a lattice of about `count` points.
Exposure DiscIntegral::over_disc(const Window& window, const Disc& disc, double count,
                                 std::size_t first) {
    const double radius = std::asin(disc.sine);
    Exposure sum;
    double total = 0.0;
    if (std::abs(disc.horizon) < radius) {
        // The light changes sides there, which is a step. So each side gets a lattice of its own.
        const double least = 3.0 / std::sqrt(tolerance_);
        const double before = 0.5 + 0.5 * disc.horizon / radius;
        total =
            over_slice(window, disc, {-radius, disc.horizon}, least + before * count, first, sum);
        total += over_slice(window, disc, {disc.horizon, radius}, least + (1.0 - before) * count,
                            first, sum);
    } else {
        total = over_slice(window, disc, {-radius, radius}, 8.0 + count, first, sum);
    }
    Exposure mean;
    mean.add(sum, 1.0 / total);
    return mean;
}

Exposure DiscIntegral::over_window(const Window& window, std::size_t first, std::size_t end) {
    const Body& body = *setting_->body;
    const Disc disc = disc_over(window);
    std::array<bool, 2> lit_from{}; // The back, and the front.
    for (const Source& corner : disc.square) {
        lit_from[body.surface().planes[target_->face].facing(corner) > 0 ? 1 : 0] = true;
    }
    const bool on_horizon = lit_from[0] && lit_from[1];
    lit_from[0] = lit_from[0] && !back_is_dark_;

    // A ball shows another circle to each point, so a window that is wide as it sees it is divided.
    // Its quarters' circles stray from its own, and so may not rely on its tests.
    const bool plain = first == end && !on_horizon && disc.fall < tolerance_;
    if (disc.distance > 0.0 && !plain && is_wide(window, disc)) {
        Exposure sum;
        for (const Window& quarter : window.quarters()) {
            sum.add(over_window(quarter, first, end), 1.0);
        }
        return sum;
    }

    shaders_.resize(end);
    double swept = 0.0;
    double outline = 0.0; // The length of the edges that the whole window may pass behind.
    for (std::size_t i = first; i < end; ++i) {
        const std::uint32_t index = shaders_[i];
        const Shader& shader = setting_->shaders[index];
        const double share = std::max(lit_from[0] ? unrest(shader, window, disc, -1) : -1.0,
                                      lit_from[1] ? unrest(shader, window, disc, 1) : -1.0);
        if (share >= 0.0) {
            shaders_.push_back(index);
            swept += share;
            outline += share > 1.0 ? disc.diameters(body, shader) : 0.0;
        }
    }
    constexpr double no_disc = 1e-100;
    if ((shaders_.size() > end || on_horizon) && disc.sine > no_disc) {
        // A lattice's error falls as 1 / n or faster where the area changes gradually. Where it
        // steps, the error falls as n^(-3/4), and grows with the steps' length.
        const double gradual = (0.5 * swept + 10.0 * disc.fall) / tolerance_;
        const double stepped =
            3.0 * std::cbrt((1.0 + outline) * (1.0 + outline) / tolerance_) / tolerance_;
        return over_disc(window, disc, std::min(gradual, stepped), end);
    }
    Exposure lit = from_point(window, Vec3::Zero(), end);
    add_to(lit.projected, Moments(lit.projected), -0.5 * disc.fall); // The disc's mean cosine.
    return lit;
}

Exposure DiscIntegral::measure(const Setting& setting, const Target& target,
                               std::span<const std::uint32_t> shaders, double tolerance) {
    setting_ = &setting;
    target_ = &target;
    tolerance_ = tolerance;
    const Receptor& receptor = *setting.body->prepared->receptor;
    back_is_dark_ = !setting.seen_within && receptor.enclosed[target.face] != 0;
    shaders_.assign(shaders.begin(), shaders.end());
    return over_window({}, 0, shaders.size());
}

} // namespace shadowvol::detail::areas
