// Whole frames through the public API, from submit() to publication, by the wall clock.

#include "inline_executor.hpp"
#include "measures.hpp"
#include "table.hpp"

#include <thread>

namespace bench {
namespace {

const sv::JobConfig two_threads{.max_threads = 2};

/// A service in which nothing is culled, and every volume is capped or none is.
sv::Service unculled(sv::ServiceConfig config, bool capped) {
    config.culling = {.by_light = false, .by_view = false};
    sv::Service service(config);
    service.add_view({.pose = sv::look_at({0, 200, 200}, {0, 0, 0}),
                      .projection = sv::perspective({}),
                      .method = capped ? sv::StencilMethod::z_fail : sv::StencilMethod::z_pass});
    return service;
}

/// Times submit() to publication. `edit` changes the scene before each frame, untimed.
void run_frames(benchmark::State& state, sv::Service& service,
                const std::function<void(std::size_t step)>& edit) {
    const auto frame = [&] { service.wait(service.submit()); };
    sv::FrameStats stats;
    std::size_t step = 0;
    for (; step < 4; ++step) {
        edit(step);
        frame();
        stats = service.frames().acquire().stats();
    }
    for ([[maybe_unused]] auto iteration : state) {
        edit(step++);
        time_manually(state, frame);
        stats = service.frames().acquire().stats();
    }
    state.counters["computed"] = static_cast<double>(stats.computed_silhouettes);
    state.counters["stream_MB"] = static_cast<double>(stats.stream_bytes) / 1e6;
    state.counters["cull_us"] = static_cast<double>(stats.times.cull.count()) / 1e3;
    state.counters["publish_us"] = static_cast<double>(stats.times.publish.count()) / 1e3;
}

/// Moves every `stride`th body in each frame, and different ones in the next.
void run_bodies(benchmark::State& state, sv::Service& service,
                const std::vector<sv::EdgeSet>& edge_sets, std::size_t count, std::size_t stride) {
    std::vector<sv::MeshId> meshes(edge_sets.size());
    std::transform(edge_sets.begin(), edge_sets.end(), meshes.begin(),
                   [&](const sv::EdgeSet& edge_set) { return service.add_mesh(edge_set); });
    const std::vector<Body> bodies = scatter(count, meshes.size());
    std::vector<sv::OccluderId> ids(count);
    std::transform(bodies.begin(), bodies.end(), ids.begin(), [&](const Body& body) {
        return service.add_occluder({.mesh = meshes[body.mesh], .pose = body.pose(0)});
    });
    run_frames(state, service, [&](std::size_t step) {
        for (std::size_t i = step % stride; i < count; i += stride) {
            service.set_pose(ids[i], bodies[i].pose(step + 1));
        }
    });
}

struct Crowd {
    sv::ServiceConfig config{.jobs = two_threads};
    bool capped = true;
    std::size_t stride = 1;
    bool distinct = false; ///< Every instance has its own copy of its mesh.
};

void run_crowd(benchmark::State& state, const Crowd& crowd) {
    sv::Service service = unculled(crowd.config, crowd.capped);
    for (const sv::Vector4d& light : crowd_lights()) {
        service.add_light({.position = light});
    }
    std::vector<sv::EdgeSet> edge_sets(crowd.distinct ? crowd_size : crowd_meshes.size());
    for (std::size_t i = 0; i < edge_sets.size(); ++i) {
        const Subject& mesh = subject(crowd_meshes[i % crowd_meshes.size()]);
        edge_sets[i] = crowd.distinct
                           ? sv::EdgeSet::build({.positions = mesh.points, .indices = mesh.indices})
                           : mesh.edge_set;
    }
    run_bodies(state, service, edge_sets, crowd_size, crowd.stride);
}

/// One mesh under lights that change with every step.
struct Turntable {
    Turntable(const std::string& name, const sv::JobConfig& jobs, std::size_t light_count,
              bool capped)
        : service(unculled({.jobs = jobs}, capped)), mesh(service.add_mesh(subject(name).edge_set)),
          ids(light_count) {
        service.add_occluder({.mesh = mesh});
        std::generate(ids.begin(), ids.end(), [&] { return service.add_light({}); });
    }

    void move_lights(std::size_t step) {
        for (std::size_t i = 0; i < ids.size(); ++i) {
            service.set_light(ids[i],
                              {.position = lights()[(step * ids.size() + i) % lights().size()]});
        }
    }

    sv::Service service;
    sv::MeshId mesh;
    std::vector<sv::LightId> ids;
};

void run_huge_mesh(benchmark::State& state, int threads) {
    Turntable table("torus-2000000", {.max_threads = threads}, 1, true);
    run_frames(state, table.service, [&](std::size_t step) { table.move_lights(step); });
}

/// On one core. The edits are timed too: taking the new positions is part of the cost.
void run_deforming(benchmark::State& state, const std::string& name, bool capped) {
    Turntable table(name, {.executor = std::make_shared<InlineExecutor>()}, deforming_lights,
                    capped);
    const auto shapes = deformations(subject(name));
    const sv::FrameQueue frames = table.service.frames();
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        table.move_lights(step);
        table.service.deform(table.mesh, shapes[step++ % shapes.size()]);
        table.service.submit();
        benchmark::DoNotOptimize(frames.acquire().stats().sides);
    }
}

/// A world of small moving occluders and local lights, at one density whatever its size.
void run_world(benchmark::State& state, std::size_t occluders, std::size_t light_count) {
    const sv::EdgeSet edge_set = subject("torus-500").edge_set;
    const double before = heap_bytes();
    sv::Service service({.jobs = two_threads});
    const double spread =
        std::sqrt(static_cast<double>(occluders) / static_cast<double>(light_count));
    for (const Body& spot : scatter(light_count, 1)) {
        const sv::Vector3d position(spread * spot.position.z(), 8, spread * spot.position.x());
        service.add_light(sv::Light::point(position, 45.0));
    }
    run_bodies(state, service, {edge_set}, occluders, 1);
    state.counters["heap_MB"] = (heap_bytes() - before) / 1e6;
}

void add_frame_benchmarks() {
    const auto add_crowd = [](const std::string& name, const Crowd& crowd) {
        return add(name, [=](benchmark::State& state) { run_crowd(state, crowd); })
            ->UseManualTime();
    };
    add_crowd("frame/shadowvol/moving", {});
    if (widest_set() == sv::InstructionSet::avx512) {
        add_crowd("frame/shadowvol-avx2/moving",
                  {.config = {.jobs = two_threads, .instruction_set = sv::InstructionSet::avx2}});
    }
    add_crowd("frame/shadowvol/moving-sides", {.capped = false});
    add_crowd("frame/shadowvol/moving-1-percent", {.stride = 100});
    add_crowd("frame/shadowvol/distinct", {.distinct = true})->Iterations(10);
    add_crowd(
        "frame/shadowvol-homogeneous/moving",
        {.config = {.jobs = two_threads, .streams = {.layout = sv::StreamLayout::homogeneous}}});

    for (const int threads : thread_counts()) {
        const std::string count = std::to_string(threads);
        add_crowd("threads/crowd/" + count, {.config = {.jobs = {.max_threads = threads}}});
        add("threads/torus-2000000/" + count, [=](benchmark::State& state) {
            run_huge_mesh(state, threads);
        })->UseManualTime();
    }
    for (const std::string& mesh : standard_set) {
        for (const bool capped : {false, true}) {
            add(paired_name("deform", "shadowvol", mesh, capped),
                [=](benchmark::State& state) { run_deforming(state, mesh, capped); });
        }
    }
    add("world/10000", [](benchmark::State& state) {
        run_world(state, 10'000, 26);
    })->UseManualTime();
    add("world/100000", [](benchmark::State& state) {
        run_world(state, 100'000, 256);
    })->UseManualTime();
}

void print_frames(const Table& table) {
    const auto frame = [&](const std::string& engine, const std::string& scene) {
        return table.ratio("frame/ogre/" + scene, "frame/" + engine + "/" + scene);
    };
    const double target = widest_set() == sv::InstructionSet::avx512 ? 40 : 25;
    Table::row("OGRE / ours: 1,000 moving, capped", frame("shadowvol", "moving"), target);
    Table::row("OGRE / ours: 1,000 moving, capped, avx2", frame("shadowvol-avx2", "moving"), 25);
    Table::row("OGRE / ours: 1,000 moving, sides", frame("shadowvol", "moving-sides"), target);
    Table::row("OGRE / ours: 1,000 moving, capped, homogeneous",
               frame("shadowvol-homogeneous", "moving"));
    Table::row("OGRE / ours: 1,000 distinct meshes, capped", frame("shadowvol", "distinct"));
    Table::row("all moving / 1% moving",
               table.ratio("frame/shadowvol/moving", "frame/shadowvol/moving-1-percent"), 20);
    for (const std::string scene : {"crowd", "torus-2000000"}) {
        for (const int threads : thread_counts()) {
            const std::string name = "threads/" + scene + "/";
            const std::string count = std::to_string(threads);
            Table::row((name + "1 / ").append(count),
                       threads > 1 ? table.ratio(name + "1", name + count) : none,
                       threads == 2 ? 1.8 : none);
        }
    }
    Table::row("world of 100,000 / of 10,000: time", table.ratio("world/100000", "world/10000"),
               none, 13);
    Table::row("world of 100,000 / of 10,000: memory",
               table.ratio("world/100000:heap_MB", "world/10000:heap_MB"), none, 13);
}

const Suite frame_suite(add_frame_benchmarks, print_frames);

} // namespace

std::vector<int> thread_counts() {
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    std::vector<int> counts;
    for (int threads = 1; threads < cores; threads *= 2) {
        counts.push_back(threads);
    }
    counts.push_back(cores);
    return counts;
}

} // namespace bench
