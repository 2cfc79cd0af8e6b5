#pragma once

#include "common/painter.hpp"

#include <shadowvol/gl.hpp>

#include <optional>

namespace sandbox {

namespace sv = shadowvol;

/// What the main thread tells the submission thread. It is each frame's payload, so it needs no
/// lock.
struct Overlay {
    int width = 0;
    int height = 0;
    sv::gl::DebugParts debug{};
    std::string status{};
    std::chrono::nanoseconds physics_time{};
};

/// Draws frames into a window, with their stage times on top. Only the submission thread uses it.
class Display {
public:
    /// Its callbacks refer to the display. `swap` shows what was drawn.
    sv::gl::Passes passes(std::function<void()> swap);
    sv::gl::StencilConfig stencil_config();

private:
    using Clock = std::chrono::steady_clock;

    std::string describe(const sv::Frame& frame, sv::gl::StencilPass& pass);
    void draw_text(const std::string& text, const Overlay& overlay) const;

    std::optional<demo::Painter> painter_;
    std::optional<demo::Program> text_program_;
    std::map<sv::Stage, Clock::duration> stage_times_;
    std::map<sv::LightId, Clock::duration> light_times_;
    Clock::time_point stage_start_;
    Clock::time_point last_present_ = Clock::now();
};

} // namespace sandbox
