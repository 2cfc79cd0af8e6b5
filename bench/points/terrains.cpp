#include "points/terrains.hpp"

#include <random>

namespace bench::discs {
namespace {

/// A square grid of points, which are in rows.
struct HeightField {
    explicit HeightField(const Subject& ground)
        : side(static_cast<int>(std::lround(std::sqrt(ground.points.size())))) {
        for (const sv::Vector3f& point : ground.points) {
            mesh.points.emplace_back(point.cast<double>());
        }
        std::ranges::sort(mesh.points, {}, [](const sv::Vector3d& point) {
            return std::pair(-point.z(), point.x());
        });
    }

    [[nodiscard]] std::uint32_t at(int column, int row) const { return row * side + column; }

    void add_cell(int c, int r, bool flipped) {
        const std::array ring{at(c, r), at(c, r + 1), at(c + 1, r + 1), at(c + 1, r)};
        for (const std::size_t corner : {0, 1, 2, 0, 2, 3}) {
            mesh.indices.push_back(ring[(corner + (flipped ? 1 : 0)) % 4]);
        }
    }

    /// Hangs a wall from an edge.
    void add_skirt(std::uint32_t a, std::uint32_t b) {
        const auto low = static_cast<std::uint32_t>(mesh.points.size());
        for (const std::uint32_t top : {a, b}) {
            mesh.points.emplace_back(mesh.points[top] - sv::Vector3d(0, 0.02, 0));
        }
        mesh.indices.insert(mesh.indices.end(), {a, b, low + 1, a, low + 1, low});
    }

    /// Slides each inner point along the ground, by up to a third of a cell each way.
    void jitter(std::mt19937& random) {
        std::uniform_real_distribution<double> share(-1.0 / 6, 1.0 / 6);
        const std::vector<sv::Vector3d> grid = mesh.points;
        for (int r = 1; r + 1 < side; ++r) {
            for (int c = 1; c + 1 < side; ++c) {
                mesh.points[at(c, r)] += share(random) * (grid[at(c + 1, r)] - grid[at(c - 1, r)]);
                mesh.points[at(c, r)] += share(random) * (grid[at(c, r + 1)] - grid[at(c, r - 1)]);
            }
        }
    }

    int side;
    demo::Mesh mesh;
};

demo::Mesh surveyed(const Subject& ground, const std::string& kind) {
    std::mt19937 random(8); // Every run must get the same ground.
    HeightField field(ground);
    const int cells = field.side - 1;
    std::vector<Eigen::Vector3i> gaps; // Column, row and radius.
    for (int i = 0; i < 60 && kind == "holed-terrain"; ++i) {
        const auto column = static_cast<int>(random() % cells);
        gaps.emplace_back(column, static_cast<int>(random() % cells), 1 + i % 12);
    }
    if (kind == "irregular-terrain") {
        field.jitter(random);
    }
    for (int r = 0; r < cells; ++r) {
        for (int c = 0; c < cells; ++c) {
            if (std::ranges::none_of(gaps, [&](const Eigen::Vector3i& gap) {
                    return std::hypot(c - gap.x(), r - gap.y()) < gap.z();
                })) {
                field.add_cell(c, r, kind == "irregular-terrain" && random() % 2 == 0);
            }
        }
    }
    for (int line = 0; line <= cells && kind == "skirted-terrain"; line += cells / 4) {
        for (int i = 0; i < cells; ++i) {
            field.add_skirt(field.at(i, line), field.at(i + 1, line));
            field.add_skirt(field.at(line, i), field.at(line, i + 1));
        }
    }
    return field.mesh;
}

} // namespace

Scene make_surveyed_terrain(const std::string& kind) {
    static std::map<std::string, Subject> grounds;
    Scene scene = make_scene("terrain");
    if (!grounds.contains(kind)) {
        grounds.emplace(kind, surveyed(*scene.meshes[0], kind));
    }
    scene.meshes[0] = &grounds.at(kind);
    return scene;
}

} // namespace bench::discs
