// The sandbox in a real window. Meson runs this under Xvfb.

#include "sandbox/app.hpp"
#include "support/rig.hpp"

#include <future>

// After GoogleTest and Eigen, which use names that X11 defines as macros.
#include <X11/extensions/XTest.h>
#include <X11/keysym.h>

namespace test {
namespace {

/// The mouse and keyboard of the X server.
class User {
public:
    void click(unsigned button, bool down) const {
        XTestFakeButtonEvent(display_.get(), button, down ? 1 : 0, 0);
        XSync(display_.get(), 0);
    }
    void point(int x, int y) const {
        XTestFakeMotionEvent(display_.get(), 0, x, y, 0);
        XSync(display_.get(), 0);
    }
    void type(KeySym key) const {
        for (const int down : {1, 0}) {
            XTestFakeKeyEvent(display_.get(), XKeysymToKeycode(display_.get(), key), down, 0);
        }
        XSync(display_.get(), 0);
    }

private:
    std::unique_ptr<Display, decltype(&XCloseDisplay)> display_{XOpenDisplay(nullptr),
                                                                XCloseDisplay};
};

/// Ticks until `done`, and returns whether it ever was.
bool tick_until(sandbox::App& app, const std::function<bool()>& done) {
    for (int ticks = 0; ticks < 3000; ++ticks) {
        app.tick();
        if (done()) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return false;
}

TEST(Sandbox, AFrameTakenInMotionMatchesRayCastingOfItsOwnStep) {
    // EGL keeps Mesa loaded for good. Unloaded with the window, its globals would look like leaks.
    ASSERT_TRUE(sv::gl::headless_context());
    constexpr std::uint64_t chosen = 20;
    std::promise<void> started;
    std::promise<void> overtaken;
    std::promise<std::vector<demo::Image>> drawn;
    std::vector<demo::Image> stencils;
    const auto instrument = [&](sv::gl::Passes& passes) {
        const sv::gl::Passes own = passes;
        passes.depth = [&, own](const sv::Frame& frame, const sv::FrameView& view) {
            if (frame.number() == chosen) {
                started.set_value();
                overtaken.get_future().wait();
            }
            own.depth(frame, view);
        };
        passes.lit = [&, own](const sv::Frame& frame, const auto& view, const auto& light) {
            own.lit(frame, view, light);
            if (frame.number() == chosen) {
                stencils.push_back(demo::read_viewport(GL_STENCIL_INDEX));
            }
            if (frame.number() == chosen && light.id == frame.lights().back().id) {
                drawn.set_value(stencils);
            }
        };
        passes.start = [own] {
            own.start();
            fail_on_gl_errors();
        };
    };
    sandbox::App app({.instrument = instrument});
    const auto scene_now = [&] {
        return Scene{{{app.world().flattened()}}, app.view(), 1280, 720};
    };
    while (app.tick() < chosen) {
    }
    const Scene scene = scene_now();
    const std::vector<sv::Light> lights = app.world().lights();

    // The physics moves on while the chosen frame is being drawn.
    started.get_future().wait();
    app.tick();
    const Scene next_scene = scene_now();
    app.tick();
    overtaken.set_value();

    const std::vector<demo::Image> images = drawn.get_future().get();
    ASSERT_EQ(images.size(), lights.size());
    for (std::size_t i = 0; i < lights.size(); ++i) {
        const Score score = Referee(scene, lights[i]).judge(images[i]);
        std::cout << "score: " << score << '\n';
        EXPECT_TRUE(passes(score));
        EXPECT_GT(score.shadowed, 2000U);
    }
    EXPECT_FALSE(Referee(next_scene, lights[0]).judge(images[0]).passes())
        << "a lag of one step would go unseen";
}

TEST(Sandbox, AnswersToKeysAndTheMouse) {
    std::atomic<std::size_t> computed = 1;
    std::atomic<bool> draws_sides = false;
    const auto instrument = [&](sv::gl::Passes& passes) {
        passes.present = [&, own = passes.present](const sv::Frame& frame, auto& pass) {
            own(frame, pass);
            computed = frame.stats().computed_silhouettes;
            draws_sides = std::any_cast<const sandbox::Overlay&>(frame.payload()).debug.sides;
        };
    };
    sandbox::App app({.bodies = 8, .width = 320, .height = 240, .instrument = instrument});
    const User user;
    user.point(100, 100);
    user.type(XK_m);
    EXPECT_TRUE(tick_until(app, [&] { return app.view().method == sv::StencilMethod::z_pass; }));
    user.type(XK_2);
    EXPECT_TRUE(tick_until(app, [&] { return draws_sides.load(); }));
    user.type(XK_space);
    EXPECT_TRUE(tick_until(app, [&] { return computed == 0; }));

    const sv::Vector3d eye = app.view().pose.translation();
    user.click(1, true);
    user.point(160, 120);
    user.click(1, false);
    EXPECT_TRUE(tick_until(app, [&] { return (app.view().pose.translation() - eye).norm() > 1; }));
    user.type(XK_Escape);
    app.run();
}

} // namespace
} // namespace test
