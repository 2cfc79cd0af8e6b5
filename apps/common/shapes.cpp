#include "common/shapes.hpp"

#include <numbers>

namespace demo {

constexpr double tau = 2.0 * std::numbers::pi;

sv::EdgeSet Mesh::build() const {
    return sv::EdgeSet::build({.positions = points, .indices = indices});
}

void Mesh::append(const Mesh& other, const sv::Pose& pose) {
    const auto base = static_cast<std::uint32_t>(points.size());
    for (const sv::Vector3d& point : other.points) {
        points.emplace_back(pose * point);
    }
    for (const std::uint32_t index : other.indices) {
        indices.push_back(base + index);
    }
}

sv::Pose place(const sv::Vector3d& position, const sv::Vector3d& scale, const sv::Vector3d& turn) {
    sv::Pose pose = sv::Pose::Identity();
    pose.linear() = Eigen::AngleAxisd(turn.norm(), turn.normalized()).matrix() * scale.asDiagonal();
    pose.translation() = position;
    return pose;
}

Mesh surface(const Grid& grid, const std::function<sv::Vector3d(double u, double v)>& point) {
    const int across = grid.columns + (grid.wrap_u ? 0 : 1);
    const int down = grid.rows + (grid.wrap_v ? 0 : 1);
    Mesh mesh;
    for (int row = 0; row < down; ++row) {
        for (int column = 0; column < across; ++column) {
            mesh.points.push_back(point(static_cast<double>(column) / grid.columns,
                                        static_cast<double>(row) / grid.rows));
        }
    }
    const auto at = [&](int column, int row) {
        return static_cast<std::uint32_t>(row % down * across + column % across);
    };
    for (int r = 0; r < grid.rows; ++r) {
        for (int c = 0; c < grid.columns; ++c) {
            mesh.indices.insert(mesh.indices.end(), {at(c, r), at(c, r + 1), at(c + 1, r + 1),
                                                     at(c, r), at(c + 1, r + 1), at(c + 1, r)});
        }
    }
    return mesh;
}

Mesh sheet(int quads_a_side) {
    return surface({quads_a_side, quads_a_side},
                   [](double u, double v) { return sv::Vector3d(2 * u - 1, 0, 2 * v - 1); });
}

Mesh cube() {
    Mesh mesh;
    for (unsigned i = 0; i < 8; ++i) {
        mesh.points.emplace_back((i & 1U) * 2.0 - 1, (i & 2U) - 1.0, (i & 4U) / 2.0 - 1);
    }
    mesh.indices = {0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4,
                    2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6};
    return mesh;
}

Mesh sphere(int rings) {
    return surface({2 * rings, rings, true}, [](double u, double v) {
        const double radius = v == 1.0 ? 0.0 : std::sin(v * tau / 2);
        return sv::Vector3d(radius * std::cos(u * tau), -std::cos(v * tau / 2),
                            radius * std::sin(u * tau));
    });
}

Mesh torus(int columns, int rows, double thickness, double bumps) {
    return surface({columns, rows, true, true}, [&](double u, double v) {
        const double tube =
            thickness * (1 + bumps * std::sin(17 * u * tau) * std::sin(7 * v * tau));
        const double radius = 1 + tube * std::cos(v * tau);
        return sv::Vector3d(radius * std::cos(u * tau), tube * std::sin(v * tau),
                            radius * std::sin(u * tau));
    });
}

Mesh knot(int columns, int rows) {
    const auto curve = [](double u) {
        const double radius = (2 + std::cos(3 * u * tau)) / 3;
        return Eigen::Vector3d(radius * std::sin(2 * u * tau), radius * std::cos(2 * u * tau),
                               std::sin(3 * u * tau) / 2.5);
    };
    return surface({columns, rows, true, true}, [&](double u, double v) -> sv::Vector3d {
        const Eigen::Vector3d along = (curve(u + 1e-4) - curve(u)).normalized();
        const Eigen::Vector3d across = along.cross(Eigen::Vector3d::UnitZ()).normalized();
        return curve(u) +
               0.14 * (std::sin(v * tau) * across - std::cos(v * tau) * along.cross(across));
    });
}

Mesh cup(int columns) {
    return surface({columns, 2, true}, [](double u, double v) {
        const double radius = v == 0.0 ? 0.0 : 1.0;
        return sv::Vector3d(radius * std::cos(u * tau), v == 1.0 ? 1.0 : -1.0,
                            radius * std::sin(u * tau));
    });
}

} // namespace demo
