// Scattered points on a terrain, beside Embree's rays from the same points.

#include "embree_scene.hpp"
#include "measures.hpp"
#include "table.hpp"

#include <shadowvol/point_query.hpp>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <random>

namespace bench::points {
namespace {

constexpr std::size_t point_count = 100'000;

struct Scattered {
    explicit Scattered(const Scene& scene) {
        const Subject& ground = *scene.meshes[0];
        const sv::Pose pose = scene.poses(0)[0];
        std::mt19937 random(5); // Every run must get the same points.
        std::uniform_real_distribution<double> share(0, 0.5);
        while (points.size() < point_count) {
            const std::size_t first = 3 * (random() % ground.triangles());
            const auto corner = [&](std::size_t c) -> sv::Vector3d {
                return pose * ground.points[ground.indices[first + c]].cast<double>();
            };
            const sv::Vector3d ab = corner(1) - corner(0);
            const sv::Vector3d ac = corner(2) - corner(0);
            const double along_ab = share(random);
            points.emplace_back(corner(0) + along_ab * ab + share(random) * ac);
            const sv::Vector3d normal = ab.cross(ac).normalized();
            normals.emplace_back(normal.y() > 0 ? normal : -normal);
        }
    }

    std::vector<sv::Vector3d> points;
    std::vector<sv::Vector3d> normals;
};

/// Casts the rays of a run of points, none from a surface turned away: one by one, or as a stream.
void cast_run(RTCScene scene, const Scattered& from, const sv::Vector3d& sun,
              const tbb::blocked_range<std::size_t>& run, bool stream, std::span<float> shares) {
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    std::array<RTCRay, 256> rays;
    std::array<std::size_t, 256> owners;
    unsigned count = 0;
    for (std::size_t i = run.begin(); i < run.end(); ++i) {
        shares[i] = 0;
        if (from.normals[i].dot(sun) > 0) {
            const sv::Vector3f start = (from.points[i] + 3e-4 * from.normals[i]).cast<float>();
            const sv::Vector3f way = sun.cast<float>();
            rays[count] = {start.x(), start.y(), start.z(), 0,   way.x(), way.y(),
                           way.z(),   0,         INFINITY,  ~0U, 0,       0};
            owners[count++] = i;
        }
    }
    if (stream) {
        rtcOccluded1M(scene, &context, rays.data(), count, sizeof(RTCRay));
    }
    for (unsigned i = 0; i < count; ++i) {
        if (!stream) {
            rtcOccluded1(scene, &context, &rays[i]);
        }
        shares[owners[i]] = rays[i].tfar < 0 ? 0.0F : 1.0F;
    }
}

/// Our time runs from moving the sun. Embree's is that of the quicker of its two ways.
void run_points(benchmark::State& state, bool high_sun, int threads) {
    Scene scene = make_scene("terrain");
    scene.lights = [high_sun, low = scene.lights](std::size_t step) {
        const sv::Vector3d toward = low(step)[0].position.head<3>();
        return std::vector{sv::Light::directional(toward + sv::Vector3d(0, high_sun ? 0.9 : 0, 0))};
    };
    const Scattered scattered(scene);
    const EmbreeScene traced(scene, threads, query_set);
    tbb::task_arena arena(threads);
    StagedScene staged(scene, 1, 1,
                       {.jobs = {.max_threads = threads}, .instruction_set = query_set});
    staged.service.remove(staged.view);
    sv::PointQuery query({.max_threads = threads, .instruction_set = query_set});
    const std::vector<sv::Pose> poses = scene.poses(0);
    std::vector<float> ours(point_count);
    std::vector<float> theirs(point_count);
    const auto our_time = [&](const sv::Light& sun) {
        return seconds_of([&] {
            query.shares(staged.frame(poses, {&sun, 1}), staged.lights[0], scattered.points, ours,
                         scattered.normals);
        });
    };
    const auto their_time = [&](const sv::Light& sun, bool stream) {
        const auto cast = [&](const tbb::blocked_range<std::size_t>& run) {
            cast_run(traced.get(), scattered, sun.position.head<3>(), run, stream, theirs);
        };
        return seconds_of([&] {
            arena.execute([&] {
                tbb::parallel_for(tbb::blocked_range<std::size_t>(0, point_count, 256), cast,
                                  tbb::simple_partitioner());
            });
        });
    };

    // Nothing is set up for this first call. Embree's tree was built beforehand.
    state.counters["first_ms"] = 1e3 * our_time(scene.lights(0)[0]);
    std::map<std::string, std::vector<double>> figures;
    sv::Light sun;
    for ([[maybe_unused]] auto iteration : state) {
        sun = scene.lights(1 + figures["ours_ms"].size())[0];
        sun.angular_radius = 0.00465;
        figures["disc_ms"].push_back(1e3 * our_time(sun));
        sun.angular_radius = 0;
        figures["stream_ms"].push_back(1e3 * their_time(sun, true));
        figures["rays_ms"].push_back(1e3 * their_time(sun, false));
        figures["ours_ms"].push_back(1e3 * our_time(sun));
        state.SetIterationTime(1e-3 * figures["ours_ms"].back());
    }
    for (const auto& [name, values] : figures) {
        state.counters[name] = median(values);
    }
    state.counters["embree_ms"] =
        std::min(median(figures["stream_ms"]), median(figures["rays_ms"]));
    state.counters["differing"] = std::transform_reduce(ours.begin(), ours.end(), theirs.begin(),
                                                        0.0, std::plus(), std::not_equal_to());
    const sv::Frame frame = staged.frame(poses, {&sun, 1});
    const double singly = seconds_of([&] {
        for (std::size_t i = 0; i < point_count; ++i) {
            ours[i] =
                query.share(frame, staged.lights[0], scattered.points[i], scattered.normals[i]);
        }
    });
    state.counters["single_us"] = 1e6 * singly / point_count;
}

/// The sun is 5 degrees up, or 45.
const std::vector<std::string> point_runs{"points/low-sun/1", "points/low-sun/2",
                                          "points/high-sun/1", "points/high-sun/2"};

void add_point_benchmarks() {
    for (const std::string& name : point_runs) {
        add(name,
            [&](benchmark::State& state) {
                run_points(state, name.starts_with("points/high"), name.back() - '0');
            })
            ->UseManualTime()
            ->Iterations(7);
    }
}

void print_points(const Table& table) {
    for (const std::string& name : point_runs) {
        Table::row("Embree / " + name, table.ratio(name + ":embree_ms", name + ":ours_ms"), 1);
        Table::row("  a new query's first call",
                   table.ratio(name + ":embree_ms", name + ":first_ms"), 1);
    }
}

const Suite points_suite(add_point_benchmarks, print_points);

} // namespace
} // namespace bench::points
