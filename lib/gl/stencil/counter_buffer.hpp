#pragma once

#include "gl/count/pass_core.hpp"

namespace shadowvol::gl::detail {

/// A copy of the host's depth, with a float to count in for each sample. It serves where the host's
/// stencil bits cannot count, or could wrap. Only the verdict is written to them.
class CounterBuffer {
public:
    /// Whether a target's depth can be copied.
    static bool can_copy(const Target& target);

    explicit CounterBuffer(PassCore& core) : core_(&core) {}

    /// Counts the core's plan. Then, within the light's reach, sets the target's masked bits where
    /// the count is not zero and clears them elsewhere. Every group of state must be neutral.
    void mark(const LightJob& job);

private:
    struct Storage {
        Storage(GLenum depth_format, GLint sample_count, GLint columns, GLint rows);

        GLenum format;
        GLint samples;
        GLint width;
        GLint height;
        Program where_counted;
        GLint which_sample;
        Object<Kind::texture> counts;
        Object<Kind::renderbuffer> depth;
        Object<Kind::framebuffer> framebuffer;
    };

    void prepare(const Target& target);
    void write_marks();

    PassCore* core_;
    std::optional<Storage> storage_;
};

} // namespace shadowvol::gl::detail
