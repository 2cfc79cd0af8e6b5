#include "gl/device/saved_state.hpp"

namespace shadowvol::gl::detail {
namespace {

constexpr std::array<GLenum, 5> pack_settings{GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH,
                                              GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS,
                                              GL_PACK_SWAP_BYTES};

/// A full mask is clamped when read as a 32-bit integer.
GLint get_mask(GLenum name) {
    GLint64 value = 0;
    glGetInteger64v(name, &value);
    return static_cast<GLint>(value);
}

std::array<GLint, 3> stencil_test(GLenum side) {
    const bool front = side == GL_FRONT;
    return {get_integer(front ? GL_STENCIL_FUNC : GL_STENCIL_BACK_FUNC),
            get_integer(front ? GL_STENCIL_REF : GL_STENCIL_BACK_REF),
            get_mask(front ? GL_STENCIL_VALUE_MASK : GL_STENCIL_BACK_VALUE_MASK)};
}

} // namespace

void set_scissor(const Capabilities& gl, bool enabled, const Rect& box) {
    if (gl.viewport_array) {
        (enabled ? glEnablei : glDisablei)(GL_SCISSOR_TEST, 0);
        glScissorIndexed(0, box.x, box.y, box.width, box.height);
    } else {
        set_enabled(GL_SCISSOR_TEST, enabled);
        glScissor(box.x, box.y, box.width, box.height);
    }
}

void set_viewport(const Capabilities& gl, const std::array<GLfloat, 4>& box) {
    if (gl.viewport_array) {
        glViewportIndexedfv(0, box.data());
    } else {
        glViewport(static_cast<GLint>(box[0]), static_cast<GLint>(box[1]),
                   static_cast<GLint>(box[2]), static_cast<GLint>(box[3]));
    }
}

Rect get_rect(GLenum name) {
    std::array<GLint, 4> box{};
    glGetIntegerv(name, box.data());
    return {box[0], box[1], box[2], box[3]};
}

void SavedDrawState::force(GLenum capability, bool on) {
    switches_.at(switch_count_++) = {capability, glIsEnabled(capability) == GL_TRUE};
    set_enabled(capability, on);
}

void SavedDrawState::save_switches() {
    for (const GLenum capability :
         {GL_DEPTH_TEST, GL_STENCIL_TEST, GL_CULL_FACE, GL_DEPTH_CLAMP, GL_POLYGON_OFFSET_FILL,
          GL_RASTERIZER_DISCARD, GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SAMPLE_ALPHA_TO_ONE,
          GL_SAMPLE_COVERAGE, GL_SAMPLE_MASK, GL_POLYGON_SMOOTH, GL_LINE_SMOOTH, GL_COLOR_LOGIC_OP,
          GL_PRIMITIVE_RESTART}) {
        force(capability, false);
    }
    force(GL_MULTISAMPLE, true);
    for (GLint i = 0; i < std::min(gl_->clip_distances, 32); ++i) {
        force(GL_CLIP_DISTANCE0 + i, false);
    }
    if (gl_->compatibility) {
        for (const GLenum capability : {GL_ALPHA_TEST, GL_POLYGON_STIPPLE, GL_LINE_STIPPLE}) {
            force(capability, false);
        }
    }
    if (gl_->depth_bounds) {
        // Never used: with it on, Mesa 26's llvmpipe applies each stencil increment twice.
        force(GL_DEPTH_BOUNDS_TEST_EXT, false);
    }
}

SavedDrawState::SavedDrawState(const Capabilities& gl)
    : gl_(&gl), scissor_(get_rect(GL_SCISSOR_BOX)),
      scissor_on_(glIsEnabled(GL_SCISSOR_TEST) == GL_TRUE),
      program_(get_integer(GL_CURRENT_PROGRAM)),
      vertex_array_(get_integer(GL_VERTEX_ARRAY_BINDING)),
      active_texture_(get_integer(GL_ACTIVE_TEXTURE)),
      read_buffer_(get_integer(GL_COPY_READ_BUFFER)),
      write_buffer_(get_integer(GL_COPY_WRITE_BUFFER)), depth_function_(get_integer(GL_DEPTH_FUNC)),
      depth_mask_(get_integer(GL_DEPTH_WRITEMASK)), front_face_(get_integer(GL_FRONT_FACE)),
      clear_stencil_(get_integer(GL_STENCIL_CLEAR_VALUE)),
      provoking_vertex_(get_integer(GL_PROVOKING_VERTEX)) {
    save_switches();
    stencil_[0] = {stencil_test(GL_FRONT), get_mask(GL_STENCIL_WRITEMASK),
                   get_integer(GL_STENCIL_FAIL), get_integer(GL_STENCIL_PASS_DEPTH_FAIL),
                   get_integer(GL_STENCIL_PASS_DEPTH_PASS)};
    stencil_[1] = {stencil_test(GL_BACK), get_mask(GL_STENCIL_BACK_WRITEMASK),
                   get_integer(GL_STENCIL_BACK_FAIL), get_integer(GL_STENCIL_BACK_PASS_DEPTH_FAIL),
                   get_integer(GL_STENCIL_BACK_PASS_DEPTH_PASS)};
    for (GLint i = 0; i < std::min(gl.draw_buffers, most_draw_buffers); ++i) {
        glGetBooleani_v(GL_COLOR_WRITEMASK, i, colour_masks_[i].data());
    }
    for (const GLint unit : {mesh_unit, stream_unit}) {
        glActiveTexture(GL_TEXTURE0 + unit);
        buffer_textures_[unit] = get_integer(GL_TEXTURE_BINDING_BUFFER);
    }
    glGetIntegerv(GL_POLYGON_MODE, polygon_modes_.data());
    glGetFloatv(GL_POLYGON_OFFSET_FACTOR, offset_.data());
    glGetFloatv(GL_POLYGON_OFFSET_UNITS, &offset_[1]);
    if (gl.offset_clamp) {
        glGetFloatv(GL_POLYGON_OFFSET_CLAMP, &offset_[2]);
    }
    if (gl.multi_draw_indirect) {
        indirect_buffer_ = get_integer(GL_DRAW_INDIRECT_BUFFER_BINDING);
    }
    if (gl.clip_control) {
        clip_origin_ = get_integer(GL_CLIP_ORIGIN);
        clip_depth_ = get_integer(GL_CLIP_DEPTH_MODE);
    }

    set_scissor(gl, false, scissor_);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glDepthMask(GL_FALSE);
    glFrontFace(GL_CCW);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    glClearStencil(0);
    // Mesa interpolates depth from the provoking end of a triangle. A side is a long sliver, and
    // needs its precision at the mesh, where its first vertex is.
    glProvokingVertex(GL_FIRST_VERTEX_CONVENTION);
}

SavedDrawState::~SavedDrawState() {
    for (const Switch& saved : std::span(switches_).first(switch_count_)) {
        set_enabled(saved.capability, saved.was_on);
    }
    for (const GLenum side : {GL_FRONT, GL_BACK}) {
        const StencilFace& face = stencil_[side == GL_FRONT ? 0 : 1];
        // Where there is no stencil buffer the reference reads as 0, and must be left alone.
        if (stencil_test(side) != face.test) {
            glStencilFuncSeparate(side, face.test[0], face.test[1], face.test[2]);
        }
        glStencilOpSeparate(side, face.fail, face.depth_fail, face.pass);
        glStencilMaskSeparate(side, face.write_mask);
    }
    for (GLint i = 0; i < std::min(gl_->draw_buffers, most_draw_buffers); ++i) {
        const std::array<GLboolean, 4>& mask = colour_masks_[i];
        glColorMaski(i, mask[0], mask[1], mask[2], mask[3]);
    }
    for (const GLint unit : {mesh_unit, stream_unit}) {
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindTexture(GL_TEXTURE_BUFFER, buffer_textures_[unit]);
    }
    glPolygonMode(GL_FRONT_AND_BACK, polygon_modes_[0]);
    if (gl_->compatibility) {
        glPolygonMode(GL_BACK, polygon_modes_[1]);
    }
    if (gl_->offset_clamp) {
        glPolygonOffsetClamp(offset_[0], offset_[1], offset_[2]);
    } else {
        glPolygonOffset(offset_[0], offset_[1]);
    }
    if (gl_->multi_draw_indirect) {
        glBindBuffer(GL_DRAW_INDIRECT_BUFFER, indirect_buffer_);
    }
    if (gl_->clip_control) {
        glClipControl(clip_origin_, clip_depth_);
    }
    set_scissor(*gl_, scissor_on_, scissor_);
    // A program that the host deleted while it was in use went when another took its place.
    glUseProgram(glIsProgram(program_) == GL_TRUE ? program_ : 0);
    glBindVertexArray(vertex_array_);
    glActiveTexture(active_texture_);
    glBindBuffer(GL_COPY_READ_BUFFER, read_buffer_);
    glBindBuffer(GL_COPY_WRITE_BUFFER, write_buffer_);
    glDepthFunc(depth_function_);
    glDepthMask(static_cast<GLboolean>(depth_mask_));
    glFrontFace(front_face_);
    glClearStencil(clear_stencil_);
    glProvokingVertex(provoking_vertex_);
}

SavedBlendState::SavedBlendState(const Capabilities& gl)
    : gl_(&gl),
      was_on_(glIsEnabledi(GL_BLEND, 0) == GL_TRUE), blend_{get_integer(GL_BLEND_SRC_RGB),
                                                            get_integer(GL_BLEND_DST_RGB),
                                                            get_integer(GL_BLEND_SRC_ALPHA),
                                                            get_integer(GL_BLEND_DST_ALPHA),
                                                            get_integer(GL_BLEND_EQUATION_RGB),
                                                            get_integer(GL_BLEND_EQUATION_ALPHA)} {
    glGetFloatv(GL_LINE_WIDTH, &line_width_);
    glLineWidth(1.0F);
    apply(true, {GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE, GL_FUNC_ADD, GL_FUNC_ADD});
}

SavedBlendState::~SavedBlendState() {
    glLineWidth(line_width_);
    apply(was_on_, blend_);
}

void SavedBlendState::apply(bool enabled, const Blend& blend) const {
    (enabled ? glEnablei : glDisablei)(GL_BLEND, 0);
    if (gl_->indexed_blend) {
        glBlendFuncSeparateiARB(0, blend[0], blend[1], blend[2], blend[3]);
        glBlendEquationSeparateiARB(0, blend[4], blend[5]);
    } else {
        glBlendFuncSeparate(blend[0], blend[1], blend[2], blend[3]);
        glBlendEquationSeparate(blend[4], blend[5]);
    }
}

SavedTargetState::SavedTargetState(const Capabilities& gl)
    : gl_(&gl), draw_framebuffer_(get_integer(GL_DRAW_FRAMEBUFFER_BINDING)),
      read_framebuffer_(get_integer(GL_READ_FRAMEBUFFER_BINDING)),
      renderbuffer_(get_integer(GL_RENDERBUFFER_BINDING)),
      pack_buffer_(get_integer(GL_PIXEL_PACK_BUFFER_BINDING)),
      unpack_buffer_(get_integer(GL_PIXEL_UNPACK_BUFFER_BINDING)),
      logic_op_(get_integer(GL_LOGIC_OP_MODE)), active_texture_(get_integer(GL_ACTIVE_TEXTURE)) {
    glGetFloatv(GL_VIEWPORT, viewport_.data());
    for (std::size_t i = 0; i < pack_settings.size(); ++i) {
        packing_[i] = get_integer(pack_settings[i]);
        glPixelStorei(pack_settings[i], pack_settings[i] == GL_PACK_ALIGNMENT ? 4 : 0);
    }
    glActiveTexture(GL_TEXTURE0 + depth_unit);
    texture_ = get_integer(GL_TEXTURE_BINDING_2D);
    texture_array_ = get_integer(GL_TEXTURE_BINDING_2D_ARRAY);
    multisample_texture_ = get_integer(GL_TEXTURE_BINDING_2D_MULTISAMPLE);
    sampler_ = get_integer(GL_SAMPLER_BINDING);
    glGetInteger64i_v(GL_SAMPLE_MASK_VALUE, 0, &sample_mask_);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}

SavedTargetState::~SavedTargetState() {
    set_viewport(*gl_, viewport_);
    for (std::size_t i = 0; i < pack_settings.size(); ++i) {
        glPixelStorei(pack_settings[i], packing_[i]);
    }
    glActiveTexture(GL_TEXTURE0 + depth_unit);
    glBindTexture(GL_TEXTURE_2D, texture_);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture_array_);
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, multisample_texture_);
    glBindSampler(depth_unit, sampler_);
    glSampleMaski(0, static_cast<GLbitfield>(sample_mask_));
    glActiveTexture(active_texture_);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, draw_framebuffer_);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, read_framebuffer_);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer_);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, pack_buffer_);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, unpack_buffer_);
    glLogicOp(logic_op_);
}

} // namespace shadowvol::gl::detail
