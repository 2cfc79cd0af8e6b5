#pragma once

#include "gl/mask/light_bits.hpp"

namespace shadowvol::gl::detail {

/// Copies a mask to the CPU through a pixel buffer, so that starting does not wait.
class ReadBack {
public:
    void start(const Capabilities& gl, const LightBits& bits);
    [[nodiscard]] bool started() const { return copied_.get() != nullptr; }
    [[nodiscard]] bool ready() const { return started() && copied_.passed(); }
    std::span<const std::uint32_t> finish(const Capabilities& gl);

private:
    Object<Kind::buffer> buffer_;
    std::size_t buffer_words_ = 0;
    Fence copied_;
    std::vector<std::uint32_t> words_;
};

} // namespace shadowvol::gl::detail
