// Points on a town and a terrain under a hard sun, beside Embree's rays from the same points.

#include "embree_rays.hpp"
#include "race.hpp"
#include "table.hpp"
#include "town.hpp"

#include <random>

namespace bench::points {
namespace {

constexpr int threads = 2;

/// As an analyst lays them: triangle by triangle, in rows, about `spacing` apart.
struct Survey {
    /// `side` is 1 for the triangles' fronts, and -1 for their backs.
    Survey(const Scene& scene, double spacing, double side) {
        const Subject& mesh = *scene.meshes[0];
        const sv::Pose pose = scene.poses(0)[0];
        for (std::size_t first = 0; first < mesh.indices.size(); first += 3) {
            const auto corner = [&](std::size_t c) -> sv::Vector3d {
                return pose * mesh.points[mesh.indices[first + c]].cast<double>();
            };
            const sv::Vector3d ab = corner(1) - corner(0);
            const sv::Vector3d ac = corner(2) - corner(0);
            const int rows =
                std::max(1, static_cast<int>(std::sqrt(ab.cross(ac).norm()) / spacing));
            for (int row = 0; row < rows; ++row) {
                for (int column = 0; row + column < rows; ++column) {
                    points.emplace_back(corner(0) +
                                        ((column + 0.33) * ab + (row + 0.33) * ac) / rows);
                    normals.emplace_back(side * ab.cross(ac).normalized());
                }
            }
        }
    }

    void shuffle() {
        // Every run must get the same order.
        std::shuffle(points.begin(), points.end(), std::mt19937(5));
        std::shuffle(normals.begin(), normals.end(), std::mt19937(5));
    }

    std::vector<sv::Vector3d> points;
    std::vector<sv::Vector3d> normals;
};

Scene scene_of(const std::string& kind) {
    if (kind.ends_with("town")) {
        return make_town(kind != "town");
    }
    Scene scene = make_scene("terrain");
    if (kind == "high-sun") {
        scene.lights = [low = scene.lights](std::size_t step) {
            return std::vector{
                sv::Light::directional(low(step)[0].position.head<3>() + sv::Vector3d(0, 0.9, 0))};
        };
    }
    return scene;
}

/// Our time runs from moving the sun, and includes any sorting. Embree always has the points in
/// their natural order, and casts no ray from a surface that is turned away.
void run_points(benchmark::State& state, const std::string& kind) {
    const Scene scene = scene_of(kind);
    const Survey survey(scene, 2, kind.ends_with("town") ? 1 : -1);
    Survey shuffled = survey;
    shuffled.shuffle();
    const std::size_t count = survey.points.size();
    StagedScene staged(scene, 1, 1, {.jobs = {.max_threads = threads}});
    sv::PointQuery query({.max_threads = threads, .instruction_set = query_set});
    std::vector<float> ours(count);
    const auto shade = [&](const Survey& given, std::size_t step) {
        staged.service.set_light(staged.lights[0], scene.lights(step)[0]);
        query.shares(staged.service.snapshot(), staged.lights[0], given.points, ours,
                     given.normals);
    };

    const EmbreeScene traced(scene, threads, query_set);
    EmbreeRays rays(traced, threads);
    std::vector<std::pair<sv::Vector3f, sv::Vector3f>> lifted;
    lifted.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        lifted.emplace_back((survey.points[i] + 3e-4 * survey.normals[i]).cast<float>(),
                            survey.normals[i].cast<float>());
    }
    std::vector<float> theirs(count);
    const auto cast = [&](std::size_t step) {
        const sv::Vector3f sun = scene.lights(step)[0].position.head<3>().cast<float>();
        rays.find_blocked(
            count,
            [&](std::size_t i) {
                return EmbreeRays::Ray{lifted[i].first, sun, 0,
                                       lifted[i].second.dot(sun) > 0 ? INFINITY : -1};
            },
            [&](std::size_t i, bool blocked) { theirs[i] = blocked ? 0.0F : 1.0F; });
    };
    embree::choose(
        rays.setting, [&] { cast(0); }, true);

    staged.service.set_poses(staged.occluders, scene.poses(0));
    shade(survey, 0); // Our tree is built here, as Embree's was beforehand.
    race(state, {{"embree", cast},
                 {"in_no_order", [&](std::size_t step) { shade(shuffled, step); }},
                 {"ours", [&](std::size_t step) { shade(survey, step); }}});
    state.counters["points"] = static_cast<double>(count);
    state.counters["differing"] = std::transform_reduce(ours.begin(), ours.end(), theirs.begin(),
                                                        0.0, std::plus(), std::not_equal_to());
    const sv::Frame frame = staged.service.snapshot();
    constexpr std::size_t singles = 20'000;
    state.counters["single_us"] =
        1e6 / singles * seconds_of([&] {
            for (std::size_t i = 0; i < singles; ++i) {
                ours[i] =
                    query.share(frame, staged.lights[0], shuffled.points[i], shuffled.normals[i]);
            }
        });
}

/// On the terrain, the sun is 5 degrees up, or 45.
const std::vector<std::string> point_kinds{"town", "irregular-town", "low-sun", "high-sun"};

void add_point_benchmarks() {
    for (const std::string& kind : point_kinds) {
        add("points/" + kind, [&](benchmark::State& state) { run_points(state, kind); })
            ->UseManualTime()
            ->Iterations(7);
    }
}

void print_points(const Table& table) {
    for (const std::string& kind : point_kinds) {
        const std::string name = "points/" + kind;
        Table::row("Embree / " + name, table.ratio(name + ":embree_ms", name + ":ours_ms"), 1);
        Table::row("  when only ours are shuffled",
                   table.ratio(name + ":embree_ms", name + ":in_no_order_ms"));
    }
}

const Suite points_suite(add_point_benchmarks, print_points);

} // namespace
} // namespace bench::points
