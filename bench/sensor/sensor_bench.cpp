// The whole time from poses to a mask, beside Embree's for the same image.

#include "sensor/embree_camera.hpp"
#include "table.hpp"

#include <shadowvol/sensor.hpp>

#include <deque>
#include <future>
#include <numeric>
#include <optional>

namespace bench::sensing {
namespace {

struct Trial {
    std::string scene{};
    int width = 1280;
    int height = 720;
    int threads = 2;
    sv::InstructionSet set = sv::InstructionSet::automatic;

    [[nodiscard]] std::string name() const {
        return "sensor/" + scene + "/" + std::to_string(width) + "x" + std::to_string(height) +
               "/" + std::to_string(threads) + "/" + sv::to_string(set);
    }
};

Scene scene_of(const std::string& name) {
    return name == "field-2000" ? make_field(2000)
                                : make_scene(name == "deforming" ? "close" : name);
}

/// A service and a sensor, as a simulator would hold them.
struct Ours {
    Ours(const Scene& scene, const Trial& trial)
        : staged(scene, trial.width, trial.height,
                 {.jobs = {.max_threads = trial.threads}, .instruction_set = trial.set}),
          sensor({.width = trial.width,
                  .height = trial.height,
                  .max_threads = trial.threads,
                  .instruction_set = trial.set}) {}

    StagedScene staged;
    sv::Sensor sensor;
};

/// Each step is timed four ways in turn, so that the machine's noise falls on both engines alike.
void run_beside_embree(benchmark::State& state, const Trial& trial) {
    const Scene scene = scene_of(trial.scene);
    std::vector<std::vector<std::vector<sv::Vector3f>>> shapes; // For all meshes but the floor.
    for (std::size_t i = 0; trial.scene == "deforming" && i + 1 < scene.meshes.size(); ++i) {
        shapes.push_back(deformations(*scene.meshes[i]));
    }
    // One for each way, or the second would find its volumes cached.
    Ours whole(scene, trial);
    Ours given(scene, trial);
    EmbreeScene traced(scene, trial.threads, trial.set, !shapes.empty());
    EmbreeCamera embree(traced, scene.view(trial.width, trial.height), trial.width, trial.height,
                        trial.threads);
    embree.tune(scene.lights(0));

    std::map<std::string, std::vector<double>> figures;
    const auto run_step = [&](std::size_t step) {
        const std::vector<sv::Pose> poses = scene.poses(step);
        const std::vector<sv::Light> lights = scene.lights(step);
        const double moving = seconds_of([&] {
            for (std::size_t i = 0; i < shapes.size(); ++i) {
                traced.deform(i, shapes[i][step % shapes[i].size()]);
            }
            traced.set_poses(poses);
        });
        const double surfaces = seconds_of([&] { embree.find_surfaces(); });
        const double shadows = moving + seconds_of([&] { embree.find_shadows(lights); });
        figures["embree_shadows_ms"].push_back(1e3 * shadows);
        figures["embree_whole_ms"].push_back(1e3 * (surfaces + shadows));

        const auto frame_of = [&](StagedScene& staged) {
            for (std::size_t i = 0; i < shapes.size(); ++i) {
                staged.service.deform(staged.meshes[i], shapes[i][step % shapes[i].size()]);
            }
            return staged.snapshot(poses, lights);
        };
        // This comes first, so that it finds the CPU's caches as cold as Embree did.
        const double time =
            seconds_of([&] { whole.sensor.render(frame_of(whole.staged), whole.staged.view); });
        figures["whole_ms"].push_back(1e3 * time);
        figures["shadows_ms"].push_back(1e3 * seconds_of([&] {
                                            given.sensor.render(frame_of(given.staged),
                                                                given.staged.view, embree.depth);
                                        }));
        return time;
    };
    run_step(0); // Our trees are built here, as Embree's were beforehand.
    figures.clear();
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        state.SetIterationTime(run_step(++step));
    }
    for (const auto& [name, values] : figures) {
        state.counters[name] = median(values);
    }
    for (const auto& [name, ours] : {std::pair("differing", &given), {"whole_differing", &whole}}) {
        state.counters[name] = std::transform_reduce(embree.mask.begin(), embree.mask.end(),
                                                     ours->sensor.mask().begin(), 0.0, std::plus(),
                                                     std::not_equal_to());
    }
}

/// The time of one step, from new poses to the whole image.
double render(Ours& ours, const Scene& scene, std::size_t step) {
    const std::vector<sv::Pose> poses = scene.poses(step);
    const std::vector<sv::Light> lights = scene.lights(step);
    return seconds_of(
        [&] { ours.sensor.render(ours.staged.snapshot(poses, lights), ours.staged.view); });
}

/// Many threads against one, in turn. Virtual cores may share a real one, so `machine` is the same
/// ratio for as many one-thread sensors side by side, which wait for nothing.
void run_threads(benchmark::State& state, const Trial& trial) {
    const Scene scene = scene_of(trial.scene);
    Ours many(scene, trial);
    std::deque<Ours> singles;
    for (int i = 0; i < trial.threads; ++i) {
        singles.emplace_back(scene, Trial{.scene = trial.scene, .threads = 1});
    }
    std::map<std::string, std::vector<double>> figures;
    std::size_t step = 0;
    const auto run_step = [&] {
        const double shared = render(many, scene, ++step);
        const double alone = render(singles[0], scene, step++);
        std::vector<std::future<double>> times;
        times.reserve(singles.size());
        for (Ours& single : singles) {
            times.push_back(
                std::async(std::launch::async, render, std::ref(single), std::cref(scene), step));
        }
        double machine = 0.0;
        for (std::future<double>& time : times) {
            machine += alone / time.get();
        }
        figures["time"].push_back(alone / shared);
        figures["machine"].push_back(machine);
        return shared;
    };
    for (int i = 0; i < 3; ++i) {
        run_step();
    }
    figures.clear();
    for ([[maybe_unused]] auto iteration : state) {
        state.SetIterationTime(run_step());
    }
    for (const auto& [name, values] : figures) {
        state.counters[name] = median(values);
    }
}

/// Two settings of ours, in turn. The counters are the second's time and memory over the first's.
void run_pair(benchmark::State& state, const std::array<Trial, 2>& trials) {
    const std::array scenes{scene_of(trials[0].scene), scene_of(trials[1].scene)};
    std::array<std::optional<Ours>, 2> ours;
    std::array<double, 2> bytes{};
    for (const std::size_t i : {0, 0, 1}) { // The first time also builds the meshes' trees.
        ours[i].reset();
        bytes[i] = -heap_bytes();
        ours[i].emplace(scenes[i], trials[i]);
        for (std::size_t step = 0; step < 3; ++step) {
            render(*ours[i], scenes[i], step);
        }
        bytes[i] += heap_bytes();
    }
    std::vector<double> ratios;
    for ([[maybe_unused]] auto iteration : state) {
        const double first = render(*ours[0], scenes[0], 3 + ratios.size());
        const double second = render(*ours[1], scenes[1], 3 + ratios.size());
        ratios.push_back(second / first);
        state.SetIterationTime(second);
    }
    state.counters["time"] = median(ratios);
    state.counters["memory"] = bytes[1] / bytes[0];
}

/// The heap that 100 small sensors take on one frame under the Sun's disc, over what one takes.
/// Their images and threads are left out: those are what as many take on an empty frame.
void run_many(benchmark::State& state) {
    constexpr int size = 16;
    const Scene scene = make_field(10'000);
    const auto bytes = [&](const Scene& seen, int count) {
        StagedScene staged(seen, size, size);
        std::vector<sv::Light> lights = seen.lights(0);
        lights[0].angular_radius = 0.00465;
        const sv::Frame frame = staged.snapshot(seen.poses(0), lights);
        const double before = heap_bytes();
        std::deque<sv::Sensor> sensors;
        for (int i = 0; i < count; ++i) {
            sensors.emplace_back(sv::SensorConfig{.width = size, .height = size, .max_threads = 1})
                .render(frame, staged.view);
        }
        return heap_bytes() - before;
    };
    Scene empty = scene;
    empty.instances.clear();
    bytes(scene, 1); // This builds the meshes' trees.
    for ([[maybe_unused]] auto iteration : state) {
        state.counters["memory"] =
            (bytes(scene, 100) - bytes(empty, 100)) / (bytes(scene, 1) - bytes(empty, 1));
    }
}

/// A way in which all three kinds of scene are run, and the ratios that its whole image should
/// reach.
struct Setting {
    Trial trial;
    double mean = none;
    double worst = none;
    bool also_disturbed = false; ///< A scene's figure is then the worse of the two.

    /// The trials of one kind of scene.
    [[nodiscard]] std::vector<Trial> trials(const std::string& kind) const {
        std::vector<Trial> all(also_disturbed ? 2 : 1, trial);
        all.back().scene = kind + disturbed;
        all.front().scene = kind;
        return all;
    }
};

std::vector<Setting> settings() {
    std::vector<Setting> all{{{}, 7, 4, true},
                             {{.threads = 1}},
                             {{.width = 64, .height = 64}, 1.3, 1, true},
                             {{.width = 128, .height = 128}, 2, 1.2, true},
                             {{.width = 3840, .height = 2160}}};
    if (widest_set() == sv::InstructionSet::avx512) {
        all.push_back({{.set = sv::InstructionSet::avx2}});
    }
    return all;
}

std::map<std::string, std::array<Trial, 2>> pairs() {
    std::map<std::string, std::array<Trial, 2>> all{
        {"occluders/field", {{{"field"}, {"field-2000"}}}}};
    for (const std::string& scene : scene_kinds) {
        all["pixels/" + scene] = {{{scene}, {scene, 4048, 2277}}};
    }
    return all;
}

std::map<std::string, Trial> thread_trials() {
    std::map<std::string, Trial> all;
    for (const std::string& scene : scene_kinds) {
        for (const int threads : thread_counts()) {
            if (threads > 1) {
                all["sensor/threads/" + scene + "/" + std::to_string(threads)] = {
                    .scene = scene, .threads = threads};
            }
        }
    }
    return all;
}

void add_sensor_benchmarks() {
    std::vector<Trial> trials{{"deforming"}, {"foliage"}};
    for (const Setting& setting : settings()) {
        for (const std::string& kind : scene_kinds) {
            std::ranges::copy(setting.trials(kind), std::back_inserter(trials));
        }
    }
    for (const Trial& trial : trials) {
        add(trial.name(), [=](benchmark::State& state) { run_beside_embree(state, trial); })
            ->UseManualTime()
            ->Iterations(trial.width > 1280  ? 3
                         : trial.width > 128 ? 11
                                             : 41);
    }
    add("sensor/many", run_many)->Iterations(1);
    for (const auto& [name, both] : pairs()) {
        add("sensor/" + name, [both = both](benchmark::State& state) { run_pair(state, both); })
            ->UseManualTime()
            ->Iterations(7);
    }
    for (const auto& [name, trial] : thread_trials()) {
        add(name, [trial = trial](benchmark::State& state) { run_threads(state, trial); })
            ->UseManualTime()
            ->Iterations(21);
    }
}

void print_sensor(const Table& table) {
    const auto speedup = [&](const Trial& trial, const std::string& what) {
        return table.ratio(trial.name() + ":embree_" + what + "_ms",
                           trial.name() + ":" + what + "_ms");
    };
    for (const std::string what : {"shadows", "whole"}) {
        for (const Setting& setting : settings()) {
            double logs = 0.0;
            for (const std::string& kind : scene_kinds) {
                double worse = none;
                for (const Trial& trial : setting.trials(kind)) {
                    Table::row("Embree / " + trial.name() + ", " + what, speedup(trial, what),
                               what == "whole" ? setting.worst : none);
                    worse = std::fmin(worse, speedup(trial, what));
                }
                logs += std::log(worse);
            }
            Table::row(setting.also_disturbed ? "  geometric mean of the worse of each pair"
                                              : "  geometric mean",
                       std::exp(logs / static_cast<double>(scene_kinds.size())),
                       what == "whole" ? setting.mean : none);
        }
        for (const Trial& trial : {Trial{"deforming"}, Trial{"foliage"}}) {
            Table::row("Embree / " + trial.name() + ", " + what, speedup(trial, what));
        }
    }
    for (const auto& [name, both] : pairs()) {
        const std::string key = "sensor/" + name;
        Table::row(key + ", ten times: time", table.value(key + ":time"), none, 12);
        Table::row(key + ", ten times: memory", table.value(key + ":memory"), none, 12);
    }
    Table::row("sensor/many: the memory of 100 small sensors over one's",
               table.value("sensor/many:memory"), none, 2);
    for (const auto& [name, trial] : thread_trials()) {
        Table::row(name + ": times faster than one", table.value(name + ":time"),
                   trial.threads == 2 ? 1.8 : none);
        Table::row("  the same for separate sensors side by side", table.value(name + ":machine"));
    }
}

const Suite sensor_suite(add_sensor_benchmarks, print_sensor);

} // namespace
} // namespace bench::sensing
