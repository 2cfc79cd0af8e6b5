// What the frames cost to draw, on whichever GL device comes first.

#include "common/colour.hpp"
#include "common/painter.hpp"
#include "table.hpp"

#include <shadowvol/gl.hpp>

#include <optional>

namespace bench {
namespace {

const demo::FramebufferFormat screen{.width = 1280, .height = 720};

/// A field of 200 animals under the sun and two lamps, seen from among them at head height.
class Outdoors {
public:
    Outdoors(const sv::ServiceConfig& config, sv::StencilMethod method, bool bounded)
        : service(config) {
        std::vector<sv::MeshId> meshes(crowd_meshes.size());
        std::transform(
            crowd_meshes.begin(), crowd_meshes.end(), meshes.begin(),
            [&](const std::string& name) { return service.add_mesh(subject(name).edge_set); });
        const sv::MaterialId grey = service.add_material(demo::paint(0.6, 0.6, 0.6));
        for (const Body& body : bodies_) {
            ids_.push_back(service.add_occluder(
                {.mesh = meshes[body.mesh], .pose = body.pose(0), .material = grey}));
        }
        service.add_occluder({.mesh = service.add_mesh(demo::sheet().build()),
                              .pose = demo::place({0, 0, 0}, {40, 1, 40}),
                              .material = grey});
        for (const sv::Light& light :
             {sv::Light::directional({0.5, 0.7, 0.3}), sv::Light::point({4, 5, -8}, 14),
              sv::Light::point({-9, 5, -18}, 14)}) {
            service.add_light(demo::tinted(light, {0.6, 0.6, 0.6}));
        }
        service.add_view(
            {.pose = sv::look_at({0, 3.5, 6}, {0, 1, -10}),
             .projection = sv::perspective({.fov_y = 0.9, .aspect = 16.0 / 9.0, .z_near = 0.3}),
             .receivers =
                 bounded ? Eigen::AlignedBox3d(sv::Vector3d(-40, 0, -40), sv::Vector3d(40, 4, 40))
                         : Eigen::AlignedBox3d(),
             .method = method,
             .environment = demo::night()});
    }

    void move(std::size_t step) {
        for (std::size_t i = 0; i < ids_.size(); ++i) {
            service.set_pose(ids_[i], bodies_[i].pose(step));
        }
    }

    sv::Service service;

private:
    std::vector<Body> bodies_ = scatter(200, crowd_meshes.size());
    std::vector<sv::OccluderId> ids_;
};

/// Times uploading and every light's stencil pass, until the GPU is done. The host's own passes are
/// left out. A first frame is drawn whole, and compared with that of whichever of these ran first.
void run_stencil(benchmark::State& state, const sv::ServiceConfig& config, sv::StencilMethod method,
                 bool bounded) {
    Outdoors scene(config, method, bounded);
    const auto context = sv::gl::headless_context();
    context->make_current();
    sv::gl::StencilPass pass;
    const demo::Framebuffer target(screen);
    demo::Painter painter;
    const auto next_frame = [&](std::size_t step) {
        scene.move(step);
        scene.service.submit();
        sv::Frame frame = scene.service.frames().acquire();
        painter.draw_depth(frame, frame.views()[0]);
        glFinish();
        return frame;
    };
    {
        const sv::Frame frame = next_frame(0);
        for (const sv::FrameLight& light : frame.lights()) {
            pass.draw(frame, frame.views()[0].id, light.id);
            glEnable(GL_STENCIL_TEST);
            glStencilFunc(GL_EQUAL, 0, 0xff);
            painter.draw_lit(frame, frame.views()[0], light);
            glDisable(GL_STENCIL_TEST);
        }
        const std::vector<std::uint8_t> pixels = target.read_colour().pixels;
        static const std::vector<std::uint8_t> first_picture = pixels;
        double differing = 0.0;
        for (std::size_t i = 0; i < pixels.size(); i += 3) {
            differing += std::equal(&pixels[i], &pixels[i] + 3, &first_picture[i]) ? 0.0 : 1.0;
        }
        state.counters["differing_pixels"] = differing;
    }
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        const sv::Frame frame = next_frame(++step);
        time_manually(state, [&] {
            for (const sv::FrameLight& light : frame.lights()) {
                pass.draw(frame, frame.views()[0].id, light.id);
            }
            glFinish();
        });
    }
    state.counters["draw_calls"] = static_cast<double>(pass.stats().draw_calls);
    state.counters["uploaded_MB"] = static_cast<double>(pass.stats().uploaded_bytes) / 1e6;
}

/// Times submit() until the host's depth and every stencil are drawn. The counter is how much of
/// that the simulation thread was kept from other work.
void run_latency(benchmark::State& state, bool threaded) {
    Outdoors scene({}, sv::StencilMethod::automatic, true);
    std::optional<demo::Framebuffer> target;
    std::optional<demo::Painter> painter;
    const sv::gl::Passes passes{
        .start =
            [&] {
                target.emplace(screen);
                painter.emplace();
            },
        .depth = [&](const sv::Frame& frame,
                     const sv::FrameView& view) { painter->draw_depth(frame, view); },
        .lit = [](const sv::Frame&, const sv::FrameView&, const sv::FrameLight&) {},
        .present = [](const sv::Frame&, sv::gl::StencilPass&) { glFinish(); },
        .stop =
            [&] {
                painter.reset();
                target.reset();
            }};

    std::chrono::duration<double, std::micro> busy{};
    const auto run = [&](const std::function<void()>& draw, const std::function<void()>& wait) {
        scene.service.submit();
        draw();
        wait();
        std::size_t step = 0;
        for ([[maybe_unused]] auto iteration : state) {
            scene.move(++step);
            time_manually(state, [&] {
                const auto start = std::chrono::steady_clock::now();
                scene.service.submit();
                draw();
                busy += std::chrono::steady_clock::now() - start;
                wait();
            });
        }
    };
    auto context = sv::gl::headless_context();
    if (threaded) {
        sv::gl::SubmissionThread thread(scene.service, std::move(context), passes);
        run([] {}, [&] { thread.finish(); });
    } else {
        context->make_current();
        sv::gl::StencilPass pass;
        passes.start();
        run(
            [&] {
                const sv::Frame frame = scene.service.frames().acquire();
                passes.depth(frame, frame.views()[0]);
                for (const sv::FrameLight& light : frame.lights()) {
                    pass.draw(frame, frame.views()[0].id, light.id);
                }
                passes.present(frame, pass);
            },
            [] {});
        passes.stop();
    }
    state.counters["caller_busy_us"] = {busy.count(), benchmark::Counter::kAvgIterations};
}

void add_gl_benchmarks() {
    const auto add_gl = [](const std::string& name, std::function<void(benchmark::State&)> body) {
        add(name, std::move(body))->UseManualTime()->Iterations(3);
    };
    using enum sv::StencilMethod;
    add_gl("gl/automatic",
           [](benchmark::State& state) { run_stencil(state, {}, automatic, true); });
    add_gl("gl/automatic-without-receivers",
           [](benchmark::State& state) { run_stencil(state, {}, automatic, false); });
    add_gl("gl/unculled-z-fail", [](benchmark::State& state) {
        run_stencil(state, {.culling = {.by_light = false, .by_view = false}}, z_fail, false);
    });
    add_gl("gl/homogeneous", [](benchmark::State& state) {
        run_stencil(state, {.streams = {.layout = sv::StreamLayout::homogeneous}}, automatic, true);
    });
    add_gl("drawn/submission-thread", [](benchmark::State& state) { run_latency(state, true); });
    add_gl("drawn/same-thread", [](benchmark::State& state) { run_latency(state, false); });
}

void print_gl(const Table& table) {
    Table::row("GL time: unculled z-fail / automatic",
               table.ratio("gl/unculled-z-fail", "gl/automatic"), 2);
    Table::row("  pixels that differ, of 921,600",
               table.value("gl/unculled-z-fail:differing_pixels") +
                   table.value("gl/automatic:differing_pixels"));
    Table::row("GL time: unculled z-fail / automatic without View::receivers",
               table.ratio("gl/unculled-z-fail", "gl/automatic-without-receivers"));
    Table::row("GL time: homogeneous / compact", table.ratio("gl/homogeneous", "gl/automatic"));
    Table::row("submit to drawn: submission thread / same thread",
               table.ratio("drawn/submission-thread", "drawn/same-thread"));
    Table::row(
        "caller kept busy: same thread / submission thread",
        table.ratio("drawn/same-thread:caller_busy_us", "drawn/submission-thread:caller_busy_us"));
}

const Suite gl_suite(add_gl_benchmarks, print_gl);

} // namespace
} // namespace bench
