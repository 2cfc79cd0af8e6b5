// A lidar and unrelated segments, beside Embree's. Both times run from new poses to the results.

#include "embree_rays.hpp"
#include "race.hpp"
#include "table.hpp"
#include "town.hpp"

#include <random>

namespace bench::rays {
namespace {

constexpr int threads = 2;
constexpr int rings = 64;
constexpr int columns = 1024;
constexpr std::size_t segment_count = 1'000'000;
const std::vector<std::string> kinds{"close", "field", "terrain", "town"};

/// Both engines, holding one scene.
struct Engines {
    Engines(const std::string& kind, bool disturbed)
        : scene(kind == "town" ? make_town(disturbed) : make_scene(kind)),
          staged(scene, 1, 1, {.jobs = {.max_threads = threads}}) {}

    sv::Frame frame(std::size_t step) {
        staged.service.set_poses(staged.occluders, scene.poses(step));
        return staged.service.snapshot();
    }

    Scene scene;
    StagedScene staged;
    sv::RayQuery query{{.max_threads = threads, .instruction_set = query_set}};
    EmbreeScene traced{scene, threads, query_set};
    EmbreeRays rays{traced, threads};
};

/// Beams from 25 degrees down to 15 up, in blocks of so many rings and columns.
std::vector<sv::Vector3d> beams(const Eigen::Matrix3d& mount, int high, int wide) {
    std::vector<sv::Vector3d> result;
    for (int i = 0; i < rings * columns; ++i) {
        const int block = i / (high * wide);
        const int ring = block / (columns / wide) * high + i / wide % high;
        const int column = block % (columns / wide) * wide + i % wide;
        const double up = (40.0 * ring / (rings - 1) - 25) * std::numbers::pi / 180;
        const double round = 2 * std::numbers::pi * column / columns;
        result.emplace_back(mount * sv::Vector3d(std::cos(up) * std::cos(round), std::sin(up),
                                                 std::cos(up) * std::sin(round)));
    }
    return result;
}

/// Ours are in the order of an image's rows. Disturbed, the lidar is tilted, and they are in the
/// order in which it fires. Embree has that order or blocks of 4x4, whichever is quicker.
void run_lidar(benchmark::State& state, const std::string& kind, bool disturbed) {
    Engines engines(kind, disturbed);
    const Eigen::Matrix3d mount =
        demo::place({0, 0, 0}, {1, 1, 1}, sv::Vector3d(0.1, 0.7, 0.15) * (disturbed ? 1 : 0))
            .linear();
    sv::RayHit ground;
    engines.query.cast(engines.frame(0), {0.3, 1e3, 2.3}, std::array{sv::Vector3d(0, -1, 0)},
                       {&ground, 1});
    const sv::Vector3d origin(0.3, 1e3 - ground.distance + 1.8, 2.3);
    const std::vector<sv::Vector3d> ways = disturbed ? beams(mount, rings, 1) : beams(mount, 1, 1);
    std::vector<sv::RayHit> ours(ways.size());
    std::vector<sv::RayHit> theirs(ways.size());
    const auto rival = [&](const std::vector<sv::Vector3d>& order) {
        std::vector<sv::Vector3f> floats(order.size());
        std::ranges::transform(order, floats.begin(), [](const sv::Vector3d& way) -> sv::Vector3f {
            return way.cast<float>();
        });
        const auto cast = [&, floats, from = origin.cast<float>().eval()] {
            engines.rays.find_hits(theirs, [&](std::size_t i) {
                return EmbreeRays::Ray{from, floats[i]};
            });
        };
        embree::choose(engines.rays.setting, cast, true);
        return [&engines, cast, setting = engines.rays.setting](std::size_t step) {
            engines.rays.setting = setting;
            engines.traced.set_poses(engines.scene.poses(step));
            cast();
        };
    };
    engines.query.cast(engines.frame(0), origin, ways, ours); // Our trees are built here.
    race(state, {{"blocks", rival(beams(mount, 4, 4))},
                 {"in_order", rival(ways)},
                 {"ours", [&](std::size_t step) {
                      engines.query.cast(engines.frame(step), origin, ways, ours);
                  }}});
    state.counters["embree_ms"] =
        std::min<double>(state.counters["blocks_ms"], state.counters["in_order_ms"]);
    state.counters["differing"] =
        std::transform_reduce(ours.begin(), ours.end(), theirs.begin(), 0.0, std::plus(),
                              [](const sv::RayHit& a, const sv::RayHit& b) {
                                  return std::abs(a.distance - b.distance) > 0.01;
                              });
}

/// Between seeded points in the scene's bounds. Disturbed, each is cut to a seeded length.
void run_segments(benchmark::State& state, const std::string& kind, bool disturbed) {
    Engines engines(kind, disturbed);
    std::mt19937 random(9); // Every run must get the same segments.
    std::uniform_real_distribution<double> share(0, 1);
    const auto anywhere = [&]() -> sv::Vector3d {
        const Eigen::AlignedBox3d& box = engines.scene.receivers;
        return box.min() +
               box.sizes().cwiseProduct(sv::Vector3d{share(random), share(random), share(random)});
    };
    std::vector<sv::Vector3d> starts(segment_count);
    std::vector<sv::Vector3d> ends(segment_count);
    std::vector<EmbreeRays::Ray> rays(segment_count);
    for (std::size_t i = 0; i < segment_count; ++i) {
        starts[i] = anywhere();
        const sv::Vector3d way = anywhere() - starts[i];
        ends[i] = starts[i] + way * (disturbed ? std::pow(100, -share(random)) : 1);
        rays[i] = {starts[i].cast<float>(), (ends[i] - starts[i]).cast<float>(), 0, 1};
    }
    std::vector<std::uint8_t> ours(segment_count);
    std::vector<std::uint8_t> theirs(segment_count);
    const auto cast = [&](std::size_t count) {
        engines.rays.find_blocked(
            count, [&](std::size_t i) { return rays[i]; },
            [&](std::size_t i, bool blocked) { theirs[i] = blocked ? 1 : 0; });
    };
    embree::choose(
        engines.rays.setting, [&] { cast(segment_count / 50); }, true);
    engines.query.blocked(engines.frame(0), starts, ends, ours);
    race(state, {{"embree",
                  [&](std::size_t step) {
                      engines.traced.set_poses(engines.scene.poses(step));
                      cast(segment_count);
                  }},
                 {"ours", [&](std::size_t step) {
                      engines.query.blocked(engines.frame(step), starts, ends, ours);
                  }}});
    state.counters["differing"] = std::transform_reduce(ours.begin(), ours.end(), theirs.begin(),
                                                        0.0, std::plus(), std::not_equal_to());
}

std::string name_of(const std::string& job, const std::string& kind, bool disturbed) {
    return "rays/" + job + "/" + kind + (disturbed ? "/disturbed" : "/plain");
}

void add_ray_benchmarks() {
    for (const std::string& kind : kinds) {
        for (const bool disturbed : {false, true}) {
            add(name_of("lidar", kind, disturbed),
                [=](benchmark::State& state) { run_lidar(state, kind, disturbed); })
                ->UseManualTime()
                ->Iterations(21);
            add(name_of("segments", kind, disturbed),
                [=](benchmark::State& state) { run_segments(state, kind, disturbed); })
                ->UseManualTime()
                ->Iterations(3);
        }
    }
}

void print_rays(const Table& table) {
    for (const std::string job : {"lidar", "segments"}) {
        for (const std::string& kind : kinds) {
            for (const bool disturbed : {false, true}) {
                const std::string name = name_of(job, kind, disturbed);
                Table::row("Embree / " + name, table.ratio(name + ":embree_ms", name + ":ours_ms"),
                           job == "lidar" ? 1 : 0.8);
            }
        }
    }
}

const Suite rays_suite(add_ray_benchmarks, print_rays);

} // namespace
} // namespace bench::rays
