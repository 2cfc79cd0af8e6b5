// Counts one volume's sides over some tiles. Sides are sifted first against all the pixels, then
// against each cell, and only those that cut a cell's box are tested on its pixels.
//
// A side that every ray of a cell passes behind and beyond still adds to only some angles. Such
// *passed* sides are not tested either. Sides form closed loops, so in a chain of passed ones the
// inner ends cancel. What is left is the weight that enters at the cell's lowest angle, and a step
// wherever a chain meets a side that is tested.

#include "sensor/cell.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

/// Nearer the eye-light axis than this, a pixel has no angle to speak of, and is moved off it.
constexpr float least_pixel_x = 1e-6F;

void measure(const CountScratch::Pixels& pixels, Cell& cell) {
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

/// Takes the pixels that are asked for to wedge space. Returns how many cells have any.
std::size_t find_pixels(const CountJob& job, CountScratch& scratch) {
    const Wedge wedge = *job.wedge;
    const WedgeBox shadow = job.shadow;
    const auto& rows = wedge.from_screen;
    alignas(64) float within_tile[4][parts];
    for (int k = 0; k < 4; ++k) {
        for (std::size_t i = 0; i < parts; i += width) {
            store(within_tile[k] + i, columns_from(i) * rows[k][0] + rows_from(i) * rows[k][1]);
        }
    }
    CountScratch::Pixels& pixels = scratch.found;
    std::size_t cells = 0;
    std::size_t first_tile = 0;
    std::size_t first = 0;
    std::size_t end = 0;
    for (std::size_t t = 0; t < job.tile_count; ++t) {
        const CountTile tile = job.tiles[t];
        float corner[4];
        for (int k = 0; k < 4; ++k) {
            corner[k] = tile.x * rows[k][0] + tile.y * rows[k][1] + rows[k][3];
        }
        std::uint64_t taken = 0;
        for (std::size_t i = 0; i < parts; i += width) {
            const auto form = [&](int k) { return corner[k] + load(within_tile[k] + i); };
            const Floats inverse = 1.0F / max(form(0), all(least_pixel_x));
            const Floats angle = form(1) * inverse;
            const Floats u = form(2) * inverse;
            const Floats v = (form(3) + load(tile.q + i) * rows[3][2]) * inverse;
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
        if (tile.ends_cell && end > first) {
            for (float* coordinates : pixels.at) {
                store(coordinates + end, all(__builtin_nanf("")));
            }
            Cell& cell = scratch.cells[cells++];
            cell = {first_tile, t + 1, first, end, {}, wedge.layers, nullptr, 0.0F, 0.0F};
            measure(pixels, cell);
            first_tile = t + 1;
            first = end = (end + 15) & ~std::size_t{15};
        }
    }
    return cells;
}

std::int32_t sum_of(Ints values) {
    std::int32_t sum = 0;
    for (std::size_t i = 0; i < width; ++i) {
        sum += values[i];
    }
    return sum;
}

/// Appends the sides that can add to a point in the box. With `base`, those that are plainly passed
/// go there instead.
template <bool with_base, class List>
void sift(const List& sides, const WedgeBox& given, float edge_angle, SiftedSides& out,
          std::int32_t* base) {
    const WedgeBox box = given;
    const float doubt = end_doubt(edge_angle, stretch(box));
    const std::size_t total = sides.count;
    std::size_t kept = out.count;
    Ints entering{};
    for (std::size_t i = 0; i < total; i += width) {
        const auto field = [&](int k) { return load(sides.field[k] + i); };
        const Floats u[2] = {field(SideList::u_from), field(SideList::u_to)};
        const Floats v[2] = {field(SideList::v_from), field(SideList::v_to)};
        Ints matters = (field(SideList::from) <= box.high[0]) & (field(SideList::to) > box.low[0]) &
                       (max(u[0], u[1]) > box.low[1] - doubt) & (min(v[0], v[1]) < box.high[2]);
        if constexpr (with_base) {
            const Ints passed =
                matters & (min(u[0], u[1]) > box.high[1] + doubt) & (max(v[0], v[1]) < box.low[2]);
            const Ints enters = passed & (field(SideList::from) <= box.low[0]);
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

/// One register of sides, judged by the part of each that lies within a cell's angles.
struct Judged {
    Judged(const SiftedSides& sides, std::size_t first, const WedgeBox& box, float edge_angle) {
        for (int k = 0; k < SideList::fields; ++k) {
            field[k] = load(sides.field[k] + first);
        }
        const Floats from = field[SideList::from];
        const Floats to = field[SideList::to];
        // Slopes err low, so that no value along a side can round to beyond its ends.
        const Floats rate = (1.0F - 0x1p-21F) / max(to - from, all(1e-20F));
        const Ints has_end[2] = {from > box.low[0], to <= box.high[0]};
        Floats at[2][2];
        for (int k = 0; k < 2; ++k) {
            const Floats start = field[SideList::u_from + 2 * k];
            const Floats end = field[SideList::u_to + 2 * k];
            slope[k] = (end - start) * rate;
            at[k][0] = has_end[0] ? start : start + (box.low[0] - from) * slope[k];
            at[k][1] = has_end[1] ? end : start + (box.high[0] - from) * slope[k];
        }
        doubt =
            edge_angle * (abs(field[SideList::u_from] - from * slope[0]) + abs(slope[0]) + 1.0F);
        margin = doubt * stretch(box);
        const Ints matters = (from <= box.high[0]) &
                             (max(at[0][0], at[0][1]) - box.low[1] > -margin) &
                             (min(at[1][0], at[1][1]) < box.high[2]);
        const Ints passed = matters & (min(at[0][0], at[0][1]) - box.high[1] > margin) &
                            (max(at[1][0], at[1][1]) < box.low[2]);
        weight = to_ints(matters ? field[SideList::weight] : Floats{});
        entering = passed & ~has_end[0] & weight;
        weight &= ~passed;
        tested = bits(matters & ~passed);
        for (int end = 0; end < 2; ++end) {
            steps[end] = tested & bits(has_end[end] & (at[0][end] > box.high[1]) &
                                       (at[1][end] < box.low[2]));
        }
    }

    void append_to(Lines& lines) const {
        const std::size_t at = lines.count;
        store(lines.from + at, field[SideList::from]);
        store(lines.to + at, field[SideList::to]);
        store(lines.u + at, field[SideList::u_from]);
        store(lines.u_slope + at, slope[0]);
        store(lines.u_to + at, field[SideList::u_to]);
        store(lines.v + at, field[SideList::v_from]);
        store(lines.v_slope + at, slope[1]);
        store(lines.doubt + at, doubt);
        store(lines.margin + at, margin);
        store(lines.weight + at, weight);
        lines.count = at + width;
    }

    Floats field[SideList::fields];
    Floats slope[2];
    Floats doubt, margin;
    Ints weight; ///< Of those that are tested.
    Ints entering;
    std::uint32_t tested;
    std::uint32_t steps[2]; ///< Those whose first, or second, end may meet a passed side.
};

/// `more` says whether the cell may get further lists.
template <class List>
void count_in_cell(const List& all_sides, const CountJob& job, CountScratch& scratch, Cell& cell,
                   bool more) {
    SiftedSides& sides = scratch.near_cell;
    sides.count = 0;
    sift<true>(all_sides, cell.box, job.wedge->edge_angle, sides, &cell.base);
    const auto counter = [&] {
        return CellCounter(job, scratch, cell, more ? SideList::capacity : sides.count);
    };
    const WedgeBox box = cell.box;
    const float edge_angle = job.wedge->edge_angle;
    Ints entering{};
    Lines lines; // NOLINT(*-member-init)
    lines.count = 0;
    for (std::size_t first = 0; first < sides.count; first += width) {
        const Judged judged(sides, first, box, edge_angle);
        entering += judged.entering;
        if (judged.tested != 0) {
            judged.append_to(lines);
        }
        for (int end = 0; end < 2; ++end) {
            for (std::uint32_t steps = judged.steps[end]; steps != 0;) {
                const std::size_t side = first + pop(steps);
                const auto weight = static_cast<std::int32_t>(sides.field[SideList::weight][side]);
                counter().add_step(sides.field[end][side], end == 0 ? -weight : weight);
            }
        }
        if (lines.count == Lines::capacity || (lines.count > 0 && first + width >= sides.count)) {
            counter().add(lines);
            lines.count = 0;
        }
    }
    cell.base += sum_of(entering);
}

void report(const Cell& cell, const CountJob& job, CountScratch& scratch) {
    if (cell.pixels == nullptr) {
        for (std::size_t t = cell.first_tile; t < cell.end_tile && cell.base > 0; ++t) {
            job.tiles[t].dark = job.tiles[t].asked;
        }
        return;
    }
    std::size_t dark = 0;
    std::int32_t base = cell.base;
    for (std::size_t i = cell.first; i < cell.end; i += width) {
        base += scratch.steps[i / width];
        const std::uint32_t found =
            bits((load(scratch.layers + i) + base > 0) &
                 (lane_numbers() < static_cast<std::int32_t>(cell.end - i)));
        store(scratch.spare + dark, packed(found, load(cell.pixels->number + i)));
        dark += count(found);
    }
    for (std::size_t i = 0; i < dark; ++i) {
        const auto number = static_cast<std::size_t>(scratch.spare[i]);
        job.tiles[number / parts].dark |= std::uint64_t{1} << number % parts;
    }
}

bool can_matter(const WedgeBox& sides, const WedgeBox& pixels) {
    return sides.low[0] <= pixels.high[0] && sides.high[0] > pixels.low[0];
}

[[gnu::flatten]] void count_sides(const CountJob& job, CountScratch& scratch) {
    const std::size_t cells = find_pixels(job, scratch);
    if (cells == 0) {
        return;
    }
    WedgeBox box = scratch.cells[0].box;
    for (std::size_t i = 1; i < cells; ++i) {
        for (int k = 0; k < 3; ++k) {
            const WedgeBox& own = scratch.cells[i].box;
            box.low[k] = own.low[k] < box.low[k] ? own.low[k] : box.low[k];
            box.high[k] = own.high[k] > box.high[k] ? own.high[k] : box.high[k];
        }
    }
    SiftedSides& near = scratch.near_job;
    near.count = 0;
    for (std::size_t i = 0; i <= job.list_count; ++i) {
        const bool last = i == job.list_count;
        if (!last && !can_matter(job.lists[i].box, box)) {
            continue;
        }
        if (last || near.count + job.lists[i].count > SiftedSides::capacity) {
            for (std::size_t c = 0; c < cells && near.count > 0; ++c) {
                count_in_cell(near, job, scratch, scratch.cells[c], !last);
            }
            near.count = 0;
        }
        if (!last && cells == 1) {
            count_in_cell(job.lists[i], job, scratch, scratch.cells[0], i + 1 < job.list_count);
        } else if (!last) {
            sift<false>(job.lists[i], box, job.wedge->edge_angle, near, nullptr);
        }
    }
    for (std::size_t c = 0; c < cells; ++c) {
        report(scratch.cells[c], job, scratch);
    }
}

} // namespace

const CountKernels SHADOWVOL_KERNELS(count_kernels){count_sides};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
