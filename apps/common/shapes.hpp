#pragma once

// Procedural meshes, shared by the examples, the tests and the benchmarks.

#include <shadowvol/edge_set.hpp>

#include <functional>
#include <vector>

namespace demo {

namespace sv = shadowvol;

struct Mesh {
    std::vector<sv::Vector3d> points;
    std::vector<std::uint32_t> indices;

    [[nodiscard]] std::size_t triangles() const { return indices.size() / 3; }
    [[nodiscard]] sv::EdgeSet build() const;
    void append(const Mesh& other, const sv::Pose& pose = sv::Pose::Identity());
};

/// Scales, turns by `turn` (an axis whose length is the angle), then moves to `position`.
sv::Pose place(const sv::Vector3d& position, const sv::Vector3d& scale = sv::Vector3d::Ones(),
               const sv::Vector3d& turn = sv::Vector3d::Zero());

/// Quads over the unit square of (u, v). An axis that wraps shares its first and last points.
struct Grid {
    int columns = 1;
    int rows = 1;
    bool wrap_u = false;
    bool wrap_v = false;
};
Mesh surface(const Grid& grid, const std::function<sv::Vector3d(double u, double v)>& point);

/// A square from -1 to 1 in x and z that faces +y.
Mesh sheet(int quads_a_side = 1);
/// A closed cube from -1 to 1.
Mesh cube();
/// A closed sphere of radius 1, with 4 rings (rings - 1) triangles once its poles are welded.
Mesh sphere(int rings);
/// A closed ring of radius 1 around y, with 2 columns rows triangles. `bumps` makes it lumpy.
Mesh torus(int columns, int rows, double thickness = 0.35, double bumps = 0.0);
/// A closed tube along a trefoil knot, about 1 in radius.
Mesh knot(int columns, int rows);
/// A cylinder of radius 1 from y = -1 to 1, closed at the bottom only.
Mesh cup(int columns);

} // namespace demo
