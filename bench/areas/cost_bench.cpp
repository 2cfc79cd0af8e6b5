// Bounds on what lit areas cost. Each row is the ratio of two scenes that differ in one way.

#include "../measures.hpp"
#include "../table.hpp"
#include "spacecraft.hpp"

#include <shadowvol/area_query.hpp>

#include <ctime>
#include <random>

namespace bench::area_costs {
namespace {

using std::numbers::pi;
using sv::Vector3d;

/// Instances of meshes, under one light.
struct Job {
    std::vector<std::pair<demo::Mesh, std::vector<sv::Pose>>> meshes;
    sv::Light light;
    double disc_tolerance = 0.01;
};

enum class Cost : std::uint8_t {
    next_light, ///< The time when the meshes are prepared already.
    first_call,
    memory, ///< That the query holds after one call.
};

const sv::Pose still = sv::Pose::Identity();
const sv::Pose askew = demo::place({0, 0, 0}, {1, 1, 1}, {0.5, 0.8, 0.3});
constexpr double sun_radius = 0.00465;

sv::Light sun(const Vector3d& toward, double angular_radius = 0.0) {
    sv::Light light = sv::Light::directional(toward);
    light.angular_radius = angular_radius;
    return light;
}

Job alone(const demo::Mesh& mesh, const sv::Light& light) {
    return {{{mesh, {still}}}, light};
}

/// Seconds of this thread's time, the least of a few tries; or bytes.
double cost_of(const Job& job, Cost cost) {
    const auto now = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
    double least = std::numeric_limits<double>::infinity();
    const double end = now() + 0.2;
    do {
        sv::Service service({.jobs = {.max_threads = 1}});
        for (const auto& [mesh, poses] : job.meshes) {
            const sv::MeshId id = service.add_mesh(mesh.build());
            for (const sv::Pose& pose : poses) {
                service.add_occluder({.mesh = id, .pose = pose});
            }
        }
        const std::array lights{service.add_light(job.light), service.add_light(job.light)};
        const sv::LightId other = service.add_light(sun({0.3, 0.9, 0.2}));
        const sv::Frame frame = service.snapshot();
        const double heap = heap_bytes();
        sv::AreaQuery query(
            {.max_threads = 1, .instruction_set = query_set, .disc_tolerance = job.disc_tolerance});
        if (cost == Cost::next_light) {
            static_cast<void>(query.measure_all(frame, other));
        }
        for (std::size_t i = 0;
             i == 0 || (cost == Cost::next_light && (now() < end || (i < 4 && least < 0.2))); ++i) {
            const double start = now();
            static_cast<void>(query.measure_all(frame, lights[i % 2]));
            least = std::min(least, now() - start);
        }
        if (cost == Cost::memory) {
            return heap_bytes() - heap;
        }
    } while (now() < end);
    return least;
}

demo::Mesh craft(double detail = 1) {
    demo::Mesh whole;
    for (const demo::Mesh& part : areas::spacecraft(detail)) {
        whole.append(part);
    }
    return whole;
}

demo::Mesh sample(const std::string& name) {
    return demo::load_model("/usr/share/assimp/models/" + name).flattened();
}

/// Rows of 100 modules, tilted by 60 degrees, with an occluder for each row or each module.
Job solar_farm(int rows, bool joined, const sv::Light& light) {
    demo::Mesh module;
    module.append(demo::sheet(), demo::place({0, 0, 0}, {1.1, 1, 0.55}));
    demo::Mesh row;
    std::vector<sv::Pose> poses;
    for (int i = 0; i < 100; ++i) {
        row.append(module, demo::place({0, 0, 1.12 * i}));
        for (int j = 0; j < rows && (i == 0 || !joined); ++j) {
            poses.push_back(demo::place({5.5 * j, 1.5, 1.12 * i}, {1, 1, 1}, {0, 0, -pi / 3}));
        }
    }
    return {{{joined ? row : module, poses}}, light};
}

/// Rows of separate modules on rough ground, under a low sun.
Job rough_farm(int side) {
    const demo::Mesh ground = demo::surface({2 * side, 2 * side}, [&](double u, double v) {
        return Vector3d(side * u, 0.15 * std::sin(977.0 * u * v + 313.0 * u), side * v);
    });
    std::vector<sv::Pose> poses;
    for (int row = 0; row < side / 3; ++row) {
        for (int i = 0; i < side; ++i) {
            poses.push_back(
                demo::place({3.0 * row + 1, 1, i + 0.5}, {0.85, 0.02, 0.49}, {0, 0, -0.45}));
        }
    }
    return {{{ground, {still}}, {demo::cube(), poses}}, sun({0.88, 0.09, 0.475})};
}

Vector3d at_elevation(double degrees) {
    return {0.88, std::tan(degrees * pi / 180), 0.475};
}

/// As CAD exports it, with each triangle as long as the whole.
demo::Mesh cylinder(int triangles) {
    demo::Mesh turned;
    turned.append(demo::surface({triangles / 2, 1, true},
                                [](double u, double v) {
                                    return Vector3d(0.2 * std::cos(2 * pi * u), 4 * v - 2,
                                                    0.2 * std::sin(2 * pi * u));
                                }),
                  askew);
    return turned;
}

Job over_floor(const demo::Mesh& mesh, double half, const sv::Light& light) {
    return {{{mesh, {still}}, {demo::sheet(), {demo::place({0, 0, 0}, {half, 1, half})}}}, light};
}

Job stack(int plates, const sv::Pose& pose, bool joined = true, double angular_radius = 0.0) {
    demo::Mesh mesh;
    std::vector<sv::Pose> poses;
    for (int i = 0; i < plates; ++i) {
        poses.push_back(pose * demo::place({0, 0.1 + 1.0 * i / plates, 0}));
        mesh.append(demo::sheet(), poses.back());
    }
    Job job = over_floor(mesh, 4, sun({0.5, 0.7, 0.3}, angular_radius));
    if (!joined) {
        job.meshes[0] = {demo::sheet(), poses};
    }
    return job;
}

Job crossed_slats(int count) {
    demo::Mesh mesh;
    for (int i = 0; i < count; ++i) {
        const double at = 2.0 * i / count - 1;
        mesh.append(demo::sheet(), demo::place({at, 1, 0}, {0.3 / count, 1, 1}));
        mesh.append(demo::sheet(), demo::place({0, 1.1, at}, {1, 1, 0.3 / count}));
    }
    return over_floor(mesh, 4, sun({0.5, 0.7, 0.3}));
}

Job boxes(int count, double angular_radius) {
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::uniform_real_distribution<double> spread(-1, 1);
    const double half = 3 * std::sqrt(count);
    demo::Mesh mesh;
    for (int i = 0; i < count; ++i) {
        mesh.append(demo::cube(), demo::place({half * spread(random), 1, half * spread(random)},
                                              {1, 1, 1}, {0, spread(random), 0}));
    }
    return over_floor(mesh, half + 3, sun({0.5, 0.7, 0.3}, angular_radius));
}

/// A lamp in an empty room that is 5 wide and 2.5 high.
Job room(const Vector3d& lamp) {
    return {{{demo::cube(), {demo::place({0, 1.25, 0}, {2.5, 1.25, 2})}}}, sv::Light::point(lamp)};
}

struct CostBound {
    std::string name;
    double at_most;
    Cost cost;
    std::function<Job(bool costly)> job;
};

std::vector<CostBound> cost_bounds() {
    const auto under_disc = [](const std::string& name, double at_most, double radius,
                               const std::function<Job()>& hard, double tolerance = 0.01) {
        return CostBound{name, at_most, Cost::next_light, [=](bool costly) {
                             Job job = hard();
                             const bool is_sun = job.light.position.w() == 0;
                             (is_sun ? job.light.angular_radius : job.light.radius) =
                                 costly ? radius : 0.0;
                             job.disc_tolerance = tolerance;
                             return job;
                         }};
    };
    const auto rim = [](const std::string& name, const sv::Light& bounded) {
        return CostBound{name, 10, Cost::next_light, [=](bool costly) {
                             return alone(cylinder(800),
                                          costly ? bounded
                                                 : sv::Light::point(bounded.position.head<3>()));
                         }};
    };
    const auto modules = [](const std::string& name, double degrees) {
        return CostBound{name, 1.5, Cost::next_light, [=](bool costly) {
                             return solar_farm(100, !costly, sun(at_elevation(degrees)));
                         }};
    };
    const auto some_craft = [] { return alone(craft(), sun({0.5, 0.7, 0.3})); };
    constexpr double earth = 68 * pi / 180;
    return {
        under_disc("sun-disc/modules-at-3-degrees", 60, sun_radius,
                   [] { return solar_farm(10, true, sun(at_elevation(3))); }),
        under_disc("sun-disc/modules-at-20-degrees", 60, sun_radius,
                   [] { return solar_farm(10, true, sun(at_elevation(20))); }),
        under_disc("sun-disc/craft", 60, sun_radius, some_craft),
        under_disc("sun-disc/craft-along-z", 60, sun_radius,
                   [] {
                       return alone(craft(), sun({0, 0, 1}));
                   }),
        under_disc("sun-disc/regr01-along-y", 60, sun_radius,
                   [] {
                       return alone(sample("Collada/regr01.dae"), sun({0, 1, 0}));
                   }),
        under_disc("sun-disc/house", 60, sun_radius,
                   [] {
                       return alone(sample("IFC/AC14-FZK-Haus.ifc"), sun({0.5, 0.7, 0.3}));
                   }),
        under_disc("sun-disc/boxes", 60, sun_radius, [] { return boxes(1000, 0); }),
        under_disc("sun-disc/stack", 60, sun_radius, [] { return stack(800, askew); }),
        under_disc("3-degree-disc/craft", 1000, 3 * pi / 180, some_craft),
        under_disc("10-degree-disc/craft", 1000, 10 * pi / 180, some_craft),
        under_disc("30-degree-disc/craft", 1000, 30 * pi / 180, some_craft),
        under_disc("89-degree-disc/boxes", 1000, 89 * pi / 180, [] { return boxes(30, 0); }),
        under_disc("earth-disc/craft", 1000, earth, some_craft),
        under_disc("earth-disc/craft-loosest", 1000, earth, some_craft, 0.25),
        under_disc("earth-disc/finer-craft", 1000, earth,
                   [] {
                       return alone(craft(4), sun({0.5, 0.7, 0.3}));
                   }),
        under_disc("bulb/in-ceiling", 1000, 0.05,
                   [] {
                       return room({0.1, 2.47, 0.2});
                   }),
        under_disc("bulb/in-corner", 1000, 0.05,
                   [] {
                       return room({2.48, 2.47, 0.2});
                   }),
        under_disc("bulb/beside-craft", 1000, 0.05,
                   [] {
                       return alone(craft(), sv::Light::point({2, 3, 1}));
                   }),
        rim("spot-on-cylinder", sv::Light::spot({3, 1, 0}, {-3, -1, 0}, 0.2, 9)),
        rim("range-on-cylinder", sv::Light::point({3, 1, 0}, 3.1)),
        {"tenfold/cylinder", 20, Cost::first_call,
         [](bool costly) {
             return alone(cylinder(costly ? 10'000 : 1000), sun({0.5, 0.7, 0.3}));
         }},
        {"tenfold/stack", 20, Cost::first_call,
         [](bool costly) { return stack(costly ? 800 : 80, still); }},
        {"tenfold/turned-stack", 20, Cost::first_call,
         [](bool costly) { return stack(costly ? 4000 : 400, askew); }},
        {"tenfold/separate-stack", 20, Cost::first_call,
         [](bool costly) { return stack(costly ? 4000 : 400, askew, false); }},
        {"tenfold/stack-under-disc", 20, Cost::first_call,
         [](bool costly) { return stack(costly ? 2000 : 200, askew, true, sun_radius); }},
        {"tenfold/larger-cylinder", 20, Cost::first_call,
         [](bool costly) {
             return alone(cylinder(costly ? 50'000 : 5000), sun({0.5, 0.7, 0.3}));
         }},
        {"tenfold/boxes", 20, Cost::first_call,
         [](bool costly) { return boxes(costly ? 10'000 : 1000, 0); }},
        {"tenfold/boxes-under-disc", 20, Cost::first_call,
         [](bool costly) { return boxes(costly ? 10'000 : 1000, sun_radius); }},
        {"tenfold/modules-on-rough-ground", 20, Cost::first_call,
         [](bool costly) { return rough_farm(costly ? 152 : 48); }},
        {"tenfold/memory-of-crossed-slats", 20, Cost::memory,
         [](bool costly) { return crossed_slats(costly ? 1000 : 100); }},
        modules("modules-over-rows/10-degrees", 10),
        modules("modules-over-rows/45-degrees", 45),
    };
}

void add_cost_benchmarks() {
    for (const CostBound& bound : cost_bounds()) {
        add("areas/cost/" + bound.name, [=](benchmark::State& state) {
            for ([[maybe_unused]] auto iteration : state) {
                state.counters["usual"] = cost_of(bound.job(false), bound.cost);
                state.counters["costly"] = cost_of(bound.job(true), bound.cost);
                state.counters["ratio"] = state.counters["costly"] / state.counters["usual"];
            }
        })->Iterations(1);
    }
}

void print_costs(const Table& table) {
    for (const CostBound& bound : cost_bounds()) {
        Table::row("areas: cost of " + bound.name,
                   table.value("areas/cost/" + bound.name + ":ratio"), none, bound.at_most);
    }
}

const Suite cost_suite(add_cost_benchmarks, print_costs);

} // namespace
} // namespace bench::area_costs
