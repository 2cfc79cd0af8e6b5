#include "sandbox/window.hpp"

#include <GLFW/glfw3.h>

#include <stdexcept>

namespace sandbox {
namespace {

class WindowContext final : public shadowvol::gl::Context {
public:
    explicit WindowContext(GLFWwindow* window) : window_(window) {}

    void make_current() override {
        glfwMakeContextCurrent(window_);
        glfwSwapInterval(1);
    }
    void release() noexcept override { glfwMakeContextCurrent(nullptr); }

private:
    GLFWwindow* window_;
};

} // namespace

Window::Window(int width, int height) {
    if (glfwInit() == GLFW_TRUE) {
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
        glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
        glfwWindowHint(GLFW_SRGB_CAPABLE, GLFW_TRUE);
        glfwWindowHint(GLFW_STENCIL_BITS, 8);
        window_ = glfwCreateWindow(width, height, "shadowvol sandbox", nullptr, nullptr);
    }
    if (window_ == nullptr) {
        const char* reason = "";
        glfwGetError(&reason);
        const std::string message = reason != nullptr ? reason : "no reason given";
        glfwTerminate();
        throw std::runtime_error("cannot open a window: " + message);
    }
}

Window::~Window() {
    glfwTerminate();
}

std::unique_ptr<shadowvol::gl::Context> Window::context() const {
    return std::make_unique<WindowContext>(window_);
}

} // namespace sandbox
