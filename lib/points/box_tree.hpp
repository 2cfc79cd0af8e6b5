#pragma once

#include "points/beam.hpp"
#include "support/sizes.hpp"

#include <Eigen/Geometry>

#include <span>
#include <vector>

namespace shadowvol::detail::points {

/// Orders positions along a Z curve, in linear time. Its trees are looser than those of
/// lib/clusters, but can be built anew for every frame.
class ZOrder {
public:
    /// Sorts `count` positions, which position(i) gives and `box` holds. Lengths in z are
    /// multiplied by `depth_weight`, so that neighbours may be further apart along the light.
    template <class Position>
    void sort(std::size_t count, const Eigen::AlignedBox3f& box, float depth_weight,
              const Position& position) {
        begin(count, box, depth_weight);
        for (std::size_t i = 0; i < count; ++i) {
            const Eigen::Vector3f at = position(i);
            std::uint64_t code = 0;
            for (int axis = 0; axis < 3; ++axis) {
                // In this order, they make zero of a NaN.
                const float cell = std::max(0.0F, (at[axis] - box.min()[axis]) * scale_[axis]);
                code |= codes_[axis][static_cast<std::size_t>(std::min(cell, last_cell_[axis]))];
            }
            keys_[i] = code << 32U | i;
        }
        finish();
    }

    /// The number of the position that comes `place`th.
    [[nodiscard]] std::uint32_t operator[](std::size_t place) const {
        return static_cast<std::uint32_t>(keys_[place]);
    }

    /// Reserves as much as the other has.
    void match(const ZOrder& other);

private:
    static constexpr int most_digit_bits = 11;
    using Table = std::array<std::uint32_t, std::size_t{1} << most_digit_bits>;

    void begin(std::size_t count, const Eigen::AlignedBox3f& box, float depth_weight);
    void finish();

    std::vector<std::uint64_t> keys_;
    std::vector<std::uint64_t> spare_;
    int digit_bits_ = 0; ///< A code is two digits.
    Eigen::Array3f scale_;
    Eigen::Array3f last_cell_;
    std::array<Table, 3> codes_; ///< Each cell's bits, spread to their places in a code.
};

/// A tree over boxes that are in a good order already.
class BoxTree {
public:
    /// box(i) gives the box of each of `count` items.
    template <class Box>
    void build(std::size_t count, const Box& box) {
        lay_out(count);
        for (std::size_t i = 0; i < count; ++i) {
            set_box(levels_.levels - 1, i, box(i));
        }
        fill_upper_levels(count);
    }

    [[nodiscard]] const BoxLevels& levels() const { return levels_; }

private:
    void lay_out(std::size_t count);
    void set_box(std::uint32_t level, std::size_t child, const Eigen::AlignedBox3f& box);
    void fill_upper_levels(std::size_t count);

    std::vector<BoxNode> nodes_;
    BoxLevels levels_{};
};

} // namespace shadowvol::detail::points
