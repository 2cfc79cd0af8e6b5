#pragma once

#include "gl/stencil/stencil_counter.hpp"

#include <optional>

namespace shadowvol::gl::detail {

/// A copy of the host's depth with eight stencil bits of the library's own.
///
/// The hardware counts only from bit 0, and few bits wrap soon. For any other mask, volumes are
/// counted here, and only the verdict is written to the host's bits.
class CounterBuffer {
public:
    /// Whether a mask is fit to count in directly.
    static bool can_count_in(std::uint32_t mask) {
        return mask == 0x3f || mask == 0x7f || mask == 0xff;
    }

    CounterBuffer(const Capabilities& gl, VolumeRenderer& renderer);

    /// Calls `count` with this buffer bound. Then, within `reach`, sets the target's masked bits
    /// where the count is not zero and clears them elsewhere.
    void mark(const Target& target, const Rect& reach, std::uint32_t mask,
              const std::function<void()>& count);

private:
    struct Storage {
        Storage(GLenum depth_format, GLint sample_count, GLint columns, GLint rows);

        GLenum format;
        GLint samples;
        GLint width;
        GLint height;
        Object<Kind::texture> marks;
        Object<Kind::renderbuffer> depth_stencil;
        Object<Kind::framebuffer> framebuffer;
    };

    void prepare(const Target& target, const Rect& reach);
    void paint_marks();
    void write_marks(std::uint32_t mask);

    const Capabilities* gl_;
    VolumeRenderer* renderer_;
    Program pixel_program_;
    Program sample_program_;
    std::optional<Storage> storage_;
};

} // namespace shadowvol::gl::detail
