// Counts one volume's sides over some tiles, from coarse to fine. Sides are culled against the box
// around all the tiles, and then against each cell's. A tile that no side cuts has one count, so
// its pixels are never read. The sides that cut the box of the remaining pixels are tested on each.
//
// A side is *passed* if every ray of the cell crosses it whenever the ray is within its angles.
// Such sides need no test either. A silhouette is made of closed loops, so along a chain of passed
// sides each ends at the angle where the next begins. The chain adds a constant from the cell's
// lowest angle on, and that changes by a *step* only where the chain meets a side that is tested.

#include "hard_shadows/tile_boxes.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

/// Sets a cell's box to the one around its pixels.
void bound_pixels(const CountScratch::Pixels& pixels, PixelCell& cell) {
    for (int k = 0; k < 3; ++k) {
        Floats low = all(__builtin_inff());
        Floats high = -low;
        for (std::size_t i = cell.first; i < cell.end; i += width) {
            low = min(load(pixels.at[k] + i), low);
            high = max(load(pixels.at[k] + i), high);
        }
        cell.box.low[k] = lowest(low);
        cell.box.high[k] = highest(high);
    }
}

/// Takes the pixels that a cell's tiles ask for to epipolar space, and lists them from `first` on.
/// Returns whether there are any.
bool find_pixels(const CountJob& job, CountScratch& scratch, PixelCell& cell, std::size_t first) {
    const EpipolarBox shadow = job.shadow;
    const auto& rows = job.wedge->from_screen;
    const float per_q = rows[3][2];
    CountScratch::Pixels& pixels = scratch.found;
    std::size_t end = first;
    for (std::size_t t = cell.first_tile; t < cell.end_tile; ++t) {
        const CountTile tile = job.tiles[t];
        if (tile.asked == 0) {
            continue;
        }
        float corner[4];
        for (int k = 0; k < 4; ++k) {
            corner[k] = form_at(rows[k], tile.x, tile.y);
        }
        std::uint64_t taken = 0;
        for (std::size_t i = 0; i < parts; i += width) {
            const auto form = [&](int k) { return corner[k] + load(scratch.within_tile[k] + i); };
            const Floats inverse = 1.0F / max(form(0), all(least_pixel_x));
            const Floats angle = form(1) * inverse;
            const Floats u = form(2) * inverse;
            const Floats v = (form(3) + load(tile.q + i) * per_q) * inverse;
            const Ints inside = (form(0) > -least_pixel_x) & (angle >= shadow.low[0]) &
                                (angle <= shadow.high[0]) & (u <= shadow.high[1]) &
                                (v >= shadow.low[2]) & (v <= shadow.high[2]);
            const std::uint32_t keep = bits(inside) & flags_from(tile.asked, i);
            store(pixels.at[0] + end, packed(keep, angle));
            store(pixels.at[1] + end, packed(keep, u));
            store(pixels.at[2] + end, packed(keep, v));
            store(pixels.number + end,
                  packed(keep, lane_numbers() + static_cast<std::int32_t>(t * parts + i)));
            end += count(keep);
            taken |= std::uint64_t{keep} << i;
        }
        job.tiles[t].asked = taken;
    }
    if (end == first) {
        return false;
    }
    for (float* coordinates : pixels.at) {
        store(coordinates + end, all(__builtin_nanf("")));
    }
    cell.first = first;
    cell.end = end;
    cell.base = job.wedge->eye_count;
    cell.pixels = nullptr;
    bound_pixels(pixels, cell);
    return true;
}

std::int32_t sum_of(Ints values) {
    std::int32_t sum = 0;
    for (std::size_t i = 0; i < width; ++i) {
        sum += values[i];
    }
    return sum;
}

/// Appends to `out` the sides that can change the count of a point in the box. With `base`, passed
/// sides are left out, and what they add at the box's lowest angle is added to it.
template <bool with_base, class List>
void cull_sides(const List& sides, const EpipolarBox& given, float edge_angle, NearbySides& out,
                std::int32_t* base) {
    const EpipolarBoxes box = EpipolarBoxes::of(given);
    const Floats error_bound = end_error_bound(edge_angle, box.most_stretch());
    const std::size_t total = sides.count;
    std::size_t kept = out.count;
    Ints entering{};
    for (std::size_t i = 0; i < total; i += width) {
        const auto field = [&](int k) { return load(sides.field[k] + i); };
        if (bits((field(SideList::from) <= box.high[0]) & (field(SideList::to) > box.low[0])) ==
            0) {
            continue;
        }
        const Segments own(sides, [&](const float* values) { return load(values + i); });
        auto [matters, passed] = box_overlap(own, box, error_bound);
        if constexpr (with_base) {
            const Ints enters = passed & (own.from <= box.low[0]);
            entering += to_ints(enters ? field(SideList::weight) : Floats{});
            matters &= ~passed;
        }
        if (const std::uint32_t keep = bits(matters); keep != 0) {
            for (int k = 0; k < SideList::fields; ++k) {
                store(out.field[k] + kept, packed(keep, field(k)));
            }
            kept += count(keep);
        }
    }
    store(out.field[SideList::from] + kept, all(__builtin_nanf("")));
    out.count = kept;
    if constexpr (with_base) {
        *base += sum_of(entering);
    }
}

/// One register of sides, each found to miss a cell, to be passed, or to need testing.
struct ClassifiedSides {
    ClassifiedSides(const NearbySides& list, std::size_t first, const EpipolarBoxes& box,
                    float edge_angle)
        : sides(list, [&](const float* values) { return load(values + first); }),
          overlap(sides, box, edge_angle) {
        weight = to_ints(overlap.matters ? load(list.field[SideList::weight] + first) : Floats{});
        entering = overlap.passed & ~overlap.has_end[0] & weight;
        weight &= ~overlap.passed;
        tested = bits(overlap.matters & ~overlap.passed);
        for (int end = 0; end < 2; ++end) {
            steps[end] = tested & bits(overlap.has_end[end] & (overlap.at[0][end] > box.high[1]) &
                                       (overlap.at[1][end] < box.low[2]));
        }
    }

    void append_to(SideLines& lines) const {
        const std::size_t at = lines.count;
        store(lines.from + at, sides.from);
        store(lines.to + at, sides.to);
        store(lines.u + at, sides.u[0]);
        store(lines.u_slope + at, overlap.slope[0]);
        store(lines.u_to + at, sides.u[1]);
        store(lines.v + at, sides.v[0]);
        store(lines.v_slope + at, overlap.slope[1]);
        store(lines.error_bound + at, overlap.error_bound);
        store(lines.margin + at, overlap.margin);
        store(lines.weight + at, weight);
        lines.count = at + width;
    }

    Segments sides;
    ClippedOverlap overlap;
    Ints weight; ///< Of those that are tested.
    Ints entering;
    std::uint32_t tested;
    std::uint32_t steps[2]; ///< Those whose first, or second, end may meet a passed side.
};

/// Adds one list of sides to the counts of a cell's pixels. `more` says whether others may follow.
template <class List>
void count_in_cell(const List& all_sides, const CountJob& job, CountScratch& scratch,
                   PixelCell& cell, bool more) {
    NearbySides& sides = scratch.near_cell;
    sides.count = 0;
    cull_sides<true>(all_sides, cell.box, job.wedge->edge_angle, sides, &cell.base);
    const auto counter = [&] {
        return CellCounter(job, scratch, cell, more ? SideList::capacity : sides.count);
    };
    const EpipolarBoxes box = EpipolarBoxes::of(cell.box);
    const float edge_angle = job.wedge->edge_angle;
    Ints entering{};
    SideLines lines; // NOLINT(*-member-init)
    lines.count = 0;
    for (std::size_t first = 0; first < sides.count; first += width) {
        const ClassifiedSides classified(sides, first, box, edge_angle);
        entering += classified.entering;
        if (classified.tested != 0) {
            classified.append_to(lines);
        }
        for (int end = 0; end < 2; ++end) {
            for (std::uint32_t steps = classified.steps[end]; steps != 0;) {
                const std::size_t side = first + pop(steps);
                const auto weight = static_cast<std::int32_t>(sides.field[SideList::weight][side]);
                counter().add_step(sides.field[end][side], end == 0 ? -weight : weight);
            }
        }
        if (lines.count == SideLines::capacity ||
            (lines.count > 0 && first + width >= sides.count)) {
            counter().add(lines);
            lines.count = 0;
        }
    }
    cell.base += sum_of(entering);
}

/// Turns a cell's counts into its tiles' `dark` bits.
void mark_dark(const PixelCell& cell, const CountJob& job, CountScratch& scratch) {
    if (cell.pixels == nullptr) {
        for (std::size_t t = cell.first_tile; t < cell.end_tile && cell.base > 0; ++t) {
            job.tiles[t].dark |= job.tiles[t].asked;
        }
        return;
    }
    std::int32_t base = cell.base;
    for (std::size_t i = cell.first; i < cell.end; i += width) {
        base += scratch.steps[i / width];
        store(scratch.counts + i, load(scratch.counts + i) + base);
    }
    std::int32_t* by_number = scratch.spare;
    for (std::size_t i = cell.first, end = cell.end; i < end; ++i) {
        by_number[cell.pixels->number[i]] = scratch.counts[i];
    }
    for (std::size_t t = cell.first_tile; t < cell.end_tile; ++t) {
        std::uint64_t dark = 0;
        for (std::size_t i = 0; i < parts; i += width) {
            dark |= std::uint64_t{bits(load(by_number + t * parts + i) > 0)} << i;
        }
        job.tiles[t].dark |= dark & job.tiles[t].asked;
    }
}

bool can_matter(const EpipolarBox& sides, const EpipolarBox& pixels) {
    return sides.low[0] <= pixels.high[0] && sides.high[0] > pixels.low[0];
}

/// Counts a cell at a time, and only on the tiles that sides cut. Returns false, with nothing done,
/// if too many sides are near the job to hold at once.
bool count_by_tiles(const CountJob& job, CountScratch& scratch, std::size_t cells) {
    const float edge_angle = job.wedge->edge_angle;
    bound_tiles(job, scratch.tile_boxes);
    const EpipolarBox box = box_around(job, scratch.tile_boxes, 0, job.tile_count);
    NearbySides& near = scratch.near_job;
    near.count = 0;
    for (std::size_t i = 0; i < job.list_count; ++i) {
        if (can_matter(job.lists[i].box, box)) {
            if (near.count + job.lists[i].count > NearbySides::capacity) {
                return false;
            }
            cull_sides<false>(job.lists[i], box, edge_angle, near, nullptr);
        }
    }
    if (near.count == 0 && job.wedge->eye_count <= 0) {
        return true;
    }
    for (std::size_t c = 0; c < cells; ++c) {
        PixelCell& cell = scratch.cells[c];
        NearbySides& sides = scratch.near_tiles;
        sides.count = 0;
        cull_sides<false>(near, box_around(job, scratch.tile_boxes, cell.first_tile, cell.end_tile),
                          edge_angle, sides, nullptr);
        settle_tiles(job, scratch.tile_boxes, cell, sides);
        if (find_pixels(job, scratch, cell, 0)) {
            count_in_cell(sides, job, scratch, cell, false);
            mark_dark(cell, job, scratch);
        }
    }
    return true;
}

/// Projects every cell's pixels first, and then takes the sides in as many batches as they need.
void count_by_pixels(const CountJob& job, CountScratch& scratch, std::size_t listed) {
    std::size_t cells = 0;
    for (std::size_t c = 0, first = 0; c < listed; ++c) {
        PixelCell& cell = scratch.cells[cells] = scratch.cells[c];
        if (find_pixels(job, scratch, cell, first)) {
            first = (cell.end + 15) & ~std::size_t{15};
            ++cells;
        }
    }
    if (cells == 0) {
        return;
    }
    EpipolarBox box = scratch.cells[0].box;
    for (std::size_t i = 1; i < cells; ++i) {
        for (int k = 0; k < 3; ++k) {
            const EpipolarBox& own = scratch.cells[i].box;
            box.low[k] = own.low[k] < box.low[k] ? own.low[k] : box.low[k];
            box.high[k] = own.high[k] > box.high[k] ? own.high[k] : box.high[k];
        }
    }
    NearbySides& near = scratch.near_job;
    near.count = 0;
    for (std::size_t i = 0; i <= job.list_count; ++i) {
        const bool last = i == job.list_count;
        if (!last && !can_matter(job.lists[i].box, box)) {
            continue;
        }
        if (last || near.count + job.lists[i].count > NearbySides::capacity) {
            for (std::size_t c = 0; c < cells && near.count > 0; ++c) {
                count_in_cell(near, job, scratch, scratch.cells[c], !last);
            }
            near.count = 0;
        }
        if (!last && cells == 1) {
            count_in_cell(job.lists[i], job, scratch, scratch.cells[0], i + 1 < job.list_count);
        } else if (!last) {
            cull_sides<false>(job.lists[i], box, job.wedge->edge_angle, near, nullptr);
        }
    }
    for (std::size_t c = 0; c < cells; ++c) {
        mark_dark(scratch.cells[c], job, scratch);
    }
}

[[gnu::flatten]] void count_sides(const CountJob& job, CountScratch& scratch) {
    for (int k = 0; k < 4; ++k) {
        const float* row = job.wedge->from_screen[k];
        for (std::size_t i = 0; i < parts; i += width) {
            store(scratch.within_tile[k] + i, columns_from(i) * row[0] + rows_from(i) * row[1]);
        }
    }
    std::size_t cells = 0;
    for (std::size_t t = 0, first = 0; t < job.tile_count; ++t) {
        if (job.tiles[t].ends_cell) {
            scratch.cells[cells].first_tile = first;
            scratch.cells[cells++].end_tile = first = t + 1;
        }
    }
    if (cells == 1 || !count_by_tiles(job, scratch, cells)) {
        count_by_pixels(job, scratch, cells);
    }
}

[[gnu::flatten]] std::uint64_t lit_blocks(const Wedge& wedge, const EpipolarBox& shadow,
                                          const SideList& sides, const Nearness& range, float x,
                                          float y, std::uint64_t asked) {
    constexpr float size = block_size;
    std::uint64_t lit = 0;
    for (std::size_t i = 0; i < parts; i += width) {
        if (flags_from(asked, i) != 0) {
            const EpipolarBoxes boxes =
                bound_squares(wedge, size, x + size * columns_from(i), y + size * rows_from(i),
                              load(range.low + i), load(range.high + i));
            lit |= std::uint64_t{settle(wedge, shadow, sides, boxes, flags_from(asked, i)).lit}
                   << i;
        }
    }
    return lit;
}

} // namespace

const CountKernels SHADOWVOL_KERNELS(count_kernels){count_sides, lit_blocks};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
