#pragma once

#include "common/colour.hpp"
#include "sandbox/display.hpp"
#include "sandbox/window.hpp"
#include "sandbox/world.hpp"

namespace sandbox {

struct Options {
    demo::Mesh model = demo::knot(48, 6);
    int bodies = 300;
    int width = 1280;
    int height = 720;
    /// Lets a test wrap the passes, to see the pixels that they draw.
    std::function<void(sv::gl::Passes&)> instrument{};
};

/// Physics and input on the main thread, drawing on the submission thread.
class App {
public:
    explicit App(const Options& options);

    /// Reads input, steps the physics and submits a frame, whose number it returns.
    std::uint64_t tick();
    /// Ticks in real time until the window is closed.
    void run();

    [[nodiscard]] const World& world() const { return world_; }
    [[nodiscard]] const sv::View& view() const { return view_; }

private:
    sv::gl::Passes passes(const Options& options);
    void listen();
    void press(int key);
    void move_camera();

    Window window_;
    sv::Service service_;
    World world_;
    sv::View view_{.receivers = World::bounds(), .environment = demo::night()};
    sv::ViewId view_id_ = service_.add_view(view_);
    Overlay overlay_;
    bool paused_ = false;
    Eigen::Vector2d cursor_{0.0, 0.0};
    Eigen::Vector2d orbit_{0.35, 0.55}; ///< Azimuth and elevation, in radians.
    double distance_ = 27.0;

    Display display_;
    sv::gl::SubmissionThread thread_; ///< Last, so that it ends before what it uses.
};

} // namespace sandbox
