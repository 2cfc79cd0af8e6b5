#pragma once

// For count_kernels.cpp: counts sides over the pixels of one cell.

#include "hard_shadows/side_overlap.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

using PixelCell = CountScratch::PixelCell;

/// A batch of sides, each as a function of the angle.
struct alignas(64) SideLines {
    static constexpr std::size_t capacity = 256;

    float from[capacity], to[capacity];
    float u[capacity], u_slope[capacity], u_to[capacity];
    float v[capacity], v_slope[capacity];
    /// A ray that passes within this u of a side, times its stretch(), may be on either side of it.
    float error_bound[capacity];
    float margin[capacity];        ///< The most that this comes to for any of the cell's rays.
    std::int32_t weight[capacity]; ///< Zero if the side is not to be tested.
    std::size_t count;
};

/// A cell's pixels, sorted into bins by angle, so that a side visits only those near its range.
class CellCounter {
public:
    /// `sides` is about how many will come. For a few, one bin is quicker than sorting.
    CellCounter(const CountJob& job, CountScratch& scratch, PixelCell& cell, std::size_t sides)
        : job_(job), scratch_(scratch), cell_(cell), starts_(scratch.bin_starts + cell.first) {
        if (cell.pixels == nullptr) {
            const std::size_t pixels = cell.end - cell.first;
            const bool sorting =
                sides > 12 && pixels > 32 && cell.box.high[0] - cell.box.low[0] > least_angle_range;
            open(!sorting ? 1 : sides > pixels / 4 ? pixels - 1 : pixels / 8);
        }
        pixels_ = cell.pixels;
    }

    [[nodiscard]] Ints bin_of(Floats angle) const {
        return to_ints(min(max((angle - cell_.box.low[0]) * cell_.bins_per_angle, Floats{}),
                           all(cell_.last_bin)));
    }

    /// Tests sides on the pixels within their angles. Most span only a register or two of pixels,
    /// and a loop for each would be mispredicted. So all pairs of a side and a register go through
    /// one loop.
    [[gnu::noinline, gnu::flatten]] void add(const SideLines& lines) {
        PixelRuns short_runs; // NOLINT(*-member-init)
        PixelRuns long_runs;  // NOLINT(*-member-init)
        find_runs(lines, short_runs, long_runs);
        std::int32_t pairs[SideLines::capacity * width];
        std::int32_t* end = pairs;
        for (std::size_t i = 0; i < short_runs.count; ++i) {
            store(end, lane_numbers() * static_cast<std::int32_t>(width) + short_runs.first[i]);
            end += short_runs.registers[i];
        }
        const Tester tester{pixels_->at, scratch_.counts};
        for (const std::int32_t* pair = pairs; pair != end; ++pair) {
            const auto word = static_cast<std::uint32_t>(*pair);
            test(tester, lines, SideLine(lines, word >> 16U), word & 0xffffU);
        }
        for (std::size_t i = 0; i < long_runs.count; ++i) {
            const auto word = static_cast<std::uint32_t>(long_runs.first[i]);
            const SideLine line(lines, word >> 16U);
            const std::size_t stop = (word & 0xffffU) + long_runs.registers[i] * width;
            for (std::size_t at = word & 0xffffU; at < stop; at += width) {
                test(tester, lines, line, at);
            }
        }
    }

    /// Adds to every pixel from an angle on.
    void add_step(float angle, std::int32_t weight) {
        const std::int32_t bin = bin_of(all(angle))[0];
        const auto end = static_cast<std::size_t>(starts_[bin + 1]);
        std::size_t i = starts_[bin] & -width;
        for (; i < end; i += width) {
            store(scratch_.counts + i,
                  load(scratch_.counts + i) + ((load(pixels_->at[0] + i) >= angle) & weight));
        }
        scratch_.steps[i / width] += i < cell_.end ? weight : 0;
    }

private:
    /// The registers of pixels that some sides meet.
    struct PixelRuns {
        static_assert(CountScratch::capacity < 1U << 16U);
        std::int32_t first[SideLines::capacity]; ///< The side << 16 | the first pixel.
        std::int32_t registers[SideLines::capacity];
        std::size_t count;

        void append(std::uint32_t keep, Ints firsts, Ints lengths) {
            store(first + count, packed(keep, firsts));
            store(registers + count, packed(keep, lengths));
            count += wide::count(keep);
        }
    };

    void find_runs(const SideLines& lines, PixelRuns& short_runs, PixelRuns& long_runs) const {
        constexpr auto size = static_cast<std::int32_t>(width);
        short_runs.count = long_runs.count = 0;
        for (std::size_t i = 0; i < lines.count; i += width) {
            const Ints first = gather(starts_, bin_of(load(lines.from + i)));
            const Ints end = gather(starts_ + 1, bin_of(load(lines.to + i)));
            const std::uint32_t meets = bits((load(lines.weight + i) != 0) & (end > first));
            const Ints registers = (end - (first & -size) + (size - 1)) >> __builtin_ctz(width);
            const Ints word =
                (lane_numbers() + static_cast<std::int32_t>(i)) << 16 | (first & -size);
            const std::uint32_t is_long = bits(registers > size);
            short_runs.append(meets & ~is_long, word, registers);
            long_runs.append(meets & is_long, word, registers);
        }
    }

    // The next two structs hold copies, which no store can alias, so they stay in registers.

    struct SideLine {
        SideLine(const SideLines& lines, std::size_t i)
            : number(i), from(all(lines.from[i])), to(all(lines.to[i])), u(all(lines.u[i])),
              u_slope(all(lines.u_slope[i])), v(all(lines.v[i])), v_slope(all(lines.v_slope[i])),
              margin(all(lines.margin[i])), weight(all(lines.weight[i])) {}

        std::size_t number;
        Floats from, to, u, u_slope, v, v_slope, margin;
        Ints weight;
    };

    struct Tester {
        const float (*at)[CountScratch::capacity];
        std::int32_t* counts;
    };

    /// Tests one side on the register of pixels from `first` on.
    void test(const Tester& tester, const SideLines& lines, const SideLine& line,
              std::size_t first) {
        const Floats angle = load(tester.at[0] + first);
        const Floats along = angle - line.from;
        const Ints beyond = (angle >= line.from) & (angle < line.to) &
                            (load(tester.at[2] + first) > line.v + along * line.v_slope);
        const Floats gap = (line.u + along * line.u_slope) - load(tester.at[1] + first);
        store(tester.counts + first,
              load(tester.counts + first) + (beyond & (gap > 0.0F) & line.weight));
        if (const std::uint32_t near = bits(beyond & (abs(gap) < line.margin));
            __builtin_expect(near != 0, 0)) {
            mark_unsure(lines, line.number, first, near);
        }
    }

    /// Marks the `candidates` that pass within rounding of a side. The test reads only the pixel
    /// and the side, so that no result depends on how pixels were grouped into cells.
    [[gnu::noinline]] void mark_unsure(const SideLines& lines, std::size_t side, std::size_t first,
                                       std::uint32_t candidates) {
        const SideLine line(lines, side);
        const Floats angle = load(pixels_->at[0] + first);
        const Floats u = load(pixels_->at[1] + first);
        const Floats gap = (line.u + (angle - line.from) * line.u_slope) - u;
        const Floats stretched = stretch(angle, u);
        const Floats ends = end_error_bound(job_.wedge->edge_angle, stretched);
        const Ints near = (abs(gap) < lines.error_bound[side] * stretched) &
                          (u - ends < max(line.u, all(lines.u_to[side]))) &
                          (u + ends >= min(line.u, all(lines.u_to[side])));
        for (std::uint32_t found = candidates & bits(near); found != 0;) {
            const auto number = static_cast<std::size_t>(pixels_->number[first + pop(found)]);
            job_.tiles[number / parts].unsure |= std::uint64_t{1} << number % parts;
        }
    }

    /// Zeroes the cell's counts, and sorts its pixels into bins by angle.
    [[gnu::noinline]] void open(std::size_t bins) {
        const std::size_t first = cell_.first;
        const std::size_t end = cell_.end;
        for (std::size_t i = first; i < end; i += width) {
            store(scratch_.counts + i, Ints{});
            scratch_.steps[i / width] = 0;
        }
        const bool sorting = bins > 1;
        cell_.last_bin = static_cast<float>(bins - 1);
        cell_.bins_per_angle =
            sorting ? static_cast<float>(bins) / (cell_.box.high[0] - cell_.box.low[0]) : 0.0F;
        cell_.pixels = sorting ? &scratch_.sorted : &scratch_.found;
        starts_[0] = static_cast<std::int32_t>(first);
        starts_[1] = static_cast<std::int32_t>(end);
        if (sorting) {
            sort(bins);
        }
    }

    /// A counting sort. Each bin's cursor ends where the next bin starts.
    void sort(std::size_t bins) {
        const std::size_t first = cell_.first;
        const std::size_t end = cell_.end;
        const CountScratch::Pixels& from = scratch_.found;
        CountScratch::Pixels& to = scratch_.sorted;
        std::int32_t* bin = scratch_.spare;
        std::int32_t* cursors = starts_ + 1;
        for (std::size_t i = first; i < end; i += width) {
            store(bin + i, bin_of(load(from.at[0] + i)));
        }
        __builtin_memset(cursors, 0, bins * sizeof *cursors);
        for (std::size_t i = first; i < end; ++i) {
            ++cursors[bin[i]];
        }
        auto next = static_cast<std::int32_t>(first);
        for (std::size_t i = 0; i < bins; ++i) {
            const std::int32_t size = cursors[i];
            cursors[i] = next;
            next += size;
        }
        for (std::size_t i = first; i < end; ++i) {
            const std::int32_t place = cursors[bin[i]]++;
            for (int k = 0; k < 3; ++k) {
                to.at[k][place] = from.at[k][i];
            }
            to.number[place] = from.number[i];
        }
        for (std::size_t i = end; i % width != 0; ++i) {
            to.at[0][i] = __builtin_nanf("");
        }
    }

    const CountJob& job_;
    CountScratch& scratch_;
    PixelCell& cell_;
    const CountScratch::Pixels* pixels_;
    std::int32_t* starts_;
};

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
