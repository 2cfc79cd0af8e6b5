#pragma once

#include "common/year.hpp"
#include "support/world.hpp"

#include <shadowvol/sun_query.hpp>

namespace test::suns {

using demo::place;

inline const sv::Sky sky_above{.axis = {0, 1, 0}};

inline sv::SunQuery query_on(int threads, sv::InstructionSet set = sv::InstructionSet::automatic) {
    return sv::SunQuery({.executor = thread_executor(threads), .instruction_set = set});
}

/// Occluders, and the same triangles in the world.
struct Site {
    sv::OccluderId add(const demo::Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity()) {
        meshes.emplace_back().append(mesh, pose);
        return ids.emplace_back(
            service.add_occluder({.mesh = service.add_mesh(mesh.build()), .pose = pose}));
    }

    /// A ground, and turned boxes on it.
    void add_town(int houses) {
        Random random(20);
        add(demo::sheet(), place({0, 0, 0}, {20, 1, 20}));
        for (int i = 0; i < houses; ++i) {
            const sv::Vector3d half{random.real(2, 3), random.real(2, 6), random.real(2, 3)};
            const int row = i / 3;
            add(demo::cube(), place({10.0 * (i % 3 - 1), half.y(), 10.0 * (row - 1)}, half,
                                    {0, random.real(0, 3), 0}));
        }
    }

    sv::Service service{on_threads(1)};
    std::vector<sv::OccluderId> ids;
    std::vector<demo::Mesh> meshes;
    sv::SunQuery query = query_on(2);
};

template <class Range>
std::vector<std::byte> bytes_of(const Range& items) {
    const std::span bytes = std::as_bytes(std::span(items));
    return {bytes.begin(), bytes.end()};
}

} // namespace test::suns
