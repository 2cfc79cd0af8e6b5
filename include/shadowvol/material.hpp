#pragma once

// What a Sensor colours its pictures with. docs/colour.md gives the formula.

#include <shadowvol/scene.hpp>

#include <span>

namespace shadowvol {

/// The most texels along a side of a 2D texture. A cube's faces may have half as many.
inline constexpr int max_texture_size = 16'384;

/// An image for Service::add_texture(), which copies it and makes its mipmaps.
struct Texture {
    /// Texels in a row.
    int width = 0;
    /// Rows in the image, or in one face of a cube.
    int height = 0;
    /// Bytes in a texel: 3 for RGB, or 4 for RGBA.
    int channels = 3;
    /// Packed rows. The first starts at (0, 0), and the last ends at (1, 1). A 2D texture repeats.
    std::span<const std::uint8_t> texels{};
    /// Whether it is six square faces, in OpenGL's layout and order: +X, -X, +Y, -Y, +Z, -Z.
    bool cube = false;
    /// Whether its colours are in sRGB, and must be made linear. Photographs are.
    bool srgb = false;
};

/// How a surface reflects light: the Blinn-Phong model of fixed-function OpenGL.
struct Material {
    /// Red, green and blue; then alpha, from 0 to 1. Below an alpha of 1 the occluder is blended
    /// over what is behind it. It then casts a whole shadow, and takes none.
    Vector4d colour{0.8, 0.8, 0.8, 1.0};
    /// The share of its colour that it shows with no light.
    double emission = 0.0;
    /// The brightness of its highlights.
    double specular = 0.0;
    /// Their exponent: a greater one makes them smaller.
    double shininess = 64.0;
    /// It multiplies the lit colour, and a translucent material's alpha. It may be null.
    TextureId texture{};
    /// Gives the place in a 2D texture as x and y, or the direction in a cube. It is applied to
    /// (u, v, 0) if a 2D texture is on a mesh with texcoords, and otherwise to the mesh's
    /// positions.
    Pose texture_matrix = Pose::Identity();
};

} // namespace shadowvol
