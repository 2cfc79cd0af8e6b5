#include "town.hpp"

#include <numeric>
#include <random>

namespace bench {
namespace {

constexpr double plot = 20;
constexpr double reach = 760; ///< From the middle to the ground's edge.

/// From -1 to 1 in x and z, with its eaves at a height of 1.
demo::Mesh house() {
    demo::Mesh mesh;
    mesh.append(demo::cube(), demo::place({0, 0.5, 0}, {1, 0.5, 1}));
    mesh.append({{{-1, 1, -1}, {1, 1, -1}, {1, 1, 1}, {-1, 1, 1}, {-1, 1.3, 0}, {1, 1.3, 0}},
                 {0, 4, 5, 0, 5, 1, 2, 5, 4, 2, 4, 3, 3, 4, 0, 1, 5, 2}});
    return mesh;
}

} // namespace

demo::Mesh town(bool irregular) {
    std::mt19937 random(8); // Every run must get the same town.
    const auto real = [&](double low, double high) {
        return std::uniform_real_distribution(low, high)(random);
    };
    const sv::Pose streets = demo::place({0, 0, 0}, {1, 1, 1}, {0, irregular ? 0.5 : 0, 0});
    demo::Mesh houses;
    for (int row = 0; row < 40; ++row) {
        for (int column = 0; column < 50; ++column) {
            const sv::Vector3d size{real(4, 7), real(5, irregular ? 40 : 20), real(4, 7)};
            houses.append(house(),
                          streets * demo::place({plot * (column - 24.5), 0, plot * (row - 19.5)},
                                                size, {0, irregular ? real(0, 3) : 0, 0}));
        }
    }
    std::vector<std::size_t> order(houses.triangles());
    std::iota(order.begin(), order.end(), 0);
    if (irregular) {
        std::shuffle(order.begin(), order.end(), random);
        order.resize(order.size() - order.size() / 50);
    }
    demo::Mesh mesh{houses.points, {}};
    for (const std::size_t triangle : order) {
        std::copy_n(&houses.indices[3 * triangle], 3, std::back_inserter(mesh.indices));
    }
    mesh.append(demo::sheet(), demo::place({0, 0, 0}, {reach, 1, reach}));
    return mesh;
}

Scene make_town(bool irregular) {
    static std::map<bool, Subject> subjects;
    const demo::Mesh mesh = town(irregular);
    const Eigen::AlignedBox3d bounds = demo::bounds_of(mesh);
    const sv::Pose pose = demo::place(bounds.center(), sv::Vector3d::Constant(reach));
    return {.meshes = {&subjects.try_emplace(irregular, mesh).first->second},
            .instances = {{0, [pose](std::size_t) { return sv::Pose(pose); }}},
            .lights =
                [](std::size_t step) {
                    const double round = 0.6 + 0.02 * static_cast<double>(step);
                    return std::vector{
                        sv::Light::directional({std::cos(round), 0.466, std::sin(round)})};
                },
            .camera = sv::look_at({0, 1.8, 0}, {100, 1.8, 30}),
            .lens = {.fov_y = 0.9, .z_near = 0.3},
            .receivers = bounds};
}

} // namespace bench
