#pragma once

// For triangle_kernels.cpp: one job's surfaces, sorted into a grid over light space.

#include "hard_shadows/triangle_kernels.hpp"
#include "raster/grid.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// The rectangles of sixteen boxes or triangles, each with its least z as a third `low`.
struct alignas(64) Outlines {
    float low[3][lanes];
    float high[2][lanes];
    std::int32_t first[2][lanes]; ///< The cells that they touch: columns, then rows.
    std::int32_t last[2][lanes];
};

/// A register of outlines, or one of them in every lane.
struct Outline {
    template <class Read>
    Outline(const Outlines& outlines, const Read& read)
        : low{read(outlines.low[0]), read(outlines.low[1]), read(outlines.low[2])},
          high{read(outlines.high[0]), read(outlines.high[1])} {}

    /// Which surfaces are in the rectangle, and beyond its z.
    [[nodiscard]] Ints hides(Floats a, Floats b, Floats z) const {
        return (a >= low[0]) & (a <= high[0]) & (b >= low[1]) & (b <= high[1]) & (z > low[2]);
    }

    Floats low[3], high[2];
};

/// Cells are in rows, so that the surfaces in a rectangle are a few runs. One that is found dark
/// gets a z that nothing hides.
class SurfaceGrid : SurfaceFields {
public:
    static constexpr float dark_z = -__builtin_inff();

    SurfaceGrid(const TriangleJob& job, GridScratch& scratch) : scratch_(scratch) {
        find(job);
        if (size_ > 0) {
            lay_out();
            sort();
        }
    }

    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] float* field(Field which) const { return scratch_.sorted[which]; }

    /// Finds the cells of one register of outlines. Returns which of them meet the grid.
    std::uint32_t place(Outlines& outlines, std::size_t lane) const {
        Ints meets = load(outlines.low[2] + lane) < high_[z];
        for (int axis = 0; axis < 2; ++axis) {
            const Floats low = load(outlines.low[axis] + lane);
            const Floats high = load(outlines.high[axis] + lane);
            store(outlines.first[axis] + lane, cell_of(low, axis));
            store(outlines.last[axis] + lane, cell_of(high, axis));
            meets &= (low <= high_[axis]) & (high >= low_[axis]);
        }
        return bits(meets) << lane;
    }

    /// Calls stop_at(first, hidden) for the registers of surfaces that outline i hides any of,
    /// until it returns true. Returns whether it stopped. A surface may come twice.
    template <class StopAt>
    bool search(const Outlines& outlines, std::size_t i, const StopAt& stop_at) const {
        const Outline outline(outlines, [&](const float* values) { return all(values[i]); });
        const std::int32_t across = outlines.last[0][i] + 1 - outlines.first[0][i];
        const std::int32_t* row = scratch_.starts + outlines.first[0][i];
        const std::int32_t* last = row + outlines.last[1][i] * columns_;
        for (row += outlines.first[1][i] * columns_; row <= last; row += columns_) {
            const auto end = static_cast<std::size_t>(row[across]);
            for (std::size_t at = *row; at < end; at += width) {
                const Ints hidden =
                    outline.hides(load(field(a) + at), load(field(b) + at), load(field(z) + at));
                if (bits(hidden) != 0 && stop_at(at, hidden)) {
                    return true;
                }
            }
        }
        return false;
    }

    void report(const TriangleJob& job) const {
        for (std::size_t i = 0; i < size_; ++i) {
            const auto number = static_cast<std::size_t>(scratch_.number[i]);
            job.tiles[number / parts].dark |=
                static_cast<std::uint64_t>(field(z)[scratch_.place[i]] == dark_z) << number % parts;
        }
    }

private:
    /// Keeps the surfaces that the mesh's outline hides.
    void find(const TriangleJob& job) {
        const LightSpace space = *job.space;
        const auto& rows = space.from_screen;
        const float z_doubt = 0x1p-19F * __builtin_fabsf(rows[2][2]);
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
                at[z] = (form(2) + abs(at[q]) * z_doubt) / form(4);
                const std::uint32_t keep = within & bits(at[z] > space.low[2]);
                for (int k = 0; k < fields; ++k) {
                    store(scratch_.found[k] + size, packed(keep, at[k]));
                }
                store(scratch_.number + size,
                      packed(keep, lane_numbers() + static_cast<std::int32_t>(t * parts + i)));
                size += count(keep);
            }
        }
        size_ = size;
    }

    /// Makes a cell for every two surfaces, and so few rows that a register of them is about
    /// square.
    void lay_out() {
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
        const float extent[2] = {high_[a] - low_[a] + 1e-20F, high_[b] - low_[b] + 1e-20F};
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

    [[nodiscard]] Ints cell_of(Floats value, int axis) const {
        return to_ints(min(max((value - low_[axis]) * cells_per_unit_[axis], Floats{}),
                           all(last_cell_[axis])));
    }

    /// A counting sort. Each cell's cursor ends where the next cell starts.
    void sort() {
        const std::size_t size = size_;
        std::int32_t* place = scratch_.place;
        for (std::size_t i = 0; i < size; i += width) {
            store(place + i, cell_of(load(scratch_.found[a] + i), 0) +
                                 cell_of(load(scratch_.found[b] + i), 1) *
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
            for (int k = 0; k < fields; ++k) {
                scratch_.sorted[k][to] = scratch_.found[k][i];
            }
        }
        for (float* values : scratch_.sorted) {
            store(values + size, all(dark_z));
        }
    }

    GridScratch& scratch_;
    std::size_t size_ = 0;
    float low_[3]{}, high_[3]{};
    float cells_per_unit_[2]{}, last_cell_[2]{};
    std::ptrdiff_t columns_ = 0;
    std::size_t cells_ = 0;
};

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
