#pragma once

#include "gl/mask/depth_pass.hpp"

namespace shadowvol::gl::detail {

/// A mask's textures, and the passes that count each light's volumes and set its bit.
class LightBits {
public:
    LightBits(int width, int height) : width_(width), height_(height) {}

    /// Makes room for a frame's lights and, if GL is `counting`, for its buffers. Throws Error if
    /// there is too little memory.
    void allocate(const Capabilities& gl, std::span<const FrameLight> lights, bool counting);
    /// Binds the depth buffer, and the counters beside it.
    void bind_depth() const { glBindFramebuffer(GL_DRAW_FRAMEBUFFER, counting_); }
    /// The depth buffer must be filled, and every group of state neutral.
    void draw(PassCore& core, const Frame& frame, const FrameView& view, const MaskDepth& surfaces);

    /// Binds one layer of the mask as GL_DRAW_FRAMEBUFFER or GL_READ_FRAMEBUFFER.
    void bind_layer(GLenum binding, std::size_t layer) const;
    [[nodiscard]] GLuint texture() const { return mask_; }
    [[nodiscard]] std::size_t layers() const { return layers_; }
    [[nodiscard]] Rect size() const { return {0, 0, width_, height_}; }

private:
    /// The variants of shaders/light_bit.frag.glsl, as bits.
    enum Variant : std::size_t { bounded = 1, last = 2, earlier = 4 };

    struct BitProgram {
        explicit BitProgram(std::size_t variant);

        Program program;
        GLint sky, from_light, range, cone, bit;
    };

    void allocate_layers(const Capabilities& gl, std::size_t needed);
    void require_complete(std::size_t layers) const;
    GLuint use_program(std::size_t variant, const View& view, const FrameLight& light,
                       const Target& target);

    int width_;
    int height_;
    std::size_t layers_ = 0; ///< Zero until the mask has its memory.
    bool can_count_ = false; ///< Whether the other textures have theirs.
    Object<Kind::texture> mask_;
    Object<Kind::texture> depth_;
    Object<Kind::texture> counts_;
    Object<Kind::texture> bits_; ///< The bits so far of the layer that is being drawn.
    Object<Kind::framebuffer> counting_;
    Object<Kind::framebuffer> adding_;
    Object<Kind::framebuffer> writing_;
    std::array<std::optional<BitProgram>, 8> programs_; ///< Each is linked when first used.
    std::vector<const FrameLight*> lights_;
};

} // namespace shadowvol::gl::detail
