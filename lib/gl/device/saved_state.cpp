#include "gl/device/saved_state.hpp"

namespace shadowvol::gl::detail {
namespace {

/// The last is there only with its extension.
constexpr std::array<GLenum, 6> pack_settings{GL_PACK_ALIGNMENT,  GL_PACK_ROW_LENGTH,
                                              GL_PACK_SKIP_ROWS,  GL_PACK_SKIP_PIXELS,
                                              GL_PACK_SWAP_BYTES, GL_PACK_INVERT_MESA};

constexpr std::array<GLenum, 7> unpack_settings{
    GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH,  GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
    GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES};
constexpr std::array<GLenum, 5> transfer_settings{GL_DEPTH_SCALE, GL_RED_SCALE, GL_DEPTH_BIAS,
                                                  GL_RED_BIAS, GL_MAP_COLOR};

/// A full mask is clamped when read as a 32-bit integer.
GLint get_mask(GLenum name) {
    GLint64 value = 0;
    glGetInteger64v(name, &value);
    return static_cast<GLint>(value);
}

/// A program that the host deleted while it was in use goes when another takes its place.
GLint program_to_restore() {
    const GLint program = get_integer(GL_CURRENT_PROGRAM);
    GLint deleted = GL_FALSE;
    if (program != 0) {
        glGetProgramiv(program, GL_DELETE_STATUS, &deleted);
    }
    return deleted == GL_FALSE ? program : 0;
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

void set_depth_range(const Capabilities& gl, const std::array<GLdouble, 2>& range) {
    if (gl.viewport_array) {
        glDepthRangeIndexed(0, range[0], range[1]);
    } else {
        glDepthRange(range[0], range[1]);
    }
}

Rect get_rect(GLenum name) {
    std::array<GLint, 4> box{};
    glGetIntegerv(name, box.data());
    return {box[0], box[1], box[2], box[3]};
}

DrawState::DrawState(const Capabilities& gl) : gl_(&gl) {
    const auto add = [&](GLenum capability, bool on = false) {
        switches_.at(switch_count_++) = {capability, on, on};
    };
    for (const GLenum capability :
         {GL_DEPTH_TEST, GL_STENCIL_TEST, GL_CULL_FACE, GL_DEPTH_CLAMP, GL_POLYGON_OFFSET_FILL,
          GL_RASTERIZER_DISCARD, GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SAMPLE_ALPHA_TO_ONE,
          GL_SAMPLE_COVERAGE, GL_SAMPLE_MASK, GL_POLYGON_SMOOTH, GL_LINE_SMOOTH, GL_COLOR_LOGIC_OP,
          GL_PRIMITIVE_RESTART}) {
        add(capability);
    }
    add(GL_MULTISAMPLE, true);
    for (GLint i = 0; i < std::min(gl.clip_distances, 32); ++i) {
        add(GL_CLIP_DISTANCE0 + i);
    }
    if (gl.compatibility) {
        for (const GLenum capability : {GL_ALPHA_TEST, GL_POLYGON_STIPPLE, GL_LINE_STIPPLE}) {
            add(capability);
        }
    }
    if (gl.depth_bounds) {
        // Never used: with it on, Mesa 26's llvmpipe applies each stencil increment twice.
        add(GL_DEPTH_BOUNDS_TEST_EXT);
    }
    colour_masks_.fill({GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE});
    if (gl.clip_control) {
        clip_origin_ = get_integer(GL_CLIP_ORIGIN);
        clip_depth_ = get_integer(GL_CLIP_DEPTH_MODE);
    }
}

void DrawState::read() {
    for (Switch& entry : std::span(switches_).first(switch_count_)) {
        entry.hosts = glIsEnabled(entry.capability) == GL_TRUE;
    }
    scissor_ = get_rect(GL_SCISSOR_BOX);
    scissor_on_ = glIsEnabled(GL_SCISSOR_TEST) == GL_TRUE;
    program_ = program_to_restore();
    vertex_array_ = get_integer(GL_VERTEX_ARRAY_BINDING);
    active_texture_ = get_integer(GL_ACTIVE_TEXTURE);
    read_buffer_ = get_integer(GL_COPY_READ_BUFFER);
    write_buffer_ = get_integer(GL_COPY_WRITE_BUFFER);
    depth_function_ = get_integer(GL_DEPTH_FUNC);
    depth_mask_ = get_integer(GL_DEPTH_WRITEMASK);
    front_face_ = get_integer(GL_FRONT_FACE);
    provoking_vertex_ = get_integer(GL_PROVOKING_VERTEX);
    for (GLint i = 0; i < std::min(gl_->draw_buffers, most_draw_buffers); ++i) {
        glGetBooleani_v(GL_COLOR_WRITEMASK, i, colour_masks_[i].data());
    }
    for (const GLint unit : {mesh_unit, stream_unit}) {
        glActiveTexture(GL_TEXTURE0 + unit);
        buffer_textures_[unit] = get_integer(GL_TEXTURE_BINDING_BUFFER);
    }
    glGetIntegerv(GL_POLYGON_MODE, polygon_modes_.data());
    glGetFloatv(GL_POLYGON_OFFSET_FACTOR, offset_.data());
    glGetFloatv(GL_POLYGON_OFFSET_UNITS, &offset_[1]);
    if (gl_->offset_clamp) {
        glGetFloatv(GL_POLYGON_OFFSET_CLAMP, &offset_[2]);
    }
    if (gl_->multi_draw_indirect) {
        indirect_buffer_ = get_integer(GL_DRAW_INDIRECT_BUFFER_BINDING);
    }
}

void DrawState::neutralise() const {
    for (const Switch& entry : std::span(switches_).first(switch_count_)) {
        set_enabled(entry.capability, entry.neutral);
    }
    set_scissor(*gl_, false, scissor_);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glDepthMask(GL_FALSE);
    glFrontFace(GL_CCW);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    // Mesa interpolates depth from the provoking end of a triangle. A side is a long sliver, and
    // needs its precision at the mesh, where its first vertex is.
    glProvokingVertex(GL_FIRST_VERTEX_CONVENTION);
}

void DrawState::restore() const {
    for (const Switch& entry : std::span(switches_).first(switch_count_)) {
        set_enabled(entry.capability, entry.hosts);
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
    glUseProgram(program_);
    glBindVertexArray(vertex_array_);
    glActiveTexture(active_texture_);
    glBindBuffer(GL_COPY_READ_BUFFER, read_buffer_);
    glBindBuffer(GL_COPY_WRITE_BUFFER, write_buffer_);
    glDepthFunc(depth_function_);
    glDepthMask(static_cast<GLboolean>(depth_mask_));
    glFrontFace(front_face_);
    glProvokingVertex(provoking_vertex_);
}

void StencilState::read() {
    if (gl_->stencil_two_side) {
        two_side_ = glIsEnabled(GL_STENCIL_TEST_TWO_SIDE_EXT) == GL_TRUE;
        active_face_ = get_integer(GL_ACTIVE_STENCIL_FACE_EXT);
        glActiveStencilFaceEXT(GL_FRONT); // Or the next would be the extension's own back face.
    }
    faces_[0] = {get_integer(GL_STENCIL_FUNC),           get_integer(GL_STENCIL_REF),
                 get_mask(GL_STENCIL_VALUE_MASK),        get_mask(GL_STENCIL_WRITEMASK),
                 get_integer(GL_STENCIL_FAIL),           get_integer(GL_STENCIL_PASS_DEPTH_FAIL),
                 get_integer(GL_STENCIL_PASS_DEPTH_PASS)};
    faces_[1] = {
        get_integer(GL_STENCIL_BACK_FUNC),           get_integer(GL_STENCIL_BACK_REF),
        get_mask(GL_STENCIL_BACK_VALUE_MASK),        get_mask(GL_STENCIL_BACK_WRITEMASK),
        get_integer(GL_STENCIL_BACK_FAIL),           get_integer(GL_STENCIL_BACK_PASS_DEPTH_FAIL),
        get_integer(GL_STENCIL_BACK_PASS_DEPTH_PASS)};
    clear_value_ = get_integer(GL_STENCIL_CLEAR_VALUE);
}

void StencilState::neutralise() const {
    if (gl_->stencil_two_side) {
        glDisable(GL_STENCIL_TEST_TWO_SIDE_EXT);
        glActiveStencilFaceEXT(GL_FRONT);
    }
    glClearStencil(0);
}

void StencilState::restore() const {
    for (const GLenum side : {GL_FRONT, GL_BACK}) {
        const StencilFace& face = faces_[side == GL_FRONT ? 0 : 1];
        glStencilFuncSeparate(side, face.function, face.reference, face.value_mask);
        glStencilOpSeparate(side, face.fail, face.depth_fail, face.pass);
        glStencilMaskSeparate(side, face.write_mask);
    }
    glClearStencil(clear_value_);
    if (gl_->stencil_two_side) {
        set_enabled(GL_STENCIL_TEST_TWO_SIDE_EXT, two_side_);
        glActiveStencilFaceEXT(active_face_);
    }
}

void BlendState::read() {
    on_ = glIsEnabledi(GL_BLEND, 0) == GL_TRUE;
    blend_ = {get_integer(GL_BLEND_SRC_RGB),      get_integer(GL_BLEND_DST_RGB),
              get_integer(GL_BLEND_SRC_ALPHA),    get_integer(GL_BLEND_DST_ALPHA),
              get_integer(GL_BLEND_EQUATION_RGB), get_integer(GL_BLEND_EQUATION_ALPHA)};
    glGetFloatv(GL_LINE_WIDTH, &line_width_);
    if (gl_->compatibility) {
        clamp_ = get_integer(GL_CLAMP_FRAGMENT_COLOR);
    }
}

void BlendState::neutralise() const {
    BlendState adding(*gl_);
    adding.on_ = true;
    adding.blend_ = {GL_ONE, GL_ONE, GL_ONE, GL_ONE, GL_FUNC_ADD, GL_FUNC_ADD};
    adding.restore();
}

void BlendState::restore() const {
    (on_ ? glEnablei : glDisablei)(GL_BLEND, 0);
    set(*gl_, blend_);
    glLineWidth(line_width_);
    if (gl_->compatibility) {
        glClampColor(GL_CLAMP_FRAGMENT_COLOR, clamp_);
    }
}

void BlendState::set(const Capabilities& gl, const Blend& blend) {
    if (gl.indexed_blend) {
        glBlendFuncSeparateiARB(0, blend[0], blend[1], blend[2], blend[3]);
        glBlendEquationSeparateiARB(0, blend[4], blend[5]);
    } else {
        glBlendFuncSeparate(blend[0], blend[1], blend[2], blend[3]);
        glBlendEquationSeparate(blend[4], blend[5]);
    }
}

void TargetState::read() {
    draw_framebuffer_ = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    read_framebuffer_ = get_integer(GL_READ_FRAMEBUFFER_BINDING);
    renderbuffer_ = get_integer(GL_RENDERBUFFER_BINDING);
    unpack_buffer_ = get_integer(GL_PIXEL_UNPACK_BUFFER_BINDING);
    glGetFloatv(GL_VIEWPORT, viewport_.emplace().data());
    glGetInteger64i_v(GL_SAMPLE_MASK_VALUE, 0, &sample_mask_);
    for (const GLint unit : {depth_unit, bits_unit, counts_unit}) {
        glActiveTexture(GL_TEXTURE0 + unit);
        units_[unit - depth_unit] = {get_integer(GL_TEXTURE_BINDING_2D),
                                     get_integer(GL_SAMPLER_BINDING)};
    }
    texture_array_ = get_integer(GL_TEXTURE_BINDING_2D_ARRAY);
    multisample_texture_ = get_integer(GL_TEXTURE_BINDING_2D_MULTISAMPLE);
}

void TargetState::neutralise() const {
    for (std::size_t i = 0; i < units_.size(); ++i) {
        glBindSampler(depth_unit + i, 0);
    }
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}

void TargetState::restore() const {
    if (viewport_) {
        set_viewport(*gl_, *viewport_);
    }
    for (const GLint unit : {depth_unit, bits_unit, counts_unit}) {
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindTexture(GL_TEXTURE_2D, units_[unit - depth_unit].texture);
        glBindSampler(unit, units_[unit - depth_unit].sampler);
    }
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture_array_);
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, multisample_texture_);
    glSampleMaski(0, static_cast<GLbitfield>(sample_mask_));
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, draw_framebuffer_);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, read_framebuffer_);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer_);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, unpack_buffer_);
}

void PackState::read() {
    framebuffer_ = get_integer(GL_READ_FRAMEBUFFER_BINDING);
    buffer_ = get_integer(GL_PIXEL_PACK_BUFFER_BINDING);
    for (std::size_t i = 0; i < settings_.size() - (gl_->pack_invert ? 0 : 1); ++i) {
        settings_[i] = get_integer(pack_settings[i]);
    }
}

void PackState::neutralise() const {
    PackState(*gl_).restore();
}

void PackState::restore() const {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer_);
    for (std::size_t i = 0; i < settings_.size() - (gl_->pack_invert ? 0 : 1); ++i) {
        glPixelStorei(pack_settings[i], settings_[i]);
    }
}

void TransferState::read() {
    std::ranges::transform(unpack_settings, unpacking_.begin(), get_integer);
    for (std::size_t i = 0; i < transfers_.size() && gl_->compatibility; ++i) {
        glGetFloatv(transfer_settings[i], &transfers_[i]);
    }
}

void TransferState::restore() const {
    for (std::size_t i = 0; i < unpacking_.size(); ++i) {
        glPixelStorei(unpack_settings[i], unpacking_[i]);
    }
    for (std::size_t i = 0; i < transfers_.size() && gl_->compatibility; ++i) {
        glPixelTransferf(transfer_settings[i], transfers_[i]);
    }
}

void QueryState::read() {
    buffer_ = gl_->query_buffer ? get_integer(GL_QUERY_BUFFER_BINDING) : 0;
}

void QueryState::restore() const {
    if (gl_->query_buffer) {
        glBindBuffer(GL_QUERY_BUFFER, buffer_);
    }
}

} // namespace shadowvol::gl::detail
