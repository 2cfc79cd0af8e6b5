#include "gl/stencil/counter_buffer.hpp"

#include "gl/shaders.hpp"
#include "support/fail.hpp"

namespace shadowvol::gl::detail {

CounterBuffer::Storage::Storage(GLenum depth_format, GLint sample_count, GLint columns, GLint rows)
    : format(depth_format), samples(sample_count), width(columns), height(rows) {
    if (samples > 0) {
        glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, marks);
        glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, samples, GL_R8, width, height, GL_TRUE);
    } else {
        glBindTexture(GL_TEXTURE_2D, marks);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, width, height, 0, GL_RED, GL_UNSIGNED_BYTE, nullptr);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    }
    glBindRenderbuffer(GL_RENDERBUFFER, depth_stencil);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    glFramebufferTexture(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, marks, 0);
    glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER,
                              depth_stencil);
    if (glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        shadowvol::detail::fail(ErrorCode::unsupported, "the driver refused a ", width, "x", height,
                                " buffer of ", samples, " samples to count in: make ",
                                "StencilConfig.stencil_mask 0x3f, 0x7f or 0xff, which need none");
    }
}

CounterBuffer::CounterBuffer(const Capabilities& gl, VolumeRenderer& renderer)
    : gl_(&gl), renderer_(&renderer),
      pixel_program_(link_program(shaders::screen_vert, shaders::where_set_frag)),
      sample_program_(link_program(shaders::screen_vert, shaders::where_sample_set_frag)) {
    for (const Program* program : {&pixel_program_, &sample_program_}) {
        glUseProgram(*program);
        glUniform1i(glGetUniformLocation(*program, "marks"), depth_unit);
    }
}

void CounterBuffer::prepare(const Target& target, const Rect& reach) {
    const GLint samples = get_integer(GL_SAMPLES);
    const GLenum format = target.packed_format();
    // A window's samples need not lie where a texture's do.
    if (format == GL_NONE || (samples > 0 && get_integer(GL_DRAW_FRAMEBUFFER_BINDING) == 0)) {
        shadowvol::detail::fail(
            ErrorCode::unsupported,
            "the draw framebuffer is a multisampled window, or its depth is neither 24-bit nor "
            "float, so it cannot be copied: make StencilConfig.stencil_mask 0x3f, 0x7f or 0xff");
    }
    // Pixels keep their coordinates, as a multisampled copy requires.
    const Rect viewport = get_rect(GL_VIEWPORT);
    GLint width = std::max(viewport.x + viewport.width, reach.x + reach.width);
    GLint height = std::max(viewport.y + viewport.height, reach.y + reach.height);
    if (storage_ && storage_->format == format && storage_->samples == samples) {
        if (storage_->width >= width && storage_->height >= height) {
            return;
        }
        width = std::max(width, storage_->width);
        height = std::max(height, storage_->height);
    }
    storage_.emplace(format, samples, std::max(width, 1), std::max(height, 1));
}

void CounterBuffer::mark(const Target& target, const Rect& reach, std::uint32_t mask,
                         const std::function<void()>& count) {
    const SavedTargetState saved(*gl_);
    const GLint hosts = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    prepare(target, reach);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, hosts);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, storage_->framebuffer);
    const GLint right = reach.x + reach.width;
    const GLint top = reach.y + reach.height;
    glBlitFramebuffer(reach.x, reach.y, right, top, reach.x, reach.y, right, top,
                      GL_DEPTH_BUFFER_BIT, GL_NEAREST);
    count();
    paint_marks();
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, hosts);
    write_marks(mask);
}

/// OpenGL 3.3 cannot sample a stencil buffer, so its verdict goes through a colour.
void CounterBuffer::paint_marks() {
    constexpr std::array<GLfloat, 4> unset{};
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glClearBufferfv(GL_COLOR, 0, unset.data());
    glDisable(GL_DEPTH_TEST);
    glStencilFunc(GL_NOTEQUAL, 0, 0xff);
    glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
    glEnable(GL_COLOR_LOGIC_OP); // It overrides the host's blending.
    glLogicOp(GL_SET);
    renderer_->draw_screen();
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
}

void CounterBuffer::write_marks(std::uint32_t mask) {
    glStencilMask(mask);
    glClear(GL_STENCIL_BUFFER_BIT);
    glStencilFunc(GL_ALWAYS, 0xff, 0);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    glActiveTexture(GL_TEXTURE0 + depth_unit); // A heap that grew has chosen another.
    glBindSampler(depth_unit, 0);
    if (storage_->samples == 0) {
        glBindTexture(GL_TEXTURE_2D, storage_->marks);
        renderer_->draw_screen(pixel_program_);
        return;
    }
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, storage_->marks);
    glUseProgram(sample_program_);
    glEnable(GL_SAMPLE_MASK);
    for (GLint sample = 0; sample < std::min(storage_->samples, 32); ++sample) {
        glSampleMaski(0, 1U << static_cast<unsigned>(sample));
        glUniform1i(glGetUniformLocation(sample_program_, "which"), sample);
        renderer_->draw_screen(sample_program_);
    }
}

} // namespace shadowvol::gl::detail
