#include "sandbox/app.hpp"

#include <GLFW/glfw3.h>

#include <thread>

namespace sandbox {
namespace {

using Clock = std::chrono::steady_clock;

App& app_of(GLFWwindow* window) {
    return *static_cast<App*>(glfwGetWindowUserPointer(window));
}

} // namespace

App::App(const Options& options)
    : window_(options.width, options.height), world_(service_, options.model, options.bodies),
      thread_(service_, window_.context(), passes(options), display_.stencil_config()) {
    listen();
}

sv::gl::Passes App::passes(const Options& options) {
    sv::gl::Passes passes = display_.passes([this] { glfwSwapBuffers(window_.get()); });
    if (options.instrument) {
        options.instrument(passes);
    }
    return passes;
}

void App::listen() {
    glfwSetWindowUserPointer(window_.get(), this);
    glfwSetKeyCallback(window_.get(), [](GLFWwindow* window, int key, int, int action, int) {
        if (action == GLFW_PRESS) {
            app_of(window).press(key);
        }
    });
    glfwSetScrollCallback(window_.get(), [](GLFWwindow* window, double, double clicks) {
        double& distance = app_of(window).distance_;
        distance = std::clamp(distance * std::pow(0.9, clicks), 2.0, 80.0);
    });
    glfwSetCursorPosCallback(window_.get(), [](GLFWwindow* window, double x, double y) {
        App& app = app_of(window);
        if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) {
            app.orbit_.x() -= 0.005 * (x - app.cursor_.x());
            app.orbit_.y() = std::clamp(app.orbit_.y() + 0.005 * (y - app.cursor_.y()), 0.0, 1.5);
        }
        app.cursor_ = {x, y};
    });
}

void App::press(int key) {
    sv::gl::DebugParts& debug = overlay_.debug;
    switch (key) {
    case GLFW_KEY_SPACE: paused_ = !paused_; break;
    case GLFW_KEY_M:
        view_.method = static_cast<sv::StencilMethod>((static_cast<int>(view_.method) + 1) % 3);
        break;
    case GLFW_KEY_1: debug.silhouette = !debug.silhouette; break;
    case GLFW_KEY_2: debug.sides = !debug.sides; break;
    case GLFW_KEY_3: debug.cap = !debug.cap; break;
    case GLFW_KEY_4: debug.boot = !debug.boot; break;
    case GLFW_KEY_5: debug.defects = !debug.defects; break;
    case GLFW_KEY_ESCAPE: glfwSetWindowShouldClose(window_.get(), GLFW_TRUE); break;
    default: break;
    }
    view_.keep_caps = debug.cap || debug.boot;
}

void App::move_camera() {
    glfwGetFramebufferSize(window_.get(), &overlay_.width, &overlay_.height);
    // A minimised window has no size.
    overlay_.width = std::max(overlay_.width, 1);
    overlay_.height = std::max(overlay_.height, 1);
    const sv::Vector3d target(0.0, 1.5, -1.0);
    const sv::Vector3d away(std::sin(orbit_.x()) * std::cos(orbit_.y()), std::sin(orbit_.y()),
                            std::cos(orbit_.x()) * std::cos(orbit_.y()));
    view_.pose = sv::look_at(target + distance_ * away, target);
    view_.projection =
        sv::perspective({.aspect = static_cast<double>(overlay_.width) / overlay_.height,
                         .z_near = 0.1 * distance_});
    service_.set_view(view_id_, view_);
}

std::uint64_t App::tick() {
    glfwPollEvents();
    move_camera();
    const Clock::time_point start = Clock::now();
    if (!paused_) {
        world_.step();
    }
    overlay_.physics_time = Clock::now() - start;
    constexpr std::array methods{"automatic", "z-pass", "z-fail"};
    overlay_.status = std::string("drag: orbit   wheel: zoom   Esc: quit   Space: ") +
                      (paused_ ? "resume" : "pause") + "   M: method (" +
                      methods.at(static_cast<std::size_t>(view_.method)) +
                      ")\n1: silhouette   2: sides   3: cap   4: boot   5: mesh defects";
    return service_.submit(overlay_);
}

void App::run() {
    const auto period = std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(World::step_seconds));
    while (glfwWindowShouldClose(window_.get()) == GLFW_FALSE) {
        const Clock::time_point next = Clock::now() + period;
        tick();
        std::this_thread::sleep_until(next);
    }
    thread_.stop();
}

} // namespace sandbox
