#include "gl/draw/volume_renderer.hpp"
#include "gl/shaders.hpp"
#include "support/depth_convention.hpp"
#include "support/fail.hpp"

#include <shadowvol/gl/shadow_mask.hpp>

namespace shadowvol::gl {

using namespace detail;
using namespace shadowvol::detail;

namespace {

constexpr std::size_t lights_per_layer = 32;

GLint texture_property(GLenum name) {
    GLint value = 0;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
    return value;
}

/// From device x, y and stored depth to the offset from the light, in the world's axes.
Eigen::Matrix4f from_light(const View& view, const Light& light, const Target& target) {
    Eigen::Matrix4d device = Eigen::Matrix4d::Identity();
    device(2, 2) = 1.0 / (target.window_depth(1.0) - target.window_depth(0.0));
    device(2, 3) = -target.window_depth(0.0) * device(2, 2);
    Eigen::Matrix4d world = view.pose.matrix();
    world.col(3).head<3>() -= light.position.head<3>();
    return (world * view.projection.inverse() * device).cast<float>();
}

} // namespace

struct ShadowMask::State {
    State(const Capabilities& capabilities, int given_width, int given_height)
        : gl(capabilities), width(given_width), height(given_height),
          copy_program(link_program(shaders::screen_vert, shaders::copy_depth_frag)),
          mask_program(link_program(shaders::screen_vert, shaders::mask_frag)) {
        glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    }

    [[nodiscard]] GLint uniform(const char* name) const {
        return glGetUniformLocation(mask_program, name);
    }

    void bind_target(GLuint name) const {
        glBindFramebuffer(GL_FRAMEBUFFER, name);
        set_viewport(gl, {0.0F, 0.0F, static_cast<float>(width), static_cast<float>(height)});
    }

    void attach_layer(std::size_t layer) const {
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, mask, 0,
                                  static_cast<GLint>(layer));
    }

    /// Binds the host's texture, and returns the depth-stencil format that holds its values.
    [[nodiscard]] GLenum bind_depth(GLuint texture) const {
        if (glIsTexture(texture) == GL_FALSE) {
            reject("depth_texture is ", texture, ": give the name of a GL_TEXTURE_2D");
        }
        glActiveTexture(GL_TEXTURE0 + depth_unit);
        glBindTexture(GL_TEXTURE_2D, 0);
        glBindTexture(GL_TEXTURE_2D, texture);
        glBindSampler(depth_unit, sampler);
        const GLint bits = texture_property(GL_TEXTURE_DEPTH_SIZE);
        const GLint given_width = texture_property(GL_TEXTURE_WIDTH);
        const GLint given_height = texture_property(GL_TEXTURE_HEIGHT);
        if (bits < 24 || given_width != width || given_height != height) {
            reject("depth_texture is ", given_width, "x", given_height, " with ", bits,
                   " depth bits: give a GL_TEXTURE_2D of ", width, "x", height, " with 24 or more");
        }
        return texture_property(GL_TEXTURE_DEPTH_TYPE) == GL_FLOAT ? GL_DEPTH32F_STENCIL8
                                                                   : GL_DEPTH24_STENCIL8;
    }

    void allocate(GLenum depth_format, std::span<const FrameLight> lights) {
        std::size_t needed = 1;
        for (const FrameLight& light : lights) {
            needed = std::max<std::size_t>(needed, light.id.slot / lights_per_layer + 1);
        }
        if (std::exchange(layers, needed) != needed) {
            glBindTexture(GL_TEXTURE_2D_ARRAY, mask);
            glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_R32UI, width, height,
                         static_cast<GLint>(layers), 0, GL_RED_INTEGER, GL_UNSIGNED_INT, nullptr);
            glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
            glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        }
        bind_target(framebuffer);
        attach_layer(0);
        if (std::exchange(format, depth_format) != depth_format) {
            glBindRenderbuffer(GL_RENDERBUFFER, depth_stencil);
            glRenderbufferStorage(GL_RENDERBUFFER, format, width, height);
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER,
                                      depth_stencil);
        }
    }

    void copy_depth(VolumeRenderer& renderer) const {
        glEnable(GL_DEPTH_TEST);
        glDepthFunc(GL_ALWAYS);
        glDepthMask(GL_TRUE);
        glUseProgram(copy_program);
        glUniform1i(glGetUniformLocation(copy_program, "depth"), depth_unit);
        renderer.draw_screen(copy_program);
        glDisable(GL_DEPTH_TEST);
    }

    void set_light(const View& view, const Light& light, const Target& target) const {
        const bool local = light.position.w() != 0.0;
        const bool has_cone = local && light.half_angle < std::numbers::pi;
        const bool has_range = local && !std::isinf(light.range);
        // With neither, every pixel gets a zero offset, which is within both.
        Eigen::Matrix4f matrix = Eigen::Vector4f::UnitW().asDiagonal();
        if (has_cone || has_range) {
            matrix = from_light(view, light, target);
        }
        const Eigen::Vector3f axis = light.axis.cast<float>();
        glUseProgram(mask_program);
        glUniform1i(uniform("depth"), depth_unit);
        // Fixed-point depth holds only 0 and 1 exactly.
        const double far_depth = target.window_depth(far_z(view.depth));
        const double slack = far_depth == 0.0 || far_depth == 1.0 ? 0.0 : 0x1p-23;
        glUniform2f(uniform("sky"), target.away(),
                    static_cast<float>(target.away() * far_depth - slack));
        glUniformMatrix4fv(uniform("from_light"), 1, GL_FALSE, matrix.data());
        glUniform1f(uniform("range"), static_cast<float>(std::min(light.range, 1e38)));
        glUniform4f(uniform("cone"), axis.x(), axis.y(), axis.z(),
                    has_cone ? static_cast<float>(std::cos(light.half_angle)) : -2.0F);
    }

    void draw_occluders(VolumeRenderer& renderer, const Frame& frame, const FrameView& view) {
        bind_target(depth_framebuffer);
        if (!std::exchange(has_own_depth, true)) {
            glActiveTexture(GL_TEXTURE0 + depth_unit);
            glBindTexture(GL_TEXTURE_2D, own_depth);
            glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT32F, width, height, 0,
                         GL_DEPTH_COMPONENT, GL_FLOAT, nullptr);
            glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, own_depth,
                                   0);
            glDrawBuffer(GL_NONE);
            glReadBuffer(GL_NONE);
        }
        const Target target(gl, view, 0);
        const auto far_depth = static_cast<float>(target.window_depth(far_z(view.depth)));
        glDepthMask(GL_TRUE);
        glClearBufferfv(GL_DEPTH, 0, &far_depth);
        glEnable(GL_DEPTH_TEST);
        glDepthFunc(target.nearer());
        renderer.begin(frame, view);
        renderer.draw_occluders();
    }

    Capabilities gl;
    int width;
    int height;
    Program copy_program;
    Program mask_program;
    Object<Kind::sampler> sampler;
    Object<Kind::texture> mask;
    Object<Kind::renderbuffer> depth_stencil;
    Object<Kind::framebuffer> framebuffer;
    Object<Kind::texture> own_depth;
    Object<Kind::framebuffer> depth_framebuffer;
    bool has_own_depth = false;
    std::size_t layers = 0;
    GLenum format = GL_NONE;
    Fence drawn;

    Object<Kind::buffer> read_buffer;
    Fence read;
    std::vector<std::uint32_t> words;
    std::size_t reading_words = 0;
};

ShadowMask::ShadowMask(int width, int height) {
    const Capabilities gl = load_gl();
    const GLint most =
        std::min(get_integer(GL_MAX_TEXTURE_SIZE), get_integer(GL_MAX_RENDERBUFFER_SIZE));
    if (std::min(width, height) < 1 || std::max(width, height) > most) {
        reject("the mask's size is ", width, "x", height, ": give 1 to ", most, " each way");
    }
    allocating("making a shadow mask",
               [&] { state_ = std::make_unique<State>(gl, width, height); });
}

ShadowMask::ShadowMask(ShadowMask&& other) noexcept = default;
ShadowMask& ShadowMask::operator=(ShadowMask&& other) noexcept = default;
ShadowMask::~ShadowMask() = default;

void ShadowMask::draw(StencilPass& pass, const Frame& frame, ViewId view,
                      std::uint32_t depth_texture) {
    State& state = *state_;
    const FrameView& seen = frame.view(view);
    const std::span<const FrameLight> lights = frame.lights();
    require_context();
    const SavedTargetState saved_target(state.gl);
    state.allocate(state.bind_depth(depth_texture), lights);
    const SavedDrawState saved(state.gl);
    const Target target(state.gl, seen, 0);
    VolumeRenderer& renderer = pass.renderer();
    allocating("drawing a shadow mask", [&] { renderer.begin(frame, seen); });
    // The passes within would save this binding, and may replace the buffer that it names.
    glBindBuffer(GL_COPY_WRITE_BUFFER, 0);
    state.copy_depth(renderer);

    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glStencilMask(0xff);
    glClear(GL_STENCIL_BUFFER_BIT);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_EQUAL, 0, 0xff);
    glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
    glEnable(GL_COLOR_LOGIC_OP);
    glLogicOp(GL_OR);
    for (std::size_t layer = 0; layer < state.layers; ++layer) {
        constexpr std::array<GLuint, 4> dark{};
        state.attach_layer(layer);
        set_scissor(state.gl, false, {});
        glClearBufferuiv(GL_COLOR, 0, dark.data());
        for (const FrameLight& light : lights) {
            if (light.id.slot / lights_per_layer != layer) {
                continue;
            }
            set_scissor(state.gl, true, pass.draw(frame, view, light.id));
            state.set_light(seen, light, target);
            glUniform1ui(state.uniform("bit"), 1U << light.id.slot % lights_per_layer);
            renderer.draw_screen(state.mask_program);
        }
    }
    state.drawn = Fence::insert();
    glFlush(); // Another context can only wait for a fence that has been sent.
}

void ShadowMask::draw(StencilPass& pass, const Frame& frame, ViewId view) {
    const FrameView& seen = frame.view(view);
    require_context();
    allocating("drawing a shadow mask", [&] {
        const SavedTargetState saved_target(state_->gl);
        const SavedDrawState saved(state_->gl);
        state_->draw_occluders(pass.renderer(), frame, seen);
    });
    draw(pass, frame, view, state_->own_depth);
}

std::uint32_t ShadowMask::texture() const {
    return state_->mask;
}

void* ShadowMask::fence() const {
    return state_->drawn.get();
}

void ShadowMask::start_read() {
    State& state = *state_;
    if (fence() == nullptr) {
        reject("the mask has not been drawn: call draw() before start_read()");
    }
    require_context();
    const SavedTargetState saved(state.gl);
    const std::size_t layer_words = static_cast<std::size_t>(state.width) * state.height;
    state.reading_words = layer_words * state.layers;
    state.bind_target(state.framebuffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, state.read_buffer);
    glBufferData(GL_PIXEL_PACK_BUFFER,
                 static_cast<GLsizeiptr>(state.reading_words * sizeof(GLuint)), nullptr,
                 GL_STREAM_READ);
    for (std::size_t layer = 0; layer < state.layers; ++layer) {
        state.attach_layer(layer);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes buffer offsets as pointers.
        auto* offset = reinterpret_cast<void*>(layer * layer_words * sizeof(GLuint));
        glReadPixels(0, 0, state.width, state.height, GL_RED_INTEGER, GL_UNSIGNED_INT, offset);
    }
    state.read = Fence::insert();
    glFlush();
}

bool ShadowMask::read_ready() const {
    return state_->read.get() != nullptr && state_->read.passed();
}

std::span<const std::uint32_t> ShadowMask::finish_read() {
    State& state = *state_;
    if (state.read.get() == nullptr) {
        reject("no read is in progress: call start_read() before finish_read()");
    }
    require_context();
    allocating("reading a shadow mask", [&] { state.words.resize(state.reading_words); });
    const SavedTargetState saved(state.gl);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, state.read_buffer);
    glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0,
                       static_cast<GLsizeiptr>(state.words.size() * sizeof(GLuint)),
                       state.words.data());
    state.read = {};
    return state.words;
}

} // namespace shadowvol::gl
