#pragma once

#include "support/sizes.hpp"

#include <Eigen/Geometry>

#include <array>
#include <vector>

namespace shadowvol::detail {

/// A position that fills a register.
inline Eigen::Array4f padded(const Eigen::Vector3f& position) {
    return {position.x(), position.y(), position.z(), 0.0F};
}

/// Orders positions along a Morton curve, in linear time. A BVH that is packed in this order is
/// looser than a SahBuilder's, but quick enough to build for every light of every frame.
class MortonOrder {
public:
    /// Sorts `count` positions, which position(i) gives padded() and `box` holds. Lengths in z are
    /// multiplied by `depth_weight`, so that neighbours may be further apart along the light.
    template <class Position>
    void sort(std::size_t count, const Eigen::AlignedBox3f& box, float depth_weight,
              const Position& position) {
        begin(count, box, depth_weight);
        const Eigen::Array4f low = padded(box.min());
        for (std::size_t i = 0; i < count; ++i) {
            const Eigen::Array4f from = position(i) - low;
            // In this order, they make zero of a NaN.
            const Eigen::Array4i cell =
                Eigen::Array4f::Zero().max(from * scale_).min(last_cell_).cast<int>();
            const std::uint64_t code = codes_[0][cell[0]] | codes_[1][cell[1]] | codes_[2][cell[2]];
            keys_[i] = code << 32U | i;
        }
        finish();
    }

    /// The number of the position that comes `place`th.
    [[nodiscard]] std::uint32_t operator[](std::size_t place) const {
        return static_cast<std::uint32_t>(keys_[place]);
    }

    /// Reserves as much as the other has.
    void match(const MortonOrder& other);

private:
    static constexpr int most_digit_bits = 11;
    using Table = std::array<std::uint32_t, std::size_t{1} << most_digit_bits>;

    void begin(std::size_t count, const Eigen::AlignedBox3f& box, float depth_weight);
    void finish();

    std::vector<std::uint64_t> keys_;
    std::vector<std::uint64_t> spare_;
    int digit_bits_ = 0; ///< A code is two digits.
    Eigen::Array4f scale_ = Eigen::Array4f::Zero();
    Eigen::Array4f last_cell_ = Eigen::Array4f::Zero();
    std::array<Table, 3> codes_; ///< Each cell's bits, spread to their places in a code.
};

} // namespace shadowvol::detail
