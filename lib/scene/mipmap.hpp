#pragma once

#include "scene/texture_layout.hpp"

#include <shadowvol/material.hpp>

#include <vector>

namespace shadowvol::detail {

/// A texture, and its copies of half the size down to one texel (Williams, "Pyramidal
/// Parametrics").
class Mipmap {
public:
    /// Throws Error on a texture of a wrong shape.
    explicit Mipmap(const Texture& texture);
    Mipmap(const Mipmap&) = delete;
    Mipmap& operator=(const Mipmap&) = delete;
    ~Mipmap() = default;

    [[nodiscard]] const MipmapView& view() const { return view_; }

private:
    /// The first texel of a row, inside the border.
    std::uint32_t* row(std::size_t level, int face, int y);
    void halve(std::size_t level, int face);
    void fill_border(std::size_t level, int face);

    std::vector<MipLevel> levels_;
    std::vector<std::uint32_t> texels_;
    MipmapView view_{};
};

} // namespace shadowvol::detail
