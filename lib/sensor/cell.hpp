#pragma once

// For count_kernels.cpp: counts sides over the pixels of one cell.

#include "sensor/count_kernels.hpp"
#include "sensor/grid.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

using Cell = CountScratch::Cell;

/// One side, as a function of the angle.
struct Side {
    float from, to;
    float u, u_slope, u_to;
    float v, v_slope;
    float doubt; ///< A ray with u and angle below 1 that passes within this u of it is unsure.
    std::int32_t weight;
};

/// How much further in u a ray at these coordinates is from its neighbours than one at zero.
inline Floats stretch(Floats angle, Floats u) {
    return max(max(abs(angle), abs(u)), all(1.0F));
}

inline float stretch(const WedgeBox& box) {
    return max(stretch(all(box.low[0]), all(box.low[1])),
               stretch(all(box.high[0]), all(box.high[1])))[0];
}

/// How far in u an unsure ray may be beyond a side's ends.
template <class Value>
Value end_doubt(float edge_angle, Value stretched) {
    return 2.0F * edge_angle * stretched * stretched;
}

/// A cell's pixels, sorted into bins by angle, so that a side visits only those near its range.
class CellCounter {
public:
    /// `sides` is about how many will come. For a few, one bin is quicker than sorting.
    CellCounter(const CountJob& job, CountScratch& scratch, Cell& cell, std::size_t sides)
        : job_(job), scratch_(scratch), cell_(cell), starts_(scratch.bin_starts + cell.first),
          stretch_(stretch(cell.box)) {
        if (cell.pixels == nullptr) {
            open(sides > 12 && cell.end - cell.first > 32 &&
                 cell.box.high[0] - cell.box.low[0] > 1e-20F);
        }
        pixels_ = cell.pixels;
    }

    [[nodiscard]] Ints bin_of(Floats angle) const {
        return to_ints(min(max((angle - cell_.box.low[0]) * cell_.bins_per_angle, Floats{}),
                           all(cell_.last_bin)));
    }

    void add(const Side& side, std::int32_t first_bin, std::int32_t last_bin) {
        const auto& at = pixels_->at;
        const float doubt = side.doubt * stretch_;
        const auto end = static_cast<std::size_t>(starts_[last_bin + 1]);
        for (std::size_t i = starts_[first_bin] & -width; i < end; i += width) {
            const Floats angle = load(at[0] + i);
            const Floats along = angle - side.from;
            const Ints beyond = (angle >= side.from) & (angle < side.to) &
                                (load(at[2] + i) > side.v + along * side.v_slope);
            const Floats gap = (side.u + along * side.u_slope) - load(at[1] + i);
            store(scratch_.layers + i,
                  load(scratch_.layers + i) + (beyond & (gap > 0.0F) & side.weight));
            if (__builtin_expect(bits(beyond & (abs(gap) < doubt)) != 0, 0)) {
                mark_unsure(side, i, beyond, gap);
            }
        }
    }

    /// Adds to every pixel from an angle on.
    void add_step(float angle, std::int32_t bin, std::int32_t weight) {
        const auto end = static_cast<std::size_t>(starts_[bin + 1]);
        std::size_t i = starts_[bin] & -width;
        for (; i < end; i += width) {
            store(scratch_.layers + i,
                  load(scratch_.layers + i) + ((load(pixels_->at[0] + i) >= angle) & weight));
        }
        scratch_.steps[i / width] += i < cell_.end ? weight : 0;
    }

private:
    /// This depends only on the pixel and the side, so that no result depends on the cell.
    void mark_unsure(const Side& side, std::size_t first, Ints beyond, Floats gap) {
        const Floats u = load(pixels_->at[1] + first);
        const Floats stretched = stretch(load(pixels_->at[0] + first), u);
        const Floats ends = end_doubt(job_.wedge->edge_angle, stretched);
        const Ints near = (abs(gap) < side.doubt * stretched) &
                          (u - ends < max(all(side.u), all(side.u_to))) &
                          (u + ends >= min(all(side.u), all(side.u_to)));
        for (std::uint32_t found = bits(beyond & near); found != 0;) {
            const auto number = static_cast<std::size_t>(pixels_->number[first + pop(found)]);
            job_.tiles[number / parts].unsure |= std::uint64_t{1} << number % parts;
        }
    }

    [[gnu::noinline]] void open(bool sorting) {
        const std::size_t first = cell_.first;
        const std::size_t end = cell_.end;
        for (std::size_t i = first; i < end; i += width) {
            store(scratch_.layers + i, Ints{});
            scratch_.steps[i / width] = 0;
        }
        const std::size_t bins = sorting ? (end - first) / 4 : 1;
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
    Cell& cell_;
    const CountScratch::Pixels* pixels_;
    std::int32_t* starts_;
    float stretch_;
};

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
