#include "penumbra/silhouette_kernels.hpp"

#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {
namespace {

using namespace wide;

/// 128 roundings of a float, as a share of the terms of a plane's product with the light.
constexpr float plane_error = 0x1p-17F;

[[gnu::flatten]] void classify(const PlaneBlock* planes, std::size_t blocks, const DiscLight& given,
                               std::uint8_t* out) {
    using Bytes = std::uint8_t __attribute__((vector_size(width)));
    const DiscLight light = given;
    for (std::size_t i = 0; i < blocks * lanes; i += width) {
        const auto row = [&](int r) { return load(planes[i / lanes].row[r] + i % lanes); };
        const Floats normal[3] = {row(0), row(1), row(2)};
        Floats centre = row(3) * light.centre[3];
        Floats size = abs(centre);
        Floats rim{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats term = normal[axis] * light.centre[axis];
            centre += term;
            size += abs(term);
            const float* way = light.rim[axis];
            const Floats across = normal[0] * way[0] + normal[1] * way[1] + normal[2] * way[2];
            rim += across * across;
        }
        const Floats clear = max(abs(centre) - plane_error * size, Floats{});
        const Ints side = centre > 0.0F ? all(toward) : all(away);
        const Bytes facing =
            __builtin_convertvector(clear * clear > rim ? side : all(unsure), Bytes);
        __builtin_memcpy(out + i, &facing, width);
    }
}

[[gnu::flatten]] std::size_t select_links(const Links& given, const std::uint8_t* facing,
                                          const EdgeList& list) {
    const Links links = given;
    const EdgeList out = list;
    // Two triangles that run the same way along an edge add up when they face alike.
    const std::int32_t flip = links.twisted ? unsure : 0;
    // Sure triangles have one bit each, so this is zero only if they cancel.
    const auto remains = [&](auto own, auto other) {
        return ((own ^ other ^ flip) | (own & own >> 1)) != 0;
    };
    std::size_t size = 0;
    std::size_t i = 0;
    for (; has_gather && i + width <= links.count; i += width) {
        __builtin_prefetch(links.sides + i + 256);
        __builtin_prefetch(links.others + i + 256);
        const Ints sides = load(reinterpret_cast<const std::int32_t*>(links.sides + i));
        const Ints others = load(reinterpret_cast<const std::int32_t*>(links.others + i));
        const std::uint32_t keep = bits(remains(wide::gather(facing, sides >> side_triangle_shift),
                                                wide::gather(facing, others)));
        store(reinterpret_cast<std::int32_t*>(out.sides + size), packed(keep, sides));
        store(reinterpret_cast<std::int32_t*>(out.others + size), packed(keep, others));
        size += count(keep);
    }
    for (; i < links.count; ++i) {
        const std::uint32_t side = out.sides[size] = links.sides[i];
        const std::uint32_t other = out.others[size] = links.others[i];
        size += remains(int{facing[side >> side_triangle_shift]}, int{facing[other]}) ? 1 : 0;
    }
    return size;
}

/// Reads a mesh's points in light space. Each is rounded only once.
class PointReader {
public:
    explicit PointReader(const PlacedMesh& mesh) : points_(mesh.points) {
        __builtin_memcpy(columns_, mesh.columns, sizeof columns_);
    }

    Float4 operator()(std::size_t number) const {
        const float* point = points_ + 3 * number;
        return __builtin_convertvector(
            (columns_[0] * double{point[0]} + columns_[1] * double{point[1]}) +
                (columns_[2] * double{point[2]} + columns_[3]),
            Float4);
    }

private:
    using Column = double __attribute__((vector_size(32)));

    Column columns_[4];
    const float* points_;
};

[[gnu::flatten]] PaddedBox place_sides(const PlacedMesh& mesh, const std::uint32_t* sides,
                                       std::size_t count, LooseEdge* out) {
    const PointReader read(mesh);
    const std::uint32_t* triangles = mesh.triangles;
    Float4 box[2] = {Float4{} + __builtin_inff(), Float4{} - __builtin_inff()};
    // Points are asked for a round ahead of their use.
    constexpr std::size_t round = 64;
    for (std::size_t first = 0; first < count; first += round) {
        const std::size_t size = count - first < round ? count - first : round;
        std::uint32_t ends[round][2];
        for (std::size_t i = 0; i < size; ++i) {
            const std::uint32_t side = sides[first + i];
            const std::uint32_t* triangle =
                triangles + 3 * std::size_t{side >> side_triangle_shift};
            const std::uint32_t corner = side >> side_corner_shift & 3U;
            ends[i][0] = triangle[corner];
            ends[i][1] = triangle[(1U << corner) & 3U]; // The next corner.
            __builtin_prefetch(mesh.points + 3 * std::size_t{ends[i][0]});
            __builtin_prefetch(mesh.points + 3 * std::size_t{ends[i][1]});
        }
        for (std::size_t i = 0; i < size; ++i) {
            if (first + i + round < count) {
                __builtin_prefetch(
                    triangles + 3 * std::size_t{sides[first + i + round] >> side_triangle_shift});
            }
            const Float4 from = read(ends[i][0]);
            const Float4 to = read(ends[i][1]);
            auto* edge = reinterpret_cast<char*>(out + first + i);
            __builtin_memcpy(edge, &from, sizeof from);
            __builtin_memcpy(edge + sizeof from, &to, sizeof to);
            out[first + i].side = sides[first + i];
            const Float4 sum = from + to;
            box[0] = sum < box[0] ? sum : box[0];
            box[1] = sum > box[1] ? sum : box[1];
        }
    }
    return __builtin_bit_cast(PaddedBox, box);
}

[[gnu::flatten]] void place_corners(const PlacedMesh& mesh, std::size_t triangle,
                                    float (&out)[3][4]) {
    const PointReader read(mesh);
    for (std::size_t c = 0; c < 3; ++c) {
        const Float4 corner = read(mesh.triangles[3 * triangle + c]);
        __builtin_memcpy(out[c], &corner, sizeof corner);
    }
}

} // namespace

const SilhouetteKernels SHADOWVOL_KERNELS(silhouette_kernels){classify, select_links, place_sides,
                                                              place_corners};

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
