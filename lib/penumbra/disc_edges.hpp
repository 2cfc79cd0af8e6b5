#pragma once

// The first half of cover_kernels.cpp, which alone includes it: edges, clipped to a light's disc.

#include "penumbra/cover.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {
namespace {

using namespace wide;

/// It keeps a divisor from zero, and is less than any length that matters.
constexpr float tiny = 1e-30F;
/// A segment that rises by less than this has a slope that could overflow, and crosses no row.
constexpr float least_rise = 1e-20F;
/// An edge this many radii from the disc's centre may have passed on either side of its ray.
constexpr float centre_rounding = 0.002F;

inline Ints first_lanes(std::size_t size) {
    return lane_numbers() < static_cast<std::int32_t>(size);
}

inline void append(float* list, std::size_t& size, std::uint32_t keep, Floats values) {
    store(list + size, packed(keep, values));
    size += count(keep);
}

/// Segments in the unit disc, with what it takes to count layers along a line of constant y.
class DiscEdges {
public:
    DiscEdges(const SeenEdges& seen, const Disc& disc, float* scratch) {
        const std::size_t room = seen.count + lanes;
        const auto take = [&](std::size_t size) { return (scratch += size) - size; };
        x = take(room);
        low = take(room);
        high = take(room);
        slope = take(room);
        step = take(room);
        riser_y = take(2 * room);
        riser_step = take(2 * room);
        from_x = take(room);
        from_y = take(room);
        to_x = take(room);
        to_y = take(room);
        cuts = take(2 * room + disc.rows);
        end = scratch;
        for (std::size_t first = 0; first < seen.count; first += width) {
            add(seen, first, disc);
        }
    }

    /// Where the lines of a register of segments are at the heights `y`.
    [[nodiscard]] Floats x_at(std::size_t first, Floats y) const {
        return load(x + first) + (y - load(low + first)) * load(slope + first);
    }

    /// Lists where the line at `y` crosses segments, and their steps. Returns how many.
    std::size_t cross(float y, float* xs, float* steps) const {
        std::size_t size = 0;
        for (std::size_t first = 0; first < count; first += width) {
            const std::uint32_t keep = bits(first_lanes(count - first) & (load(low + first) <= y) &
                                            (y < load(high + first)));
            store(xs + size, packed(keep, x_at(first, all(y))));
            append(steps, size, keep, load(step + first));
        }
        return size;
    }

    [[nodiscard]] float layers_at_rim(float y) const {
        float layers = 0.0F;
        for (std::size_t i = 0; i < riser_count; ++i) {
            layers += riser_step[i] * static_cast<float>(riser_y[i] <= y);
        }
        return layers;
    }

    [[nodiscard]] float layers_at_centre() const {
        float layers = 0.0F;
        for (std::size_t lane = 0; lane < width; ++lane) {
            layers += centre_steps_[lane]; // Whole numbers, so their order is of no account.
        }
        return layers;
    }

    std::size_t count = 0;
    float* x; ///< At the low end.
    float* low;
    float* high;
    float* slope;
    float* step; ///< The change in layers on crossing toward +x.

    // The same segments, with more layers to their left.
    float* from_x;
    float* from_y;
    float* to_x;
    float* to_y;
    std::size_t entries = 0; ///< How many start on the rim,
    std::size_t exits = 0;   ///< and end on it.
    std::size_t entry = 0;   ///< The number of one of each.
    std::size_t exit = 0;

    /// Where a segment meets the left rim, every line above starts with more or fewer layers.
    std::size_t riser_count = 0;
    float* riser_y;
    float* riser_step;

    std::size_t cut_count = 0;
    float* cuts; ///< The height of every corner.
    float* end;  ///< Of the scratch space in use.

    bool near_centre = false;   ///< Whether an edge leaves Disc::centre in error_bound.
    bool thins_outward = false; ///< Whether any edge has its fewer layers away from the centre.

private:
    /// One end of a register of segments.
    struct End {
        Floats x, y;
        Ints on_rim;
    };

    void add(const SeenEdges& seen, std::size_t first, const Disc& disc) {
        const auto row = [&](std::size_t r) { return load(seen.rows + r * seen.stride + first); };
        Floats a[3];
        Floats b[3];
        for (int axis = 0; axis < 3; ++axis) {
            const float* map = disc.map[axis];
            a[axis] = row(0) * map[0] + row(1) * map[1] + row(2) * map[2];
            b[axis] = row(3) * map[0] + row(4) * map[1] + row(5) * map[2];
        }
        // The edge's line is nx x + ny y + offset = 0. That needs no end to be in front.
        const Floats d[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
        Floats nx = a[1] * d[2] - a[2] * d[1];
        Floats ny = a[2] * d[0] - a[0] * d[2];
        const Floats moment = a[0] * d[1] - a[1] * d[0];
        const Floats rough = 1.0F / max(max(abs(nx), abs(ny)), all(tiny));
        nx *= rough;
        ny *= rough;
        const Floats unit = 1.0F / sqrt(max(nx * nx + ny * ny, all(1.0F)));
        nx *= unit;
        ny *= unit;
        const Floats offset = max(min(moment * rough * unit, all(1.0F)), all(-1.0F));

        // A corner is judged and projected alike by all its edges, so that they stay joined.
        const Ints a_inside = (a[0] * a[0] + a[1] * a[1] < a[2] * a[2]) & (a[2] > 0.0F);
        const Ints b_inside = (b[0] * b[0] + b[1] * b[1] < b[2] * b[2]) & (b[2] > 0.0F);
        const Floats a_along = ny * a[0] - nx * a[1];
        const Floats b_along = ny * b[0] - nx * b[1];
        const Floats between = b_along / (b_along - a_along);
        const Floats depth = a_inside ? a[2] : b_inside ? b[2] : b[2] - between * d[2];
        const Ints chord = (abs(offset) < 1.0F) & (a_along < 0.0F) & (b_along > 0.0F);
        const std::uint32_t keep = bits(first_lanes(seen.count - first) &
                                        (a_inside | b_inside | chord) & (depth < disc.depth));
        if (keep == 0) {
            return;
        }
        const Ints uncertain = (abs(offset) < centre_rounding) |
                               (abs(moment) < disc.error_bound * (abs(d[0]) + abs(d[1])));
        near_centre = near_centre || (bits(uncertain) & keep) != 0;
        thins_outward = thins_outward || (bits(offset > 0.0F) & keep) != 0;

        const Floats half_chord = sqrt((1.0F - offset) * (1.0F + offset));
        const auto clipped = [&](const Floats(&corner)[3], Ints inside, Floats along) {
            const Floats scale = 1.0F / corner[2];
            const Floats y = inside ? corner[1] * scale : -offset * ny - along * nx;
            return End{inside ? corner[0] * scale : along * ny - offset * nx,
                       max(min(y, all(1.0F)), all(-1.0F)), ~inside};
        };
        add_segments(keep, clipped(a, a_inside, -half_chord), clipped(b, b_inside, half_chord),
                     row(6));
    }

    void add_segments(std::uint32_t keep, const End& from, const End& to, Floats layers) {
        const Floats rise = to.y - from.y;
        const Ints upward = rise > 0.0F;
        const Floats low_x = upward ? from.x : to.x;
        const Floats low_y = min(from.y, to.y);
        const Floats high_y = max(from.y, to.y);
        const Floats slopes = abs(rise) > least_rise ? (to.x - from.x) / rise : Floats{};
        const Floats steps = upward ? -layers : layers;
        const auto note = [&](Ints on_rim, std::size_t& total, std::size_t& number) {
            const std::uint32_t found = keep & bits(on_rim);
            total += wide::count(found);
            number = found != 0 ? count + wide::count(keep & (found - 1)) : number;
        };
        note(from.on_rim, entries, entry);
        note(to.on_rim, exits, exit);
        store(from_x + count, packed(keep, from.x));
        store(from_y + count, packed(keep, from.y));
        store(to_x + count, packed(keep, to.x));
        store(to_y + count, packed(keep, to.y));
        store(x + count, packed(keep, low_x));
        store(low + count, packed(keep, low_y));
        store(high + count, packed(keep, high_y));
        store(slope + count, packed(keep, slopes));
        append(step, count, keep, steps);
        const Ints before_centre = (low_y <= 0.0F) & (high_y > 0.0F) & (low_x < low_y * slopes);
        centre_steps_ += (mask_of(keep) & before_centre) ? steps : Floats{};

        add_risers(keep, from, layers);
        add_risers(keep, to, -layers);
        // Every corner within the disc is the start of some segment.
        append(cuts, cut_count, keep, from.y);
        append(cuts, cut_count, keep & bits(to.on_rim), to.y);
    }

    void add_risers(std::uint32_t keep, const End& at, Floats steps) {
        keep &= bits(at.on_rim & (at.x < 0.0F));
        store(riser_y + riser_count, packed(keep, at.y));
        append(riser_step, riser_count, keep, steps);
        centre_steps_ += (mask_of(keep) & (at.y <= 0.0F)) ? steps : Floats{};
    }

    Floats centre_steps_{};
};

} // namespace
} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
