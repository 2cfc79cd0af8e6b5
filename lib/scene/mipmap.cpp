#include "scene/mipmap.hpp"

#include "support/cancel.hpp"
#include "support/fail.hpp"
#include "support/float_mode.hpp"
#include "support/large_arrays.hpp"

#include <algorithm>
#include <array>

namespace shadowvol::detail {
namespace {

void check_texture(const Texture& texture) {
    const int most = texture.cube ? max_texture_size / 2 : max_texture_size;
    for (const auto& [field, size] :
         {std::pair("width", texture.width), {"height", texture.height}}) {
        if (size < 1 || size > most) {
            fail(size < 1 ? ErrorCode::invalid_argument : ErrorCode::limit_exceeded, "Texture.",
                 field, " is ", size, ": give 1 to ", most);
        }
    }
    if (texture.cube && texture.width != texture.height) {
        reject("Texture.width is ", texture.width, " and height is ", texture.height,
               ": give a cube square faces");
    }
    if (texture.channels != 3 && texture.channels != 4) {
        reject("Texture.channels is ", texture.channels, ": give 3 for RGB, or 4 for RGBA");
    }
    const std::size_t bytes = std::size_t{texture.cube ? 6U : 1U} * texture.width * texture.height *
                              static_cast<std::size_t>(texture.channels);
    if (texture.texels.size() != bytes) {
        reject("Texture.texels holds ", texture.texels.size(), " bytes: give ", bytes, ", for ",
               texture.cube ? "six faces of " : "", texture.width, "x", texture.height, "x",
               texture.channels);
    }
}

/// Turns bytes into light and back, so that texels are averaged as the eye would.
class Coding {
public:
    explicit Coding(bool srgb) : srgb_(srgb) {
        for (std::size_t code = 0; code < light_.size(); ++code) {
            const double value = static_cast<double>(code) / 255.0;
            const double linear =
                value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
            light_[code] = static_cast<float>(srgb ? 255.0 * linear : static_cast<double>(code));
        }
    }

    [[nodiscard]] Eigen::Array4f decode(std::uint32_t texel) const {
        return {light_[texel & 0xffU], light_[texel >> 8U & 0xffU], light_[texel >> 16U & 0xffU],
                static_cast<float>(texel >> 24U)};
    }

    [[nodiscard]] std::uint32_t encode(const Eigen::Array4f& light) const {
        Eigen::Array4i codes = (light + 0.5F).cast<int>();
        for (int i = 0; i < 3 && srgb_; ++i) {
            const auto above = std::lower_bound(light_.begin() + 1, light_.end() - 1, light[i]);
            codes[i] = static_cast<int>(above - light_.begin()) -
                       (light[i] - above[-1] < *above - light[i] ? 1 : 0);
        }
        const auto bytes = codes.cast<std::uint32_t>();
        return bytes[0] | bytes[1] << 8U | bytes[2] << 16U | bytes[3] << 24U;
    }

private:
    std::array<float, 256> light_{};
    bool srgb_;
};

/// A box filter along one axis: the texels of a level that one of the next covers, from 2 `at` on.
struct Taps {
    Taps(int size, int at) : count(size == 1 ? 1 : 2 + size % 2) {
        const int half = size / 2;
        const auto share = [&](int n) { return static_cast<float>(n) / static_cast<float>(size); };
        weights = {count == 1 ? 1.0F : share(count == 2 ? half : half - at), share(half),
                   share(at + 1)};
    }

    int count;
    std::array<float, 3> weights{};
};

} // namespace

Mipmap::Mipmap(const Texture& texture) {
    const DefaultFloatMode float_mode;
    check_texture(texture);
    const int faces = texture.cube ? 6 : 1;
    std::int32_t total = 0;
    for (int level = 0; std::max(texture.width, texture.height) >> level > 0; ++level) {
        const int width = std::max(texture.width >> level, 1);
        const int height = std::max(texture.height >> level, 1);
        total +=
            faces * levels_.emplace_back(MipLevel{width, height, total, (width + 2) * (height + 2)})
                        .face_texels;
    }
    resize_large(texels_, static_cast<std::size_t>(total) + 3);
    view_ = {texels_.data(), levels_.data(), static_cast<std::int32_t>(levels_.size()) - 1,
             texture.cube, texture.srgb};

    const std::uint8_t* bytes = texture.texels.data();
    for (int face = 0; face < faces; ++face) {
        for (int y = 0; y < texture.height; ++y) {
            check_cancelled();
            for (std::uint32_t& texel : std::span(row(0, face, y), texture.width)) {
                const std::uint32_t alpha = texture.channels == 4 ? bytes[3] : 0xffU;
                texel = bytes[0] | bytes[1] << 8U | bytes[2] << 16U | alpha << 24U;
                bytes += texture.channels;
            }
        }
        fill_border(0, face);
        for (std::size_t level = 1; level < levels_.size(); ++level) {
            halve(level, face);
            fill_border(level, face);
        }
    }
}

std::uint32_t* Mipmap::row(std::size_t level, int face, int y) {
    const MipLevel& at = levels_[level];
    return &texels_[at.first + face * at.face_texels + (y + 1) * (at.width + 2) + 1];
}

void Mipmap::halve(std::size_t level, int face) {
    const Coding coding(view_.srgb);
    const MipLevel& from = levels_[level - 1];
    for (int y = 0; y < levels_[level].height; ++y) {
        check_cancelled();
        const Taps down(from.height, y);
        const std::uint32_t* source = row(level - 1, face, 2 * y);
        std::uint32_t* out = row(level, face, y);
        for (int x = 0; x < levels_[level].width; ++x) {
            const Taps across(from.width, x);
            Eigen::Array4f sum = Eigen::Array4f::Zero();
            for (int j = 0; j < down.count; ++j) {
                for (int i = 0; i < across.count; ++i) {
                    sum += down.weights[j] * across.weights[i] *
                           coding.decode(source[j * (from.width + 2) + 2 * x + i]);
                }
            }
            out[x] = coding.encode(sum);
        }
    }
}

/// A 2D texture's border repeats its far side, and a cube's the face's own edge.
void Mipmap::fill_border(std::size_t level, int face) {
    const int width = levels_[level].width;
    const int height = levels_[level].height;
    for (int y = 0; y < height; ++y) {
        std::uint32_t* texels = row(level, face, y);
        texels[-1] = texels[view_.cube ? 0 : width - 1];
        texels[width] = texels[view_.cube ? width - 1 : 0];
    }
    const std::uint32_t* first = row(level, face, 0) - 1;
    const std::uint32_t* last = row(level, face, height - 1) - 1;
    std::copy_n(view_.cube ? first : last, width + 2, row(level, face, -1) - 1);
    std::copy_n(view_.cube ? last : first, width + 2, row(level, face, height) - 1);
}

} // namespace shadowvol::detail
