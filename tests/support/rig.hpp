#pragma once

#include "cases/cases.hpp"
#include "common/gl_tools.hpp"

#include <shadowvol/gl.hpp>

#include <deque>

namespace test {

/// Makes any error that the current context's debug output reports fail the running test.
void fail_on_gl_errors();

/// A current debug context for as long as it lives.
class CurrentContext {
public:
    explicit CurrentContext(sv::gl::HeadlessConfig config = {});
    [[nodiscard]] sv::gl::Context& get() const { return *context_; }

private:
    std::unique_ptr<sv::gl::Context> context_;
};

/// A host's depth pass. It draws the scene's own triangles, not the library's, and multiplies its
/// matrices in another order than the library does.
class DepthPass {
public:
    /// A fragment shader is given `in float d`, the distance along the view's axis. Null is white.
    explicit DepthPass(const Scene& scene, const char* fragment = nullptr);
    /// Clears and draws the bound framebuffer.
    void draw(const sv::View& view) const;

private:
    const Scene* scene_;
    demo::Program program_;
    std::deque<demo::Geometry> geometry_;
};

/// The bound viewport's stencil, or that of one sample of a multisampled framebuffer.
demo::Image read_stencil(const demo::Framebuffer& target, int sample = -1);

std::vector<float> read_depth(int width, int height);

/// The scene with at most 480x360 pixels. Casting the referee's rays is most of a test's time.
Scene smaller(Scene scene);

/// On a software renderer, a mask would otherwise count on the CPU.
inline const sv::gl::MaskConfig in_gl{.counting = sv::gl::MaskCounting::gl};
inline const sv::gl::MaskConfig on_cpu{.counting = sv::gl::MaskCounting::cpu};

/// The framebuffer that a host draws a case into.
struct HostTarget {
    GLenum depth_format = GL_DEPTH24_STENCIL8;
    int samples = 0;
    int viewport_offset = 0;
    /// Called between the depth pass and the stencil pass.
    std::function<void()> meddle{};
};

/// Tests that share one context and one stencil pass, as a host's frames would.
class GlTest : public CaseTest {
public:
    using CaseTest::expect_match;
    /// Expects the scene to pass the referee under each light and method, in both layouts.
    static void expect_match(const Scene& given, const Trial& trial, const HostTarget& host);
    /// The stencil of the staged scene's next frame.
    static demo::Image stencil_of(const Scene& scene, Staged& staged, sv::gl::StencilPass& with);

    static inline std::optional<CurrentContext> context;
    static inline std::optional<sv::gl::StencilPass> pass;
};

} // namespace test
