#pragma once

// For kernels: receivers, be they pixels or points, sorted into a grid as a light sees them. There
// a and b name a ray of the light, and z grows along it.

#include "mesh/layout.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// The rectangles of sixteen boxes or triangles, each with its least z as a third `low`.
struct alignas(64) Footprints {
    float low[3][lanes];
    float high[2][lanes];
    std::int32_t first[2][lanes]; ///< The cells that they touch: columns, then rows.
    std::int32_t last[2][lanes];
};

/// A register of footprints, or one of them in every lane.
struct Footprint {
    template <class Read>
    Footprint(const Footprints& all, const Read& read)
        : low{read(all.low[0]), read(all.low[1]), read(all.low[2])}, high{read(all.high[0]),
                                                                          read(all.high[1])} {}

    /// Which receivers are in the rectangle, and beyond its z.
    [[nodiscard]] wide::Ints hides(wide::Floats a, wide::Floats b, wide::Floats z) const {
        return (a >= low[0]) & (a <= high[0]) & (b >= low[1]) & (b <= high[1]) & (z > low[2]);
    }

    wide::Floats low[3], high[2];
};

/// Cells are in rows, so that the receivers in a rectangle are a few runs. One that is found dark
/// gets a z that nothing hides. `Scratch` is a GridScratch.
template <class Scratch>
class ReceiverGrid {
public:
    static constexpr float dark_z = -__builtin_inff();

    /// Sorts the first `size` receivers of the scratch space's `found`. There must be some.
    ReceiverGrid(Scratch& scratch, std::size_t size) : scratch_(scratch), size_(size) {
        lay_out();
        sort();
    }

    /// One coordinate of the sorted receivers.
    [[nodiscard]] float* field(int which) const { return scratch_.sorted[which]; }
    /// Whether a receiver, as it was numbered before sorting, has been found dark.
    [[nodiscard]] bool is_dark(std::size_t i) const {
        return field(2)[scratch_.place[i]] == dark_z;
    }

    /// Finds the cells of one register of footprints. Returns which of them meet the grid.
    std::uint32_t place(Footprints& boxes, std::size_t lane) const {
        using namespace wide;
        Ints meets = load(boxes.low[2] + lane) < high_[2];
        for (int axis = 0; axis < 2; ++axis) {
            const Floats low = load(boxes.low[axis] + lane);
            const Floats high = load(boxes.high[axis] + lane);
            store(boxes.first[axis] + lane, cell_of(low, axis));
            store(boxes.last[axis] + lane, cell_of(high, axis));
            meets &= (low <= high_[axis]) & (high >= low_[axis]);
        }
        return bits(meets);
    }

    /// Calls stop_at(first, hidden) for the registers of receivers in the cells of footprint i,
    /// with those that it hides, until that returns true. Returns whether it stopped. A receiver
    /// may come twice.
    template <class StopAt>
    bool search(const Footprints& boxes, std::size_t i, const StopAt& stop_at) const {
        using namespace wide;
        const Footprint box(boxes, [&](const float* values) { return all(values[i]); });
        const std::int32_t across = boxes.last[0][i] + 1 - boxes.first[0][i];
        const std::int32_t* row = scratch_.starts + boxes.first[0][i];
        const std::int32_t* last = row + boxes.last[1][i] * columns_;
        for (row += boxes.first[1][i] * columns_; row <= last; row += columns_) {
            const auto end = static_cast<std::size_t>(row[across]);
            for (std::size_t at = *row; at < end; at += width) {
                const Ints hidden =
                    box.hides(load(field(0) + at), load(field(1) + at), load(field(2) + at));
                if (stop_at(at, hidden)) {
                    return true;
                }
            }
        }
        return false;
    }

private:
    /// Makes a cell for every two receivers, and so few rows that a register of them is about
    /// square.
    void lay_out() {
        using namespace wide;
        for (int k = 0; k < 3; ++k) {
            store(scratch_.found[k] + size_, all(scratch_.found[k][0]));
            Floats low = load(scratch_.found[k]);
            Floats high = low;
            for (std::size_t i = width; i < size_; i += width) {
                low = min(load(scratch_.found[k] + i), low);
                high = max(load(scratch_.found[k] + i), high);
            }
            low_[k] = lowest(low);
            high_[k] = highest(high);
        }
        const float extent[2] = {high_[0] - low_[0] + 1e-20F, high_[1] - low_[1] + 1e-20F};
        const Floats registers = all(static_cast<float>(size_) / width);
        const std::int32_t rows =
            1 + to_ints(min(sqrt(registers * (extent[1] / extent[0])), registers))[0];
        columns_ = 1 + static_cast<std::int32_t>(size_ / 2) / rows;
        cells_ = static_cast<std::size_t>(rows) * columns_;
        for (int axis = 0; axis < 2; ++axis) {
            const auto cells = static_cast<float>(axis == 0 ? columns_ : rows);
            cells_per_unit_[axis] = cells / extent[axis];
            last_cell_[axis] = cells - 1.0F;
        }
    }

    [[nodiscard]] wide::Ints cell_of(wide::Floats value, int axis) const {
        using namespace wide;
        return to_ints(min(max((value - low_[axis]) * cells_per_unit_[axis], Floats{}),
                           all(last_cell_[axis])));
    }

    /// A counting sort. Each cell's cursor ends where the next cell starts.
    void sort() {
        using namespace wide;
        const std::size_t size = size_;
        std::int32_t* place = scratch_.place;
        for (std::size_t i = 0; i < size; i += width) {
            store(place + i, cell_of(load(scratch_.found[0] + i), 0) +
                                 cell_of(load(scratch_.found[1] + i), 1) *
                                     static_cast<std::int32_t>(columns_));
        }
        __builtin_memset(scratch_.starts, 0, (cells_ + 1) * sizeof *scratch_.starts);
        std::int32_t* cursors = scratch_.starts + 1;
        for (std::size_t i = 0; i < size; ++i) {
            ++cursors[place[i]];
        }
        std::int32_t next = 0;
        for (std::size_t cell = 0, cells = cells_; cell < cells; ++cell) {
            const std::int32_t own = cursors[cell];
            cursors[cell] = next;
            next += own;
        }
        for (std::size_t i = 0; i < size; ++i) {
            const std::int32_t to = place[i] = cursors[place[i]]++;
            for (int k = 0; k < Scratch::fields; ++k) {
                scratch_.sorted[k][to] = scratch_.found[k][i];
            }
        }
        for (float* values : scratch_.sorted) {
            store(values + size, all(dark_z));
        }
    }

    Scratch& scratch_;
    std::size_t size_;
    float low_[3]{}, high_[3]{};
    float cells_per_unit_[2]{}, last_cell_[2]{};
    std::ptrdiff_t columns_ = 0;
    std::size_t cells_ = 0;
};

} // namespace
} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
