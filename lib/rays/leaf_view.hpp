#pragma once

// For kernels: a block of triangles as seen along a ray, which is then a point among them. It is in
// floats, and only culls. Where numbers overflow, it culls nothing.

#include "rays/tree_rays.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.
namespace cast {

/// Products that are smaller than this may have lost their digits.
constexpr float underflow = 1e-37F;

/// The shear that makes one ray a point: the origin of a plane.
struct Sighting {
    Sighting(const TreeRays& in, std::size_t ray) { // NOLINT(*-member-init)
        const auto follows = [&](int axis) {
            return __builtin_fabsf(in.slopes[axis][ray]) >= 1.0F ? 1U : 0U;
        };
        along = follows(2) != 0 ? 2 : follows(1);
        depth = in.starts[along][ray];
        for (std::size_t k = 0; k < 2; ++k) {
            across[k] = 0x1021U >> 4 * (along + k) & 3U; // The next axis, and the one after.
            shear[k] = in.slopes[across[k]][ray] * in.rates[along][ray];
            centre[k] = in.starts[across[k]][ray];
        }
    }

    /// One coordinate of one corner, for a register of triangles.
    [[nodiscard]] Floats at(const TriangleBlock& block, std::size_t lane, int c, int k) const {
        return (load(block.corner[c][across[k]] + lane) - centre[k]) -
               (load(block.corner[c][along] + lane) - depth) * shear[k];
    }

    std::size_t along, across[2];
    float depth; ///< Where the plane is, on the first axis.
    float shear[2], centre[2];
};

/// A register of triangles in that plane.
struct SightedTriangles {
    SightedTriangles() = default; // NOLINT(*-member-init)
    // NOLINTNEXTLINE(*-member-init)
    SightedTriangles(const Sighting& from, const TriangleBlock& block, std::size_t lane) {
        for (int c = 0; c < 3; ++c) {
            x[c] = from.at(block, lane, c, 0);
            y[c] = from.at(block, lane, c, 1);
        }
        for (int c = 0; c < 3; ++c) {
            dx[c] = x[(c + 1) % 3] - x[c];
            dy[c] = y[(c + 1) % 3] - y[c];
            sides[c] = x[c] * dy[c] - y[c] * dx[c];
        }
        size = abs(dx[0]) + abs(dy[0]) + abs(dx[1]) + abs(dy[1]);
    }

    Floats x[3], y[3], dx[3], dy[3]; ///< Each corner, and its edge.
    Floats sides[3];                 ///< The origin's distance from each edge, times its length.
    Floats size;                     ///< No edge is longer.
};

/// A bit for each point that is further than `reach` outside one edge and inside another.
inline std::uint32_t are_outside(const Floats (&sides)[3], Floats reach) {
    return below(reach + underflow, min(-min(min(sides[0], sides[1]), sides[2]),
                                        max(max(sides[0], sides[1]), sides[2])));
}

/// A bit for each of a register of triangles that is an unused lane, or has no area anyway.
inline std::uint32_t are_unused(const TriangleBlock& block, std::size_t lane) {
    const auto same = [&](int axis) {
        return load(block.corner[0][axis] + lane) == load(block.corner[1][axis] + lane);
    };
    return bits(same(0) & same(1) & same(2));
}

/// A bit for each triangle that one ray's line may go through.
inline std::uint32_t triangles_on(const TreeRays& in, std::size_t ray, const TriangleBlock& block) {
    const Sighting from(in, ray);
    std::uint32_t apart = 0;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        const SightedTriangles seen(from, block, lane);
        apart |= (are_outside(seen.sides, seen.size * in.pads[ray]) | are_unused(block, lane))
                 << lane;
    }
    return apart ^ ((1U << lanes) - 1);
}

/// Several rays within one leaf's box, as seen along the first. Each is a small square.
class LeafView {
public:
    // NOLINTNEXTLINE(*-member-init)
    LeafView(const TreeRays& in, std::uint32_t rays, const BvhNode& node, std::size_t box,
             const TriangleBlock& block) {
        Sighting from(in, __builtin_ctz(rays));
        const std::size_t along = from.along;
        from.centre[0] += from.shear[0] * (node.centre[along][box] - from.depth);
        from.centre[1] += from.shear[1] * (node.centre[along][box] - from.depth);
        from.depth = node.centre[along][box];
        Interval bounds[2];
        for_each_register<width>(rays, [&](std::size_t first) {
            const Floats steps = from.depth - load(in.starts[along] + first);
            Floats reach{};
            for (int k = 0; k < 2; ++k) {
                const std::size_t axis = from.across[k];
                const Floats shear = load(in.slopes[axis] + first) * load(in.rates[along] + first);
                const Floats place = load(in.starts[axis] + first) + shear * steps - from.centre[k];
                const Floats own = abs(shear - from.shear[k]) * node.half[along][box] +
                                   load(in.pads + first) * (1.0F + abs(shear));
                bounds[k].add(rays >> first, place - own, place + own);
                store(places_[k] + first, place);
                reach = max(reach, own);
            }
            store(reaches_ + first, reach);
        });
        const float low[2] = {lowest(bounds[0].lows), lowest(bounds[1].lows)};
        const float high[2] = {highest(bounds[0].highs), highest(bounds[1].highs)};
        std::uint32_t apart = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            const SightedTriangles seen(from, block, lane);
            const auto gap = [&](const Floats(&at)[3], int k) {
                return max(min(min(at[0], at[1]), at[2]) - high[k],
                           low[k] - max(max(at[0], at[1]), at[2]));
            };
            apart |=
                (below(Floats{}, max(gap(seen.x, 0), gap(seen.y, 1))) | are_unused(block, lane))
                << lane;
            for (int c = 0; c < 3; ++c) {
                store(dx_[c] + lane, seen.dx[c]);
                store(dy_[c] + lane, seen.dy[c]);
                store(sides_[c] + lane, seen.sides[c]);
            }
            store(sizes_ + lane, seen.size);
        }
        triangles = apart ^ ((1U << lanes) - 1);
    }

    /// A bit for each of `rays` whose line may go through one triangle.
    [[nodiscard]] std::uint32_t rays_on(std::size_t lane, std::uint32_t rays) const {
        std::uint32_t outside = 0;
        for_each_register<width>(rays, [&](std::size_t first) {
            Floats sides[3];
            for (int c = 0; c < 3; ++c) {
                sides[c] = sides_[c][lane] - (load(places_[0] + first) * dy_[c][lane] -
                                              load(places_[1] + first) * dx_[c][lane]);
            }
            outside |= are_outside(sides, load(reaches_ + first) * sizes_[lane]) << first;
        });
        return rays & ~outside;
    }

    std::uint32_t triangles; ///< A bit for each that is near any of them.

private:
    alignas(64) float places_[2][most_rays];
    alignas(64) float reaches_[most_rays]; ///< Half the side of each square.
    alignas(64) float dx_[3][lanes], dy_[3][lanes], sides_[3][lanes], sizes_[lanes];
};

} // namespace cast
} // namespace
} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
