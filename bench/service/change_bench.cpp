// What a frame costs when little has changed, and how much of it only one thread can do.

#include "inline_executor.hpp"
#include "measures.hpp"
#include "table.hpp"

namespace bench {
namespace {

enum class Change { nothing, camera, walk, lamp, lamps, occluders, everything };

struct TownPlan {
    std::size_t occluders = 100'000;
    std::size_t lamps = 256;
    double range = 45.0;
    bool from_above = false; ///< The view takes in all of the town, not one street.
};

/// Small occluders and lamps, each added in random order, and one camera.
class Town {
public:
    Town(const TownPlan& plan, const sv::ServiceConfig& config)
        : service_(config), bodies_(scatter(plan.occluders, 1)) {
        const sv::MeshId mesh = service_.add_mesh(subject("torus-500").edge_set);
        for (const Body& body : bodies_) {
            occluders_.push_back(service_.add_occluder({.mesh = mesh, .pose = body.pose(0)}));
        }
        const double spread =
            std::sqrt(static_cast<double>(plan.occluders) / static_cast<double>(plan.lamps));
        for (const Body& spot : scatter(plan.lamps, 1)) {
            const sv::Vector3d position(spread * spot.position.z(), 8, spread * spot.position.x());
            lamps_.push_back(service_.add_light(sv::Light::point(position, plan.range)));
        }
        // The street is the one under the lamp that moves.
        const sv::Vector3d lamp = service_.light(lamps_[0]).position.head<3>();
        const sv::View street{.pose = sv::look_at(lamp + sv::Vector3d(0, 0, 50), lamp),
                              .projection = sv::perspective({.aspect = 16.0 / 9, .z_far = 100})};
        const sv::View map{.pose = sv::look_at({0, 2000, 1}, {0, 0, 0}),
                           .projection = sv::perspective({})};
        view_ = service_.add_view(plan.from_above ? map : street);
        stride_ = std::copysign(0.25, -lamp.x());
    }

    void edit(Change change) {
        using enum Change;
        const double millimetre = ++step_ / 2 % 2 == 0 ? 1e-3 : -1e-3;
        if (change == camera || change == walk || change == everything) {
            sv::View view = service_.view(view_);
            // A walk is always to new ground, so volumes keep coming into view.
            view.pose.translation().x() += change == walk ? stride_ : millimetre;
            service_.set_view(view_, view);
        }
        if (change == occluders || change == everything) {
            for (std::size_t i = 0; i < bodies_.size(); ++i) {
                service_.set_pose(occluders_[i], bodies_[i].pose(step_));
            }
        }
        if (change == lamp || change == lamps || change == everything) {
            for (const sv::LightId id :
                 std::span(lamps_).first(change == lamp ? 1 : lamps_.size())) {
                sv::Light light = service_.light(id);
                light.position.x() += millimetre;
                service_.set_light(id, light);
            }
        }
    }

    sv::FrameStats frame() {
        service_.submit();
        return service_.frames().acquire().stats();
    }

    void warm_up(Change change) {
        for (int i = 0; i < 4; ++i) {
            edit(change);
            frame();
        }
    }

private:
    sv::Service service_;
    std::vector<Body> bodies_;
    std::vector<sv::OccluderId> occluders_;
    std::vector<sv::LightId> lamps_;
    sv::ViewId view_;
    std::size_t step_ = 0;
    double stride_ = 0.0; ///< Toward the middle of the town.
};

/// Each iteration changes one thing in a hundred frames, or everything in four, so that the ratios
/// compare times from the same second. Means are taken: a rare slow frame counts.
void run_changes(benchmark::State& state) {
    const sv::ServiceConfig config{.jobs = {.executor = std::make_shared<InlineExecutor>()}};
    Town still({}, config);
    Town walked({}, config);
    Town moving({}, config);
    still.warm_up(Change::camera);
    walked.warm_up(Change::walk);
    moving.warm_up(Change::occluders);
    const auto time = [&](const char* name, Town& town, Change change, int frames) {
        double seconds = 0.0;
        for (int i = 0; i < frames; ++i) {
            town.edit(change);
            seconds += seconds_of([&] { town.frame(); });
        }
        state.counters[name].value += 1e6 * seconds / frames;
        state.counters[name].flags = benchmark::Counter::kAvgIterations;
    };
    for ([[maybe_unused]] auto iteration : state) {
        time("still_us", still, Change::nothing, 100);
        time("camera_us", still, Change::camera, 100);
        time("walk_us", walked, Change::walk, 100);
        time("lamp_us", still, Change::lamp, 100);
        time("all_us", moving, Change::occluders, 4);
    }
    const sv::FrameStats stats = still.frame();
    state.counters["draws"] = static_cast<double>(stats.z_pass_draws + stats.z_fail_draws);
}

/// Offers 16 threads but starts none, so the waiting thread does every job. As a profiler, it adds
/// up the time of the phases that asked for all 16.
class SixteenThreads final : public sv::Executor {
public:
    [[nodiscard]] int concurrency() const override { return 16; }
    void spawn(sv::Task task) override { tasks_.push_back(task); }

    sv::Profiler profiler() {
        return {.begin = [this](sv::Stage, std::uint64_t) { began_ = Clock::now(); },
                .end = [this](sv::Stage, std::uint64_t) { end_zone(); }};
    }

    double shared_seconds = 0.0;

private:
    using Clock = std::chrono::steady_clock;

    void end_zone() {
        if (tasks_.size() == 15) {
            shared_seconds += std::chrono::duration<double>(Clock::now() - began_).count();
        }
        // They find no job left.
        for (const sv::Task task : tasks_) {
            task();
        }
        tasks_.clear();
    }

    std::vector<sv::Task> tasks_;
    Clock::time_point began_;
};

void run_serial_share(benchmark::State& state, const TownPlan& plan, Change change) {
    const auto executor = std::make_shared<SixteenThreads>();
    Town town(plan, {.jobs = {.executor = executor}, .profiler = executor->profiler()});
    town.warm_up(change);
    executor->shared_seconds = 0.0;
    double all = 0.0;
    for ([[maybe_unused]] auto iteration : state) {
        town.edit(change);
        const double seconds = seconds_of([&] { town.frame(); });
        state.SetIterationTime(seconds);
        all += seconds;
    }
    state.counters["serial_percent"] = 100.0 * (1.0 - executor->shared_seconds / all);
}

enum class Bending { never, and_back, once, when_built };

/// One mesh under moving lights, on one core, a while after its last deform().
void run_after_bending(benchmark::State& state, Bending bending) {
    const Subject& torus = subject("torus-200000");
    sv::Service service({.jobs = {.executor = std::make_shared<InlineExecutor>()}});
    const std::vector<sv::Vector3f> bent = deformations(torus)[0];
    const sv::MeshId mesh =
        service.add_mesh(bending == Bending::when_built
                             ? sv::EdgeSet::build({.positions = bent, .indices = torus.indices})
                             : torus.edge_set);
    service.add_occluder({mesh});
    service.add_view({.pose = sv::look_at({0, 20, 20}, {0, 0, 0}),
                      .projection = sv::perspective({}),
                      .method = sv::StencilMethod::z_pass});
    std::array<sv::LightId, deforming_lights> lamps;
    std::generate(lamps.begin(), lamps.end(), [&] { return service.add_light({}); });
    std::size_t next = 0;
    const auto frame = [&] {
        for (const sv::LightId lamp : lamps) {
            service.set_light(lamp, {.position = lights()[next++ % lights().size()]});
        }
        service.submit();
        return service.frames().acquire().stats().sides;
    };
    if (bending == Bending::and_back || bending == Bending::once) {
        service.deform(mesh, bent);
        frame();
    }
    if (bending == Bending::and_back) {
        service.deform(mesh, torus.points);
    }
    double slowest = 0.0;
    for (int i = 0; i < 40; ++i) {
        slowest = std::max(slowest, seconds_of(frame));
    }
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(frame());
    }
    state.counters["slowest_ms"] = 1e3 * slowest;
}

/// The camera flies through a still mesh and back to where it was.
void run_fly_through(benchmark::State& state) {
    sv::Service service({.jobs = {.executor = std::make_shared<InlineExecutor>()}});
    service.add_occluder({service.add_mesh(subject("torus-500").edge_set)});
    service.add_light(sv::Light::point({1, 5, 2}));
    const sv::ViewId view = service.add_view({});
    const auto sides_drawn_from = [&](double z) {
        service.set_view(
            view, {.pose = sv::look_at({0, 0, z}, {0, 0, -9}), .projection = sv::perspective({})});
        service.submit();
        const sv::Frame frame = service.frames().acquire();
        return static_cast<double>(frame.stats().sides + frame.volumes()[0].doubled_sides);
    };
    state.counters["before"] = sides_drawn_from(5.0);
    for ([[maybe_unused]] auto iteration : state) {
        state.counters["inside"] = sides_drawn_from(0.5);
        state.counters["after"] = sides_drawn_from(5.0);
    }
}

void add_change_benchmarks() {
    add("change/town", run_changes)->Iterations(5);
    const auto add_serial = [](const std::string& name, const TownPlan& plan, Change change) {
        add("serial/" + name,
            [=](benchmark::State& state) { run_serial_share(state, plan, change); })
            ->UseManualTime()
            ->Iterations(10);
    };
    add_serial("street", {}, Change::everything);
    add_serial("town", {.from_above = true}, Change::everything);
    add_serial("lamps",
               {.occluders = 50, .lamps = 4096, .range = sv::Light::unlimited, .from_above = true},
               Change::lamps);
    for (const auto& [name, bending] : {std::pair("never", Bending::never),
                                        {"and-back", Bending::and_back},
                                        {"once", Bending::once},
                                        {"when-built", Bending::when_built}}) {
        add(std::string("change/bent-") + name, [bending = bending](benchmark::State& state) {
            run_after_bending(state, bending);
        })->Iterations(512);
    }
    add("change/fly-through", run_fly_through)->Iterations(100);
}

void print_changes(const Table& table) {
    Table::row("100,000 moving / a moved camera",
               table.ratio("change/town:all_us", "change/town:camera_us"), 20);
    Table::row("100,000 moving / a camera that walks on",
               table.ratio("change/town:all_us", "change/town:walk_us"), 20);
    Table::row("100,000 moving / one moved lamp",
               table.ratio("change/town:all_us", "change/town:lamp_us"), 20);
    Table::row("% serial: 100,000 moving, all seen", table.value("serial/town:serial_percent"),
               none, 2);
    Table::row("% serial: 100,000 moving, one street seen",
               table.value("serial/street:serial_percent"), none, 2);
    Table::row("% serial: 50 occluders, 4,096 moving lights",
               table.value("serial/lamps:serial_percent"));
    Table::row("deformed and put back / never deformed",
               table.ratio("change/bent-and-back", "change/bent-never"));
    Table::row("deformed and left / built in that shape",
               table.ratio("change/bent-once", "change/bent-when-built"));
    Table::row("sides drawn after the camera has passed through / before",
               table.ratio("change/fly-through:after", "change/fly-through:before"), none, 1);
}

const Suite change_suite(add_change_benchmarks, print_changes);

} // namespace
} // namespace bench
