// shadowvol-render: a model in, a shadowed picture out, through the public API alone.

#include "common/painter.hpp"
#include "render/report.hpp"

#include <shadowvol/gl.hpp>

#include <cstdio>

namespace render {
namespace {

/// The host's side of the submission thread. The picture is antialiased and the mask is not, so
/// each has a view and a framebuffer; the two share their silhouettes.
class Canvas {
public:
    static constexpr std::uint64_t mask_view = 1;

    explicit Canvas(const Options& options) : options_(&options) {}

    sv::gl::Passes passes() {
        return {.start = [this] { start(); },
                .depth =
                    [this](const sv::Frame& frame, const sv::FrameView& view) {
                        (view.user_data == mask_view ? mask_target_ : picture_target_)->bind();
                        painter_->draw_depth(frame, view);
                    },
                .lit =
                    [this](const sv::Frame& frame, const sv::FrameView& view,
                           const sv::FrameLight& light) {
                        if (view.user_data != mask_view) {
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
                        picture_target_.reset();
                        mask_target_.reset();
                    }};
    }

    sv::DepthConvention depth = sv::DepthConvention::minus_one_to_one;
    demo::Image picture;
    demo::Image mask;
    sv::FrameStats frame_stats;
    sv::gl::StencilStats gl_stats;

private:
    void start() {
        // Creating the stencil pass has loaded GLEW, which this program shares with the library.
        GLint major = 0;
        GLint minor = 0;
        glGetIntegerv(GL_MAJOR_VERSION, &major);
        glGetIntegerv(GL_MINOR_VERSION, &minor);
        if (10 * major + minor >= 45) {
            depth = sv::DepthConvention::one_to_zero;
        }
        demo::FramebufferFormat format{options_->width, options_->height, 0, GL_DEPTH32F_STENCIL8};
        if (!options_->mask.empty()) {
            mask_target_.emplace(format);
        }
        format.samples = 4;
        picture_target_.emplace(format);
        painter_.emplace();
    }

    void read_mask() {
        mask = demo::read_viewport(GL_STENCIL_INDEX);
        std::vector<float> depths(mask.pixels.size());
        glReadPixels(0, 0, mask.width, mask.height, GL_DEPTH_COMPONENT, GL_FLOAT, depths.data());
        const float sky = depth == sv::DepthConvention::one_to_zero ? 0.0F : 1.0F;
        for (std::size_t i = 0; i < depths.size(); ++i) {
            mask.pixels[i] = mask.pixels[i] == 0 || depths[i] == sky ? 255 : 0;
        }
    }

    void present(const sv::Frame& frame, sv::gl::StencilPass& pass) {
        const auto wants = [&](const char* part) {
            return options_->debug.contains(part) || options_->debug.contains("all");
        };
        frame_stats = frame.stats();
        gl_stats = pass.stats();
        picture_target_->bind();
        pass.draw_debug(
            frame, frame.views().front().id, frame.lights().front().id,
            {wants("silhouette"), wants("sides"), wants("cap"), wants("boot"), wants("defects")});
        picture = picture_target_->read_colour();
    }

    const Options* options_;
    std::optional<demo::Painter> painter_;
    std::optional<demo::Framebuffer> picture_target_;
    std::optional<demo::Framebuffer> mask_target_;
};

void run(const Options& options) {
    sv::Service service({.jobs = {.max_threads = options.threads}});
    const Stage stage(options, service);
    Canvas canvas(options);
    sv::gl::SubmissionThread thread(service, sv::gl::headless_context(), canvas.passes());

    sv::View view = stage.view(canvas.depth);
    service.add_view(view);
    if (!options.mask.empty()) {
        view.user_data = Canvas::mask_view;
        service.add_view(view);
    }
    const auto start = std::chrono::steady_clock::now();
    service.wait(service.submit());
    thread.stop();
    const auto elapsed = std::chrono::steady_clock::now() - start;

    demo::write_png(options.out, canvas.picture);
    if (!options.mask.empty()) {
        demo::write_png(options.mask, canvas.mask);
    }
    for (const Prop& prop : stage.props()) {
        print_report(prop);
    }
    print_frame(canvas.frame_stats, canvas.gl_stats, elapsed);
    std::printf("wrote %s\n", options.out.c_str());
}

} // namespace
} // namespace render

int main(int argc, char** argv) {
    try {
        if (const auto options = render::parse_options(argc, argv)) {
            render::run(*options);
        }
        return 0;
    } catch (const std::exception& error) {
        // Assimp quotes the file in some messages, control characters and all.
        std::string message = error.what();
        std::replace_if(
            message.begin(), message.end(), [](unsigned char c) { return c < ' '; }, ' ');
        std::fprintf(stderr, "shadowvol-render: %s\n", message.c_str());
        return 1;
    }
}
