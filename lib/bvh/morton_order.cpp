#include "bvh/morton_order.hpp"

#include <numeric>

namespace shadowvol::detail {

void MortonOrder::match(const MortonOrder& other) {
    keys_.reserve(other.keys_.capacity());
    spare_.reserve(other.spare_.capacity());
}

void MortonOrder::begin(std::size_t count, const Eigen::AlignedBox3f& box, float depth_weight) {
    resize_spare(keys_, count);
    resize_spare(spare_, count);
    digit_bits_ = std::min(static_cast<int>(std::bit_width(count)) / 2 + 3, most_digit_bits);
    // Each bit halves the longest side that is left, so a flat box wastes none.
    Eigen::Array3f sides = box.sizes().array() * Eigen::Array3f(1.0F, 1.0F, depth_weight);
    std::array<std::uint32_t, 3> places{};
    for (int bit = 2 * digit_bits_; bit-- > 0;) {
        Eigen::Index axis = 0;
        sides.maxCoeff(&axis);
        if (std::popcount(places[axis]) < most_digit_bits) {
            places[axis] |= 1U << bit;
        }
        sides[axis] *= 0.5F;
    }
    for (int axis = 0; axis < 3; ++axis) {
        const std::size_t cells = std::size_t{1} << std::popcount(places[axis]);
        last_cell_[axis] = static_cast<float>(cells - 1);
        scale_[axis] = static_cast<float>(cells) / std::max(box.sizes()[axis], 1e-30F);
        codes_[axis][0] = 0;
        for (std::size_t cell = 1; cell < cells; ++cell) {
            codes_[axis][cell] = (codes_[axis][cell - 1] - places[axis]) & places[axis];
        }
    }
}

void MortonOrder::finish() {
    const std::size_t digits = std::size_t{1} << digit_bits_;
    std::array<Table, 2> counts;
    std::fill_n(counts[0].begin(), digits, 0);
    std::fill_n(counts[1].begin(), digits, 0);
    for (const std::uint64_t key : keys_) {
        ++counts[0][(key >> 32U) & (digits - 1)];
        ++counts[1][key >> (32 + digit_bits_)];
    }
    for (int pass = 0; pass < 2; ++pass) {
        const int shift = 32 + pass * digit_bits_;
        Table& starts = counts[pass];
        std::exclusive_scan(starts.data(), starts.data() + digits, starts.data(), 0U);
        for (const std::uint64_t key : keys_) {
            spare_[starts[(key >> shift) & (digits - 1)]++] = key;
        }
        keys_.swap(spare_);
    }
}

} // namespace shadowvol::detail
