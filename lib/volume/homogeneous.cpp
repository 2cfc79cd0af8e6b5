#include "volume/homogeneous.hpp"

#include <bit>

namespace shadowvol::detail {
namespace {

/// Which of one word's triangles are in the cap and in the boot.
struct Members {
    std::uint32_t cap;
    std::uint32_t boot;
};

Members members_of(const LitShape& lit, const std::uint32_t* facing, std::size_t word) {
    const auto below = [&](std::size_t triangles) {
        const std::size_t first = word * facing_word_bits;
        const std::size_t count =
            std::min(triangles - std::min(triangles, first), facing_word_bits);
        return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
    };
    const std::uint32_t all = below(lit.mesh().triangle_count());
    const std::uint32_t both = below(lit.two_sided_triangles());
    return {(facing[word] | both) & all, lit.directional() ? 0 : (~facing[word] | both) & all};
}

std::uint32_t* write_triangles(const std::uint32_t* triangles, std::uint32_t members,
                               std::uint32_t reversed, std::uint32_t* out) {
    for (; members != 0; members &= members - 1) {
        const auto bit = static_cast<std::size_t>(std::countr_zero(members));
        const std::uint32_t swap = reversed >> bit & 1U;
        const std::uint32_t* triangle = triangles + 3 * bit;
        *out++ = triangle[0];
        *out++ = triangle[1 + swap];
        *out++ = triangle[2 - swap];
    }
    return out;
}

} // namespace

void expand_sides(const LitShape& lit, std::span<const std::uint32_t> sides, Vector4f* out) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `out` could alias a reference.
    const Vector4f light = lit.light();
    const bool directional = lit.directional();
    const auto vertex = [points = lit.shape().points.data()](std::uint32_t index) {
        return Vector4f(points[index].x(), points[index].y(), points[index].z(), 1.0F);
    };
    for (const std::uint32_t side : sides) {
        const Segment segment = segment_of(lit.mesh(), side);
        const Vector4f a = vertex(segment.a);
        const Vector4f b = vertex(segment.b);
        *out++ = a;
        *out++ = b;
        if (directional) {
            *out++ = Vector4f::Zero() - light;
        } else {
            *out++ = b - light;
            *out++ = a - light;
        }
    }
}

CapCounts count_caps(const LitShape& lit, const std::uint32_t* facing, WordRange words) {
    CapCounts counts;
    for (std::size_t word = words.first; word < words.first + words.count; ++word) {
        const Members members = members_of(lit, facing, word);
        counts.cap += 3 * static_cast<std::size_t>(std::popcount(members.cap));
        counts.boot += 3 * static_cast<std::size_t>(std::popcount(members.boot));
    }
    return counts;
}

void expand_caps(const LitShape& lit, const std::uint32_t* facing, WordRange words,
                 std::uint32_t* cap, std::uint32_t* boot) {
    for (std::size_t word = words.first; word < words.first + words.count; ++word) {
        const Members members = members_of(lit, facing, word);
        const std::uint32_t* triangles = &lit.mesh().triangles[3 * word * facing_word_bits];
        cap = write_triangles(triangles, members.cap, ~facing[word], cap);
        boot = write_triangles(triangles, members.boot, facing[word], boot);
    }
}

} // namespace shadowvol::detail
