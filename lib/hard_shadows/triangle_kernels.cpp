// Walks a mesh's tree away from the light, past the boxes that hide no surface that is still lit.
// Once its outer triangles have darkened what they cover, little of a mesh's inside is visited.
//
// Whether one triangle shades one surface is always the same sum, and boxes err toward hiding. So
// no result depends on the grid, the order or the width of a register.

#include "hard_shadows/surface_grid.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

/// A cluster's triangles in light space.
struct alignas(64) LitCluster {
    float corner[3][2][lanes];
    Outlines outlines;
    /// In screen space, and positive on the side away from the light: the factors of x, y, q, 1
    /// and |q|.
    float plane[5][lanes];
};

// These two take a register of triangles and one surface, or the other way round.

/// Edges are measured from the surface, which gives two neighbours exactly opposite values.
template <class Read>
Ints covers(const LitCluster& cluster, const Read& read, Floats a, Floats b) {
    Floats da[3];
    Floats db[3];
    for (int c = 0; c < 3; ++c) {
        da[c] = read(cluster.corner[c][0]) - a;
        db[c] = read(cluster.corner[c][1]) - b;
    }
    const Floats u = da[1] * db[2] - db[1] * da[2];
    const Floats v = da[2] * db[0] - db[2] * da[0];
    const Floats w = da[0] * db[1] - db[0] * da[1];
    return (min(min(u, v), w) >= 0.0F) ^ (max(max(u, v), w) <= 0.0F);
}

template <class Read>
Ints is_behind(const LitCluster& cluster, const Read& read, Floats x, Floats y, Floats q) {
    const auto& plane = cluster.plane;
    return (x * read(plane[0]) + y * read(plane[1])) + (q * read(plane[2]) + read(plane[3])) +
               abs(q) * read(plane[4]) >
           0.0F;
}

class TreeCaster : SurfaceFields {
public:
    TreeCaster(const TriangleJob& job, const SurfaceGrid& grid)
        : space_(*job.space), tree_(*job.tree), grid_(grid) {}

    void cast(std::uint32_t level, std::size_t node) {
        Outlines boxes;             // NOLINT(*-member-init)
        std::uint32_t order[lanes]; // NOLINT(*-member-init)
        const std::size_t total = find_boxes(tree_.level[level][node], boxes, order);
        for (std::size_t rank = 0; rank < total; ++rank) {
            const std::size_t i = order[rank];
            if (level + 1 == tree_.levels) {
                cast_cluster(boxes, i, tree_.clusters[node * lanes + i]);
            } else if (grid_.search(boxes, i, [](std::size_t, Ints) { return true; })) {
                cast(level + 1, node * lanes + i);
            }
        }
    }

private:
    /// Lists the boxes that meet the grid, nearest the light first. Returns how many there are.
    [[gnu::flatten]] std::size_t find_boxes(const BoxNode& node, Outlines& boxes,
                                            std::uint32_t* order) const {
        alignas(64) std::int32_t keys[lanes];
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            Floats centre[3];
            Floats half[3];
            for (int axis = 0; axis < 3; ++axis) {
                centre[axis] = load(node.centre[axis] + lane) - space_.anchor[axis];
                // By more than a corner's own sums can round.
                half[axis] = load(node.half[axis] + lane);
                half[axis] += 0x1p-19F * (half[axis] + abs(centre[axis]));
            }
            Floats low[4];
            Floats high[4];
            for (int k = 0; k < 4; ++k) {
                const float* row = space_.from_anchor[k];
                Floats reach = all(0x1p-20F * __builtin_fabsf(row[3]));
                for (int axis = 0; axis < 3; ++axis) {
                    reach += half[axis] * __builtin_fabsf(row[axis]);
                }
                low[k] = times(row, centre) - reach;
                high[k] = times(row, centre) + reach;
            }
            const Floats scale[2] = {1.0F / low[3], 1.0F / high[3]};
            for (int k = 0; k < 2; ++k) {
                store(boxes.low[k] + lane, min(low[k] * scale[0], low[k] * scale[1]));
                store(boxes.high[k] + lane, max(high[k] * scale[0], high[k] * scale[1]));
            }
            store(boxes.low[2] + lane, low[2]);
            const std::uint32_t meets = grid_.place(boxes, lane);
            const Ints number = lane_numbers() + static_cast<std::int32_t>(lane);
            store(keys + lane, mask_of(meets >> lane)
                                   ? (as_ints(max(low[2] - space_.low[2], Floats{})) & -16) | number
                                   : all(0x7fffffff));
            found |= meets;
        }
        return rank_lanes(keys, found, order);
    }

    static Floats times(const float* row, const Floats (&point)[3]) {
        return (point[0] * row[0] + point[1] * row[1]) + (point[2] * row[2] + row[3]);
    }

    void project(const Cluster& cluster, std::size_t lane) {
        Floats at[3][3];
        for (int c = 0; c < 3; ++c) {
            Floats point[3];
            for (int axis = 0; axis < 3; ++axis) {
                point[axis] = load(cluster.corner[c][axis] + lane) - space_.anchor[axis];
            }
            const Floats inverse = 1.0F / times(space_.from_anchor[3], point);
            for (int k = 0; k < 2; ++k) {
                at[k][c] = times(space_.from_anchor[k], point) * inverse;
                store(lit_.corner[c][k] + lane, at[k][c]);
            }
            at[2][c] = times(space_.from_anchor[2], point);
        }
        for (int k = 0; k < 3; ++k) {
            store(lit_.outlines.low[k] + lane, min(min(at[k][0], at[k][1]), at[k][2]));
        }
        for (int k = 0; k < 2; ++k) {
            store(lit_.outlines.high[k] + lane, max(max(at[k][0], at[k][1]), at[k][2]));
        }
    }

    /// In doubles: floats would tilt a long sliver, until it shaded its own far end.
    static void find_normals(const Cluster& cluster, std::size_t lane, Floats (&normals)[3]) {
        using Doubles = double __attribute__((vector_size(2 * sizeof(Floats))));
        Doubles edges[2][3];
        Floats size{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats first = load(cluster.corner[0][axis] + lane);
            for (int c = 0; c < 2; ++c) {
                const Floats other = load(cluster.corner[c + 1][axis] + lane);
                edges[c][axis] = __builtin_convertvector(other, Doubles) -
                                 __builtin_convertvector(first, Doubles);
                size = max(size, abs(other - first));
            }
        }
        const Doubles scale =
            __builtin_convertvector(1.0F / size, Doubles); // Into a float's range.
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            normals[axis] = __builtin_convertvector(
                (edges[0][i] * edges[1][j] - edges[0][j] * edges[1][i]) * (scale * scale), Floats);
        }
    }

    /// A surface that may be on a plane is taken to be on the eye's side of it. A plane that may
    /// hold the light shades nothing.
    [[gnu::noinline]] void find_planes(const Cluster& cluster, std::size_t lane) {
        Floats normals[3];
        find_normals(cluster, lane, normals);
        const auto& from_screen = space_.anchor_from_screen;
        Floats plane[4] = {};
        Floats error[4] = {};
        Floats light{};
        Floats light_error{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats normal = normals[axis];
            const Floats corner = load(cluster.corner[0][axis] + lane) - space_.anchor[axis];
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
        const Floats doubt = space_.pixels * (abs(plane[0]) + abs(plane[1])) + 0x1p-22F * error[3];
        for (int k = 0; k < 3; ++k) {
            store(lit_.plane[k] + lane, plane[k] * sign);
        }
        store(lit_.plane[3] + lane, abs(light) > 0x1p-22F * light_error
                                        ? plane[3] * sign + doubt * eye
                                        : all(-__builtin_inff()));
        store(lit_.plane[4] + lane, 0x1p-22F * error[2] * eye);
    }

    /// Most clusters cover no lit surface, so planes are found only once they are needed.
    void need_planes(const Cluster& cluster, std::size_t lane) {
        if ((planes_ >> lane & 1U) == 0) {
            planes_ |= 1U << lane;
            find_planes(cluster, lane);
        }
    }

    void cast_on_surface(const Cluster& cluster, std::size_t surface) {
        const auto own = [&](Field k) { return all(grid_.field(k)[surface]); };
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            const auto read = [&](const float* values) { return load(values + lane); };
            const Ints under = Outline(lit_.outlines, read).hides(own(a), own(b), own(z)) &
                               covers(lit_, read, own(a), own(b));
            if (bits(under) == 0) {
                continue;
            }
            need_planes(cluster, lane);
            if (bits(under & is_behind(lit_, read, own(x), own(y), own(q))) != 0) {
                grid_.field(z)[surface] = SurfaceGrid::dark_z;
                return;
            }
        }
    }

    void cast_triangle(const Cluster& cluster, std::size_t i) {
        const auto read = [&](const float* values) { return all(values[i]); };
        grid_.search(lit_.outlines, i, [&](std::size_t first, Ints hidden) {
            const auto own = [&](Field k) { return load(grid_.field(k) + first); };
            if (const Ints under = hidden & covers(lit_, read, own(a), own(b)); bits(under) != 0) {
                need_planes(cluster, i & -width);
                const Ints dark = under & is_behind(lit_, read, own(x), own(y), own(q));
                store(grid_.field(z) + first, dark ? all(SurfaceGrid::dark_z) : own(z));
            }
            return false;
        });
    }

    /// With few surfaces under its box, each is tested on all the cluster's triangles at once.
    /// With more, each triangle is tested on the surfaces near it.
    [[gnu::noinline, gnu::flatten]] void cast_cluster(const Outlines& boxes, std::size_t i,
                                                      const Cluster& cluster) {
        constexpr std::size_t few = 3 * width;
        std::int32_t surfaces[few + width];
        std::size_t found = 0;
        const bool many = grid_.search(boxes, i, [&](std::size_t first, Ints hidden) {
            store(surfaces + found,
                  packed(bits(hidden), lane_numbers() + static_cast<std::int32_t>(first)));
            found += count(bits(hidden));
            return found > few;
        });
        if (found == 0) {
            return;
        }
        planes_ = 0;
        std::uint32_t near_grid = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            project(cluster, lane);
            near_grid |= many ? grid_.place(lit_.outlines, lane) : 0;
        }
        while (near_grid != 0) {
            cast_triangle(cluster, pop(near_grid));
        }
        for (std::size_t k = 0; k < found && !many; ++k) {
            cast_on_surface(cluster, static_cast<std::size_t>(surfaces[k]));
        }
    }

    const LightSpace space_;
    const ClusterTree& tree_;
    const SurfaceGrid grid_;

    // The current cluster.
    LitCluster lit_;
    std::uint32_t planes_ = 0; ///< A bit at the first lane of each register that has its planes.
};

void shade_by_triangles(const TriangleJob& job, GridScratch& scratch) {
    const SurfaceGrid grid(job, scratch);
    if (!grid.empty() && job.tree->levels > 0) {
        TreeCaster(job, grid).cast(0, 0);
        grid.report(job);
    }
}

} // namespace

const TriangleKernels SHADOWVOL_KERNELS(triangle_kernels){shade_by_triangles};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
