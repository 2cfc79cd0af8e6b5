#pragma once

#include <shadowvol/gl/context.hpp>

struct GLFWwindow;

namespace sandbox {

/// A GLFW window with depth and stencil. The main thread makes it, and reads its events.
class Window {
public:
    /// Throws if there is no display.
    Window(int width, int height);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    [[nodiscard]] GLFWwindow* get() const { return window_; }
    /// Its context, for a submission thread that ends before the window does.
    [[nodiscard]] std::unique_ptr<shadowvol::gl::Context> context() const;

private:
    GLFWwindow* window_ = nullptr;
};

} // namespace sandbox
