#pragma once

#include "common/gl_tools.hpp"
#include "support/helpers.hpp"
#include "support/referee.hpp"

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
    explicit DepthPass(const Scene& scene);
    /// Clears and draws the bound framebuffer.
    void draw(const sv::View& view) const;

private:
    const Scene* scene_;
    demo::Program program_;
    std::deque<demo::Geometry> geometry_;
};

/// A service that holds a scene's casters, one light and its view.
struct Staged {
    Staged(const Scene& scene, const sv::Light& given, const sv::ServiceConfig& config = {});

    sv::Service service;
    sv::LightId light;
    sv::ViewId view;
    std::vector<sv::OccluderId> occluders;
};

/// The bound viewport's stencil, or that of one sample of a multisampled framebuffer.
demo::Image read_stencil(const demo::Framebuffer& target, int sample = -1);

std::vector<float> read_depth(int width, int height);

/// One light's bit of a shadow mask, as a stencil: zero where it is set.
demo::Image mask_as_stencil(std::span<const std::uint32_t> words, const Scene& scene,
                            std::size_t light);

::testing::AssertionResult passes(const Score& score);

/// Objects above a floor that also casts, seen from above and to one side.
Scene on_floor(std::vector<Object> objects);

inline const sv::Light lamp{.position = {-3.1, 6.3, 2.2, 1.0}};
inline const sv::Light sun{.position = {-0.53, 1.0, 0.31, 0.0}};

/// How a case is drawn, and what must be in its picture for it to prove anything.
struct Trial {
    std::vector<sv::Light> lights{lamp, sun};
    std::vector<sv::StencilMethod> methods{sv::StencilMethod::automatic, sv::StencilMethod::z_fail};
    GLenum depth_format = GL_DEPTH24_STENCIL8;
    int samples = 0;
    int viewport_offset = 0;
    std::size_t least_shadowed = 200;
    std::size_t least_lit = 200;
    /// Called between the depth pass and the stencil pass.
    std::function<void()> meddle{};
};

/// Tests that share one context and one stencil pass, as a host's frames would.
class GlTest : public ::testing::Test {
protected:
    static void SetUpTestSuite();
    static void TearDownTestSuite();

    /// Expects the scene to pass the referee under each light, layout and method.
    static void expect_match(const Scene& scene, const Trial& trial = {});
    /// The stencil of the staged scene's next frame.
    static demo::Image stencil_of(const Scene& scene, Staged& staged, sv::gl::StencilPass& with);

    static inline std::optional<CurrentContext> context;
    static inline std::optional<sv::gl::StencilPass> pass;
};

} // namespace test
