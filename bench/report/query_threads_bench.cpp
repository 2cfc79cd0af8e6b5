// How each query's time falls with its number of threads. The frame and the sensor have theirs in
// service/ and sensor/.

#include "race.hpp"
#include "table.hpp"
#include "town.hpp"

#include <shadowvol/area_query.hpp>

namespace bench::query_threads {
namespace {

const std::vector<std::string> queries{"points", "discs", "rays", "areas"};

/// A town, and a grid of points a metre above its ground.
struct Site {
    explicit Site(int rows) : scene(make_town(true)), staged(scene, 1, 1) {
        const Eigen::AlignedBox3d& box = scene.receivers;
        for (int row = 0; row < rows; ++row) {
            for (int column = 0; column < rows; ++column) {
                const sv::Vector3d share((column + 0.5) / rows, 0, (row + 0.5) / rows);
                points.emplace_back(box.min() + box.sizes().cwiseProduct(share) +
                                    sv::Vector3d::UnitY());
            }
        }
    }

    Scene scene;
    StagedScene staged;
    std::vector<sv::Vector3d> points;
};

/// One step of a query: from a new sun to the results.
std::function<void(std::size_t)> runner(const std::string& query, Site& site, int threads) {
    const sv::QueryConfig config{.max_threads = threads};
    const sv::LightId sun = site.staged.lights[0];
    const auto frame = [&site, soft = query == "discs"](std::size_t step) {
        constexpr double suns_radius = 0.00465;
        std::vector<sv::Light> lights = site.scene.lights(step);
        lights[0].angular_radius = soft ? suns_radius : 0.0;
        return site.staged.snapshot(site.scene.poses(step), lights);
    };
    if (query == "areas") {
        return [=, &site, areas = std::make_shared<sv::AreaQuery>(config)](std::size_t step) {
            benchmark::DoNotOptimize(areas->measure(frame(step), sun, site.staged.occluders[0]));
        };
    }
    if (query == "rays") {
        std::vector<sv::Vector3d> ways = site.points;
        const sv::Vector3d mast = site.scene.receivers.center() + sv::Vector3d(0, 100, 0);
        for (sv::Vector3d& way : ways) {
            way -= mast;
        }
        return [=, hits = std::vector<sv::RayHit>(ways.size()),
                rays = std::make_shared<sv::RayQuery>(config)](std::size_t step) mutable {
            rays->cast(frame(step), mast, ways, hits);
        };
    }
    return [=, &site, shares = std::vector<float>(site.points.size()),
            points = std::make_shared<sv::PointQuery>(config)](std::size_t step) mutable {
        points->shares(frame(step), sun, site.points, shares);
    };
}

void run_query(benchmark::State& state, const std::string& query, int threads) {
    const int rows = query == "discs" ? 500 : 1000;
    Site site(rows);
    Site same(rows); // Or the second runner would find the first's work in the frame's cache.
    const std::map<std::string, std::function<void(std::size_t)>> runners{
        {"one", runner(query, site, 1)}, {"ours", runner(query, same, threads)}};
    for (const auto& [name, run] : runners) {
        run(0); // The trees are built here.
    }
    race(state, runners);
}

std::string name_of(const std::string& query, int threads) {
    return "threads/" + query + "/" + std::to_string(threads);
}

void add_query_threads() {
    for (const std::string& query : queries) {
        for (const int threads : thread_counts()) {
            if (threads > 1) {
                add(name_of(query, threads),
                    [=](benchmark::State& state) { run_query(state, query, threads); })
                    ->UseManualTime()
                    ->Iterations(9);
            }
        }
    }
}

void print_query_threads(const Table& table) {
    for (const std::string& query : queries) {
        for (const int threads : thread_counts()) {
            const std::string name = name_of(query, threads);
            Table::row(name + ": times faster than one",
                       table.ratio(name + ":one_ms", name + ":ours_ms"));
        }
    }
}

const Suite query_threads_suite(add_query_threads, print_query_threads);

} // namespace
} // namespace bench::query_threads
