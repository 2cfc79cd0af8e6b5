// The time for one sun direction: from setting it to having every triangle's lit area and centroid.

#include "../embree_scene.hpp"
#include "../measures.hpp"
#include "../table.hpp"
#include "spacecraft.hpp"

#include <shadowvol/area_query.hpp>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#ifdef WITH_CLIPPER
#include "ranked_facets.hpp"
#endif

namespace bench::areas {
namespace {

/// Directions all over the sphere. Any few in a row are well spread.
sv::Vector3d sun_at(std::size_t step) {
    const auto i = static_cast<double>(step % 4096);
    const double z = 2 * std::fmod(0.3 + 0.7548776662 * i, 1.0) - 1;
    const double turn = 2 * std::numbers::pi * (0.1 + 0.5698402910 * i);
    return {std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn), z};
}

/// One of subject(), or "craft-<detail>".
const Subject& model(const std::string& name) {
    if (!name.starts_with("craft-")) {
        return subject(name);
    }
    static std::map<std::string, Subject> crafts;
    if (!crafts.contains(name)) {
        demo::Mesh whole;
        for (const demo::Mesh& part : spacecraft(std::stod(name.substr(6)))) {
            whole.append(part);
        }
        crafts.try_emplace(name, whole);
    }
    return crafts.at(name);
}

/// A service and a query, as a simulator holds them.
struct Simulator {
    Simulator(const std::vector<sv::EdgeSet>& meshes, int threads)
        : service({.jobs = {.max_threads = threads}, .instruction_set = query_set}),
          light(service.add_light({})),
          query({.max_threads = threads, .instruction_set = query_set}) {
        for (const sv::EdgeSet& mesh : meshes) {
            parts.push_back(service.add_occluder({.mesh = service.add_mesh(mesh)}));
        }
    }

    /// Measures every part, and returns the last one's areas.
    sv::OccluderAreas measure(const sv::Vector3d& sun, double angular_radius = 0.0) {
        sv::Light source = sv::Light::directional(sun);
        source.angular_radius = angular_radius;
        service.set_light(light, source);
        frame = {};
        service.submit();
        frame = service.frames().acquire();
        sv::OccluderAreas areas;
        for (const sv::OccluderId part : parts) {
            areas = query.measure(frame, light, part);
        }
        return areas;
    }

    sv::Service service;
    sv::LightId light;
    sv::AreaQuery query;
    std::vector<sv::OccluderId> parts;
    sv::Frame frame;
};

/// Embree, casting a square grid of rays over the smallest upright rectangle around the model.
class RayGrid {
public:
    /// A triangle's hits, and the sum of their places.
    using Hits = Eigen::Array4f;

    RayGrid(const Subject& mesh, int size, int threads)
        : mesh_(mesh), size_(size), arena_(threads),
          embree_({.meshes = {&mesh},
                   .instances = {{0, [](std::size_t) { return sv::Pose::Identity(); }}}},
                  threads, query_set),
          tallies_(std::vector<Hits>(mesh.triangles(), Hits::Zero())), hits_(mesh.triangles()) {}

    void cast(const sv::Vector3d& sun) {
        const Eigen::Vector3f toward = sun.cast<float>();
        Eigen::Matrix3f axes;
        axes << toward.unitOrthogonal(), toward.cross(toward.unitOrthogonal()), toward;
        Eigen::AlignedBox3f box;
        for (const sv::Vector3f& point : mesh_.points) {
            box.extend(axes.transpose() * point);
        }
        const Eigen::Vector3f cell = box.sizes() / static_cast<float>(size_);
        cell_area_ = cell.x() * cell.y();
        grid_ << cell.x() * axes.col(0), cell.y() * axes.col(1),
            axes * Eigen::Vector3f(box.min().x() + cell.x() / 2, box.min().y() + cell.y() / 2,
                                   box.max().z() + 0.01F);
        arena_.execute([&] {
            tbb::parallel_for(0, size_ / tile, [&](int row) {
                std::vector<Hits>& tally = tallies_.local();
                for (int column = 0; column < size_; column += tile) {
                    setting_.packet == 8 ? cast_tile<8>(column, tile * row, -toward, tally)
                                         : cast_tile<16>(column, tile * row, -toward, tally);
                }
            });
        });
        std::fill(hits_.begin(), hits_.end(), Hits::Zero());
        for (std::vector<Hits>& tally : tallies_) {
            for (std::size_t t = 0; t < tally.size(); ++t) {
                hits_[t] += std::exchange(tally[t], Hits::Zero());
            }
        }
    }

    /// Keeps the quickest kind of packet.
    void tune(const sv::Vector3d& sun) {
        embree::choose(setting_, [&] { cast(sun); });
    }

    [[nodiscard]] double projected_area(std::size_t triangle) const {
        return static_cast<double>(hits_[triangle][3]) * cell_area_;
    }

private:
    static constexpr int tile = 8;

    /// Casts packets that are four rays wide.
    template <int lanes>
    void cast_tile(int x, int y, const Eigen::Vector3f& direction, std::vector<Hits>& tally) const {
        constexpr int across = tile / 4;
        constexpr int count = tile * tile / lanes;
        std::array<embree::RayHits<lanes>, count> packets;
        for (int p = 0; p < count; ++p) {
            auto& ray = packets[p].ray;
            const int left = x + 4 * (p % across);
            const int top = y + lanes / 4 * (p / across);
            for (int i = 0; i < lanes; ++i) {
                const auto u = static_cast<float>(left + (i & 3));
                const auto v = static_cast<float>(top + (i >> 2));
                ray.org_x[i] = grid_(0, 0) * u + grid_(0, 1) * v + grid_(0, 2);
                ray.org_y[i] = grid_(1, 0) * u + grid_(1, 1) * v + grid_(1, 2);
                ray.org_z[i] = grid_(2, 0) * u + grid_(2, 1) * v + grid_(2, 2);
            }
            std::fill_n(ray.dir_x, lanes, direction.x());
            std::fill_n(ray.dir_y, lanes, direction.y());
            std::fill_n(ray.dir_z, lanes, direction.z());
            std::fill_n(ray.tnear, lanes, 0.0F);
            std::fill_n(ray.tfar, lanes, 10.0F);
            std::fill_n(ray.time, lanes, 0.0F);
            std::fill_n(ray.mask, lanes, ~0U);
            std::fill_n(ray.flags, lanes, 0U);
            std::fill_n(packets[p].hit.geomID, lanes, RTC_INVALID_GEOMETRY_ID);
        }
        alignas(64) std::array<int, lanes> valid;
        valid.fill(-1);
        for (auto& packet : packets) {
            embree::intersect(embree_.get(), packet, valid.data(), setting_.coherent);
        }
        for (const auto& [ray, hit] : packets) {
            for (int i = 0; i < lanes; ++i) {
                if (hit.geomID[i] != RTC_INVALID_GEOMETRY_ID) {
                    tally[hit.primID[i]] += Hits(ray.org_x[i] + ray.tfar[i] * direction.x(),
                                                 ray.org_y[i] + ray.tfar[i] * direction.y(),
                                                 ray.org_z[i] + ray.tfar[i] * direction.z(), 1.0F);
                }
            }
        }
    }

    const Subject& mesh_;
    int size_;
    embree::Setting setting_;
    tbb::task_arena arena_;
    EmbreeScene embree_;
    tbb::enumerable_thread_specific<std::vector<Hits>> tallies_;
    std::vector<Hits> hits_;
    Eigen::Matrix3f grid_; ///< From a ray's column and row to its origin.
    double cell_area_ = 0.0;
};

struct Contest {
    std::string model;
    int rays; ///< Along a side.
    double at_least;
};

const std::vector<Contest> contests{{"craft-1", 512, 10},
                                    {"craft-28", 1024, 1},
                                    {"asteroid-high", 1024, 1},
                                    {"AC14-FZK-Haus", 1024, 1}};
const std::vector<std::string> growing{"craft-1", "craft-13", "craft-130"};

constexpr double sun_radius = 0.00465;

/// Every iteration takes the same suns, so that engines and runs can be compared.
constexpr std::size_t suns = 32;

using Step = std::function<void(const sv::Vector3d& sun)>;

/// Times some steps in turn, so that a busy neighbour slows them alike. The counters are each one's
/// time for a sun, and the median of its ratio to the first's in the same round.
void take_turns(benchmark::State& state, const std::vector<std::pair<std::string, Step>>& steps) {
    std::map<std::string, std::vector<double>> figures;
    for ([[maybe_unused]] auto iteration : state) {
        double first = 0;
        for (const auto& [name, step] : steps) {
            const Step& take = step;
            take(sun_at(suns)); // Fills the caches.
            const double seconds = seconds_of([&] {
                for (std::size_t i = 0; i < suns; ++i) {
                    take(sun_at(i));
                }
            });
            first = first > 0 ? first : seconds;
            figures[name + "_ms"].push_back(1e3 * seconds / suns);
            figures[name].push_back(seconds / first);
        }
        state.SetIterationTime(first / suns);
    }
    for (const auto& [name, values] : figures) {
        state.counters[name] = median(values);
    }
}

Step our_step(const std::vector<sv::EdgeSet>& meshes, int threads, double radius = 0.0) {
    return [simulator = std::make_shared<Simulator>(meshes, threads),
            radius](const sv::Vector3d& sun) { simulator->measure(sun, radius); };
}

Step embree_step(const Contest& contest, int threads) {
    auto rays = std::make_shared<RayGrid>(model(contest.model), contest.rays, threads);
    rays->tune({0.3, 0.8, 0.5});
    return [rays](const sv::Vector3d& sun) { rays->cast(sun); };
}

std::string contest_name(const Contest& contest, int threads) {
    return "areas/embree/" + contest.model + "/" + std::to_string(threads) + "t";
}

void run_growth(benchmark::State& state) {
    std::vector<std::pair<std::string, Step>> steps;
    for (const std::string& name : growing) {
        steps.emplace_back(name, our_step({model(name).edge_set}, 1));
        state.counters[name + "_triangles"] = static_cast<double>(model(name).triangles());
    }
    take_turns(state, steps);
}

/// The small craft as an occluder for each part, still and with one panel turning; in a new query;
/// and under a disc.
void run_variants(benchmark::State& state) {
    const std::vector whole{model("craft-1").edge_set};
    std::vector<sv::EdgeSet> parts;
    for (const demo::Mesh& part : spacecraft(1)) {
        parts.push_back(part.build());
    }
    Simulator turning(parts, 1);
    const auto turn = [&](const sv::Vector3d& sun) {
        turning.service.set_pose(turning.parts[3],
                                 demo::place({0, 0, 0}, {1, 1, 1}, {sun.x(), 0, 0}));
        turning.measure(sun);
    };
    take_turns(state,
               {{"still", our_step(whole, 1)},
                {"parts", our_step(parts, 1)},
                {"turning", turn},
                {"first", [&](const sv::Vector3d& sun) { Simulator(whole, 1).measure(sun); }},
                {"disc", our_step(whole, 1, sun_radius)}});
}

#ifdef WITH_CLIPPER
/// Both engines' errors in projected area, as shares of each triangle's area, against Clipper.
void measure_errors(benchmark::State& state, const Contest& contest) {
    Simulator simulator({model(contest.model).edge_set}, 0);
    RayGrid rays(model(contest.model), contest.rays, thread_counts().back());
    std::array<double, 2> worst{};
    std::array<double, 2> sum{};
    double count = 0;
    for (std::size_t step = 0; state.KeepRunning(); ++step) {
        const sv::OccluderAreas areas = simulator.measure(sun_at(step));
        rays.cast(sun_at(step));
        const std::vector<clipping::Facet> facets = clipping::ranked_facets(simulator.frame);
        const sv::Vector4d light = simulator.frame.light(simulator.light).position;
        for (std::size_t i = step; i < facets.size(); i += 1 + facets.size() / 200) {
            const clipping::Verdict truth = clipping::clip(facets[i], facets, light);
            const std::uint32_t t = facets[i].source;
            const std::array found{areas.triangles[t].projected_area, rays.projected_area(t)};
            for (std::size_t engine = 0; engine < 2 && truth.area > 0 && !truth.may_be_edge_on;
                 ++engine) {
                const double error =
                    std::abs(found[engine] / truth.area - truth.share * truth.cosine);
                worst[engine] = std::max(worst[engine], error);
                sum[engine] += error;
            }
            ++count;
        }
    }
    state.counters = {{"ours_worst", worst[0]},
                      {"ours_mean", sum[0] / count},
                      {"embree_worst", worst[1]},
                      {"embree_mean", sum[1] / count}};
}
#endif

/// The worst error under the Sun's disc, as a share of a triangle, against a tenth of the
/// tolerance.
void measure_disc_error(benchmark::State& state) {
    Simulator simulator({model("craft-1").edge_set}, 0);
    sv::AreaQuery finer({.disc_tolerance = 0.001});
    double worst = 0;
    for (std::size_t step = 0; state.KeepRunning(); ++step) {
        const auto found = simulator.measure(sun_at(step), sun_radius).triangles;
        const auto truth = finer.measure(simulator.frame, simulator.light, simulator.parts[0]);
        for (std::size_t t = 0; t < found.size(); ++t) {
            const double error = std::abs(found[t].lit_area - truth.triangles[t].lit_area);
            worst = std::fmax(worst, error / found[t].area);
        }
    }
    state.counters["worst"] = worst;
}

void add_area_benchmarks() {
    for (const int threads : thread_counts()) {
        for (const Contest& contest : contests) {
            add(contest_name(contest, threads),
                [=](benchmark::State& state) {
                    take_turns(state, {{"ours", our_step({model(contest.model).edge_set}, threads)},
                                       {"embree", embree_step(contest, threads)}});
                })
                ->UseManualTime()
                ->Iterations(contest.rays > 512 ? 5 : 31);
        }
    }
    add("areas/growth", run_growth)->UseManualTime()->Iterations(11);
    add("areas/variants", run_variants)->UseManualTime()->Iterations(5);
    add("areas/errors/disc", measure_disc_error)->Iterations(8);
#ifdef WITH_CLIPPER
    for (const Contest& contest : contests) {
        add("areas/errors/" + contest.model, [&](benchmark::State& state) {
            measure_errors(state, contest);
        })->Iterations(4);
    }
#endif
}

void print_area_ratios(const Table& table) {
    for (const Contest& contest : contests) {
        const std::string label = "areas: " + contest.model + ", ";
        for (const int threads : thread_counts()) {
            Table::row(label + "Embree " + std::to_string(contest.rays) + "^2 / ours, " +
                           std::to_string(threads) + "t",
                       table.value(contest_name(contest, threads) + ":embree"), contest.at_least);
        }
        const std::string errors = "areas/errors/" + contest.model + ":";
        Table::row(label + "our worst error, ppm of a triangle",
                   1e6 * table.value(errors + "ours_worst"), none, 10);
        Table::row(label + "Embree's mean error, % of a triangle",
                   100 * table.value(errors + "embree_mean"));
        Table::row(label + "Embree's worst error, % of a triangle",
                   100 * table.value(errors + "embree_worst"));
    }
    Table::row("areas: craft-1, worst error under the Sun's disc, ppm",
               1e6 * table.value("areas/errors/disc:worst"), none, 1000);
    for (std::size_t i = 1; i < growing.size(); ++i) {
        const std::string small = "areas/growth:" + growing[i - 1];
        const std::string large = "areas/growth:" + growing[i];
        Table::row("areas: time for ten times the triangles of " + growing[i - 1],
                   10 * table.ratio(large, small) /
                       table.ratio(large + "_triangles", small + "_triangles"),
                   none, 13);
    }
    for (const std::string engine : {"parts", "turning", "first", "disc"}) {
        Table::row("areas: craft-1, " + engine + " / one still mesh under a hard sun",
                   table.value("areas/variants:" + engine));
    }
}

const Suite area_suite(add_area_benchmarks, print_area_ratios);

} // namespace
} // namespace bench::areas
