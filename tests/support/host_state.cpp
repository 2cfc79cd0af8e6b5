#include "support/host_state.hpp"

namespace test {
namespace {

#define NAMED(name) std::pair<const char*, GLenum>(#name, name)

const std::vector switches{NAMED(GL_DEPTH_TEST),
                           NAMED(GL_STENCIL_TEST),
                           NAMED(GL_SCISSOR_TEST),
                           NAMED(GL_CULL_FACE),
                           NAMED(GL_BLEND),
                           NAMED(GL_DEPTH_CLAMP),
                           NAMED(GL_POLYGON_OFFSET_FILL),
                           NAMED(GL_RASTERIZER_DISCARD),
                           NAMED(GL_SAMPLE_ALPHA_TO_COVERAGE),
                           NAMED(GL_SAMPLE_COVERAGE),
                           NAMED(GL_SAMPLE_MASK),
                           NAMED(GL_POLYGON_SMOOTH),
                           NAMED(GL_COLOR_LOGIC_OP),
                           NAMED(GL_PRIMITIVE_RESTART),
                           NAMED(GL_CLIP_DISTANCE0),
                           NAMED(GL_CLIP_DISTANCE1),
                           NAMED(GL_CLIP_DISTANCE5),
                           NAMED(GL_FRAMEBUFFER_SRGB)};

const std::vector old_switches{NAMED(GL_ALPHA_TEST), NAMED(GL_POLYGON_STIPPLE), NAMED(GL_LIGHTING),
                               NAMED(GL_FOG), NAMED(GL_STENCIL_TEST_TWO_SIDE_EXT)};

const std::vector values{NAMED(GL_MULTISAMPLE),
                         NAMED(GL_CURRENT_PROGRAM),
                         NAMED(GL_VERTEX_ARRAY_BINDING),
                         NAMED(GL_ACTIVE_TEXTURE),
                         NAMED(GL_ARRAY_BUFFER_BINDING),
                         NAMED(GL_COPY_READ_BUFFER),
                         NAMED(GL_COPY_WRITE_BUFFER),
                         NAMED(GL_DRAW_INDIRECT_BUFFER_BINDING),
                         NAMED(GL_PIXEL_PACK_BUFFER_BINDING),
                         NAMED(GL_PIXEL_UNPACK_BUFFER_BINDING),
                         NAMED(GL_DRAW_FRAMEBUFFER_BINDING),
                         NAMED(GL_READ_FRAMEBUFFER_BINDING),
                         NAMED(GL_RENDERBUFFER_BINDING),
                         NAMED(GL_DEPTH_FUNC),
                         NAMED(GL_DEPTH_WRITEMASK),
                         NAMED(GL_DEPTH_CLEAR_VALUE),
                         NAMED(GL_DEPTH_RANGE),
                         NAMED(GL_FRONT_FACE),
                         NAMED(GL_CULL_FACE_MODE),
                         NAMED(GL_POLYGON_MODE),
                         NAMED(GL_POLYGON_OFFSET_FACTOR),
                         NAMED(GL_POLYGON_OFFSET_UNITS),
                         NAMED(GL_POLYGON_OFFSET_CLAMP),
                         NAMED(GL_PROVOKING_VERTEX),
                         NAMED(GL_LINE_WIDTH),
                         NAMED(GL_STENCIL_FUNC),
                         NAMED(GL_STENCIL_REF),
                         NAMED(GL_STENCIL_VALUE_MASK),
                         NAMED(GL_STENCIL_WRITEMASK),
                         NAMED(GL_STENCIL_FAIL),
                         NAMED(GL_STENCIL_PASS_DEPTH_FAIL),
                         NAMED(GL_STENCIL_PASS_DEPTH_PASS),
                         NAMED(GL_STENCIL_BACK_FUNC),
                         NAMED(GL_STENCIL_BACK_REF),
                         NAMED(GL_STENCIL_BACK_VALUE_MASK),
                         NAMED(GL_STENCIL_BACK_WRITEMASK),
                         NAMED(GL_STENCIL_BACK_FAIL),
                         NAMED(GL_STENCIL_BACK_PASS_DEPTH_FAIL),
                         NAMED(GL_STENCIL_BACK_PASS_DEPTH_PASS),
                         NAMED(GL_STENCIL_CLEAR_VALUE),
                         NAMED(GL_BLEND_SRC_RGB),
                         NAMED(GL_BLEND_DST_ALPHA),
                         NAMED(GL_BLEND_EQUATION_RGB),
                         NAMED(GL_LOGIC_OP_MODE),
                         NAMED(GL_CLIP_ORIGIN),
                         NAMED(GL_CLIP_DEPTH_MODE),
                         NAMED(GL_UNPACK_ROW_LENGTH),
                         NAMED(GL_UNPACK_SKIP_IMAGES),
                         NAMED(GL_UNPACK_SWAP_BYTES),
                         NAMED(GL_PACK_ALIGNMENT),
                         NAMED(GL_PACK_ROW_LENGTH),
                         NAMED(GL_PACK_SKIP_ROWS),
                         NAMED(GL_PACK_INVERT_MESA),
                         NAMED(GL_PACK_SWAP_BYTES)};

const std::vector indexed_values{NAMED(GL_COLOR_WRITEMASK), NAMED(GL_SCISSOR_BOX),
                                 NAMED(GL_VIEWPORT), NAMED(GL_BLEND_DST_RGB)};

const std::vector unit_values{NAMED(GL_TEXTURE_BINDING_2D), NAMED(GL_TEXTURE_BINDING_2D_ARRAY),
                              NAMED(GL_TEXTURE_BINDING_2D_MULTISAMPLE),
                              NAMED(GL_TEXTURE_BINDING_BUFFER), NAMED(GL_SAMPLER_BINDING)};

#undef NAMED

void set_switches(bool on, bool compatibility) {
    for (const auto* list : {&switches, compatibility ? &old_switches : &switches}) {
        for (const auto& [name, capability] : *list) {
            (on ? glEnable : glDisable)(capability);
        }
    }
}

} // namespace

GlState capture_state(bool compatibility) {
    GlState state;
    for (const auto* list : {&switches, &values, compatibility ? &old_switches : &switches}) {
        for (const auto& [name, key] : *list) {
            glGetDoublev(key, state[name].data());
        }
    }
    glGetDoublei_v(GL_SAMPLE_MASK_VALUE, 0, state["GL_SAMPLE_MASK_VALUE"].data());
    const auto active = static_cast<GLenum>(state["GL_ACTIVE_TEXTURE"][0]);
    for (GLuint i = 0; i < 5; ++i) {
        for (const auto& [name, key] : indexed_values) {
            glGetDoublei_v(key, i, state[name + std::to_string(i)].data());
        }
        state["enabled" + std::to_string(i)] = {glIsEnabledi(GL_SCISSOR_TEST, i) * 1.0,
                                                glIsEnabledi(GL_BLEND, i) * 1.0};
        glActiveTexture(GL_TEXTURE0 + i);
        for (const auto& [name, key] : unit_values) {
            glGetDoublev(key, state[name + std::to_string(i)].data());
        }
    }
    glActiveTexture(active);
    return state;
}

AwkwardState::AwkwardState(bool compatibility)
    : compatibility_(compatibility),
      program_("#version 330 core\nvoid main() { gl_Position = vec4(0); }",
               "#version 330 core\nvoid main() {}") {
    set_switches(true, compatibility);
    program_.use();
    if (compatibility) {
        glPolygonStipple(std::array<GLubyte, 128>{}.data());
        glAlphaFunc(GL_NEVER, 0);
    }
    glGenTextures(3, textures_.data());
    glGenBuffers(1, &buffer_);
    glGenSamplers(1, &sampler_);
    glSamplerParameteri(sampler_, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    for (GLuint unit = 0; unit < 5; ++unit) {
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindTexture(GL_TEXTURE_2D, textures_[0]);
        glBindTexture(GL_TEXTURE_2D_ARRAY, textures_[1]);
        glBindTexture(GL_TEXTURE_BUFFER, textures_[2]);
        glBindSampler(unit, sampler_);
    }
    for (const GLenum target : {GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL_DRAW_INDIRECT_BUFFER,
                                GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER}) {
        glBindBuffer(target, buffer_);
    }
    glDisable(GL_MULTISAMPLE);
    glDisablei(GL_SCISSOR_TEST, 2);
    glDisablei(GL_BLEND, 1);
    glScissor(3, 4, 5, 6);
    glScissorIndexed(1, 7, 8, 9, 10);
    glViewportIndexedf(3, 1, 2, 3, 4);
    glColorMaski(1, GL_FALSE, GL_TRUE, GL_FALSE, GL_TRUE);
    glDepthFunc(GL_NEVER);
    glFrontFace(GL_CW);
    glCullFace(GL_FRONT_AND_BACK);
    glPolygonMode(compatibility ? GL_BACK : GL_FRONT_AND_BACK, GL_LINE);
    glPolygonOffsetClamp(-50, -9000, -0.5F);
    glLineWidth(0.5F);
    glStencilFuncSeparate(GL_FRONT, GL_NEVER, 5, 0x3c);
    glStencilOpSeparate(GL_BACK, GL_INVERT, GL_REPLACE, GL_ZERO);
    glStencilMaskSeparate(GL_BACK, 0x10);
    glClearStencil(77);
    glBlendFunc(GL_ZERO, GL_DST_COLOR);
    glBlendFunci(2, GL_ONE, GL_ONE);
    glBlendEquation(GL_MIN);
    glLogicOp(GL_CLEAR);
    glSampleCoverage(0, GL_FALSE);
    glSampleMaski(0, 0);
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    glPixelStorei(GL_PACK_ROW_LENGTH, 9999);
    glPixelStorei(GL_PACK_SKIP_ROWS, 3);
    glPixelStorei(GL_PACK_INVERT_MESA, GL_TRUE);
    glPixelStorei(GL_PACK_SWAP_BYTES, GL_TRUE);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 9999);
    glPixelStorei(GL_UNPACK_SKIP_IMAGES, 2);
    glPixelStorei(GL_UNPACK_SWAP_BYTES, GL_TRUE);
}

AwkwardState::~AwkwardState() {
    set_switches(false, compatibility_);
    glDeleteTextures(3, textures_.data());
    glDeleteBuffers(1, &buffer_);
    glDeleteSamplers(1, &sampler_);
    for (const GLenum setting :
         {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SWAP_BYTES, GL_PACK_INVERT_MESA,
          GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES}) {
        glPixelStorei(setting, 0);
    }
}

} // namespace test
