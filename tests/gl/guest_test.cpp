// The library as a guest in the host's process: its loader, its threads, its other contexts.

#include "support/host_state.hpp"
#include "support/rig.hpp"

#include <EGL/egl.h>
#include <dlfcn.h>

#include <atomic>

namespace {

std::atomic<int> integer_queries = 0;

} // namespace

// It stands between the library and GL, to count.
extern "C" [[gnu::visibility("default")]] void glGetIntegerv(GLenum pname, GLint* params) {
    static const auto real =
        reinterpret_cast<void (*)(GLenum, GLint*)>(dlsym(RTLD_NEXT, "glGetIntegerv"));
    ++integer_queries;
    real(pname, params);
}

namespace test {
namespace {

using enum sv::ErrorCode;
using Guest = GlTest;

/// Expects `action` to fail no check in a child: a "fast" fork() or a "threadsafe" new process.
void expect_in_child(const char* style, const std::function<void()>& action) {
    GTEST_FLAG_SET(death_test_style, style);
    EXPECT_EXIT((action(), std::_Exit(::testing::Test::HasFailure() ? 1 : 0)),
                ::testing::ExitedWithCode(0), "");
}

TEST(FreshProcess, KeepsGlewsFlagsTrue) {
    for (const bool host_is_first : {true, false}) {
        expect_in_child("threadsafe", [&] {
            const auto context = sv::gl::headless_context();
            context->make_current();
            const auto flags = [] {
                return std::array{GLEW_VERSION_3_3, GLEW_VERSION_4_6, GLEW_ARB_bindless_texture,
                                  GLEW_NV_path_rendering, glewExperimental};
            };
            if (host_is_first) {
                glewInit();
            }
            const sv::gl::StencilPass pass;
            const auto left = flags();
            glewExperimental = GL_FALSE;
            glewInit();
            EXPECT_EQ(left, flags());
        });
    }
}

TEST(FreshProcess, ExitsWithAStaticSubmissionThreadsFirstFrameInFlight) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto run = [](const sv::gl::MaskConfig& config) {
        static Staged staged(courtyard(), lamp);
        static const sv::gl::SubmissionThread thread(
            staged.service, sv::gl::headless_context(),
            {.present = [config](const sv::Frame& frame, sv::gl::StencilPass& pass) {
                sv::gl::ShadowMask mask(64, 48, config);
                mask.draw(pass, frame, frame.views()[0].id);
                mask.start_read();
                std::cerr << "read " << mask.finish_read().size();
            }});
        staged.service.submit();
        std::exit(0); // NOLINT(concurrency-mt-unsafe): as when main() returns.
    };
    for (const sv::gl::MaskConfig& config : {in_gl, in_gl, in_gl, on_cpu}) {
        EXPECT_EXIT(run(config), ::testing::ExitedWithCode(0), "read 3072");
    }
}

TEST_F(Guest, LeavesTheThreadsEglApi) {
    ASSERT_TRUE(eglBindAPI(EGL_OPENGL_ES_API));
    sv::gl::headless_context()->make_current();
    context->get().release();
    context->get().make_current();
    EXPECT_EQ(eglQueryAPI(), static_cast<EGLenum>(EGL_OPENGL_ES_API));
}

TEST_F(Guest, NamesItsRenderer) {
    const sv::gl::Renderer renderer = sv::gl::current_renderer();
    EXPECT_EQ(renderer.name, reinterpret_cast<const char*>(glGetString(GL_RENDERER)));
    EXPECT_EQ(renderer.software, renderer.name.find("pipe") != std::string::npos);
    std::cout << "renderer: " << renderer.name << ", " << renderer.version << '\n';
}

TEST_F(Guest, NamesAnotherContextAndAFork) {
    Staged staged(courtyard(), lamp);
    const sv::Frame frame = next_frame(staged.service);
    sv::gl::ShadowMask mask(8, 8);
    const auto drawing = [&] { pass->draw(frame, staged.view, staged.light); };
    expect_in_child("fast", [&] {
        EXPECT_TRUE(throws(unsupported, {"fork()"}, drawing));
        EXPECT_TRUE(throws(unsupported, {"fork()"}, [] { sv::gl::headless_context().reset(); }));
    });
    {
        const CurrentContext other;
        sv::gl::StencilPass its_pass;
        EXPECT_TRUE(throws(unsupported, {"another OpenGL context", "StencilPass"}, drawing));
        EXPECT_TRUE(throws(unsupported, {"another OpenGL context", "ShadowMask"},
                           [&] { mask.draw(its_pass, frame, staged.view); }));
    }
    context->get().make_current();
}

TEST_F(Guest, NamesAMaskThatIsTooLargeForMemory) {
    Staged staged(courtyard(), lamp);
    for (int i = 1; i < 8192; ++i) {
        staged.service.add_light(sv::Light::point({500, 0, 0}, 1));
    }
    sv::gl::ShadowMask mask(16'384, 16'384);
    glDisable(GL_DEBUG_OUTPUT);
    EXPECT_TRUE(throws(out_of_memory, {"16384x16384", "8192 lights", "smaller mask"},
                       [&] { mask.draw(*pass, next_frame(staged.service), staged.view); }));
    glEnable(GL_DEBUG_OUTPUT);
    EXPECT_EQ(glGetError(), static_cast<GLenum>(GL_NO_ERROR));
}

TEST_F(Guest, TimesLightsPastAQueryBuffer) {
    Staged staged(courtyard(), lamp);
    sv::gl::StencilPass timed({.time_lights = true});
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    sv::gl::ShadowMask(8, 8).draw(timed, next_frame(staged.service), staged.view);
    glFinish();
    EXPECT_EQ(timed.take_light_times().size(), 1U);
    GLint bound = 0;
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
    EXPECT_EQ(static_cast<GLuint>(bound), buffer);
    glDeleteBuffers(1, &buffer);
}

TEST_F(Guest, AsksForStateOnceForAMaskOrAFrameOrNever) {
    using enum sv::gl::StateSaving;
    Scene scene = courtyard();
    scene.width = 320;
    scene.height = 240;
    const Referee referee(scene, sun);
    // The queries of the stencil passes of a frame, and those of its mask.
    const auto queries = [&](sv::gl::StateSaving saving, int lamps,
                             const sv::gl::MaskConfig& config = in_gl) {
        Staged staged(scene, lamp);
        for (int i = 1; i <= lamps; ++i) {
            staged.service.add_light(i < lamps ? lamp : sun);
        }
        const sv::Frame frame = next_frame(staged.service);
        sv::gl::StencilPass counted({.state_saving = saving});
        sv::gl::ShadowMask mask(scene.width, scene.height, config);
        const demo::Framebuffer target({scene.width, scene.height});
        const DepthPass depth_pass(scene); // Its program stays in use.
        depth_pass.draw(scene.view);
        const GlState before = capture_state(false);
        integer_queries = 0;
        for (const sv::FrameLight& light : frame.lights()) {
            counted.draw(frame, staged.view, light.id);
        }
        const int for_stencil = integer_queries;
        EXPECT_TRUE(passes(referee.judge(read_stencil(target))));
        glPixelStorei(GL_PACK_ALIGNMENT, static_cast<GLint>(before.at("GL_PACK_ALIGNMENT")[0]));
        integer_queries = 0;
        mask.draw(counted, frame, staged.view);
        const int for_mask = integer_queries;
        for (const auto& [name, value] : capture_state(false)) {
            EXPECT_TRUE(saving == none || value == before.at(name)) << name;
        }
        mask.start_read();
        EXPECT_TRUE(passes(referee.judge(mask_as_stencil(mask.finish_read(), scene, lamps))));
        return std::pair(for_stencil, for_mask);
    };
    const auto [once, for_a_mask] = queries(each_frame, 1);
    EXPECT_GT(once, 20);
    EXPECT_EQ(queries(each_frame, 4), std::pair(once, for_a_mask));
    EXPECT_EQ(queries(each_call, 4), std::pair(5 * once, for_a_mask));
    const auto [for_stencil, for_mask] = queries(none, 4);
    EXPECT_LE(for_stencil, 5);
    EXPECT_LE(for_mask, 2);
    EXPECT_LE(queries(none, 1, on_cpu).second, 2);
}

// OpenGL 3.3 promises 65,536 texels, and softpipe has no more.
TEST_F(Guest, RedrawsOneFrameInBoundedMemory) {
    Staged staged(on_floor({{demo::cube()}}), lamp);
    const sv::Frame frame = next_frame(staged.service);
    const demo::Framebuffer target({4, 3});
    for (int i = 0; i < 5'000; ++i) {
        pass->draw(frame, staged.view, staged.light);
    }
    EXPECT_GE(pass->stats().draw_calls, 5'000U);
    EXPECT_LE(pass->stats().buffer_bytes, std::size_t{16} << 20U);
}

} // namespace
} // namespace test
