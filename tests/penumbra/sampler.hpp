#pragma once

// Shares of a light by brute force: many rays against every triangle, in doubles. It shares no
// code with the library.

#include "support/helpers.hpp"

namespace test {

/// A service, and the same triangles in the world.
class SampledScene {
public:
    sv::OccluderId add(const demo::Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity()) {
        world.append(mesh, pose);
        return service.add_occluder({.mesh = service.add_mesh(mesh.build()), .pose = pose});
    }

    /// A normal hides what is behind it, and lifts the point by `lift`.
    [[nodiscard]] double share(const sv::Light& light, sv::Vector3d point,
                               const sv::Vector3d& normal = sv::Vector3d::Zero(),
                               double lift = 1e-6) const {
        point += lift * normal;
        const sv::Vector3d way = light.position.head<3>() - point * light.position.w();
        const sv::Vector3d z = way.normalized();
        const bool ball = light.position.w() != 0.0;
        const double sine = !ball                       ? std::sin(light.angular_radius)
                            : light.radius < way.norm() ? light.radius / way.norm()
                                                        : 0.0;
        const double depth = ball ? way.norm() * (1 - sine * sine) : 1e300;
        Eigen::Matrix3d axes;
        axes << z.unitOrthogonal().transpose(), z.cross(z.unitOrthogonal()).transpose(),
            z.transpose();
        const std::vector<Wedge> wedges = wedges_from(point, axes, sine);
        const Eigen::Vector3d up = axes * normal;

        // A Fibonacci spiral, even in solid angle.
        const int rays = sine > 0.0 && !(wedges.empty() && up.z() >= sine) ? 4181 : 1;
        const double cap = sine * sine / (1 + std::sqrt(1 - sine * sine));
        int clear = 0;
        for (int i = 0; i < rays; ++i) {
            const double drop = cap * (i + 0.5) / rays;
            const double across = std::sqrt(drop * (2 - drop));
            const Triple ray{across * std::cos(2.399963229728653 * i),
                             across * std::sin(2.399963229728653 * i), 1 - drop};
            const auto blocks = [&](const Wedge& wedge) { return wedge.blocks(ray, depth); };
            const bool behind = dot(ray, {up.x(), up.y(), up.z()}) < 0;
            clear += behind || std::any_of(wedges.begin(), wedges.end(), blocks) ? 0 : 1;
        }
        return static_cast<double>(clear) / rays;
    }

    sv::Service service{{.jobs = {.executor = thread_executor(1)}}};
    demo::Mesh world;

private:
    struct Triple {
        double x, y, z;
    };

    static double dot(const Triple& a, const Triple& b) {
        return a.x * b.x + a.y * b.y + a.z * b.z;
    }

    /// The rays that meet one triangle.
    struct Wedge {
        [[nodiscard]] bool blocks(const Triple& ray, double depth) const {
            return dot(a, ray) >= 0 && dot(b, ray) >= 0 && dot(c, ray) >= 0 &&
                   volume * ray.z < depth * (dot(a, ray) + dot(b, ray) + dot(c, ray));
        }

        Triple a, b, c; ///< The inward normals of its sides.
        double volume;
    };

    [[nodiscard]] std::vector<Wedge> wedges_from(const sv::Vector3d& point,
                                                 const Eigen::Matrix3d& axes, double sine) const {
        std::vector<Triple> seen;
        for (const sv::Vector3d& corner : world.points) {
            const Eigen::Vector3d at = axes * (corner - point);
            seen.push_back({at.x(), at.y(), at.z()});
        }
        const auto cross = [](const Triple& a, const Triple& b) -> Triple {
            return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
        };
        const auto misses = [&](const Triple& n) { return n.z < -sine * std::sqrt(dot(n, n)); };
        std::vector<Wedge> wedges;
        for (std::size_t i = 0; i < world.indices.size(); i += 3) {
            Triple a = seen[world.indices[i]];
            Triple b = seen[world.indices[i + 1]];
            const Triple c = seen[world.indices[i + 2]];
            if (dot(a, cross(b, c)) < 0) {
                std::swap(a, b);
            }
            const Wedge wedge{cross(b, c), cross(c, a), cross(a, b), dot(a, cross(b, c))};
            const bool flat = wedge.volume <= 1e-13 * std::sqrt(dot(a, a) * dot(b, b) * dot(c, c));
            if (!flat && !misses(wedge.a) && !misses(wedge.b) && !misses(wedge.c)) {
                wedges.push_back(wedge);
            }
        }
        return wedges;
    }
};

/// The point in the world that a pixel of an image shows.
inline sv::Vector3d point_at(const sv::View& view, std::size_t pixel, double depth, int width,
                             int height) {
    const std::size_t row = pixel / width;
    const double scale = view.projection(3, 3) == 0 ? depth : 1;
    const double x = (static_cast<double>(pixel % width) + 0.5) * 2 / width - 1;
    const double y = (static_cast<double>(row) + 0.5) * 2 / height - 1;
    return view.pose * sv::Vector3d(scale * x / view.projection(0, 0),
                                    scale * y / view.projection(1, 1), -depth);
}

/// How many random scenes to try. SHADOWVOL_SEEDS asks for a longer run.
inline int seeds(int usual) {
    const char* more = std::getenv("SHADOWVOL_SEEDS");
    return more != nullptr ? std::stoi(more) : usual;
}

/// The share of a flat unit disc that is beyond a line `distance` from its centre.
inline double beyond(double distance) {
    const double d = std::clamp(distance, -1.0, 1.0);
    return (std::acos(d) - d * std::sqrt(1 - d * d)) / std::numbers::pi;
}

inline sv::Light sun(const sv::Vector3d& toward, double angular_radius) {
    sv::Light light = sv::Light::directional(toward);
    light.angular_radius = angular_radius;
    return light;
}

inline sv::Light ball(const sv::Vector3d& centre, double radius) {
    sv::Light light = sv::Light::point(centre);
    light.radius = radius;
    return light;
}

} // namespace test
