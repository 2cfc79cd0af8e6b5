#include "gl/mask/read_back.hpp"

namespace shadowvol::gl::detail {

void ReadBack::start(const Capabilities& gl, const LightBits& bits) {
    const Saved<PackState> saved(gl);
    const Rect size = bits.size();
    const std::size_t layer_words = static_cast<std::size_t>(size.width) * size.height;
    const std::size_t words = layer_words * bits.layers();
    copied_ = {};
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer_);
    if (std::exchange(buffer_words_, 0) != words) {
        glBufferData(GL_PIXEL_PACK_BUFFER, static_cast<GLsizeiptr>(words * sizeof(GLuint)), nullptr,
                     GL_STREAM_READ);
        require_buffer(GL_PIXEL_PACK_BUFFER, words * sizeof(GLuint));
    }
    buffer_words_ = words;
    for (std::size_t layer = 0; layer < bits.layers(); ++layer) {
        bits.bind_layer(GL_READ_FRAMEBUFFER, layer);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes buffer offsets as pointers.
        auto* offset = reinterpret_cast<void*>(layer * layer_words * sizeof(GLuint));
        glReadPixels(0, 0, size.width, size.height, GL_RED_INTEGER, GL_UNSIGNED_INT, offset);
    }
    copied_ = Fence::insert();
    glFlush();
}

std::span<const std::uint32_t> ReadBack::finish(const Capabilities& gl) {
    words_.resize(buffer_words_);
    const Saved<PackState> saved(gl);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer_);
    glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, std::ssize(as_bytes(std::span(words_))),
                       words_.data());
    copied_ = {};
    return words_;
}

} // namespace shadowvol::gl::detail
