#include "spacecraft.hpp"

#include <numbers>

namespace bench::areas {
namespace {

using Place = demo::sv::Vector3d;

class Shipyard {
public:
    explicit Shipyard(double detail) : fineness_(std::sqrt(detail)) {}

    void box(const Place& centre, const Place& half, const Place& turn = Place::Zero()) {
        demo::Mesh cube;
        const int n = steps(1);
        for (int face = 0; face < 6; ++face) {
            cube.append(demo::surface({n, n}, [&](double u, double v) {
                // Whole numbers, so that the faces' borders weld.
                Place point;
                point[face % 3] = face < 3 ? n : -n;
                point[(face + 1) % 3] = 2 * std::round(u * n) - n;
                point[(face + 2) % 3] = 2 * std::round(v * n) - n;
                return point;
            }));
        }
        parts.emplace_back().append(cube, demo::place(centre, half / n, turn));
    }

    /// Turns a profile, of radius and distance, around the line from one place toward another.
    void turned(const Place& from, const Place& toward, int columns, int rows,
                const std::function<Eigen::Vector2d(double v)>& profile) {
        const Place axis = (toward - from).normalized();
        const Place across = Eigen::Vector3d(axis).unitOrthogonal();
        parts.push_back(
            demo::surface({steps(columns), rows, true}, [&](double u, double v) -> Place {
                const Eigen::Vector2d at = profile(v);
                const double angle = 2 * std::numbers::pi * u;
                return from + at.y() * axis +
                       at.x() * (std::cos(angle) * across + std::sin(angle) * axis.cross(across));
            }));
    }

    void strut(const Place& from, const Place& to, double radius, int columns = 8) {
        const int rows = steps(2);
        turned(from, to, columns, rows + 2, [&](double v) {
            const double row = std::round(v * (rows + 2)) - 1;
            return Eigen::Vector2d(row < 0 || row > rows ? 0.0 : radius,
                                   (to - from).norm() * std::clamp(row / rows, 0.0, 1.0));
        });
    }

    void tank(const Place& centre, double radius) {
        parts.emplace_back().append(demo::sphere(steps(7)),
                                    demo::place(centre, Place::Constant(radius)));
    }

    void dish(const Place& apex, const Place& feed, double radius) {
        turned(apex, feed, 24, steps(5),
               [&](double v) { return Eigen::Vector2d(radius * v, 0.3 * radius * v * v); });
        const Place axis = (feed - apex).normalized();
        for (int i = 0; i < 3; ++i) {
            const Place out =
                Eigen::AngleAxisd(2.094 * i, axis) * Eigen::Vector3d(axis).unitOrthogonal();
            strut(apex + radius * (0.9 * out + 0.23 * axis), feed, 0.015, 6);
        }
        strut(feed - 0.1 * axis, feed + 0.1 * axis, 0.07);
    }

    [[nodiscard]] int steps(int count) const {
        return static_cast<int>(std::lround(count * fineness_));
    }

    std::vector<demo::Mesh> parts;

private:
    double fineness_;
};

} // namespace

std::vector<demo::Mesh> spacecraft(double detail) {
    Shipyard yard(detail);
    yard.box({0, 0, 0}, {1, 1, 1.25});
    yard.strut({0, 0, -1.5}, {0, 0, -1.25}, 0.6, 24);
    yard.strut({0.4, -0.5, 1.2}, {0.9, -1.2, 3.5}, 0.03);
    for (const double side : {-1.0, 1.0}) {
        for (int i = 0; i < 3; ++i) {
            yard.box({side * (2.8 + 1.25 * i), 0, 0}, {0.6, 0.015, 1.1}, {0.5, 0, 0});
        }
        yard.strut({side * 0.9, 0, 0}, {side * 5.5, 0, 0}, 0.035);
        yard.strut({side, 0, 0}, {side * 2.25, -0.43, 0.79}, 0.025);
        yard.strut({side, 0, 0}, {side * 2.25, 0.43, -0.79}, 0.025);
        yard.dish({0, side * 1.7, -0.3}, {0, side * 2.1, 0.8}, 0.9);
        yard.strut({0, side * 0.9, -1}, {0, side * 1.7, -0.3}, 0.05);
        yard.tank({side * 0.55, 0.45, 1.45}, 0.35);
        yard.box({side * 0.5, -0.5, 1.5}, {0.25, 0.25, 0.25});
        yard.box({side * 0.6, side * 1.125, 0.75}, {0.2, 0.125, 0.3});
        for (const double y : {-0.8, 0.8}) {
            yard.turned(
                {side * 0.8, y, -1.2}, {side, 1.2 * y, -2}, 12, yard.steps(2),
                [](double v) { return Eigen::Vector2d(0.04 + 0.1 * std::sqrt(v), 0.35 * v); });
        }
    }
    return yard.parts;
}

} // namespace bench::areas
