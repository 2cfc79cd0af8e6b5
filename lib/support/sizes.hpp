#pragma once

#include <bit>
#include <cstddef>

namespace shadowvol::detail {

constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) {
    return (value + divisor - 1) / divisor;
}

/// Free lists hold blocks in four sizes to each doubling, so a block wastes at most a fifth.
constexpr std::size_t size_classes = 160;

/// The smallest class that holds `units`, which is at least 1.
constexpr std::size_t size_class(std::size_t units) {
    if (units <= 8) {
        return units - 1;
    }
    const auto shift = static_cast<std::size_t>(std::bit_width(units - 1)) - 3;
    return 4 * shift + ((units - 1) >> shift);
}

/// The units in a block of a class.
constexpr std::size_t class_size(std::size_t index) {
    return index < 8 ? index + 1 : (index % 4 + 5) << (index / 4 - 1);
}

static_assert(class_size(size_class(9)) == 10 && class_size(size_class(16)) == 16 &&
              class_size(size_class(17)) == 20 && class_size(size_class(1000)) == 1024);

/// Makes room for `size` elements with as many again to spare, so that a steady scene, whose sizes
/// only wander, stops allocating.
template <class Vector>
void reserve_spare(Vector& vector, std::size_t size) {
    if (size > vector.capacity()) {
        vector.reserve(2 * size);
    }
}

template <class Vector>
void resize_spare(Vector& vector, std::size_t size) {
    reserve_spare(vector, size);
    vector.resize(size);
}

/// For a scratch array that never shrinks, so that nothing is cleared twice.
template <class Vector>
auto* room_for(Vector& vector, std::size_t size) {
    if (size > vector.size()) {
        vector.resize(2 * size);
    }
    return vector.data();
}

/// Makes such an array as large as another.
template <class Vector>
void match_room(Vector& vector, const Vector& other) {
    if (other.size() > vector.size()) {
        vector.resize(other.size());
    }
}

} // namespace shadowvol::detail
