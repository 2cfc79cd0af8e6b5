#pragma once

#include "embree_rays.hpp"
#include "town.hpp"

namespace bench::suns {

constexpr int threads = 2;
/// Embree's rays start this far off their surfaces, in metres.
constexpr double ray_offset = 1e-3;

struct Triangle {
    Triangle(const demo::Mesh& mesh, std::size_t number)
        : corner(mesh.points[mesh.indices[3 * number]]),
          first(mesh.points[mesh.indices[3 * number + 1]] - corner),
          second(mesh.points[mesh.indices[3 * number + 2]] - corner),
          normal(first.cross(second).normalized()), area(first.cross(second).norm() / 2) {}

    /// Point i of `count` that cover it evenly.
    [[nodiscard]] sv::Vector3d point(std::size_t i, std::size_t count) const {
        const double along = std::sqrt((static_cast<double>(i) + 0.5) / static_cast<double>(count));
        return corner + along * ((1 - across(i)) * first + across(i) * second);
    }

    /// How far point i is from the first edge to the second.
    static double across(std::size_t i) {
        return std::fmod(0.5 + static_cast<double>(i) * std::numbers::phi, 1.0);
    }

    sv::Vector3d corner, first, second, normal;
    double area;
};

/// The town, with an occluder for each house and one for the ground. Embree has it as one mesh.
struct District {
    explicit District(bool irregular) : scene(make_town(irregular)) {
        constexpr std::size_t house_points = 14;
        const demo::Mesh whole = town(irregular);
        houses.resize(whole.points.size() / house_points + 1);
        for (const std::uint32_t point : whole.indices) {
            demo::Mesh& house = houses[point / house_points];
            house.indices.push_back(house.points.size());
            house.points.push_back(whole.points[point]);
        }
        for (const demo::Mesh& house : houses) {
            ids.push_back(service.add_occluder({.mesh = service.add_mesh(house.build())}));
        }
        houses.pop_back(); // The ground casts, but is not measured.
        ids.pop_back();
    }

    std::vector<demo::Mesh> houses;
    std::vector<sv::OccluderId> ids;
    sv::Service service;
    sv::SunQuery query{{.max_threads = threads, .instruction_set = query_set}};
    Scene scene;
    EmbreeScene traced{scene, threads, query_set};
    EmbreeRays rays{traced, threads};
};

inline std::string name_of(const std::string& job, bool disturbed) {
    return "suns/" + job + (disturbed ? "/disturbed" : "/plain");
}

} // namespace bench::suns
