// A host that loads GL with libepoxy and never initialises GLEW. Meson holds Mesa to OpenGL 3.3.

#include "support/helpers.hpp"
#include "support/referee.hpp"

#include <shadowvol/gl.hpp>

#include <epoxy/gl.h>

namespace test {
namespace {

/// Draws the scene's depth with the fixed pipeline, into a framebuffer that stays bound.
void draw_depth(const Scene& scene) {
    GLuint framebuffer = 0;
    GLuint depth = 0;
    glGenFramebuffers(1, &framebuffer);
    glGenRenderbuffers(1, &depth);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, depth);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH24_STENCIL8, scene.width, scene.height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, depth);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
    glViewport(0, 0, scene.width, scene.height);
    glClear(GL_DEPTH_BUFFER_BIT);
    glEnable(GL_DEPTH_TEST);
    glMatrixMode(GL_PROJECTION);
    glLoadMatrixd(scene.view.projection.data());
    glMatrixMode(GL_MODELVIEW);
    for (const Object& object : scene.objects) {
        glLoadMatrixd(sv::model_view(scene.view, object.pose).data());
        glBegin(GL_TRIANGLES);
        for (const std::uint32_t index : object.mesh.indices) {
            glVertex3dv(object.mesh.points[index].data());
        }
        glEnd();
    }
}

TEST(OtherLoader, DrawsOnPlainOpenGl33) {
    Scene scene{{{demo::sheet(), demo::place({0, -1.5, 0}, {7, 1, 7})},
                 {demo::torus(24, 10)},
                 {demo::cup(12), demo::place({2, -0.7, 1}, {0.5, 0.5, 0.5})}},
                camera({3.3, 4.1, 6.7})};
    const sv::Light light = sv::Light::point({-3.1, 6.3, 2.2});
    const Referee referee(scene, light);
    const auto context = sv::gl::headless_context({.compatibility = true});
    context->make_current();
    ASSERT_EQ(epoxy_gl_version(), 33);
    draw_depth(scene);

    sv::gl::StencilPass pass;
    for (const auto layout : {sv::StreamLayout::compact, sv::StreamLayout::homogeneous}) {
        sv::Service service({.streams = {.layout = layout}});
        for (const Object& object : scene.objects) {
            service.add_occluder(
                {.mesh = service.add_mesh(object.mesh.build()), .pose = object.pose});
        }
        const sv::LightId light_id = service.add_light(light);
        for (const auto method : {sv::StencilMethod::automatic, sv::StencilMethod::z_fail}) {
            scene.view.method = method;
            const sv::ViewId view = service.add_view(scene.view);
            pass.draw(next_frame(service), view, light_id);
            demo::Image stencil{scene.width, scene.height};
            stencil.pixels.resize(static_cast<std::size_t>(scene.width) * scene.height);
            glReadPixels(0, 0, scene.width, scene.height, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE,
                         stencil.pixels.data());
            const Score score = referee.judge(stencil);
            EXPECT_TRUE(score.passes() && score.shadowed > 1000) << score;
        }
    }
    EXPECT_FALSE(pass.stats().persistent || pass.stats().indirect);
    EXPECT_EQ(glGetError(), GLenum{GL_NO_ERROR});

    sv::Service reversed;
    const sv::ViewId view = reversed.add_view({.depth = sv::DepthConvention::one_to_zero});
    const sv::LightId light_id = reversed.add_light(light);
    EXPECT_TRUE(throws(sv::ErrorCode::unsupported, {"glClipControl", "one_to_minus_one"},
                       [&] { pass.draw(next_frame(reversed), view, light_id); }));
}

} // namespace
} // namespace test
