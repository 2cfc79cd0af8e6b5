#pragma once

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace shadowvol::detail {

/// Lidars and lenses list their rays row by row, so a packet of consecutive ones is a long strip.
/// This order takes them tile by tile instead. A tile meets fewer boxes, and no result depends on
/// the order, so a wrong guess at the rows costs only time.
class TileOrder {
public:
    /// A point that stands for a ray. Rays whose points are close run close together.
    using Key = Eigen::Matrix<double, 6, 1>;

    /// The rays' own order.
    TileOrder() = default;

    /// Looks for rows among `count` rays, for tiles of `size`, which is a power of two.
    template <class KeyOf>
    TileOrder(std::size_t count, std::size_t size, const KeyOf& key_of) {
        const std::size_t longest = std::min(longest_row, count / least_rows);
        if (longest < size) {
            return;
        }
        const auto typical_gap = [&](std::size_t step) {
            std::array<double, samples> gaps{};
            for (std::size_t i = 0; i < samples; ++i) {
                const std::size_t ray = (count - step) / samples * i + i;
                gaps[i] = (key_of(ray + step) - key_of(ray)).norm();
            }
            std::ranges::nth_element(gaps, gaps.begin() + samples / 2);
            return gaps[samples / 2];
        };
        // Some way on, the rays come back beside this one.
        const std::size_t start = count / 2 + size / 3;
        const Key first = key_of(start);
        std::size_t row = size;
        double nearest = (key_of(start + row) - first).squaredNorm();
        double furthest = nearest;
        for (std::size_t step = size + 1; step <= longest; ++step) {
            const double gap = (key_of(start + step) - first).squaredNorm();
            if (gap < nearest) {
                nearest = gap;
                row = step;
            } else if (much * much * nearest < furthest && gap > much * nearest) {
                break;
            }
            furthest = std::max(furthest, gap);
        }
        // Each doubling of a tile's rows must shorten its sides.
        const double along = typical_gap(1) * static_cast<double>(size);
        const double across = typical_gap(row);
        const auto sides = [&](std::size_t rows) {
            return along / static_cast<double>(rows) + across * static_cast<double>(rows);
        };
        std::size_t rows = 1;
        // Between unrelated rays, every step is as long as any other.
        const bool in_rows = much * std::max(typical_gap(1), across) < typical_gap(row / 2 + 1);
        while (in_rows && rows < size && sides(2 * rows) < sides(rows)) {
            rows *= 2;
        }
        row_ = row;
        row_bits_ = static_cast<std::size_t>(std::countr_zero(rows));
        tiled_ = rows > 1 ? count - count % (rows * row) : 0;
    }

    /// Writes the numbers of the rays that come from `place` on.
    void list(std::size_t place, std::span<std::size_t> numbers) const {
        const std::size_t band = row_ << row_bits_;
        std::size_t start = place - place % band;
        for (std::size_t& number : numbers) {
            start += place - start == band ? band : 0;
            const std::size_t column = (place - start) >> row_bits_;
            const std::size_t row = place - start - (column << row_bits_);
            number = place < tiled_ ? start + row * row_ + column : place;
            ++place;
        }
    }

private:
    /// These bound the search, which so costs far less than the rays do.
    static constexpr std::size_t longest_row = 4096;
    static constexpr std::size_t least_rows = 16;
    static constexpr std::size_t samples = 9;
    /// A gap that is this many times another is clearly not a neighbour's.
    static constexpr double much = 4.0;

    std::size_t row_ = 1;      ///< Its length.
    std::size_t row_bits_ = 0; ///< A tile has 2 to this power rows.
    std::size_t tiled_ = 0;    ///< The rays after so many keep their own order.
};

} // namespace shadowvol::detail
