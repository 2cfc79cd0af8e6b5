#include "points/box_tree.hpp"

#include <numeric>

namespace shadowvol::detail::points {

void ZOrder::match(const ZOrder& other) {
    keys_.reserve(other.keys_.capacity());
    spare_.reserve(other.spare_.capacity());
}

void ZOrder::begin(std::size_t count, const Eigen::AlignedBox3f& box, float depth_weight) {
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

void ZOrder::finish() {
    const std::size_t digits = std::size_t{1} << digit_bits_;
    for (const int shift : {32, 32 + digit_bits_}) {
        Table starts;
        std::fill_n(starts.begin(), digits, 0);
        for (const std::uint64_t key : keys_) {
            ++starts[(key >> shift) & (digits - 1)];
        }
        std::exclusive_scan(starts.data(), starts.data() + digits, starts.data(), 0U);
        for (const std::uint64_t key : keys_) {
            spare_[starts[(key >> shift) & (digits - 1)]++] = key;
        }
        keys_.swap(spare_);
    }
}

void BoxTree::lay_out(std::size_t count) {
    std::array<std::size_t, max_box_levels> sizes{};
    std::uint32_t levels = 0;
    std::size_t total = 0;
    for (std::size_t size = count; size > (levels == 0 ? 0 : 1); total += size) {
        size = sizes[levels++] = divide_up(size, lanes);
    }
    BoxNode empty{};
    Eigen::Array<float, 3, lanes>::Map(empty.centre[0]).fill(std::nanf(""));
    levels_.levels = 0;
    reserve_spare(nodes_, total);
    nodes_.assign(total, empty);
    const BoxNode* next = nodes_.data();
    for (; levels_.levels < levels; ++levels_.levels) {
        levels_.level[levels_.levels] = next;
        next += sizes[levels - 1 - levels_.levels];
    }
}

void BoxTree::set_box(std::uint32_t level, std::size_t child, const Eigen::AlignedBox3f& box) {
    BoxNode& node = nodes_[levels_.level[level] - nodes_.data() + child / lanes];
    for (int axis = 0; axis < 3; ++axis) {
        // Halved first, and kept finite, so that an occluder beyond floats hides no other.
        const float low = 0.5F * std::clamp(box.min()[axis], -1e37F, 1e37F);
        const float high = 0.5F * std::clamp(box.max()[axis], -1e37F, 1e37F);
        node.centre[axis][child % lanes] = low + high;
        node.half[axis][child % lanes] = high - low + 0x1p-19F * std::max(-low, high);
    }
}

void BoxTree::fill_upper_levels(std::size_t count) {
    for (std::uint32_t level = levels_.levels; level-- > 1; count = divide_up(count, lanes)) {
        for (std::size_t first = 0; first < count; first += lanes) {
            const BoxNode& node = levels_.level[level][first / lanes];
            Eigen::AlignedBox3f box;
            for (std::size_t i = 0; i < std::min<std::size_t>(lanes, count - first); ++i) {
                const Eigen::Vector3f centre(node.centre[0][i], node.centre[1][i],
                                             node.centre[2][i]);
                const Eigen::Vector3f half(node.half[0][i], node.half[1][i], node.half[2][i]);
                box.extend(centre - half).extend(centre + half);
            }
            set_box(level - 1, first / lanes, box);
        }
    }
}

} // namespace shadowvol::detail::points
