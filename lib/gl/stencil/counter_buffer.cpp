#include "gl/stencil/counter_buffer.hpp"

#include "gl/shaders.hpp"
#include "support/fail.hpp"

namespace shadowvol::gl::detail {

CounterBuffer::Storage::Storage(GLenum depth_format, GLint sample_count, GLint columns, GLint rows)
    : format(depth_format), samples(sample_count), width(columns), height(rows),
      where_counted(link_program(shaders::screen_vert, shaders::where_counted_frag,
                                 samples > 0 ? "#define MULTISAMPLED\n" : "")),
      which_sample(glGetUniformLocation(where_counted, "which")) {
    glUseProgram(where_counted);
    glUniform1i(glGetUniformLocation(where_counted, "counts"), counts_unit);
    glActiveTexture(GL_TEXTURE0 + counts_unit);
    if (samples > 0) {
        glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, counts);
        glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, samples, GL_R32F, width, height,
                                GL_TRUE);
    } else {
        allocate_texture(counts, GL_R32F, width, height);
    }
    glBindRenderbuffer(GL_RENDERBUFFER, depth);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    glFramebufferTexture(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, counts, 0);
    glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER,
                              depth);
    if (glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        shadowvol::detail::fail(ErrorCode::unsupported, "the driver refused a ", width, "x", height,
                                " buffer of ", samples, " samples to count in: make ",
                                "StencilConfig.stencil_mask 0xff, and split meshes of many layers");
    }
}

bool CounterBuffer::can_copy(const Target& target) {
    // A window's samples need not lie where a texture's do.
    return (target.float_depth || target.depth_bits == 24) &&
           (target.samples == 0 || target.framebuffer != 0);
}

void CounterBuffer::prepare(const Target& target) {
    if (!can_copy(target)) {
        shadowvol::detail::fail(
            ErrorCode::unsupported,
            "the draw framebuffer is a multisampled window, or its depth is neither 24-bit nor "
            "float, so it cannot be copied: make StencilConfig.stencil_mask 0x3f, 0x7f or 0xff");
    }
    const GLenum format = target.float_depth ? GL_DEPTH32F_STENCIL8 : GL_DEPTH24_STENCIL8;
    // Pixels keep their coordinates, as a multisampled copy requires.
    GLint width = target.viewport.x + target.viewport.width;
    GLint height = target.viewport.y + target.viewport.height;
    if (storage_ && storage_->format == format && storage_->samples == target.samples) {
        if (storage_->width >= width && storage_->height >= height) {
            return;
        }
        width = std::max(width, storage_->width);
        height = std::max(height, storage_->height);
    }
    storage_.emplace(format, target.samples, std::max(width, 1), std::max(height, 1));
}

void CounterBuffer::mark(const LightJob& job) {
    prepare(job.target);
    const Rect reach = job.target.reach(job.list);
    const GLint right = reach.x + reach.width;
    const GLint top = reach.y + reach.height;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, job.target.framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, storage_->framebuffer);
    glBlitFramebuffer(reach.x, reach.y, right, top, reach.x, reach.y, right, top,
                      GL_DEPTH_BUFFER_BIT, GL_NEAREST);
    core_->counter.count_in_floats(job, core_->plan);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, job.target.framebuffer);
    write_marks();
}

void CounterBuffer::write_marks() {
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glStencilMask(core_->config.stencil_mask);
    glClear(GL_STENCIL_BUFFER_BIT);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_ALWAYS, 0xff, 0);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    const bool multisampled = storage_->samples > 0;
    glActiveTexture(GL_TEXTURE0 + counts_unit);
    glBindTexture(multisampled ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D, storage_->counts);
    glUseProgram(storage_->where_counted);
    set_enabled(GL_SAMPLE_MASK, multisampled);
    for (GLint sample = 0; sample < std::clamp(storage_->samples, 1, 32); ++sample) {
        glSampleMaski(0, 1U << static_cast<unsigned>(sample));
        glUniform1i(storage_->which_sample, sample);
        core_->renderer.draw_screen(storage_->where_counted);
    }
}

} // namespace shadowvol::gl::detail
