#pragma once

// Positions here are on the world's axes, and measured from the eye.

#include "raster/image_kernels.hpp"
#include "scene/texture_layout.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {

using sensing::block_size;
using sensing::Window;

/// An occluder's material, and its mesh's attributes.
struct ColourItem {
    float colour[4];
    float emission, specular, shininess;
    const MipmapView* texture; ///< May be null.
    float texture_matrix[3]
                        [4]; ///< From (u, v, 0) if there are `texcoords`, or else from positions.

    /// MeshData::source_corners. If it is null, the fields after it are not read.
    const std::uint32_t* corners;
    const float* vertices;  ///< ShadedVertex, as eight floats.
    const float* texcoords; ///< Null unless the texture uses them.
    const float* colours;   ///< May be null.
    float to_mesh[3][4];
    float normal_matrix[3][3]; ///< To the world, at any scale.
    float edge_scale;          ///< Applied to edges, so that their products stay in range.
    bool smooth;
    bool front_only;
};

struct ColourLight {
    float position[3]; ///< Or the direction toward it.
    float axis[3];
    float cone_cos; ///< Below -1 if there is no cone.
    float spot_exponent;
    float inverse_range;
    float attenuation[3];
    float colour[3], specular[3], ambient[3];
    bool directional;
    bool fades; ///< By range or by attenuation.

    // Its shadows are in one of these images. If both are null it has none.
    const float* shares;
    const std::uint32_t* mask;
    std::uint32_t bit;
};

/// What every block of one exposure shares.
struct ColourView {
    /// A function of (x, y, 1) in screen space. Under a perspective it is the point at a depth of
    /// 1, and otherwise the point at a depth of 0.
    float ray[3][3];
    float forward[3]; ///< Without a perspective, the step for a depth of 1.
    bool perspective;
    float ambient[3];
    float sky_colour[3];
    const MipmapView* sky; ///< May be null.
    float sky_matrix[3][3];
    float sky_distance;
    const ColourItem* items; ///< By occluder slot.
    const ColourLight* lights;
    std::size_t light_count;
};

/// One block's surfaces, within images of `pixels` in all.
struct BlockSurfaces {
    const float* depth;
    const float* normals;
    const std::uint32_t* occluders;
    const std::uint32_t* triangles;
    std::size_t pixels;
    Window window;
    float x, y; ///< As in sensing::Block.
};

/// Linear light: by channel, then row by row.
struct alignas(64) ColourBlock {
    float channel[3][block_size * block_size];
};

/// Where a block's bytes go.
struct Development {
    std::uint8_t* first;
    std::ptrdiff_t row_bytes;
    float scale;
    bool srgb;
};

struct ColourKernels {
    /// Fills a block with the opaque surfaces and the sky.
    void (*shade)(const ColourView& view, const BlockSurfaces& surfaces, ColourBlock& block);
    /// Blends translucent surfaces over it, where they are in front of the `opaque` ones.
    void (*blend)(const ColourView& view, const BlockSurfaces& surfaces,
                  const BlockSurfaces& opaque, ColourBlock& block);
    void (*add)(const ColourBlock& block, ColourBlock& sum);
    void (*develop)(const ColourBlock& block, const Window& window, const Development& to);
};

SHADOWVOL_DECLARE_KERNELS(ColourKernels, colour_kernels);

} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
