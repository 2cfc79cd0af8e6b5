#include "areas/incidence.hpp"

#include <algorithm>
#include <numbers>

namespace shadowvol::detail::areas {
namespace {

using Triangle2 = std::array<Point2, 3>;

Point2 mix(const Point2& a, const Point2& b, double t) {
    return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
}

double share_of(const Triangle2& p) {
    return std::abs((p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[1].y - p[0].y));
}

/// Under a light with a position the cosine varies over a face, and a range or a cone may end on
/// it. Pieces are quartered until the first is smooth and the second straight.
class LampIntegral {
public:
    LampIntegral(const Receiver& receiver, std::uint32_t face, const Vec3& shift)
        : light_(receiver.lighting->light), shift_(shift) {
        const LitInstance& instance = *receiver.instance;
        const AreaMesh& mesh = *instance.mesh;
        const Vec3& first = mesh.corner(face, 0);
        origin_ = times(instance.linear(), first - instance.light.xyz);
        along_x_ = times(instance.linear(), mesh.corner(face, 1) - first);
        along_y_ = times(instance.linear(), mesh.corner(face, 2) - first);
        height_ = std::abs(mesh.planes[face].height(instance.light_at(shift))) /
                  normal_stretch(instance, face);
        has_cone_ = light_.half_angle < std::numbers::pi;
        if (has_cone_ || std::isfinite(light_.range)) {
            sine_ = std::sin(light_.half_angle);
            cosine_ = std::cos(light_.half_angle);
            const double width =
                length(along_x_.cross(along_y_)) / (length(along_x_) + length(along_y_));
            straight_ = (receiver.lighting->soft ? 1e-5 : 1e-6) * width;
        }
    }

    void add(const Triangle2& piece) { divide(piece, straight_ >= 0.0, 0); }

    Exposure exposure;

private:
    [[nodiscard]] Vec3 at(const Point2& p) const {
        return origin_ + p.x * along_x_ + p.y * along_y_;
    }

    /// Positive within the range and the cone. It changes no faster than the point moves.
    [[nodiscard]] double depth_within(const Point2& p) const {
        const Vec3 from_light = at(p);
        const double in_range = light_.range - length(from_light);
        const Vec3 axis = light_.axis;
        return has_cone_ ? std::min(in_range, sine_ * dot(axis, from_light) -
                                                  cosine_ * length(axis.cross(from_light)))
                         : in_range;
    }

    void divide(const Triangle2& p, bool bounded, int level) {
        const Triangle2 middles{mix(p[0], p[1], 0.5), mix(p[1], p[2], 0.5), mix(p[2], p[0], 0.5)};
        const Point2 centre = mix(middles[0], p[2], 1.0 / 3.0);
        double radius = 0.0;
        for (const Point2& corner : p) {
            radius = std::max(radius, length((corner.x - centre.x) * along_x_ +
                                             (corner.y - centre.y) * along_y_));
        }
        bool fine = radius < 0.25 * length(at(centre) - shift_);
        std::array<double, 3> depths{};
        if (bounded) {
            const double depth = depth_within(centre);
            if (depth < -radius) {
                return;
            }
            bounded = depth < radius;
            depths = {depth_within(p[0]), depth_within(p[1]), depth_within(p[2])};
            for (std::size_t i = 0; i < 3 && bounded && fine; ++i) {
                const double chord = 0.5 * (depths[i] + depths[(i + 1) % 3]);
                fine = std::abs(depth_within(middles[i]) - chord) < straight_;
            }
        }
        constexpr int deepest = 14;
        if (!fine && level < deepest && share_of(p) > 1e-9) {
            for (std::size_t i = 0; i < 3; ++i) {
                divide({p[i], middles[i], middles[(i + 2) % 3]}, bounded, level + 1);
            }
            divide(middles, bounded, level + 1);
        } else if (bounded) {
            add_within(p, depths);
        } else {
            integrate(p);
        }
    }

    void add_within(const Triangle2& p, const std::array<double, 3>& depths) {
        std::array<Point2, 4> kept{};
        std::size_t count = 0;
        for (std::size_t i = 0; i < 3; ++i) {
            const std::size_t next = (i + 1) % 3;
            if (depths[i] > 0.0) {
                kept[count++] = p[i];
            }
            if ((depths[i] > 0.0) != (depths[next] > 0.0)) {
                kept[count++] = mix(p[i], p[next], depths[i] / (depths[i] - depths[next]));
            }
        }
        for (std::size_t i = 2; i < count; ++i) {
            integrate({kept[0], kept[i - 1], kept[i]});
        }
    }

    /// Radon's seven points, which are exact to the fifth degree.
    void integrate(const Triangle2& p) {
        const double share = share_of(p);
        const Point2 centre{(p[0].x + p[1].x + p[2].x) / 3.0, (p[0].y + p[1].y + p[2].y) / 3.0};
        add_to(exposure.lit, {1.0, centre.x, centre.y}, share);
        const auto sample = [&](const Point2& point, double weight) {
            const double cosine = height_ / std::max(length(at(point) - shift_), height_);
            add_to(exposure.projected, {1.0, point.x, point.y}, share * weight * cosine);
        };
        sample(centre, 9.0 / 40.0);
        const double root = std::sqrt(15.0);
        for (const Point2& corner : p) {
            sample(mix(centre, corner, (1.0 + root) / 7.0), (155.0 - root) / 1200.0);
            sample(mix(centre, corner, (1.0 - root) / 7.0), (155.0 + root) / 1200.0);
        }
    }

    const Light& light_;
    Vec3 shift_;
    Vec3 origin_; ///< In the world, from the light's centre.
    Vec3 along_x_;
    Vec3 along_y_;
    double height_;
    bool has_cone_;
    double sine_ = 0.0;
    double cosine_ = 0.0;
    double straight_ = -1.0; ///< How far the light's edge may be from a chord. Negative if none.
};

} // namespace

Exposure expose(const Receiver& receiver, std::uint32_t face, const Subtriangle& part,
                const Vec3& shift, std::span<const Segment> segments, const Point2& known, int base,
                PlaneSweep& sweep) {
    if (segments.empty() && base > 0) {
        return {};
    }
    const auto swept = [&] { return sweep.lit(segments, known, base + count_at(segments, known)); };
    if (!receiver.lighting->space.directional()) {
        LampIntegral integral(receiver, face, shift);
        for (const auto& [x, low, high] :
             segments.empty() ? std::span(&whole_triangle, 1) : swept()) {
            const Point2 first = part({x[0], low[0]});
            const Point2 opposite = part({x[1], high[1]});
            if (high[0] > low[0]) {
                integral.add({first, opposite, part({x[0], high[0]})});
            }
            if (high[1] > low[1]) {
                integral.add({first, part({x[1], low[1]}), opposite});
            }
        }
        Exposure& sum = integral.exposure;
        if (receiver.mesh->planes[face].facing(receiver.instance->light_at(shift)) < 0) {
            sum.lit_behind = sum.lit.sum;
            sum.projected_behind = sum.projected.sum;
        }
        return sum;
    }

    Moments sum = whole_face;
    if (!segments.empty() &&
        !receiver.kernels.areas->trace(segments.data(), segments.size(), base, sum)) {
        sum = moments_of(swept());
    }
    Moments lit;
    add_to(lit,
           {sum.sum, part.origin.x * sum.sum + part.scale * sum.x,
            part.origin.y * sum.sum + part.scale * sum.y},
           part.scale * part.scale);
    return under_sun(*receiver.instance, face, receiver.instance->light_at(shift), lit);
}

} // namespace shadowvol::detail::areas
