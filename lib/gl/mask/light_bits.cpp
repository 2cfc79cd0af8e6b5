#include "gl/mask/light_bits.hpp"

#include "gl/shaders.hpp"
#include "support/depth_convention.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

constexpr std::size_t lights_per_layer = 32;

/// From device x, y and stored depth to the offset from the light, in the world's axes.
Eigen::Matrix4f offset_from(const Light& light, const View& view, const Target& target) {
    Eigen::Matrix4d device = Eigen::Matrix4d::Identity();
    device(2, 2) = 1.0 / (target.window_depth(1.0) - target.window_depth(0.0));
    device(2, 3) = -target.window_depth(0.0) * device(2, 2);
    Eigen::Matrix4d world = view.pose.matrix();
    world.col(3).head<3>() -= light.position.head<3>();
    return (world * target.projection.inverse() * device).cast<float>();
}

} // namespace

LightBits::BitProgram::BitProgram(std::size_t variant)
    : program(link_program(shaders::screen_vert, shaders::light_bit_frag,
                           std::string((variant & bounded) != 0 ? "#define BOUNDED\n" : "") +
                               ((variant & last) != 0 ? "#define LAST\n" : "") +
                               ((variant & earlier) != 0 ? "#define EARLIER\n" : ""))),
      sky(glGetUniformLocation(program, "sky")),
      from_light(glGetUniformLocation(program, "from_light")),
      range(glGetUniformLocation(program, "range")), cone(glGetUniformLocation(program, "cone")),
      bit(glGetUniformLocation(program, "bit")) {
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "depth"), depth_unit);
    glUniform1i(glGetUniformLocation(program, "counts"), counts_unit);
    glUniform1i(glGetUniformLocation(program, "bits"), bits_unit);
}

void LightBits::bind_layer(GLenum binding, std::size_t layer) const {
    glBindFramebuffer(binding, writing_);
    glFramebufferTextureLayer(binding, GL_COLOR_ATTACHMENT0, mask_, 0, static_cast<GLint>(layer));
}

/// The formats are ones that every driver must draw to, so only memory can be lacking.
void LightBits::require_complete(std::size_t layers) const {
    if (glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        glGetError(); // This one is not the host's.
        const std::size_t bytes = sizeof(GLuint) * width_ * height_ * (layers + 3);
        fail(ErrorCode::out_of_memory, "a mask of ", width_, "x", height_, " for up to ",
             layers * lights_per_layer, " lights needs ", bytes >> 20U,
             " MiB, which is too large for GL's memory: use a smaller mask",
             layers > 1 ? ", or fewer lights" : "");
    }
}

void LightBits::allocate_layers(const Capabilities& gl, std::size_t needed) {
    if (needed > static_cast<std::size_t>(gl.array_layers)) {
        fail(ErrorCode::limit_exceeded, "the lights' slots need a mask of ", needed,
             " layers, but this GL allows ", gl.array_layers, ": use fewer lights");
    }
    layers_ = 0;
    glActiveTexture(GL_TEXTURE0 + counts_unit);
    glBindTexture(GL_TEXTURE_2D_ARRAY, mask_);
    // Emptied first, because a call that fails may keep the old storage.
    for (const GLint count : {0, static_cast<GLint>(needed)}) {
        glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_R32UI, width_, height_, count, 0, GL_RED_INTEGER,
                     GL_UNSIGNED_INT, nullptr);
    }
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    bind_layer(GL_DRAW_FRAMEBUFFER, needed - 1);
    require_complete(needed);
    layers_ = needed;
}

void LightBits::allocate(const Capabilities& gl, std::span<const FrameLight> lights,
                         bool counting) {
    std::size_t needed = 1;
    for (const FrameLight& light : lights) {
        needed = std::max<std::size_t>(needed, light.id.slot / lights_per_layer + 1);
    }
    if (needed != layers_) {
        allocate_layers(gl, needed);
    }
    if (counting && !can_count_) {
        glActiveTexture(GL_TEXTURE0 + counts_unit);
        const auto attach = [&](GLuint framebuffer, GLenum attachment, GLuint texture,
                                GLenum format) {
            allocate_texture(texture, format, width_, height_);
            glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
            glFramebufferTexture(GL_DRAW_FRAMEBUFFER, attachment, texture, 0);
            require_complete(needed);
        };
        attach(adding_, GL_COLOR_ATTACHMENT0, bits_, GL_RGBA8);
        attach(counting_, GL_COLOR_ATTACHMENT0, counts_, GL_R32F);
        attach(counting_, GL_DEPTH_ATTACHMENT, depth_, GL_DEPTH_COMPONENT32F);
        can_count_ = true;
    }
}

GLuint LightBits::use_program(std::size_t variant, const View& view, const FrameLight& light,
                              const Target& target) {
    const bool local = light.position.w() != 0.0;
    const bool has_cone = local && light.half_angle < std::numbers::pi;
    variant |= has_cone || (local && !std::isinf(light.range)) ? bounded : std::size_t{0};
    std::optional<BitProgram>& slot = programs_.at(variant);
    if (!slot) {
        slot.emplace(variant);
    }
    glUseProgram(slot->program);
    // Fixed-point depth holds only 0 and 1 exactly.
    constexpr double two_steps = 0x1p-23; // Of a 24-bit depth.
    const double far_depth = target.window_depth(far_z(target.depth));
    const double error = far_depth == 0.0 || far_depth == 1.0 ? 0.0 : two_steps;
    glUniform2f(slot->sky, target.away(), static_cast<float>(target.away() * far_depth - error));
    glUniform1ui(slot->bit, 1U << light.id.slot % lights_per_layer);
    if ((variant & bounded) != 0) {
        const Eigen::Vector3f axis = light.axis.cast<float>();
        glUniformMatrix4fv(slot->from_light, 1, GL_FALSE, offset_from(light, view, target).data());
        glUniform1f(slot->range, static_cast<float>(std::min(light.range, 1e38)));
        glUniform4f(slot->cone, axis.x(), axis.y(), axis.z(),
                    has_cone ? static_cast<float>(std::cos(light.half_angle)) : -2.0F);
    }
    return slot->program;
}

void LightBits::draw(PassCore& core, const Frame& frame, const FrameView& view,
                     const MaskDepth& surfaces) {
    constexpr std::array<GLuint, 4> no_word{};
    constexpr std::array<GLfloat, 4> no_bytes{};
    for (const auto& [unit, texture] : {std::pair<GLint, GLuint>(depth_unit, depth_),
                                        {counts_unit, counts_},
                                        {bits_unit, bits_}}) {
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindTexture(GL_TEXTURE_2D, texture);
    }
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    for (std::size_t layer = 0; layer < layers_; ++layer) {
        lights_.clear();
        for (const FrameLight& light : frame.lights()) {
            if (light.id.slot / lights_per_layer == layer &&
                frame.draw_list(view.id, light.id).visible) {
                lights_.push_back(&light);
            }
        }
        set_scissor(core.gl, false, {});
        if (lights_.empty()) {
            bind_layer(GL_DRAW_FRAMEBUFFER, layer);
            glClearBufferuiv(GL_COLOR, 0, no_word.data());
        } else if (lights_.size() > 1) {
            glBindFramebuffer(GL_DRAW_FRAMEBUFFER, adding_);
            glClearBufferfv(GL_COLOR, 0, no_bytes.data());
        }
        for (const FrameLight* light : lights_) {
            const LightJob job{frame, view, frame.draw_list(view.id, light->id), surfaces.target,
                               surfaces.receivers};
            bind_depth();
            core.measured(frame, view.id, light->id, [&] {
                core.plan.make(job);
                core.counter.count_in_floats(job, core.plan);
            });
            std::size_t variant = 0;
            if (light == lights_.back()) {
                // Outside its reach the counts are stale, but there it fails its range.
                variant = lights_.size() > 1 ? last | earlier : std::size_t{last};
                set_scissor(core.gl, false, {});
                bind_layer(GL_DRAW_FRAMEBUFFER, layer);
                glDisablei(GL_BLEND, 0);
            } else {
                glBindFramebuffer(GL_DRAW_FRAMEBUFFER, adding_);
            }
            core.renderer.draw_screen(use_program(variant, view, *light, surfaces.target));
            glEnablei(GL_BLEND, 0);
        }
    }
}

} // namespace shadowvol::gl::detail
