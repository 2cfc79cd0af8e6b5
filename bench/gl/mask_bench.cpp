// The whole time from poses to a mask that is read back, beside a shadow map's and Embree's.

#include "gl/shadow_map.hpp"
#include "sensor/embree_camera.hpp"
#include "table.hpp"

#include <shadowvol/gl.hpp>

#include <numeric>

namespace bench::masking {
namespace {

constexpr int width = 1280;
constexpr int height = 720;
constexpr std::size_t steps = 3;

/// A service and a mask, as a simulator would hold them. A context must be current.
struct Drawn {
    explicit Drawn(const Scene& given, sv::gl::MaskCounting counting = sv::gl::MaskCounting::gl)
        : scene(&given), staged(given, width, height), mask(width, height, {.counting = counting}) {
    }

    /// Returns the seconds taken.
    double draw(std::size_t step) {
        const std::vector<sv::Pose> poses = scene->poses(step);
        const std::vector<sv::Light> lights = scene->lights(step);
        return seconds_of([&] {
            mask.draw(pass, staged.frame(poses, lights), staged.view);
            mask.start_read();
            words = mask.finish_read();
        });
    }

    /// Every fragment of a mask but for its depth pass: against the sky, all pass the depth test.
    double fragments() {
        const demo::Framebuffer sky({width, height});
        glClear(GL_DEPTH_BUFFER_BIT);
        GLuint query = 0;
        GLuint64 count = 0;
        glGenQueries(1, &query);
        glBeginQuery(GL_SAMPLES_PASSED, query);
        mask.draw(pass, staged.frame(scene->poses(0), scene->lights(0)), staged.view,
                  sky.depth_texture());
        glEndQuery(GL_SAMPLES_PASSED);
        glGetQueryObjectui64v(query, GL_QUERY_RESULT, &count);
        glDeleteQueries(1, &query);
        return static_cast<double>(count);
    }

    const Scene* scene;
    StagedScene staged;
    sv::gl::StencilPass pass;
    sv::gl::ShadowMask mask;
    std::span<const std::uint32_t> words;
};

/// Embree's image, at first of the last step.
struct Traced {
    explicit Traced(const Scene& scene)
        : traced(scene, 2), camera(traced, scene.view(width, height), width, height, 2) {
        trace(scene, steps);
    }

    /// Returns the seconds taken.
    double trace(const Scene& scene, std::size_t step) {
        const std::vector<sv::Pose> poses = scene.poses(step);
        const std::vector<sv::Light> lights = scene.lights(step);
        return seconds_of([&] {
            traced.set_poses(poses);
            camera.find_surfaces();
            camera.find_shadows(lights);
        });
    }

    [[nodiscard]] double wrong(std::span<const std::uint32_t> words) const {
        return std::transform_reduce(words.begin(), words.end(), camera.mask.begin(), 0.0,
                                     std::plus(), std::not_equal_to());
    }

    EmbreeScene traced;
    sensing::EmbreeCamera camera;
};

void run_mask(benchmark::State& state, const std::string& kind, sv::gl::MaskCounting counting) {
    const Scene scene = make_scene(kind);
    const auto context = sv::gl::headless_context();
    context->make_current();
    Drawn drawn(scene, counting);
    drawn.draw(0);
    if (counting == sv::gl::MaskCounting::gl) {
        state.counters["Mfragments"] = drawn.fragments() / 1e6;
    }
    Traced rays(scene);
    rays.camera.tune(scene.lights(steps));
    std::vector<double> ratios;
    for ([[maybe_unused]] auto iteration : state) {
        const double time = drawn.draw(ratios.size() + 1);
        ratios.push_back(time / rays.trace(scene, ratios.size() + 1));
        state.SetIterationTime(time);
    }
    state.counters["over_embree"] = median(ratios);
    state.counters["wrong"] = rays.wrong(drawn.words);
}

void run_map(benchmark::State& state, const std::string& kind) {
    const Scene scene = make_scene(kind);
    const Traced reference(scene);
    const auto context = sv::gl::headless_context();
    context->make_current();
    const sv::gl::StencilPass loads_glew;
    ShadowMap map(scene, width, height, reference.camera.depth);
    std::span<const std::uint32_t> words;
    const auto draw = [&](std::size_t step) {
        const std::vector<sv::Pose> poses = scene.poses(step);
        std::vector<sv::Matrix4d> lights;
        for (const sv::Light& light : scene.lights(step)) {
            lights.push_back(map.fit(light));
        }
        return seconds_of([&] { words = map.draw(poses, lights); });
    };
    draw(0);
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        state.SetIterationTime(draw(++step));
    }
    state.counters["wrong"] = reference.wrong(words);
}

/// The lowest place two units above the terrain's near half that the sun reaches at no step.
sv::Vector3d place_in_shadow(const Scene& scene) {
    EmbreeScene traced(scene, 2);
    traced.set_poses(scene.poses(0));
    const auto is_shadowed = [&](const sv::Vector3f& spot, std::size_t step) {
        const sv::Vector3f sun = scene.lights(step)[0].position.head<3>().cast<float>();
        RTCRay ray{spot.x(), spot.y(), spot.z(), 0,   sun.x(), sun.y(),
                   sun.z(),  0,        INFINITY, ~0U, 0,       0};
        embree::occluded(traced.get(), ray);
        return ray.tfar < 0;
    };
    const sv::Pose pose = scene.poses(0)[0];
    sv::Vector3f eye = sv::Vector3f::Constant(INFINITY);
    for (const sv::Vector3f& point : scene.meshes[0]->points) {
        const sv::Vector3f spot =
            (pose * point.cast<double>() + sv::Vector3d(0, 2, 0)).cast<float>();
        // Well inside the shadow: a point two units higher is dark too.
        const sv::Vector3f above = spot + sv::Vector3f(0, 2, 0);
        if (spot.z() > 0 && std::abs(spot.x()) < 250 && spot.y() < eye.y() &&
            is_shadowed(above, 0) && is_shadowed(above, steps)) {
            eye = spot;
        }
    }
    return eye.cast<double>();
}

/// Forcing z-pass in shadow gives a wrong picture, at what the same view would cost in the light.
void run_in_shadow(benchmark::State& state) {
    Scene scene = make_scene("terrain");
    const sv::Vector3d eye = place_in_shadow(scene);
    scene.camera = sv::look_at(eye, eye + sv::Vector3d(0, 0, -1));
    const auto context = sv::gl::headless_context();
    context->make_current();
    Drawn shadowed(scene);
    Drawn as_if_lit(scene);
    sv::View view = scene.view(width, height);
    view.method = sv::StencilMethod::z_pass;
    as_if_lit.staged.service.set_view(as_if_lit.staged.view, view);
    shadowed.draw(0);
    as_if_lit.draw(0);
    std::vector<double> ratios;
    for ([[maybe_unused]] auto iteration : state) {
        const double time = shadowed.draw(ratios.size() + 1);
        ratios.push_back(time / as_if_lit.draw(ratios.size() + 1));
        state.SetIterationTime(time);
    }
    const Traced reference(scene);
    state.counters["over_lit"] = median(ratios);
    state.counters["wrong"] = reference.wrong(shadowed.words);
    state.counters["z_pass_wrong"] = reference.wrong(as_if_lit.words);
    if (reference.wrong(as_if_lit.words) < 10 * reference.wrong(shadowed.words)) {
        throw std::logic_error("z-pass is right, so the camera is not in shadow");
    }
}

void add_mask_benchmarks() {
    using sv::gl::MaskCounting;
    const auto timed = [](const std::string& name, std::function<void(benchmark::State&)> body) {
        add(name, std::move(body))->UseManualTime()->Iterations(steps);
    };
    for (const std::string& kind : scene_kinds) {
        timed("gl-mask/" + kind,
              [kind](benchmark::State& state) { run_mask(state, kind, MaskCounting::gl); });
        for (const std::string& scene : {kind, kind + disturbed}) {
            add("gl-mask/default/" + scene,
                [scene](benchmark::State& state) {
                    run_mask(state, scene, MaskCounting::automatic);
                })
                ->UseManualTime()
                ->Iterations(11);
        }
        timed("gl-map/" + kind, [kind](benchmark::State& state) { run_map(state, kind); });
    }
    timed("gl-mask/in-shadow", run_in_shadow);
}

void print_masks(const Table& table) {
    double logs = 0.0;
    for (const std::string& kind : scene_kinds) {
        double worse = none;
        for (const std::string& scene : {kind, kind + disturbed}) {
            const double speedup = 1.0 / table.value("gl-mask/default/" + scene + ":over_embree");
            Table::row("Embree / ShadowMask at its defaults, " + scene, speedup, 2);
            worse = std::fmin(worse, speedup);
        }
        logs += std::log(worse);
    }
    Table::row("  geometric mean of the worse of each pair",
               std::exp(logs / static_cast<double>(scene_kinds.size())), 3);
    for (const std::string& kind : scene_kinds) {
        Table::row("GL mask / shadow map, " + kind + ": time",
                   table.ratio("gl-mask/" + kind, "gl-map/" + kind));
        Table::row("  the mask's time / Embree's whole image",
                   table.value("gl-mask/" + kind + ":over_embree"));
        Table::row("  wrong pixels of the mask", table.value("gl-mask/" + kind + ":wrong"));
        Table::row("  wrong pixels of the map", table.value("gl-map/" + kind + ":wrong"));
        Table::row("  millions of fragments in the mask",
                   table.value("gl-mask/" + kind + ":Mfragments"));
    }
    Table::row("GL mask: camera in shadow / in the light",
               table.value("gl-mask/in-shadow:over_lit"), none, 1.3);
}

const Suite mask_suite(add_mask_benchmarks, print_masks);

} // namespace
} // namespace bench::masking
