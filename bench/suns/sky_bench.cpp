// The sky's view factor at points on a town's walls and roofs, beside Embree's rays.

#include "race.hpp"
#include "suns/district.hpp"
#include "table.hpp"

#include <random>

namespace bench::suns {
namespace {

constexpr std::size_t point_count = 3000;
/// Errors are measured on the first so many.
constexpr std::size_t judged_count = 300;
constexpr std::size_t true_rays = std::size_t{1} << 18U;

/// A Fibonacci lattice over the sky, in patches that make good packets.
class SkyDome {
public:
    static constexpr std::size_t patch = 256; ///< One of EmbreeRays' jobs.

    explicit SkyDome(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            const double up = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
            const double round = 2 * std::numbers::pi * std::numbers::phi * static_cast<double>(i);
            const double across = std::sqrt(1 - up * up);
            ways_.emplace_back(across * std::cos(round), up, across * std::sin(round));
        }
        sort(ways_);
        for (std::size_t first = 0; first < count; first += patch) {
            boxes_.push_back(box_of(std::span(ways_).subspan(first, patch)));
        }
    }

    std::vector<double> views(EmbreeRays& rays, std::span<const sv::Vector3d> points,
                              const std::vector<sv::Vector3d>& normals) const {
        struct Job {
            std::size_t point, first;
            sv::Vector3f origin, normal;
            float seen = 0;
        };
        std::vector<Job> jobs;
        for (std::size_t i = 0; i < points.size(); ++i) {
            const sv::Vector3f normal = normals[i].cast<float>();
            for (std::size_t k = 0; k < boxes_.size(); ++k) {
                if (normal.dot(boxes_[k].center()) + normal.cwiseAbs().dot(boxes_[k].sizes()) / 2 >
                    0) {
                    jobs.push_back({i, k * patch,
                                    (points[i] + ray_offset * normals[i]).cast<float>(), normal});
                }
            }
        }
        const auto way = [&](std::size_t i) { return ways_[jobs[i / patch].first + i % patch]; };
        rays.find_blocked(
            jobs.size() * patch,
            [&](std::size_t i) {
                const Job& job = jobs[i / patch];
                return EmbreeRays::Ray{job.origin, way(i), 0,
                                       job.normal.dot(way(i)) > 0 ? INFINITY : -1};
            },
            [&](std::size_t i, bool blocked) {
                jobs[i / patch].seen += blocked ? 0 : jobs[i / patch].normal.dot(way(i));
            });
        std::vector<double> found(points.size());
        for (const Job& job : jobs) {
            found[job.point] += 2.0 * job.seen / static_cast<double>(ways_.size());
        }
        return found;
    }

private:
    static Eigen::AlignedBox3f box_of(std::span<const sv::Vector3f> ways) {
        Eigen::AlignedBox3f box;
        for (const sv::Vector3f& way : ways) {
            box.extend(way);
        }
        return box;
    }

    static void sort(std::span<sv::Vector3f> ways) {
        if (ways.size() > 8) {
            Eigen::Index axis = 0;
            box_of(ways).sizes().maxCoeff(&axis);
            std::ranges::sort(ways, {}, [&](const sv::Vector3f& way) { return way[axis]; });
            const std::size_t unit = ways.size() > patch ? patch : 8;
            const std::size_t half = ways.size() / unit / 2 * unit;
            sort(ways.first(half));
            sort(ways.subspan(half));
        }
    }

    std::vector<sv::Vector3f> ways_;
    std::vector<Eigen::AlignedBox3f> boxes_;
};

void run_sky(benchmark::State& state, bool disturbed) {
    District district(disturbed);
    std::mt19937 random(20); // Every run must get the same points.
    std::vector<sv::Vector3d> points;
    std::vector<sv::Vector3d> normals;
    while (points.size() < point_count) {
        const demo::Mesh& house = district.houses[random() % district.houses.size()];
        const Triangle triangle(house, random() % house.triangles());
        if (std::abs(triangle.normal.y()) < 0.999) { // Floors and ceilings are hidden.
            points.push_back(triangle.point(random() % 1000, 1000));
            normals.push_back(triangle.normal);
        }
    }
    // Both engines have the town as one mesh.
    sv::Service service;
    service.add_occluder({.mesh = service.add_mesh(town(disturbed).build())});
    std::vector<double> ours(point_count);
    const auto run_ours = [&](std::size_t) {
        district.query.sky_at(service.snapshot(), {.axis = {0, 1, 0}}, points, ours, normals);
    };
    run_ours(0);

    const std::span judged = std::span(points).first(judged_count);
    const SkyDome usual(4096);
    embree::choose(district.rays.setting, [&] { usual.views(district.rays, judged, normals); });
    const std::vector<double> truth = SkyDome(true_rays).views(district.rays, judged, normals);
    const auto worst_of = [&](const std::vector<double>& views) {
        double worst = 0;
        for (std::size_t i = 0; i < judged_count; ++i) {
            worst = std::max(worst, std::abs(views[i] - truth[i]));
        }
        return worst;
    };
    // Embree is told the fewest rays that do, which its user would not know.
    const auto dome_for = [&](const std::string& name, double error) {
        std::size_t count = 4 * SkyDome::patch;
        while (count < true_rays / 2 &&
               worst_of(SkyDome(count).views(district.rays, judged, normals)) > error) {
            count += count / 4 / SkyDome::patch * SkyDome::patch;
        }
        state.counters[name + "_rays"] = static_cast<double>(count);
        return
            [&, dome = SkyDome(count)](std::size_t) { dome.views(district.rays, points, normals); };
    };
    state.counters["ours_worst"] = worst_of(ours);
    race(state, {{"ours", run_ours},
                 {"same", dome_for("same", worst_of(ours))},
                 {"enough", dome_for("enough", 0.002)}});
}

void add_sky_benchmarks() {
    for (const bool disturbed : {false, true}) {
        add(name_of("sky", disturbed), [=](benchmark::State& state) { run_sky(state, disturbed); })
            ->UseManualTime()
            ->Iterations(3);
    }
}

void print_sky(const Table& table) {
    for (const bool disturbed : {false, true}) {
        const std::string name = name_of("sky", disturbed);
        Table::row(name + ", Embree at our worst error / ours",
                   table.ratio(name + ":same_ms", name + ":ours_ms"), 1);
        Table::row(name + ", Embree at just 0.002 / ours",
                   table.ratio(name + ":enough_ms", name + ":ours_ms"));
        Table::row(name + ", our worst error, in thousandths",
                   1e3 * table.value(name + ":ours_worst"), none, 2);
    }
}

const Suite sky_suite(add_sky_benchmarks, print_sky);

} // namespace
} // namespace bench::suns
