#pragma once

// A texture, as kernels read it. Like mesh/layout.hpp, this header holds no function or template
// whose wide copy the linker might keep.

#include <cstdint>

namespace shadowvol::detail {

/// One level of a mipmap. Each face has a border of one texel, so that filtering never wraps.
struct MipLevel {
    std::int32_t width; ///< Without the border, as is the next.
    std::int32_t height;
    std::int32_t first;       ///< The index of the corner of the first face's border.
    std::int32_t face_texels; ///< From one face to the next.
};

struct MipmapView {
    const std::uint32_t* texels; ///< Red is the low byte. Three to spare follow the last.
    const MipLevel* levels;
    std::int32_t last_level;
    bool cube;
    bool srgb;
};

} // namespace shadowvol::detail
