// A year of hourly suns, beside Embree's rays. Whole years would take many minutes, so Embree is
// timed on a sample of the suns, and our town on a sample of its houses, with all of them casting.
// Errors are over the whole year, on a smaller sample of the occluders.

#include "common/year.hpp"
#include "race.hpp"
#include "suns/district.hpp"
#include "table.hpp"

#include <numeric>

namespace bench::suns {
namespace {

/// None of these divides the hours of a day, or a row of occluders.
constexpr std::size_t sun_stride = 211;
constexpr std::size_t timed_house_stride = 13;
constexpr std::size_t occluder_stride = 53;

template <class Item>
std::vector<Item> sample_of(const std::vector<Item>& items, std::size_t stride = occluder_stride) {
    std::vector<Item> sample;
    for (std::size_t i = 0; i < items.size(); i += stride) {
        sample.push_back(items[i]);
    }
    return sample;
}

double worst_error(const std::vector<double>& found, const std::vector<double>& exact) {
    double worst = 0;
    for (std::size_t i = 0; i < exact.size(); ++i) {
        worst = std::max(worst, std::abs(found[i] / exact[i] - 1));
    }
    return worst;
}

/// The time for all the suns, from that of cast(sun) for some.
template <class Cast>
double seconds_for_year(const demo::Year& year, EmbreeRays& rays, const Cast& cast) {
    embree::choose(rays.setting, [&] { cast(year.directions.size() / 3); });
    double taken = 0;
    const double seconds = seconds_of([&] {
        for (std::size_t sun = 0; sun < year.directions.size(); sun += sun_stride, ++taken) {
            cast(sun);
        }
    });
    return seconds * static_cast<double>(year.directions.size()) / taken;
}

/// Times our sums of every `stride`th occluder. Returns the exact sums on the fronts of a sample.
std::vector<double> run_ours(benchmark::State& state, sv::SunQuery& query, const sv::Frame& frame,
                             const sv::Suns& suns, const std::vector<sv::OccluderId>& ids,
                             std::size_t stride) {
    const auto fronts = [&](double tolerance) {
        std::vector<double> sums;
        for (const sv::LitSides& sum :
             query.sum(frame, suns, {.tolerance = tolerance}, sample_of(ids)).total_sides) {
            sums.push_back(sum.front_projected_area);
        }
        return sums;
    };
    std::vector<double> exact = fronts(0);
    state.counters["ours_worst"] = worst_error(fronts(sv::SumConfig{}.tolerance), exact);
    const std::vector<sv::OccluderId> timed = sample_of(ids, stride);
    for ([[maybe_unused]] auto iteration : state) {
        state.SetIterationTime(
            seconds_of([&] { std::ignore = query.sum(frame, suns, {}, timed); }) *
            static_cast<double>(ids.size()) / static_cast<double>(timed.size()));
    }
    return exact;
}

/// Points on houses, and the weighted sums of what reaches them.
class Sensors {
public:
    Sensors(const std::vector<demo::Mesh>& houses, double density) {
        for (std::size_t house = 0; house < houses.size(); ++house) {
            for (std::size_t t = 0; t < houses[house].triangles(); ++t) {
                const Triangle triangle(houses[house], t);
                const auto count = static_cast<std::size_t>(std::ceil(density * triangle.area));
                faces_.push_back(
                    {house, points_.size(), count, triangle.normal * triangle.area / count});
                for (const std::size_t i : in_patches(count)) {
                    points_.emplace_back(
                        (triangle.point(i, count) + ray_offset * triangle.normal).cast<float>());
                }
            }
        }
        sums_.resize(points_.size());
        facing_.resize(points_.size());
    }

    void shine(EmbreeRays& rays, const sv::Vector3d& toward, double weight) {
        starts_.assign(1, 0);
        for (const Face& face : faces_) {
            starts_.push_back(starts_.back() + (face.share.dot(toward) > 0 ? face.count : 0));
        }
        arena_.execute([&] {
            tbb::parallel_for(std::size_t{0}, faces_.size(), [&](std::size_t f) {
                const auto power = static_cast<float>(weight * faces_[f].share.dot(toward));
                for (std::size_t i = starts_[f]; i < starts_[f + 1]; ++i) {
                    facing_[i] = {faces_[f].first + i - starts_[f], power};
                }
            });
        });
        const sv::Vector3f way = toward.cast<float>();
        rays.find_blocked(
            starts_.back(),
            [&](std::size_t i) {
                return EmbreeRays::Ray{points_[facing_[i].first], way};
            },
            [&](std::size_t i, bool blocked) {
                sums_[facing_[i].first] += blocked ? 0 : facing_[i].second;
            });
    }

    [[nodiscard]] std::vector<double> totals() const {
        std::vector<double> totals(faces_.back().house + 1);
        for (const Face& face : faces_) {
            totals[face.house] +=
                std::accumulate(&sums_[face.first], &sums_[face.first] + face.count, 0.0);
        }
        return totals;
    }

private:
    struct Face {
        std::size_t house, first, count;
        sv::Vector3d share; ///< Its normal, times the area that a point stands for.
    };

    /// The numbers of a Triangle's points, in an order that makes packets compact.
    static std::vector<std::size_t> in_patches(std::size_t count) {
        const auto band = static_cast<std::size_t>(std::sqrt(16 * count));
        std::vector<std::size_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {},
                          [&](std::size_t i) { return std::pair(i / band, Triangle::across(i)); });
        return order;
    }

    tbb::task_arena arena_{threads};
    std::vector<Face> faces_;
    std::vector<std::size_t> starts_; ///< Of each face's points in `facing_`.
    std::vector<sv::Vector3f> points_;
    std::vector<float> sums_;
    std::vector<std::pair<std::uint32_t, float>> facing_;
};

/// Points a square metre. These houses are large, so the second gives about as many rays as the
/// first would on a town with finer detail.
const std::map<std::string, double> densities{{"dense", 4}, {"sparse", 0.25}};

void run_town(benchmark::State& state, bool disturbed) {
    const demo::Year year;
    District district(disturbed);
    const std::vector<double> exact = run_ours(
        state, district.query, district.service.snapshot(),
        {.directions = year.directions, .weights = year.weights}, district.ids, timed_house_stride);
    for (const auto& [name, density] : densities) {
        Sensors all(district.houses, density);
        state.counters[name + "_s"] = seconds_for_year(year, district.rays, [&](std::size_t sun) {
            all.shine(district.rays, year.directions[sun], year.weights[sun]);
        });
        Sensors some(sample_of(district.houses), density);
        for (std::size_t sun = 0; sun < year.directions.size(); ++sun) {
            some.shine(district.rays, year.directions[sun], year.weights[sun]);
        }
        state.counters[name + "_worst"] = worst_error(some.totals(), exact);
    }
}

/// 100 rows of 100 modules, each 2 by 1, which shade each other at dawn and dusk. Disturbed, the
/// rows are turned, on rolling ground, and backtrack as if that were level.
void run_trackers(benchmark::State& state, bool disturbed) {
    constexpr std::size_t rays_each = 32;
    const demo::Year year;
    const std::vector<sv::Pose> motions = year.tracking(disturbed ? 0.4 : 0);
    demo::Mesh module;
    module.append(demo::sheet(), demo::place({0, 0, 0}, {1, 1, 0.5}));
    sv::Service service;
    const sv::MeshId mesh = service.add_mesh(module.build());
    std::vector<sv::OccluderId> ids;
    std::vector<sv::Pose> poses;
    demo::Mesh field;
    for (int row = 0; row < 100; ++row) {
        for (int i = 0; i < 100; ++i) {
            const double height =
                disturbed ? std::sin(0.3 * row) + std::sin(0.05 * i + row) / 2 : 0;
            poses.push_back(demo::place({0, 0, 0}, {1, 1, 1}, {0, disturbed ? 0.2 : 0, 0}) *
                            demo::place({5.0 * (row - 50), height, 1.02 * (i - 50)}));
            ids.push_back(service.add_occluder({.mesh = mesh, .pose = poses.back()}));
            field.append(module, poses.back());
        }
    }
    sv::SunQuery query({.max_threads = threads, .instruction_set = query_set});
    const std::vector<double> exact = run_ours(
        state, query, service.snapshot(),
        {.directions = year.directions, .weights = year.weights, .moved = ids, .motions = motions},
        ids, 1);

    // One mesh that is refit is quicker for Embree than instances are.
    Subject flat(field);
    flat.indices = field.indices;
    flat.points.clear();
    for (const sv::Vector3d& point : field.points) {
        flat.points.emplace_back(point.cast<float>());
    }
    EmbreeScene traced(
        {.meshes = {&flat}, .instances = {{0, [](std::size_t) { return sv::Pose::Identity(); }}}},
        threads, query_set, true);
    EmbreeRays rays(traced, threads);
    // A lattice, which gives every ray a distance of its own from the edge.
    std::vector<sv::Vector3f> places;
    places.reserve(rays_each);
    for (std::size_t i = 0; i < rays_each; ++i) {
        places.emplace_back((i + 0.5) / 16 - 1, 0, (i * 7 % rays_each + 0.5) / rays_each - 0.5);
    }
    std::vector<double> sums(ids.size());
    const auto shine = [&](std::size_t sun, std::size_t stride) {
        // The modules are parallel, so all have the same offsets.
        const Eigen::Matrix3f turn = (poses[0] * motions[sun]).linear().cast<float>();
        const sv::Vector3f way = year.directions[sun].cast<float>();
        const float cosine = turn.col(1).dot(way);
        for (std::size_t i = 0; i < flat.points.size(); ++i) {
            flat.points[i] = poses[i / 4].translation().cast<float>() +
                             turn * module.points[i % 4].cast<float>();
        }
        traced.deform(0, flat.points);
        std::array<sv::Vector3f, rays_each> offsets;
        for (std::size_t i = 0; i < rays_each; ++i) {
            offsets[i] = turn * places[i] + static_cast<float>(ray_offset) * turn.col(1);
        }
        const double power = year.weights[sun] * std::max(cosine, 0.0F) * 2 / rays_each;
        rays.find_blocked(
            (ids.size() + stride - 1) / stride * rays_each,
            [&](std::size_t i) {
                const sv::Pose& pose = poses[i / rays_each * stride];
                return EmbreeRays::Ray{pose.translation().cast<float>() + offsets[i % rays_each],
                                       way};
            },
            [&](std::size_t i, bool blocked) { sums[i / rays_each] += blocked ? 0 : power; });
    };
    state.counters["embree_s"] =
        seconds_for_year(year, rays, [&](std::size_t sun) { shine(sun, 1); });
    sums.assign(ids.size(), 0);
    for (std::size_t sun = 0; sun < year.directions.size(); ++sun) {
        shine(sun, occluder_stride);
    }
    state.counters["embree_worst"] = worst_error(sums, exact);
}

void run_table(benchmark::State& state) {
    const demo::Year year;
    District district(false);
    const sv::Suns suns{.directions = std::span(year.directions).subspan(1000, 48)};
    std::vector<sv::LitArea> totals(suns.directions.size() * district.ids.size());
    sv::SunQuery alone({.max_threads = 1, .instruction_set = query_set});
    const auto table_on = [&](sv::SunQuery& query) {
        return [&](std::size_t) {
            query.table(district.service.snapshot(), suns, totals, {}, district.ids);
        };
    };
    race(state, {{"alone", table_on(alone)}, {"ours", table_on(district.query)}});
}

/// The most heap that a sum over some houses takes, for a year of hours and for ten times the suns.
void run_memory(benchmark::State& state) {
    District district(false);
    const std::vector<sv::OccluderId> ids = sample_of(district.ids, 4 * occluder_stride);
    double most = 0;
    district.query.on_progress([&](double) { most = std::max(most, heap_bytes()); });
    const auto peak_for = [&](int steps) {
        const demo::Year year(steps);
        const double before = most = heap_bytes();
        std::ignore =
            district.query.sum(district.service.snapshot(),
                               {.directions = year.directions, .weights = year.weights}, {}, ids);
        return most - before;
    };
    peak_for(24); // The meshes are prepared here.
    for ([[maybe_unused]] auto iteration : state) {
        state.counters = {{"hourly", peak_for(24)}, {"tenfold", peak_for(240)}};
    }
}

void add_year_benchmarks() {
    for (const bool disturbed : {false, true}) {
        add(name_of("town", disturbed),
            [=](benchmark::State& state) { run_town(state, disturbed); })
            ->UseManualTime()
            ->Iterations(1);
        add(name_of("trackers", disturbed),
            [=](benchmark::State& state) { run_trackers(state, disturbed); })
            ->UseManualTime()
            ->Iterations(1);
    }
    add("suns/table", run_table)->UseManualTime()->Iterations(3);
    add("suns/memory", run_memory)->Iterations(1);
}

void print_year(const Table& table) {
    for (const bool disturbed : {false, true}) {
        const auto compare = [&](const std::string& job, const std::string& rival, double faster,
                                 double finer) {
            const std::string name = name_of(job, disturbed);
            const std::string key = name_of(job, disturbed).append(":").append(rival);
            Table::row(key + " time / ours", table.ratio(key + "_s", name), faster);
            Table::row(key + " worst error / ours",
                       table.ratio(key + "_worst", name + ":ours_worst"), finer);
        };
        compare("town", "dense", 2, 10);
        compare("town", "sparse", none, none);
        compare("trackers", "embree", 1, 1);
        for (const std::string job : {"town", "trackers"}) {
            Table::row(name_of(job, disturbed).append(", our worst error, %"),
                       100 * table.value(name_of(job, disturbed) + ":ours_worst"), none, 0.1);
        }
    }
    Table::row("suns/table, one thread / two",
               table.ratio("suns/table:alone_ms", "suns/table:ours_ms"), 1.8);
    Table::row("suns/memory, bytes for each further sun",
               (table.value("suns/memory:tenfold") - table.value("suns/memory:hourly")) /
                   (9 * 4380));
}

const Suite year_suite(add_year_benchmarks, print_year);

} // namespace
} // namespace bench::suns
