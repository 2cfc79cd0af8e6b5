#include "sandbox/display.hpp"

#include "shaders.hpp"

#include <stb_easy_font.h>

#include <iomanip>
#include <sstream>

namespace sandbox {

sv::gl::Passes Display::passes(std::function<void()> swap) {
    return {.start =
                [this] {
                    painter_.emplace();
                    text_program_.emplace(demo::shaders::text_vert, demo::shaders::text_frag);
                },
            .depth =
                [this](const sv::Frame& frame, const sv::FrameView& view) {
                    const auto& overlay = std::any_cast<const Overlay&>(frame.payload());
                    glViewport(0, 0, overlay.width, overlay.height);
                    painter_->draw_depth(frame, view);
                },
            .lit = [this](const sv::Frame& frame, const sv::FrameView& view,
                          const sv::FrameLight& light) { painter_->draw_lit(frame, view, light); },
            .present =
                [this, swap = std::move(swap)](const sv::Frame& frame, sv::gl::StencilPass& pass) {
                    const auto& overlay = std::any_cast<const Overlay&>(frame.payload());
                    const std::string text = overlay.status + describe(frame, pass);
                    pass.draw_debug(frame, frame.views()[0].id, frame.lights()[0].id,
                                    overlay.debug);
                    draw_text(text, overlay);
                    swap();
                },
            .stop =
                [this] {
                    painter_.reset();
                    text_program_.reset();
                }};
}

sv::gl::StencilConfig Display::stencil_config() {
    return {.time_lights = true,
            .profiler = {.begin = [this](sv::Stage, std::uint64_t) { stage_start_ = Clock::now(); },
                         .end =
                             [this](sv::Stage stage, std::uint64_t) {
                                 stage_times_[stage] += Clock::now() - stage_start_;
                             }}};
}

std::string Display::describe(const sv::Frame& frame, sv::gl::StencilPass& pass) {
    std::ostringstream text;
    const auto add = [&](const char* name, Clock::duration time) {
        text << "   " << name << ' ' << std::fixed << std::setprecision(2)
             << std::chrono::duration<double, std::milli>(time).count();
    };
    const sv::FrameStats& stats = frame.stats();
    text << '\n'
         << stats.computed_silhouettes << " volumes computed, " << stats.cached_silhouettes
         << " cached, " << stats.culled_pairs << " culled;   " << stats.z_pass_draws << " z-pass, "
         << stats.z_fail_draws << " z-fail, " << pass.stats().draw_calls << " GL calls";
    text << "\nmain thread, ms:";
    add("physics", std::any_cast<const Overlay&>(frame.payload()).physics_time);
    add("snapshot", stats.times.snapshot);
    text << "\njobs, ms:";
    add("cull", stats.times.cull);
    add("deform", stats.times.deform);
    add("silhouettes", stats.times.silhouettes);
    add("publish", stats.times.publish);
    text << "\nGL thread, ms:";
    for (auto& [stage, time] : stage_times_) {
        add(sv::to_string(stage), std::exchange(time, {}));
    }
    const Clock::time_point now = Clock::now();
    add("frame", now - std::exchange(last_present_, now));
    text << "\nGPU, ms:";
    for (const sv::gl::LightTime& light : pass.take_light_times()) {
        light_times_[light.light] = light.time;
    }
    for (const auto& [light, time] : light_times_) {
        add("light", time);
    }
    return text.str();
}

void Display::draw_text(const std::string& text, const Overlay& overlay) const {
    // The font writes quads whose vertices are a position, then a colour.
    std::vector<Eigen::Vector4f> vertices(100 * text.size());
    const int quads = stb_easy_font_print(4, 4, std::string(text).data(), nullptr, vertices.data(),
                                          static_cast<int>(as_bytes(std::span(vertices)).size()));
    std::vector<sv::Vector3f> points;
    std::vector<std::uint32_t> indices;
    for (std::uint32_t i = 0; i < 4U * quads; ++i) {
        points.emplace_back(vertices[i].head<3>());
        if (i % 4 == 0) {
            indices.insert(indices.end(), {i, i + 1, i + 2, i, i + 2, i + 3});
        }
    }
    const demo::Geometry glyphs(as_bytes(std::span(points)), indices);
    const float zoom = overlay.height < 1000 ? 1.0F : 2.0F;
    glDisable(GL_DEPTH_TEST);
    glDisable(GL_BLEND);
    text_program_->use();
    glUniform2f(text_program_->uniform("scale"), 2 * zoom / static_cast<float>(overlay.width),
                -2 * zoom / static_cast<float>(overlay.height));
    for (const float brightness : {0.0F, 1.0F}) {
        glUniform1f(text_program_->uniform("brightness"), brightness);
        glyphs.draw();
    }
}

} // namespace sandbox
