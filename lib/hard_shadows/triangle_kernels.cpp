#include "hard_shadows/triangle_kernels.hpp"

#include "raster/grid.hpp"
#include "rays/triangle_pass.hpp"
#include "support/cancel.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace by_triangles {
namespace {

using SurfaceGrid = ReceiverGrid<SurfaceScratch>;

enum Field { a, b, z, x, y, q, fields };

// Error bounds, as shares of the magnitudes that go into a result.
constexpr float depth_error = 0x1p-19F; ///< 32 roundings of a float, on a surface's way to its z.
constexpr float plane_error = 0x1p-22F; ///< Four, for the side of a plane that a point is on.

/// Lists the surfaces that the mesh's box hides, and returns how many there are.
std::size_t find_surfaces(const TriangleJob& job, SurfaceScratch& scratch) {
    const LightProjection space = *job.space;
    const auto& rows = space.from_screen;
    const float z_error = depth_error * __builtin_fabsf(rows[2][2]);
    std::size_t size = 0;
    for (std::size_t t = 0; t < job.tile_count; ++t) {
        const CountTile tile = job.tiles[t];
        for (std::size_t i = 0; i < parts; i += width) {
            Floats at[fields];
            at[x] = tile.x + columns_from(i);
            at[y] = tile.y + rows_from(i);
            at[q] = load(tile.q + i);
            const auto form = [&](int k) {
                return (at[x] * rows[k][0] + at[y] * rows[k][1]) +
                       (at[q] * rows[k][2] + rows[k][3]);
            };
            const Floats inverse = 1.0F / form(3);
            at[a] = form(0) * inverse;
            at[b] = form(1) * inverse;
            const std::uint32_t within =
                flags_from(tile.asked, i) &
                bits((inverse > 0.0F) & (at[a] >= space.low[0]) & (at[a] <= space.high[0]) &
                     (at[b] >= space.low[1]) & (at[b] <= space.high[1]));
            if (within == 0) {
                continue;
            }
            at[z] = (form(2) + abs(at[q]) * z_error) / form(4);
            const std::uint32_t keep = within & bits(at[z] > space.low[2]);
            for (int k = 0; k < fields; ++k) {
                store(scratch.found[k] + size, packed(keep, at[k]));
            }
            store(scratch.number + size,
                  packed(keep, lane_numbers() + static_cast<std::int32_t>(t * parts + i)));
            size += count(keep);
        }
    }
    return size;
}

/// The Judge of a TrianglePass over surfaces.
class SurfaceJudge {
public:
    SurfaceJudge(const TriangleJob& job, const SurfaceGrid& grid)
        : space_(*job.space), blocks_(job.tree->blocks), grid_(grid) {}

    void begin(std::size_t leaf) {
        if (++leaves_ % leaves_per_check == 0) {
            check_cancelled();
        }
        block_ = blocks_ + leaf;
        planes_ = 0;
    }

    template <class Pairs>
    std::uint32_t shades(const ProjectedBlock& block, const Pairs& pairs, Ints near) {
        const auto own = [&](Field k) { return pairs.of_receivers(grid_.field(k)); };
        const Barycentrics at(block, pairs, own(a), own(b));
        const Ints under = near & ((at.least() >= 0.0F) ^ (at.most() <= 0.0F));
        if (bits(under) == 0) {
            return 0;
        }
        // Most leaves cover no lit surface, so planes are found only once they are needed.
        if (const std::size_t lane = pairs.triangle & -width; (planes_ >> lane & 1U) == 0) {
            planes_ |= 1U << lane;
            find_planes(*block_, lane);
        }
        const auto factor = [&](int k) { return pairs.of_triangles(plane_[k]); };
        const Floats behind = (own(x) * factor(0) + own(y) * factor(1)) +
                              (own(q) * factor(2) + factor(3)) + abs(own(q)) * factor(4);
        return bits(under & (behind > 0.0F));
    }

private:
    /// The cross products are in doubles. Floats would tilt a long sliver until it shaded its far
    /// end.
    static void find_normals(const TriangleBlock& block, std::size_t lane, Floats (&normals)[3]) {
        using Widened = double __attribute__((vector_size(2 * sizeof(Floats))));
        Widened edges[2][3];
        Floats size{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats first = load(block.corner[0][axis] + lane);
            for (int c = 0; c < 2; ++c) {
                const Floats other = load(block.corner[c + 1][axis] + lane);
                edges[c][axis] = __builtin_convertvector(other, Widened) -
                                 __builtin_convertvector(first, Widened);
                size = max(size, abs(other - first));
            }
        }
        const Widened scale =
            __builtin_convertvector(1.0F / size, Widened); // Into a float's range.
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            normals[axis] = __builtin_convertvector(
                (edges[0][i] * edges[1][j] - edges[0][j] * edges[1][i]) * (scale * scale), Floats);
        }
    }

    /// A surface that may be on a plane is taken to be on the eye's side of it. A plane that may
    /// hold the light shades nothing.
    [[gnu::noinline]] void find_planes(const TriangleBlock& block, std::size_t lane) {
        Floats normals[3];
        find_normals(block, lane, normals);
        const auto& from_screen = space_.anchor_from_screen;
        Floats plane[4] = {};
        Floats error[4] = {};
        Floats light{};
        Floats light_error{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats normal = normals[axis];
            const Floats corner = load(block.corner[0][axis] + lane) - space_.mesh.anchor[axis];
            const Floats to_light = normal * (space_.light[axis] - corner * space_.light[3]);
            light += to_light;
            light_error += abs(to_light) + abs(normal * space_.light[axis]);
            for (int k = 0; k < 4; ++k) {
                const Floats term = normal * (from_screen[axis][k] - corner * from_screen[3][k]);
                plane[k] += term;
                error[k] += abs(term);
            }
        }
        const Floats sign = light < 0.0F ? all(1.0F) : all(-1.0F);
        const Floats eye = plane[2] * sign > 0.0F ? all(1.0F) : all(-1.0F);
        const Floats margin =
            space_.pixels * (abs(plane[0]) + abs(plane[1])) + plane_error * error[3];
        for (int k = 0; k < 3; ++k) {
            store(plane_[k] + lane, plane[k] * sign);
        }
        store(plane_[3] + lane, abs(light) > plane_error * light_error
                                    ? plane[3] * sign + margin * eye
                                    : all(-__builtin_inff()));
        store(plane_[4] + lane, plane_error * error[2] * eye);
    }

    const LightProjection space_;
    const TriangleBlock* blocks_;
    const SurfaceGrid& grid_;
    std::uint32_t leaves_ = 0;

    // The current leaf.
    const TriangleBlock* block_ = nullptr;
    std::uint32_t planes_ = 0; ///< A bit at the first lane of each register that has its planes.
    /// In screen space, and positive on the side away from the light: the factors of x, y, q, 1
    /// and |q|.
    alignas(64) float plane_[5][lanes];
};

void shade(const TriangleJob& job, SurfaceScratch& scratch) {
    const std::size_t size = find_surfaces(job, scratch);
    if (size == 0) {
        return;
    }
    SurfaceGrid grid(scratch, size);
    SurfaceJudge judge(job, grid);
    TrianglePass pass(job.space->mesh, *job.tree, grid, judge);
    traverse_near_first(*job.tree, pass);
    for (std::size_t i = 0; i < size; ++i) {
        const auto number = static_cast<std::size_t>(scratch.number[i]);
        job.tiles[number / parts].dark |= static_cast<std::uint64_t>(grid.is_dark(i))
                                          << number % parts;
    }
}

} // namespace
} // namespace by_triangles

const TriangleKernels SHADOWVOL_KERNELS(triangle_kernels){by_triangles::shade};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
