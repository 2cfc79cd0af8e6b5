#include "support/rig.hpp"
#include "support/world.hpp"

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <set>

namespace test {
namespace {

using demo::place;
using enum sv::ErrorCode;

/// A host's own context, with a pixel buffer as its default framebuffer.
class HostContext final : public sv::gl::Context {
public:
    HostContext(int width, int height)
        : display_(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr)) {
        const std::array wanted{EGL_SURFACE_TYPE,
                                EGL_PBUFFER_BIT,
                                EGL_RENDERABLE_TYPE,
                                EGL_OPENGL_BIT,
                                EGL_RED_SIZE,
                                8,
                                EGL_DEPTH_SIZE,
                                24,
                                EGL_STENCIL_SIZE,
                                8,
                                EGL_NONE};
        const std::array size{EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};
        EGLConfig config = nullptr;
        EGLint count = 0;
        eglInitialize(display_, nullptr, nullptr);
        eglBindAPI(EGL_OPENGL_API);
        eglChooseConfig(display_, wanted.data(), &config, 1, &count);
        surface_ = eglCreatePbufferSurface(display_, config, size.data());
        context_ = eglCreateContext(display_, config, EGL_NO_CONTEXT, nullptr);
    }

    ~HostContext() override {
        eglDestroyContext(display_, context_);
        eglDestroySurface(display_, surface_);
    }

    void make_current() override { eglMakeCurrent(display_, surface_, surface_, context_); }
    void release() noexcept override {
        eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    }

private:
    EGLDisplay display_;
    EGLSurface surface_;
    EGLContext context_;
};

/// Draws a stereo pair under two lights, and expects the lit pass to reach the right pixels.
void expect_lit_pixels(std::unique_ptr<sv::gl::Context> context, bool offscreen) {
    const Scene left =
        on_floor({{demo::torus(24, 10), place({0, 0.3, 0}, {1, 1, 1}, {0.4, 0, 0})}});
    Scene right = left;
    right.view.pose.translate(Eigen::Vector3d(0.5, 0, 0));
    Staged staged(left, lamp);
    staged.service.add_view(right.view);
    staged.service.add_light(sv::Light::point({0, 2, 1}, 4.5));
    staged.service.add_light(sv::Light::point({500, 0, 0}, 1));

    std::optional<demo::Framebuffer> target;
    std::optional<DepthPass> depth_pass;
    std::set<sv::Stage> stages;
    int images = 0;
    const sv::gl::Passes host{
        .start =
            [&] {
                fail_on_gl_errors();
                if (offscreen) {
                    target.emplace(demo::FramebufferFormat{left.width, left.height});
                }
                depth_pass.emplace(left);
            },
        .depth = [&](const sv::Frame&, const sv::FrameView& view) { depth_pass->draw(view); },
        .lit =
            [&](const sv::Frame&, const sv::FrameView& view, const sv::FrameLight& light) {
                // Drawn in white through the tests that the thread has set.
                depth_pass->draw(view);
                demo::Image dark{left.width, left.height};
                const std::vector<std::uint8_t> rgb = demo::read_viewport(GL_RGB).pixels;
                for (std::size_t i = 0; i < rgb.size(); i += 3) {
                    dark.pixels.push_back(255 - rgb[i]);
                }
                EXPECT_TRUE(
                    passes(Referee(view.id == staged.view ? left : right, light).judge(dark)));
                glDisable(GL_STENCIL_TEST);
                depth_pass->draw(view);
                ++images;
            },
        .stop =
            [&] {
                depth_pass.reset();
                target.reset();
            }};
    sv::gl::SubmissionThread thread(
        staged.service, std::move(context), host,
        {.profiler = {.begin = [&](sv::Stage stage, std::uint64_t) { stages.insert(stage); }}});
    staged.service.submit();
    thread.finish();
    EXPECT_EQ(images, 4);
    EXPECT_EQ(stages, (std::set{sv::Stage::upload, sv::Stage::depth_pass, sv::Stage::stencil,
                                sv::Stage::lit_pass}));
}

TEST(SubmissionThread, DrawsWithItsHeadlessContext) {
    expect_lit_pixels(sv::gl::headless_context({.debug = true}), true);
}

TEST(SubmissionThread, DrawsWithTheHostsContext) {
    expect_lit_pixels(std::make_unique<HostContext>(Scene().width, Scene().height), false);
}

TEST(SubmissionThread, ReportsTheLibrarysOwnErrors) {
    SmallWorld world(sv::ServiceConfig{});
    const auto starting = [&](const sv::gl::Passes& host, const sv::gl::StencilConfig& config) {
        return [&world, host, config] {
            sv::gl::SubmissionThread(world.service, sv::gl::headless_context(), host, config);
        };
    };
    EXPECT_TRUE(throws(invalid_argument, {"stencil_mask"}, starting({}, {.stencil_mask = 0})));
    EXPECT_TRUE(throws(callback_failed, {"Passes.start"},
                       starting({.start = [] { throw std::bad_cast(); }}, {})));
    EXPECT_TRUE(throws(invalid_argument, {"without Passes.depth"},
                       starting({.lit = [](const auto&...) {}}, {})));
    EXPECT_TRUE(throws(invalid_argument, {"context is null"},
                       [&] { sv::gl::SubmissionThread(world.service, nullptr, {}); }));

    // The depth pass binds no framebuffer.
    sv::gl::SubmissionThread thread(world.service, sv::gl::headless_context(),
                                    {.depth = [](const auto&...) {}, .lit = [](const auto&...) {}});
    world.service.submit();
    EXPECT_TRUE(throws(unsupported, {"incomplete"}, [&] { thread.finish(); }));
}

// Meson runs this alone, with Mesa held to OpenGL 3.1.
TEST(OldGl, IsRefusedByName) {
    HostContext context(8, 8);
    context.make_current();
    EXPECT_TRUE(
        throws(unsupported, {"version is \"3.1", "3.3 or later"}, [] { sv::gl::StencilPass(); }));
    EXPECT_TRUE(throws(unsupported, {"no EGL device offers OpenGL 3.3"},
                       [] { static_cast<void>(sv::gl::headless_context()); }));
    context.release();
}

} // namespace
} // namespace test
