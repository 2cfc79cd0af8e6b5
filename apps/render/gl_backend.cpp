// Draws with the stencil pass, as a host engine would.

#include "common/painter.hpp"
#include "render/backend.hpp"
#include "render/film.hpp"

#include <shadowvol/gl.hpp>

#include <deque>

namespace render {
namespace {

/// The host's side of the submission thread. Each view has a framebuffer, whose index is its
/// user_data: first the picture's, one if it is multisampled and else one for each exposure, and
/// then the mask's, which is not antialiased. They all share their silhouettes.
class Canvas {
public:
    explicit Canvas(const Options& options) : options_(&options) {}

    sv::gl::Passes passes() {
        return {.start = [this] { start(); },
                .depth =
                    [this](const sv::Frame& frame, const sv::FrameView& view) {
                        targets_.at(view.user_data).bind();
                        painter_->draw_depth(frame, view);
                    },
                .lit =
                    [this](const sv::Frame& frame, const sv::FrameView& view,
                           const sv::FrameLight& light) {
                        if (view.user_data < exposures_) {
                            painter_->draw_lit(frame, view, light);
                        } else if (light.id == frame.lights().front().id) {
                            read_mask();
                        }
                    },
                .present = [this](const sv::Frame& frame,
                                  sv::gl::StencilPass& pass) { present(frame, pass); },
                .stop =
                    [this] {
                        painter_.reset();
                        targets_.clear();
                    }};
    }

    /// Call it once the thread has started.
    void add_views(const Stage& stage, sv::Service& service) const {
        sv::View view = stage.view(depth_);
        for (; view.user_data < targets_.size(); ++view.user_data) {
            const bool shifted = film_ && view.user_data < exposures_;
            service.add_view(shifted ? film_->shifted(view, static_cast<int>(view.user_data))
                                     : view);
        }
    }

    Shot shot;

private:
    void start() {
        // Creating the stencil pass has loaded GLEW, which this program shares with the library.
        const auto integer = [](GLenum name) {
            GLint value = 0;
            glGetIntegerv(name, &value);
            return value;
        };
        if (10 * integer(GL_MAJOR_VERSION) + integer(GL_MINOR_VERSION) >= 45) {
            depth_ = sv::DepthConvention::one_to_zero;
        }
        demo::FramebufferFormat format{options_->width, options_->height, 4, GL_DEPTH32F_STENCIL8};
        if (std::min(integer(GL_MAX_SAMPLES), integer(GL_MAX_DEPTH_TEXTURE_SAMPLES)) < 4) {
            film_.emplace(format.width, format.height);
            exposures_ = Film::exposures;
            format.samples = 0;
        }
        while (targets_.size() < exposures_) {
            targets_.emplace_back(format);
        }
        if (!options_->mask.empty()) {
            format.samples = 0;
            targets_.emplace_back(format);
        }
        painter_.emplace();
        const sv::gl::Renderer renderer = sv::gl::current_renderer();
        shot.backend = "gl, on " + renderer.name;
        shot.software_gl = renderer.software;
    }

    void read_mask() {
        demo::Image& mask = shot.mask = demo::read_viewport(GL_STENCIL_INDEX);
        std::vector<float> depths(mask.pixels.size());
        glReadPixels(0, 0, mask.width, mask.height, GL_DEPTH_COMPONENT, GL_FLOAT, depths.data());
        const float sky = depth_ == sv::DepthConvention::one_to_zero ? 0.0F : 1.0F;
        for (std::size_t i = 0; i < depths.size(); ++i) {
            mask.pixels[i] = mask.pixels[i] == 0 || depths[i] == sky ? 255 : 0;
        }
    }

    void present(const sv::Frame& frame, sv::gl::StencilPass& pass) {
        const auto wants = [&](const char* part) {
            return options_->debug.contains(part) || options_->debug.contains("all");
        };
        shot.stats = frame.stats();
        shot.gl_calls = pass.stats().draw_calls;
        for (std::size_t i = 0; i < exposures_; ++i) {
            targets_[i].bind();
            pass.draw_debug(frame, frame.views()[i].id, frame.lights().front().id,
                            {wants("silhouette"), wants("sides"), wants("cap"), wants("boot"),
                             wants("defects")});
            shot.picture = targets_[i].read_colour();
            if (film_) {
                film_->expose(shot.picture);
            }
        }
        if (film_) {
            shot.picture = film_->developed();
        }
    }

    const Options* options_;
    sv::DepthConvention depth_ = sv::DepthConvention::minus_one_to_one;
    std::optional<Film> film_; ///< For a driver that cannot multisample.
    std::size_t exposures_ = 1;
    std::optional<demo::Painter> painter_;
    std::deque<demo::Framebuffer> targets_;
};

} // namespace

Shot draw_with_gl(const Options& options, const Stage& stage, sv::Service& service) {
    std::unique_ptr<sv::gl::Context> context;
    try {
        context = sv::gl::headless_context();
    } catch (const sv::Error& error) {
        throw NoGl(error.what());
    }
    Canvas canvas(options);
    sv::gl::SubmissionThread thread(service, std::move(context), canvas.passes());
    canvas.add_views(stage, service);
    const auto start = std::chrono::steady_clock::now();
    service.wait(service.submit());
    thread.stop();
    canvas.shot.time = std::chrono::steady_clock::now() - start;
    return std::move(canvas.shot);
}

} // namespace render
