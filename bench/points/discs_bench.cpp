// The sensor's soft shadows under the Sun's disc, beside Embree's from 64 stratified rays a pixel.

#include "points/disc_referee.hpp"
#include "points/terrains.hpp"
#include "sensor/embree_camera.hpp"
#include "table.hpp"

#include <shadowvol/sensor.hpp>

#include <tbb/parallel_for.h>

#include <random>

namespace bench::discs {
namespace {

constexpr int width = 1280;
constexpr int height = 720;
constexpr std::size_t pixels = std::size_t{width} * height;
constexpr int threads = 2;
constexpr double sun_radius = 0.53 / 2 * std::numbers::pi / 180;

sv::Light sun_at(const Scene& scene, std::size_t step) {
    sv::Light sun = scene.lights(step)[0];
    sun.angular_radius = sun_radius;
    return sun;
}

/// A scene that is lit by its sun alone.
Scene sunlit(const std::string& kind) {
    Scene scene = kind.ends_with("-terrain") ? make_surveyed_terrain(kind) : make_scene(kind);
    scene.lights = [all = scene.lights](std::size_t step) { return std::vector{all(step)[0]}; };
    return scene;
}

/// A row to an axis. Every pixel uses the same, which keeps packets tight.
using Rays = Eigen::Array<float, 3, Eigen::Dynamic, Eigen::RowMajor>;

Rays rays_toward(const sv::Light& sun, int count = 64) {
    return spiral_toward(sun, count).cast<float>();
}

/// From the eye to where a pixel's depth is 1.
sv::Vector3d way_through(const sv::View& view, std::size_t pixel) {
    const std::size_t row = pixel / width;
    const double x = (static_cast<double>(pixel % width) + 0.5) * 2 / width - 1;
    const double y = (static_cast<double>(row) + 0.5) * 2 / height - 1;
    return view.pose.linear() *
           sv::Vector3d(x / view.projection(0, 0), y / view.projection(1, 1), -1);
}

/// Soft shadows on the surfaces that an EmbreeCamera found. No ray goes below a horizon.
class SoftRays {
public:
    SoftRays(const EmbreeScene& scene, const sensing::EmbreeCamera& camera, const sv::View& view)
        : scene_(&scene), camera_(&camera), view_(view) {}

    /// Fills every `step`th pixel's share. Where eight `scouts` are given and agree, they decide.
    void cast(const Rays& rays, std::size_t step, std::span<float> shares,
              const Rays& scouts = {}) {
        const auto run = [&](const tbb::blocked_range<std::size_t>& range) {
            for (std::size_t i = range.begin(); i < range.end(); ++i) {
                float& found = shares[i * step] =
                    scouts.cols() > 0 ? share<8>(scouts, i * step) : 0.5F;
                if (found != 0 && found != 1) {
                    found =
                        setting_.packet == 8 ? share<8>(rays, i * step) : share<16>(rays, i * step);
                }
            }
        };
        arena_.execute([&] {
            tbb::parallel_for(tbb::blocked_range<std::size_t>(0, (pixels - 1) / step + 1, 64), run);
        });
    }

    /// Keeps the quickest kind of packet.
    void tune(const Rays& rays, std::span<float> shares) {
        embree::choose(setting_, [&] { cast(rays, 97, shares); });
    }

private:
    template <int size>
    [[nodiscard]] float share(const Rays& rays, std::size_t pixel) const {
        using Lanes = Eigen::Array<float, size, 1>;
        const float depth = camera_->depth[pixel];
        const Eigen::Vector3f normal = camera_->normals[pixel];
        if (depth == INFINITY || normal.dot(rays.col(0).matrix()) < -2 * sun_radius) {
            return 0;
        }
        const sv::Vector3d hit = view_.pose.translation() + depth * way_through(view_, pixel);
        const Eigen::Vector3f start = hit.cast<float>() + 1e-6F * depth * normal;
        int clear = 0;
        for (Eigen::Index first = 0; first < rays.cols(); first += size) {
            embree::Rays<size> packet{};
            const std::array origins{packet.org_x, packet.org_y, packet.org_z};
            const std::array directions{packet.dir_x, packet.dir_y, packet.dir_z};
            Lanes facing = Lanes::Zero();
            for (int axis = 0; axis < 3; ++axis) {
                Lanes::Map(origins[axis]).fill(start[axis]);
                Lanes::Map(directions[axis]) = Lanes::Map(&rays(axis, first));
                facing += normal[axis] * Lanes::Map(directions[axis]);
            }
            Lanes::Map(packet.tfar).fill(INFINITY);
            std::fill_n(packet.mask, size, ~0U);
            alignas(64) std::array<int, size> valid{};
            for (int i = 0; i < size; ++i) {
                valid[i] = facing[i] > 0 ? -1 : 0;
            }
            embree::occluded(scene_->get(), packet, valid.data(), setting_.coherent);
            for (int i = 0; i < size; ++i) {
                clear -= packet.tfar[i] < 0 ? 0 : valid[i];
            }
        }
        return static_cast<float>(clear) / static_cast<float>(rays.cols());
    }

    const EmbreeScene* scene_;
    const sensing::EmbreeCamera* camera_;
    sv::View view_;
    tbb::task_arena arena_{threads};
    embree::Setting setting_;
};

/// A service and a sensor, as a simulator would hold them.
struct SoftSensor {
    explicit SoftSensor(const Scene& given, double tolerance = sv::SensorConfig().disc_tolerance)
        : scene(&given), staged(given, width, height,
                                {.jobs = {.max_threads = threads}, .instruction_set = query_set}),
          sensor({.width = width,
                  .height = height,
                  .max_threads = threads,
                  .instruction_set = query_set,
                  .disc_tolerance = tolerance}) {}

    /// From poses to shares. With no depth, it finds the surfaces too.
    double time(std::size_t step, std::span<const float> depth = {}) {
        const std::vector<sv::Pose> poses = scene->poses(step);
        const sv::Light sun = sun_at(*scene, step);
        return seconds_of([&] {
            const sv::Frame frame = staged.snapshot(poses, {&sun, 1});
            depth.empty() ? sensor.render(frame, staged.view)
                          : sensor.render(frame, staged.view, depth);
            shares = sensor.shares(staged.lights[0]);
        });
    }

    const Scene* scene;
    StagedScene staged;
    sv::Sensor sensor;
    std::span<const float> shares;
};

using Images = std::map<std::string, std::span<const float>>;

/// An even sample of the pixels that are not plainly lit, or plainly dark, in every image.
std::vector<std::size_t> soft_pixels(const Images& images, std::span<const float> depth) {
    std::vector<std::size_t> soft;
    for (std::size_t i = 0; i < pixels; ++i) {
        const float plain = std::round(images.begin()->second[i]);
        if (depth[i] < INFINITY &&
            std::any_of(images.begin(), images.end(),
                        [&](const auto& image) { return image.second[i] != plain; })) {
            soft.push_back(i);
        }
    }
    std::vector<std::size_t> sample;
    std::mt19937 random(6); // Every run must get the same pixels.
    std::sample(soft.begin(), soft.end(), std::back_inserter(sample), 2000, random);
    return sample;
}

/// Errors are in hundredths of the disc, at the surfaces that Embree found.
void count_errors(benchmark::State& state, const Scene& scene, std::size_t step,
                  const sensing::EmbreeCamera& camera, const Images& images) {
    const std::vector<std::size_t> sample = soft_pixels(images, camera.depth);
    std::vector<Sighting> sightings;
    sightings.reserve(sample.size());
    for (const std::size_t pixel : sample) {
        sightings.push_back({way_through(scene.view(width, height), pixel),
                             scene.instances.size() == 1 ? 0 : camera.occluders[pixel],
                             camera.triangles[pixel]});
    }
    const std::vector<double> truth = true_shares(scene, step, sun_at(scene, step), sightings);
    for (const auto& [name, shares] : images) {
        double sum = 0;
        double over = 0;
        for (std::size_t i = 0; i < sample.size(); ++i) {
            const double error = 100 * std::abs(shares[sample[i]] - truth[i]);
            sum += error;
            over += error > 1 ? 1 : 0;
        }
        state.counters[name + "_error"] = sum / static_cast<double>(sample.size());
        state.counters[name + "_over_1"] = over / static_cast<double>(sample.size());
    }
}

void run_discs(benchmark::State& state, const std::string& kind) {
    const Scene scene = sunlit(kind);
    SoftSensor whole(scene);
    SoftSensor given(scene);
    EmbreeScene traced(scene, threads, query_set);
    sensing::EmbreeCamera camera(traced, scene.view(width, height), width, height, threads);
    SoftRays rays(traced, camera, scene.view(width, height));
    std::vector<float> theirs(pixels);
    std::vector<float> adaptive(pixels);
    camera.tune(scene.lights(0));
    rays.tune(rays_toward(sun_at(scene, 0)), theirs);
    whole.time(0); // Our trees are built here, as Embree's were beforehand.
    given.time(0, camera.depth);

    std::map<std::string, std::vector<double>> figures;
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        const std::vector<sv::Pose> poses = scene.poses(++step);
        const Rays toward = rays_toward(sun_at(scene, step));
        const double moving = seconds_of([&] { traced.set_poses(poses); });
        const double surfaces = seconds_of([&] { camera.find_surfaces(); });
        const double shadows = moving + seconds_of([&] { rays.cast(toward, 1, theirs); });
        figures["embree_shadows_ms"].push_back(1e3 * shadows);
        figures["embree_whole_ms"].push_back(1e3 * (surfaces + shadows));
        const Rays scouts = rays_toward(sun_at(scene, step), 8);
        figures["adaptive_ms"].push_back(1e3 * (moving + surfaces + seconds_of([&] {
                                                    rays.cast(toward, 1, adaptive, scouts);
                                                })));
        figures["shadows_ms"].push_back(1e3 * given.time(step, camera.depth));
        figures["whole_ms"].push_back(1e3 * whole.time(step));
        state.SetIterationTime(1e-3 * figures["whole_ms"].back());
    }
    for (const auto& [name, values] : figures) {
        state.counters[name] = median(values);
    }
    count_errors(state, scene, step, camera,
                 {{"embree", theirs},
                  {"adaptive", adaptive},
                  {"shadows", given.shares},
                  {"whole", whole.shares}});
}

void run_tolerance(benchmark::State& state, const std::string& kind, double tolerance) {
    const Scene scene = sunlit(kind);
    SoftSensor ours(scene, tolerance);
    std::size_t step = 0;
    ours.time(step);
    for ([[maybe_unused]] auto iteration : state) {
        state.SetIterationTime(ours.time(++step));
    }
}

/// Each kind, each disturbed, and the terrain as surveys give it.
std::vector<std::string> disc_kinds() {
    std::vector<std::string> kinds;
    for (const std::string kind : {"close", "field", "terrain", "foliage"}) {
        kinds.insert(kinds.end(), {kind, kind + disturbed});
    }
    kinds.insert(kinds.end(), terrain_kinds.begin(), terrain_kinds.end());
    return kinds;
}

void add_disc_benchmarks() {
    for (const std::string& kind : disc_kinds()) {
        add("discs/" + kind + "/embree", [=](benchmark::State& state) { run_discs(state, kind); })
            ->UseManualTime()
            ->Iterations(5);
    }
    for (const std::string& kind : scene_kinds) {
        for (const std::string tolerance : {"0.1", "0.01", "0.001"}) {
            add(("discs/" + kind).append("/tolerance/").append(tolerance),
                [=](benchmark::State& state) { run_tolerance(state, kind, std::stod(tolerance)); })
                ->UseManualTime()
                ->Iterations(7);
        }
    }
}

void print_discs(const Table& table) {
    const auto ratio = [&](const std::string& kind, const char* over, const char* under) {
        const std::string key = "discs/" + kind + "/embree:";
        return table.ratio(key + over, key + under);
    };
    const auto speedup = [&](const std::string& kind) {
        return ratio(kind, "embree_whole_ms", "whole_ms");
    };
    for (const std::string& kind : disc_kinds()) {
        Table::row("Embree / discs/" + kind, speedup(kind),
                   kind.starts_with("foliage") ? none : 10);
        Table::row("  given the depth image", ratio(kind, "embree_shadows_ms", "shadows_ms"));
        Table::row("  if it casts 64 rays only where 8 disagree",
                   ratio(kind, "adaptive_ms", "whole_ms"));
        Table::row("  our error over Embree's", ratio(kind, "whole_error", "embree_error"), none,
                   1);
    }
    double logs = 0;
    for (const std::string& kind : scene_kinds) {
        logs += std::log(std::min(speedup(kind), speedup(kind + disturbed)));
    }
    Table::row("Embree / discs, geometric mean of the worse of each pair",
               std::exp(logs / static_cast<double>(scene_kinds.size())), 18);
}

const Suite discs_suite(add_disc_benchmarks, print_discs);

} // namespace
} // namespace bench::discs
