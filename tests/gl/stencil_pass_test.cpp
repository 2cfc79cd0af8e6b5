// The stencil pass as a guest in the host's context.

#include "support/host_state.hpp"
#include "support/rig.hpp"

#include <gtest/gtest-spi.h>

#include <numeric>
#include <set>

namespace test {
namespace {

using demo::place;
using enum sv::ErrorCode;

/// One caster is drawn by z-fail and the others by z-pass.
Scene yard() {
    return on_floor({{demo::torus(24, 10), place({0, 0.3, 0}, {1, 1, 1}, {0.4, 0, 0})},
                     {demo::cup(12), place({2, -0.7, 1}, {0.5, 0.5, 0.5})},
                     {demo::sheet(), place({2.6, 4.45, 6.2}, {0.5, 1, 0.6})}});
}

Scene crowd(int count) {
    Random random(1);
    std::vector<Object> objects(count);
    for (Object& object : objects) {
        const sv::Vector3d spot = random.vector(1).cwiseProduct(sv::Vector3d(2.5, 0.3, 2.5));
        object = {demo::cube(), place(spot, sv::Vector3d::Constant(0.05))};
    }
    return on_floor(objects);
}

class Profiles : public ::testing::TestWithParam<bool> {};

TEST_P(Profiles, RestoresAwkwardStateAndIsRightInIt) {
    const CurrentContext context({.compatibility = GetParam()});
    const Scene scene = smaller(yard());
    const Referee referee(scene, lamp);
    const demo::Framebuffer target({scene.width, scene.height});
    DepthPass(scene).draw(scene.view);
    Staged staged(scene, lamp);
    const sv::Frame frame = next_frame(staged.service);
    const std::vector<std::uint8_t> colours = demo::read_viewport(GL_RGB).pixels;
    const std::vector<float> depths = read_depth(scene.width, scene.height);
    for (const std::uint32_t mask : {0xff, 0x20}) {
        glStencilMask(0xff);
        glClearStencil(0);
        glClear(GL_STENCIL_BUFFER_BIT);
        {
            const AwkwardState awkward(GetParam());
            const GlState before = capture_state(GetParam());
            sv::gl::StencilPass pass({.stencil_mask = mask, .time_lights = true});
            EXPECT_EQ(capture_state(GetParam()), before);
            pass.draw(frame, staged.view, staged.light);
            EXPECT_EQ(capture_state(GetParam()), before);
        }
        EXPECT_TRUE(passes(referee.judge(read_stencil(target))));
    }
    EXPECT_TRUE(demo::read_viewport(GL_RGB).pixels == colours);
    EXPECT_TRUE(read_depth(scene.width, scene.height) == depths);

    const AwkwardState awkward(GetParam());
    const GlState before = capture_state(GetParam());
    sv::gl::StencilPass pass;
    pass.draw_debug(frame, staged.view, staged.light, {true, true, true, true, true});
    EXPECT_EQ(capture_state(GetParam()), before);
    for (const sv::gl::MaskConfig& config : {in_gl, on_cpu}) {
        sv::gl::ShadowMask mask(scene.width, scene.height, config);
        mask.draw(pass, frame, staged.view);
        mask.start_read();
        EXPECT_TRUE(passes(referee.judge(mask_as_stencil(mask.finish_read(), scene, 0))));
        EXPECT_EQ(capture_state(GetParam()), before);
    }
}

INSTANTIATE_TEST_SUITE_P(CoreAndCompatibility, Profiles, ::testing::Bool());

using StencilPassTest = GlTest;

TEST_F(StencilPassTest, KeepsToItsStencilMask) {
    const Scene scene = smaller(crowd(60));
    const Referee referee(scene, lamp);
    Staged staged(scene, lamp);
    const demo::Framebuffer target({scene.width, scene.height});
    DepthPass(scene).draw(scene.view);
    for (const std::uint8_t mask : {0x3f, 0x7f, 0x0f, 0xf0, 0x80, 0x12}) {
        constexpr std::uint8_t hosts_bits = 0xa5;
        glClearStencil(hosts_bits);
        glClear(GL_STENCIL_BUFFER_BIT);
        glClearStencil(0);
        sv::gl::StencilPass masked({.stencil_mask = mask});
        masked.draw(next_frame(staged.service), staged.view, staged.light);
        demo::Image stencil = read_stencil(target);
        std::size_t spoiled = 0;
        for (std::uint8_t& value : stencil.pixels) {
            spoiled += ((value ^ hosts_bits) & ~mask) != 0 ? 1 : 0;
            value &= mask;
        }
        EXPECT_EQ(spoiled, 0U);
        EXPECT_TRUE(passes(referee.judge(stencil)));
    }
}

TEST_F(StencilPassTest, OneStencilBitServesAnyTargetAndManyLayers) {
    pass.emplace(sv::gl::StencilConfig{.stencil_mask = 0x10});
    Scene scene = yard();
    demo::Mesh pages;
    for (int i = 0; i < 16; ++i) {
        pages.append(demo::sheet(), place({-1.5, 0.02 * i, 2}, {0.5, 1, 0.5}));
    }
    scene.objects.push_back({pages});
    // The other bits are never written, so they must start at zero.
    const auto clear = [] { glClear(GL_STENCIL_BUFFER_BIT); };
    expect_match(scene, {.lights = {sv::Light::point({0, 2, 1}, 4.5)}}, {.meddle = clear});
    expect_match(scene, {.lights = {sun}}, {.viewport_offset = 17, .meddle = clear});
    scene.width = 320;
    scene.height = 240;
    expect_match(scene, {.lights = {lamp}},
                 {.depth_format = GL_DEPTH32F_STENCIL8, .samples = 4, .meddle = clear});
    pass.emplace();
}

TEST_F(StencilPassTest, OneStencilBitSurvivesItsBuffersGrowing) {
    sv::gl::StencilPass narrow({.stencil_mask = 0x80});
    Scene scene = yard();
    for (const int rows : {4, 160}) {
        scene.objects[0].mesh = demo::torus(2 * rows, rows);
        Staged staged(scene, lamp);
        const demo::Framebuffer target({scene.width, scene.height});
        DepthPass(scene).draw(scene.view);
        glClear(GL_STENCIL_BUFFER_BIT);
        narrow.draw(next_frame(staged.service), staged.view, staged.light);
        EXPECT_TRUE(passes(Referee(scene, lamp).judge(read_stencil(target))));
    }
}

TEST_F(StencilPassTest, TakesReceiversOfAnySize) {
    Scene scene = yard();
    const double most = std::numeric_limits<double>::max();
    scene.view.receivers = {sv::Vector3d(-most, -9, -most), sv::Vector3d::Constant(most)};
    Staged staged(scene, lamp);
    EXPECT_TRUE(passes(Referee(scene, lamp).judge(stencil_of(scene, staged, *pass))));
}

TEST_F(StencilPassTest, BothPathsDrawTheSameOverManyFrames) {
    sv::gl::StencilPass plain({.use_extensions = false});
    Scene scene = smaller(yard());
    scene.objects.push_back({demo::torus(200, 100), place({-2, 0, 0}, {0.5, 0.5, 0.5})});
    Staged staged(scene, lamp, {.streams = {.layout = sv::StreamLayout::homogeneous}});
    scene.view.keep_caps = true; // Large streams, so that the buffers must grow and be recycled.
    staged.service.set_view(staged.view, scene.view);
    const demo::Framebuffer target({scene.width, scene.height});
    DepthPass(scene).draw(scene.view);
    std::size_t settled = 0;
    for (int step = 0; step < 24; ++step) {
        const sv::Light light = sv::Light::point({-3.1 + 0.001 * step, 6.3, 2.2});
        staged.service.set_light(staged.light, light);
        const sv::Frame frame = next_frame(staged.service);
        pass->draw(frame, staged.view, staged.light);
        const demo::Image extended = read_stencil(target);
        plain.draw(frame, staged.view, staged.light);
        ASSERT_TRUE(read_stencil(target).pixels == extended.pixels) << step;
        if (step == 11 || step == 23) {
            EXPECT_TRUE(passes(Referee(scene, light).judge(extended)));
            EXPECT_TRUE(step == 11 || settled == pass->stats().buffer_bytes);
            settled = pass->stats().buffer_bytes;
        }
    }
    EXPECT_TRUE(pass->stats().persistent && pass->stats().indirect);
    EXPECT_FALSE(plain.stats().persistent || plain.stats().indirect);
}

TEST_F(StencilPassTest, UploadsOnlyWhatChanged) {
    const Scene scene = yard();
    Staged staged(scene, lamp);
    stencil_of(scene, staged, *pass);
    EXPECT_GT(pass->stats().uploaded_bytes, 10'000U);
    staged.service.set_view(staged.view, camera({0, 9, 9}));
    stencil_of(scene, staged, *pass);
    EXPECT_EQ(pass->stats().uploaded_bytes, 0U);

    staged.service.set_pose(staged.occluders[1], place({1, 0, 0}));
    const demo::Framebuffer target({64, 48});
    const sv::Frame frame = next_frame(staged.service);
    pass->draw(frame, staged.view, staged.light);
    EXPECT_EQ(frame.stats().computed_silhouettes, 1U);
    EXPECT_EQ(pass->stats().uploaded_bytes, frame.stats().written_bytes);
}

TEST_F(StencilPassTest, BatchesItsDraws) {
    sv::gl::StencilPass plain({.use_extensions = false});
    for (sv::gl::StencilPass* with : {&*pass, &plain}) {
        for (const auto& [count, most_calls] : {std::pair(1, 1U), {50, 1U}, {500, 8U}}) {
            const Scene scene = crowd(count);
            Staged staged(scene, lamp);
            stencil_of(scene, staged, *with);
            EXPECT_LE(with->stats().draw_calls, most_calls);
        }
    }
}

TEST_F(StencilPassTest, CullingChangesNoPixelThatTheLightReaches) {
    const Scene scene = crowd(100);
    for (const sv::Light& light : {sv::Light::point({1, 0.9, 0}, 3.0),
                                   sv::Light::spot({-1, 3, 0}, {0.3, -1, 0}, 0.4), sun}) {
        Staged culled(scene, light);
        Staged unculled(scene, light, {.culling = {.by_light = false, .by_view = false}});
        const auto reached = [&](Staged& staged) {
            sv::gl::ShadowMask mask(scene.width, scene.height, in_gl);
            mask.draw(*pass, next_frame(staged.service), staged.view);
            mask.start_read();
            return mask_as_stencil(mask.finish_read(), scene, 0).pixels;
        };
        EXPECT_TRUE(reached(culled) == reached(unculled));
        EXPECT_TRUE(light.position.w() == 0.0 || next_frame(culled.service).stats().pairs < 101);
    }
}

TEST_F(StencilPassTest, ReceiversKeepThePictureAndAddFewDraws) {
    Random random(5);
    Scene scene = crowd(300);
    scene.width = 160;
    scene.height = 120;
    std::size_t trials_with_less_drawn = 0;
    for (int trial = 0; trial < 40; ++trial) {
        SCOPED_TRACE(trial);
        // From among the casters, so that volumes pass beside and behind the eye.
        scene.view = camera(random.vector(1.4), random.vector(1.4));
        const sv::Vector3d spot = random.vector(3) + sv::Vector3d(0, 2, 0);
        Staged staged(scene,
                      trial % 2 == 0 ? sv::Light::point(spot) : sv::Light::directional(spot));
        const demo::Framebuffer target({scene.width, scene.height});
        DepthPass(scene).draw(scene.view);
        const std::vector<float> depths = read_depth(scene.width, scene.height);
        const auto shadowed = [&] {
            pass->draw(next_frame(staged.service), staged.view, staged.light);
            std::vector<std::uint8_t> pixels = read_stencil(target).pixels;
            for (std::size_t i = 0; i < pixels.size(); ++i) {
                pixels[i] = pixels[i] != 0 && depths[i] < 1.0F ? 1 : 0; // The sky is no receiver.
            }
            return pixels;
        };
        const std::vector<std::uint8_t> unbounded = shadowed();
        const sv::gl::StencilStats before = pass->stats();
        scene.view.receivers = {sv::Vector3d(-7, -1.5, -7), sv::Vector3d(7, 0.4, 7)};
        staged.service.set_view(staged.view, scene.view);
        // A side that is cut short has other corners, so the rasteriser rounds its edges anew.
        const std::vector<std::uint8_t> bounded = shadowed();
        EXPECT_LE(std::inner_product(bounded.begin(), bounded.end(), unbounded.begin(), 0,
                                     std::plus(), std::not_equal_to()),
                  4);
        EXPECT_LE(pass->stats().draw_calls, before.draw_calls + 32);
        trials_with_less_drawn += pass->stats().vertices < before.vertices ? 1 : 0;
    }
    EXPECT_GT(trials_with_less_drawn, 6U);
}

TEST_F(StencilPassTest, ScissorsToALightsRangeUnderEitherClipOrigin) {
    const Scene scene = yard();
    const sv::Light light = sv::Light::point({2, -0.5, 2}, 1.5);
    Staged staged(scene, light);
    const demo::Framebuffer target({scene.width, scene.height});
    const sv::Frame frame = next_frame(staged.service);
    glClearStencil(0xff);
    glClear(GL_STENCIL_BUFFER_BIT);
    glClearStencil(0);
    const sv::gl::Rect reach = pass->draw(frame, staged.view, staged.light);
    const demo::Image stencil = read_stencil(target);
    EXPECT_LT(reach.width * reach.height, scene.width * scene.height / 2);
    EXPECT_EQ(stencil.pixels.back(), 0xff);

    glClipControl(GL_UPPER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
    DepthPass(scene).draw(scene.view);
    EXPECT_EQ(pass->draw(frame, staged.view, staged.light).y,
              scene.height - reach.y - reach.height);
    glClipControl(GL_LOWER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
    demo::Image flipped = read_stencil(target);
    for (std::ptrdiff_t y = 0; y < scene.height / 2; ++y) {
        const auto row = flipped.pixels.begin() + y * scene.width;
        std::swap_ranges(row, row + scene.width, flipped.pixels.end() - (y + 1) * scene.width);
    }
    EXPECT_TRUE(passes(Referee(scene, light).judge(flipped)));
}

TEST_F(StencilPassTest, TimesEachLightOnTheGpu) {
    sv::gl::StencilPass timed({.time_lights = true});
    const Scene scene = yard();
    Staged staged(scene, lamp);
    stencil_of(scene, staged, timed);
    stencil_of(scene, staged, timed);
    glFinish();
    const std::vector<sv::gl::LightTime> times = timed.take_light_times();
    ASSERT_EQ(times.size(), 2U);
    EXPECT_EQ(std::tie(times[1].frame, times[1].view, times[1].light),
              std::tuple(2U, staged.view, staged.light));
    EXPECT_GT(times[1].time.count(), 0);
    EXPECT_TRUE(timed.take_light_times().empty());
}

TEST_F(StencilPassTest, DrawsEachDebugPartOnItsOwn) {
    demo::Mesh mesh = demo::cup(8);
    mesh.indices.insert(mesh.indices.end(), {8, 16, 20});
    mesh.indices.insert(mesh.indices.end(), {8, 16, 12});
    Scene scene{{{mesh}}, camera({0, 1, 7}), 160, 120};
    scene.view.keep_caps = true;
    const demo::Framebuffer target({scene.width, scene.height});
    for (const sv::StreamLayout layout :
         {sv::StreamLayout::compact, sv::StreamLayout::homogeneous}) {
        Staged staged(scene, sv::Light::point({1.5, 1.5, 6}), {.streams = {.layout = layout}});
        const sv::Frame frame = next_frame(staged.service);
        // The pixels of each pure hue, as red, green and blue bits.
        const auto hues = [&](const sv::gl::DebugParts& parts) {
            DepthPass(scene).draw(scene.view);
            glClear(GL_COLOR_BUFFER_BIT);
            pass->draw_debug(frame, staged.view, staged.light, parts);
            const std::vector<std::uint8_t> rgb = demo::read_viewport(GL_RGB).pixels;
            std::set<int> found;
            for (std::size_t i = 0; i < rgb.size(); i += 3) {
                const int level = std::max({rgb[i], rgb[i + 1], rgb[i + 2]}) * 3 / 4;
                found.insert((rgb[i] > level ? 100 : 0) + (rgb[i + 1] > level ? 10 : 0) +
                             (rgb[i + 2] > level ? 1 : 0));
            }
            return found;
        };
        EXPECT_EQ(hues({}), (std::set{0}));
        EXPECT_EQ(hues({.silhouette = true}), (std::set{0, 110}));
        EXPECT_EQ(hues({.sides = true}), (std::set{0, 1}));
        EXPECT_EQ(hues({.cap = true}), (std::set{0, 10}));
        EXPECT_EQ(hues({.boot = true}), (std::set{0, 100}));
        EXPECT_EQ(hues({.defects = true}), (std::set{0, 100, 101}));
    }
}

TEST_F(StencilPassTest, NamesWhatTheTargetLacks) {
    Staged staged(yard(), lamp);
    const sv::Frame frame = next_frame(staged.service);
    const auto drawing = [&] { pass->draw(frame, staged.view, staged.light); };
    {
        const demo::Framebuffer no_stencil({64, 48, 0, GL_DEPTH_COMPONENT24});
        EXPECT_TRUE(throws(unsupported, {"0 stencil bits", "GL_DEPTH24_STENCIL8"}, drawing));
    }
    EXPECT_TRUE(throws(unsupported, {"framebuffer 0 is incomplete"}, drawing));
    EXPECT_TRUE(
        throws(invalid_handle, {"light", "null"}, [&] { pass->draw(frame, staged.view, {}); }));
    context->get().release();
    EXPECT_TRUE(throws(unsupported, {"no current OpenGL context"}, drawing));
    EXPECT_TRUE(throws(unsupported, {"no current OpenGL context"}, [] { sv::gl::StencilPass(); }));
    context->get().make_current();
}

TEST_F(StencilPassTest, RefusesBadConfigs) {
    EXPECT_TRUE(throws(invalid_argument, {"stencil_mask is 0x100", "0xff"},
                       [] { sv::gl::StencilPass({.stencil_mask = 0x100}); }));
    EXPECT_TRUE(throws(invalid_argument, {"depth_bias is -1"},
                       [] { sv::gl::StencilPass({.depth_bias = -1}); }));
    EXPECT_TRUE(throws(invalid_argument, {"cap_slope_bias is nan"},
                       [] { sv::gl::StencilPass({.cap_slope_bias = NAN}); }));
    EXPECT_TRUE(throws(invalid_argument, {"device is 63"},
                       [] { static_cast<void>(sv::gl::headless_context({.device = 63})); }));
}

TEST_F(StencilPassTest, DebugOutputErrorsFailATest) {
    EXPECT_NONFATAL_FAILURE(glEnable(GL_TRIANGLES), "GL_INVALID_ENUM");
}

} // namespace
} // namespace test
