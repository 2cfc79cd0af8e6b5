#include "support/rig.hpp"

#include <thread>

namespace test {
namespace {

using demo::place;
class ShadowMaskTest : public GlTest, public ::testing::WithParamInterface<sv::gl::MaskCounting> {
protected:
    const sv::gl::MaskConfig config{.counting = GetParam()};
};

Scene table_top() {
    return smaller(on_floor({{demo::torus(24, 10), place({0, 0.3, 0}, {1, 1, 1}, {0.4, 0, 0})},
                             {demo::cup(12), place({2, -0.7, 1}, {0.5, 0.5, 0.5})}}));
}

std::span<const std::uint32_t> read(sv::gl::ShadowMask& mask) {
    mask.start_read();
    return mask.finish_read();
}

TEST_P(ShadowMaskTest, HasABitForEachLightFromTheHostsDepth) {
    for (const auto& [format, depth] :
         {std::pair(GL_DEPTH_COMPONENT24, sv::DepthConvention::minus_one_to_one),
          {GL_DEPTH32F_STENCIL8, sv::DepthConvention::one_to_zero}}) {
        Scene scene = table_top();
        scene.view.depth = depth;
        scene.view.projection =
            sv::perspective({.aspect = 4.0 / 3.0, .z_near = 0.5, .depth = depth});
        const demo::Framebuffer host({scene.width, scene.height, 0, static_cast<GLenum>(format)});
        DepthPass(scene).draw(scene.view);
        Staged staged(scene, lamp);
        for (int i = 1; i < 34; ++i) {
            staged.service.add_light(i < 33 ? sv::Light::point({i * 100.0, 0, 0}, 1) : sun);
        }
        sv::gl::ShadowMask mask(scene.width, scene.height, config);
        mask.draw(*pass, next_frame(staged.service), staged.view, host.depth_texture());

        const std::span<const std::uint32_t> words = read(mask);
        ASSERT_EQ(words.size(), 2U * scene.width * scene.height);
        EXPECT_TRUE(passes(Referee(scene, lamp).judge(mask_as_stencil(words, scene, 0))));
        EXPECT_TRUE(passes(Referee(scene, sun).judge(mask_as_stencil(words, scene, 33))));
        EXPECT_EQ(*std::max_element(words.begin(), words.end()), 2U)
            << "a light out of range has a bit";
        EXPECT_EQ(words.back(), 0U) << "the sky has a bit";
    }
}

TEST_P(ShadowMaskTest, KeepsALightsBitWhenAnotherIsRemoved) {
    const Scene scene = table_top();
    Staged staged(scene, lamp);
    const sv::LightId kept = staged.service.add_light(sun);
    staged.service.remove(staged.light);
    sv::gl::ShadowMask mask(scene.width, scene.height, config);
    mask.draw(*pass, next_frame(staged.service), staged.view);
    ASSERT_EQ(kept.slot, 1U);
    EXPECT_TRUE(passes(Referee(scene, sun).judge(mask_as_stencil(read(mask), scene, 1))));
}

TEST_P(ShadowMaskTest, LightsNoSkyUnderAPartialDepthRange) {
    Staged staged(table_top(), lamp);
    const sv::Frame frame = next_frame(staged.service);
    const demo::Framebuffer host({8, 8});
    sv::gl::ShadowMask mask(8, 8, config);
    for (const double cleared : {0.7, 1.0}) {
        glClearDepth(cleared);
        glClear(GL_DEPTH_BUFFER_BIT);
        glDepthRange(0, 0.7);
        mask.draw(*pass, frame, staged.view, host.depth_texture());
        glDepthRange(0, 1);
        const std::span<const std::uint32_t> words = read(mask);
        EXPECT_EQ(std::count(words.begin(), words.end(), 0U), 64);
    }
}

TEST_P(ShadowMaskTest, KeepsAStencilReferenceThatTheBoundTargetHides) {
    Staged staged(table_top(), lamp);
    const demo::Framebuffer with_stencil({8, 8});
    glClear(GL_STENCIL_BUFFER_BIT);
    glStencilFunc(GL_EQUAL, 5, 0xff);
    const demo::Framebuffer without({8, 8, 0, GL_DEPTH_COMPONENT24});
    sv::gl::ShadowMask(8, 8, config).draw(*pass, next_frame(staged.service), staged.view);
    with_stencil.bind();
    GLint reference = 0;
    glGetIntegerv(GL_STENCIL_REF, &reference);
    EXPECT_EQ(reference, 5);
}

TEST_P(ShadowMaskTest, EndsAtALightsRangeAndCone) {
    // From straight above, the floor fills the view: 10 units to the height of the picture.
    Scene scene{{{demo::sheet(), place({0, 0, 0}, {20, 1, 20})}},
                {.pose = sv::look_at({0, 5, 0}, {0, 0, 0})}};
    scene.view.projection = sv::perspective({.fov_y = std::numbers::pi / 2, .aspect = 4.0 / 3.0});
    Staged staged(scene, sv::Light::point({1, 4, 0}, 5));
    staged.service.add_light(sv::Light::spot({0, 2, 1}, {0, -1, 0}, std::numbers::pi / 4));
    sv::gl::ShadowMask mask(scene.width, scene.height, config);
    mask.draw(*pass, next_frame(staged.service), staged.view);
    const std::span<const std::uint32_t> words = read(mask);
    for (const auto& [light, radius] : {std::pair(0, 3.0), {1, 2.0}}) {
        const std::vector<std::uint8_t> pixels = mask_as_stencil(words, scene, light).pixels;
        const auto lit = static_cast<double>(std::count(pixels.begin(), pixels.end(), 0));
        EXPECT_NEAR(lit / (std::numbers::pi * std::pow(radius * scene.height / 10, 2)), 1.0, 0.005);
    }
}

TEST_P(ShadowMaskTest, IsReadBackOnceItIsReady) {
    const Scene scene = table_top();
    Staged staged(scene, lamp);
    sv::gl::ShadowMask mask(scene.width, scene.height, config);
    mask.draw(*pass, next_frame(staged.service), staged.view);
    EXPECT_FALSE(mask.read_ready());
    mask.start_read();
    staged.service.set_light(staged.light, sun);
    mask.draw(*pass, next_frame(staged.service), staged.view); // Does not disturb the read.
    while (!mask.read_ready()) {
        std::this_thread::yield();
    }
    EXPECT_TRUE(passes(Referee(scene, lamp).judge(mask_as_stencil(mask.finish_read(), scene, 0))));
}

TEST_P(ShadowMaskTest, IsHandedToASharedContextWithAFence) {
    const Scene scene = table_top();
    Staged staged(scene, lamp);
    sv::gl::ShadowMask mask(scene.width, scene.height, config);
    mask.draw(*pass, next_frame(staged.service), staged.view);
    std::vector<std::uint32_t> words(static_cast<std::size_t>(scene.width) * scene.height);
    std::thread([&] {
        const CurrentContext shared({.share_with = &context->get()});
        // Not glWaitSync(), which zink 22.3 ignores between contexts.
        glClientWaitSync(static_cast<GLsync>(mask.fence()), 0, GL_TIMEOUT_IGNORED);
        glBindTexture(GL_TEXTURE_2D_ARRAY, mask.texture());
        glGetTexImage(GL_TEXTURE_2D_ARRAY, 0, GL_RED_INTEGER, GL_UNSIGNED_INT, words.data());
    }).join();
    EXPECT_TRUE(passes(Referee(scene, lamp).judge(mask_as_stencil(words, scene, 0))));
}

TEST_P(ShadowMaskTest, HasItsTopRowFirstUnderAnUpperLeftOrigin) {
    if (!GLEW_ARB_clip_control) {
        GTEST_SKIP() << "this driver has no other origin";
    }
    const Scene scene = table_top();
    Staged staged(scene, lamp);
    const sv::Frame frame = next_frame(staged.service);
    const Referee referee(scene, lamp);
    const demo::Framebuffer host({scene.width, scene.height});
    sv::gl::ShadowMask mask(scene.width, scene.height, config);
    glClipControl(GL_UPPER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
    DepthPass(scene).draw(scene.view);
    for (const bool own_depth : {true, false}) {
        own_depth ? mask.draw(*pass, frame, staged.view)
                  : mask.draw(*pass, frame, staged.view, host.depth_texture());
        const std::span<const std::uint32_t> words = read(mask);
        std::vector<std::uint32_t> upright;
        for (std::size_t row = scene.height; row-- > 0;) {
            std::ranges::copy(words.subspan(row * scene.width, scene.width),
                              std::back_inserter(upright));
        }
        EXPECT_TRUE(passes(referee.judge(mask_as_stencil(upright, scene, 0))));
    }
    glClipControl(GL_LOWER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
}

TEST_P(ShadowMaskTest, NamesWhatIsWrong) {
    using enum sv::ErrorCode;
    Staged staged(table_top(), lamp);
    const sv::Frame frame = next_frame(staged.service);
    const demo::Framebuffer small({32, 32});
    sv::gl::ShadowMask mask(64, 48, config);
    EXPECT_TRUE(throws(invalid_argument, {"0x48"}, [] { sv::gl::ShadowMask(0, 48); }));
    EXPECT_TRUE(throws(invalid_argument, {"depth_texture is 0"},
                       [&] { mask.draw(*pass, frame, staged.view, 0); }));
    EXPECT_TRUE(throws(invalid_argument, {"32x32", "64x48"},
                       [&] { mask.draw(*pass, frame, staged.view, small.depth_texture()); }));
    EXPECT_TRUE(throws(invalid_argument, {"draw()"}, [&] { mask.start_read(); }));
    EXPECT_TRUE(
        throws(invalid_argument, {"start_read()"}, [&] { static_cast<void>(mask.finish_read()); }));
    EXPECT_TRUE(throws(invalid_argument, {"MaskConfig.counting", "3"},
                       [] { sv::gl::ShadowMask(8, 8, {std::bit_cast<sv::gl::MaskCounting>(3)}); }));
    EXPECT_TRUE(throws(invalid_argument, {"MaskConfig.max_threads", "-1"}, [&] {
        sv::gl::ShadowMask(8, 8, {config.counting, -1});
    }));
}

INSTANTIATE_TEST_SUITE_P(GlAndCpu, ShadowMaskTest,
                         ::testing::Values(in_gl.counting, on_cpu.counting));

using MaskChoice = GlTest;

TEST_F(MaskChoice, DrawsVolumesOnlyWhereTheyAreAskedForOrQuicker) {
    Staged staged(table_top(), lamp);
    const sv::Frame frame = next_frame(staged.service);
    const auto draws = [&](const sv::gl::MaskConfig& config) {
        sv::gl::StencilPass counted;
        sv::gl::ShadowMask(32, 24, config).draw(counted, frame, staged.view);
        return counted.stats().draw_calls > 0;
    };
    EXPECT_TRUE(draws(in_gl));
    EXPECT_FALSE(draws(on_cpu));
    EXPECT_EQ(draws({}), !sv::gl::current_renderer().software);
}

TEST_F(MaskChoice, TakesASnapshotUnlessGlMustCount) {
    const Scene scene = table_top();
    Staged staged(scene, lamp);
    const sv::Frame snapshot = staged.service.snapshot();
    sv::gl::StencilPass timed({.time_lights = true}); // Which would otherwise choose GL.
    sv::gl::ShadowMask mask(scene.width, scene.height);
    mask.draw(timed, snapshot, staged.view);
    EXPECT_TRUE(passes(Referee(scene, lamp).judge(mask_as_stencil(read(mask), scene, 0))));
    EXPECT_TRUE(throws(sv::ErrorCode::invalid_argument, {"snapshot", "submit()"}, [&] {
        sv::gl::ShadowMask(8, 8, in_gl).draw(*pass, snapshot, staged.view);
    }));
}

} // namespace
} // namespace test
