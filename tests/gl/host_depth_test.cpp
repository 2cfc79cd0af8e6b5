// Every kind of depth that a mask is drawn from.

#include "support/rig.hpp"

namespace test {
namespace {

using HostDepth = GlTest;

/// Stores what `formula`, in GLSL, makes of the distance `d`: in a float colour, and as depth.
class EncodedDepth {
public:
    EncodedDepth(const Scene& scene, const std::string& formula, float sky)
        : target_({scene.width, scene.height}) {
        glGenTextures(1, &colour_);
        glBindTexture(GL_TEXTURE_2D, colour_);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, scene.width, scene.height, 0, GL_RED, GL_FLOAT,
                     nullptr);
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, colour_, 0);
        const std::string fragment = "#version 330 core\nin float d; out vec4 colour;\n"
                                     "void main() { colour = vec4(" +
                                     formula +
                                     ");\n"
                                     "gl_FragDepth = log2(1.0 + d) / log2(1.0 + 1e9); }";
        glClearColor(sky, 0, 0, 0);
        DepthPass(scene, fragment.c_str()).draw(scene.view);
        glClearColor(0, 0, 0, 0);
    }
    EncodedDepth(const EncodedDepth&) = delete;
    EncodedDepth& operator=(const EncodedDepth&) = delete;
    ~EncodedDepth() { glDeleteTextures(1, &colour_); }

    [[nodiscard]] GLuint colour() const { return colour_; }
    [[nodiscard]] GLuint depth() const { return target_.depth_texture(); }

private:
    demo::Framebuffer target_;
    GLuint colour_ = 0;
};

/// A scene's referees under a lamp and the sun.
struct Judges {
    explicit Judges(const Scene& given)
        : scene(given), referees{Referee(given, lamp), Referee(given, sun)} {}

    /// Expects the mask to pass under both, and to light no sky, wherever it is counted.
    template <class... Depth>
    void expect_mask(sv::gl::StencilPass& pass, const Depth&... depth) const {
        Staged staged(scene, lamp);
        staged.service.add_light(sun);
        const sv::Frame frame = next_frame(staged.service);
        for (const sv::gl::MaskConfig& config : {in_gl, on_cpu}) {
            SCOPED_TRACE(static_cast<int>(config.counting));
            sv::gl::ShadowMask mask(scene.width, scene.height, config);
            mask.draw(pass, frame, staged.view, depth...);
            mask.start_read();
            expect_words(mask.finish_read());
        }
    }

    void expect_words(std::span<const std::uint32_t> words) const {
        for (const std::size_t slot : {0, 1}) {
            const Referee& referee = referees.at(slot);
            expect_pass(referee.judge(mask_as_stencil(words, scene, slot)), {});
            int lit_sky = 0;
            for (std::size_t i = 0; i < words.size(); ++i) {
                lit_sky += words[i] != 0 && std::isinf(referee.depth()[i]) ? 1 : 0;
            }
            EXPECT_LT(lit_sky, 10); // The two may disagree on an outline.
        }
    }

    Scene scene;
    std::array<Referee, 2> referees;
};

/// From the light, from the shade, and through a box.
std::vector<Scene> three_cameras() {
    const std::array sides = both_sides(lens(0.3, 60));
    return {smaller(sides[0]), smaller(sides[1]), smaller(both_sides(orthographic(3, 0.1, 30))[0])};
}

TEST_F(HostDepth, LinearInAColourTexture) {
    for (const Scene& scene : three_cameras()) {
        const Judges judges(scene);
        for (const float sky : {0.0F, 60.0F, INFINITY}) {
            const EncodedDepth host(scene, "d", sky);
            judges.expect_mask(*pass,
                               sv::gl::DepthTexture{host.colour(), sv::gl::DepthFormula::linear});
        }
    }
}

TEST_F(HostDepth, LogarithmicInDepthOrColour) {
    using enum sv::gl::DepthFormula;
    std::vector scenes = three_cameras();
    scenes[0].view.projection = lens(1e-3, 1e9); // As for a planet.
    for (const Scene& scene : scenes) {
        const EncodedDepth host(scene, "log(1.0 + 5.0 * (d - 0.1)) / log(1.0 + 5.0 * 99.9)", 1.0F);
        const Judges judges(scene);
        judges.expect_mask(*pass, sv::gl::DepthTexture{host.depth(), logarithmic, 1e9});
        judges.expect_mask(*pass, sv::gl::DepthTexture{host.colour(), logarithmic, 100, 0.1, 5});
    }
}

TEST_F(HostDepth, ReversedInFixedPointOrInPartOfTheRange) {
    using enum sv::DepthConvention;
    Judges judges(three_cameras()[0]);
    Scene& scene = judges.scene;
    const demo::Framebuffer host({scene.width, scene.height});
    for (const auto& [depth, from] : {std::pair(one_to_zero, 0.0), {minus_one_to_one, 0.6}}) {
        scene.view.depth = depth;
        scene.view.projection = lens(0.3, 60, depth);
        glDepthRange(from, 1);
        DepthPass(scene).draw(scene.view);
        judges.expect_mask(*pass, host.depth_texture());
        glDepthRange(0, 1);
    }
}

TEST_F(HostDepth, IsRefusedByField) {
    using enum sv::gl::DepthFormula;
    Staged staged(courtyard(), lamp);
    const sv::Frame frame = next_frame(staged.service);
    const demo::Framebuffer host({8, 8});
    sv::gl::ShadowMask mask(8, 8);
    const auto refuses = [&](const char* words, const sv::gl::DepthTexture& depth) {
        return throws(sv::ErrorCode::invalid_argument, {words},
                      [&] { mask.draw(*pass, frame, staged.view, depth); });
    };
    const GLuint name = host.depth_texture();
    EXPECT_TRUE(refuses("log_far is 0", {name, logarithmic}));
    EXPECT_TRUE(refuses("log_near is -1", {name, logarithmic, 9, -1}));
    EXPECT_TRUE(refuses("log_c is nan", {name, logarithmic, 9, 0, NAN}));
    EXPECT_TRUE(refuses("formula is 7", {name, std::bit_cast<sv::gl::DepthFormula>(7)}));
    EXPECT_TRUE(refuses("32-bit floats", {name, linear}));
    glBindTexture(GL_TEXTURE_2D, name);
    glTexParameteri(GL_TEXTURE_2D, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_STENCIL_INDEX);
    EXPECT_TRUE(refuses("gives its stencil", {name}));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, GL_ZERO);
    EXPECT_TRUE(refuses("swizzled", {name}));
}

TEST_F(HostDepth, IsNotNeededForALongLensInAnyConvention) {
    using enum sv::DepthConvention;
    sv::gl::StencilPass plain({.use_extensions = false});
    Scene scene = three_cameras()[0];
    scene.view.pose = sv::look_at(540 * sv::Vector3d(0.4, 0.5, 0.8).normalized(), {0, -0.6, 0});
    scene.view.projection = sv::perspective({.fov_y = 0.012, .aspect = 4.0 / 3.0});
    Judges judges(scene);
    for (const sv::DepthConvention depth :
         {minus_one_to_one, zero_to_one, one_to_zero, one_to_minus_one}) {
        judges.scene.view.depth = depth;
        judges.scene.view.projection =
            sv::perspective({.fov_y = 0.012, .aspect = 4.0 / 3.0, .depth = depth});
        judges.expect_mask(*pass);
        judges.expect_mask(plain);
    }
}

TEST_F(HostDepth, IsNotNeededFromTheShadeOrThroughABox) {
    sv::gl::StencilPass plain({.use_extensions = false});
    for (const Scene& scene : three_cameras()) {
        const Judges judges(scene);
        judges.expect_mask(*pass);
        judges.expect_mask(plain);
    }
}

TEST_F(HostDepth, FromReadPixelsServesTheSensor) {
    for (const Scene& scene : three_cameras()) {
        const demo::Framebuffer host({scene.width, scene.height});
        DepthPass(scene).draw(scene.view);
        sv::Sensor sensor({.width = scene.width, .height = scene.height});
        for (const sv::Light& light : {lamp, sun}) {
            Staged staged(scene, light);
            sensor.render(next_frame(staged.service), staged.view,
                          read_depth(scene.width, scene.height), sv::DepthEncoding::window);
            expect_pass(Referee(scene, light).judge(mask_as_stencil(sensor.mask(), scene, 0)), {});
        }
    }
}

} // namespace
} // namespace test
