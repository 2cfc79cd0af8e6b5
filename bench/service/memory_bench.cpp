// The memory that a service takes and gives back, as the system sees it.

#include "measures.hpp"
#include "table.hpp"

#include <unistd.h>

#include <fstream>

namespace bench {
namespace {

constexpr std::size_t megabyte = 1'000'000;

double resident_megabytes() {
    double total_pages = 0.0;
    double resident_pages = 0.0;
    if (!(std::ifstream("/proc/self/statm") >> total_pages >> resident_pages)) {
        throw std::runtime_error("cannot read /proc/self/statm");
    }
    return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / megabyte;
}

/// A service of cubes, and how far the process has grown since it was made.
struct Weighed {
    explicit Weighed(const sv::StreamConfig& streams = {})
        : service({.jobs = {.max_threads = 2}, .streams = streams}) {
        malloc_trim(0); // Or it would first fill what earlier benchmarks freed.
        before = resident_megabytes();
    }

    [[nodiscard]] double megabytes() const { return resident_megabytes() - before; }

    std::vector<sv::OccluderId> add_occluders(std::size_t count) {
        std::vector<sv::OccluderId> ids(count);
        std::generate(ids.begin(), ids.end(), [&] { return service.add_occluder({mesh}); });
        return ids;
    }

    void add_lamps(std::size_t count) {
        while (lamps.size() < count) {
            lamps.push_back(service.add_light({}));
        }
        move_lamps();
    }

    void move_lamps() {
        for (const sv::LightId lamp : lamps) {
            service.set_light(lamp, {.position = lights()[moves++ % lights().size()]});
        }
    }

    sv::Frame frame() {
        service.wait(service.submit());
        return service.frames().acquire();
    }

    /// Moves the lamps before each frame, and returns the median time of one.
    double run(std::size_t frames) {
        std::vector<double> seconds(frames);
        for (double& time : seconds) {
            move_lamps();
            time = seconds_of([&] { frame(); });
        }
        return median(seconds);
    }

    /// Throws unless the next frame is over the budget.
    void expect_refusal() {
        try {
            frame();
        } catch (const sv::Error& error) {
            if (error.code() == sv::ErrorCode::limit_exceeded) {
                return;
            }
            throw;
        }
        throw std::runtime_error("the frame was not refused");
    }

    sv::Service service;
    sv::MeshId mesh = service.add_mesh(demo::cube().build());
    std::vector<sv::LightId> lamps;
    std::size_t moves = 0;
    double before = 0.0;
};

void weigh_views(benchmark::State& state) {
    Weighed world({.budget_bytes = 32 * megabyte});
    world.add_occluders(1000);
    world.add_lamps(100);
    for (std::size_t i = 0; i < sv::max_views; ++i) {
        world.service.add_view(
            {.pose = sv::look_at({0, 20, 20}, {0, 0, 0}), .projection = sv::perspective({})});
    }
    state.counters["refusal_ms"] = 1e3 * seconds_of([&] { world.expect_refusal(); });
    state.counters["MB"] = world.megabytes();
}

void weigh_refusal(benchmark::State& state) {
    Weighed world;
    world.add_occluders(20'000);
    world.add_lamps(3000);
    state.counters["refusal_ms"] = 1e3 * seconds_of([&] { world.expect_refusal(); });
    state.counters["MB"] = world.megabytes();
}

/// Frames of four fifths of the budget, whose streams are all new and keep changing size. A
/// consumer that lags holds one frame while another waits.
template <bool Lagging>
void weigh_growth(benchmark::State& state) {
    constexpr std::size_t budget = 64 * megabyte;
    Weighed world({.layout = sv::StreamLayout::homogeneous, .budget_bytes = budget});
    world.add_lamps(1);
    std::vector<sv::OccluderId> ids;
    sv::Frame held;
    double most = 0.0;
    for (int side = 10; side < 120; side += 1 + side / 20) {
        for (const sv::OccluderId id : ids) {
            world.service.remove(id);
        }
        world.service.remove(world.mesh);
        world.mesh = world.service.add_mesh(demo::sheet(side).build());
        ids = world.add_occluders(1);
        const std::size_t each = world.frame().stats().stream_bytes + 500;
        std::ranges::copy(world.add_occluders(budget * 4 / 5 / each), std::back_inserter(ids));
        for (int i = 0; i < 3; ++i) {
            world.move_lamps();
            world.service.wait(world.service.submit());
            most = std::max(most, world.megabytes());
            if (!Lagging) {
                static_cast<void>(world.service.frames().acquire());
            } else if (i == 0) {
                held = world.service.frames().acquire();
            }
        }
    }
    state.counters["MB"] = most;
    state.counters["budgets"] = most * megabyte / budget;
}

/// Reports how much of a rise in memory has gone 300 frames after its cause did.
void weigh_recovery(benchmark::State& state, Weighed& world, double usual, double most) {
    world.run(300);
    state.counters["most_MB"] = most;
    state.counters["MB"] = world.megabytes();
    state.counters["percent_back"] = 100.0 * (most - world.megabytes()) / (most - usual);
}

void weigh_crowd(benchmark::State& state) {
    Weighed world;
    world.add_occluders(10);
    world.add_lamps(2);
    state.counters["before_us"] = 1e6 * world.run(100);
    const double usual = world.megabytes();
    const std::vector crowd = world.add_occluders(300'000);
    state.counters["crowded_us"] = 1e6 * world.run(3);
    const double most = world.megabytes();
    for (const sv::OccluderId id : crowd) {
        world.service.remove(id);
    }
    weigh_recovery(state, world, usual, most);
    state.counters["after_us"] = 1e6 * world.run(100);
}

void weigh_held_frames(benchmark::State& state) {
    Weighed world;
    world.add_occluders(5000);
    world.add_lamps(2);
    world.run(5);
    const double usual = world.megabytes();
    std::vector<sv::Frame> held(100);
    for (sv::Frame& frame : held) {
        world.move_lamps();
        frame = world.frame();
    }
    const double most = world.megabytes();
    held.clear();
    weigh_recovery(state, world, usual, most);
}

void add_memory_benchmarks() {
    for (const auto& [name, weigh] : {std::pair("views", &weigh_views),
                                      {"growth", &weigh_growth<false>},
                                      {"growth-lagging", &weigh_growth<true>},
                                      {"refusal", &weigh_refusal},
                                      {"crowd", &weigh_crowd},
                                      {"held", &weigh_held_frames}}) {
        add(std::string("memory/") + name, [weigh = weigh](benchmark::State& state) {
            for ([[maybe_unused]] auto iteration : state) {
                weigh(state);
            }
        })->Iterations(1);
    }
}

void print_memory(const Table& table) {
    Table::row("MB left by 256 views refused under a budget of 32", table.value("memory/views:MB"),
               none, 32);
    Table::row("budgets taken by ever larger meshes", table.value("memory/growth:budgets"), none,
               8);
    Table::row("the same, with a consumer that lags", table.value("memory/growth-lagging:budgets"),
               none, 8);
    Table::row("MB left by a refused frame of 60,000,000 pairs", table.value("memory/refusal:MB"));
    Table::row("% of memory back after 300,000 occluders have left",
               table.value("memory/crowd:percent_back"), 90);
    Table::row("time of a frame after they have left / before they came",
               table.ratio("memory/crowd:after_us", "memory/crowd:before_us"));
    Table::row("% of memory back after 100 held frames are released",
               table.value("memory/held:percent_back"), 90);
}

const Suite memory_suite(add_memory_benchmarks, print_memory);

} // namespace
} // namespace bench
