#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

namespace demo {

/// A type of number in a binary file.
struct Scalar {
    std::size_t size = 0;
    double most = 1.0; ///< What stands for 1 where numbers are normalised, as in a colour.
    double (*read)(const char* bytes, std::endian order) = nullptr;

    template <class Type>
    static constexpr Scalar of() {
        const auto read = [](const char* bytes, std::endian order) {
            std::array<char, sizeof(Type)> copy{};
            std::memcpy(copy.data(), bytes, copy.size());
            if (order != std::endian::native) {
                std::reverse(copy.begin(), copy.end());
            }
            return static_cast<double>(std::bit_cast<Type>(copy));
        };
        return {sizeof(Type),
                std::is_integral_v<Type> ? static_cast<double>(std::numeric_limits<Type>::max())
                                         : 1.0,
                read};
    }
};

} // namespace demo
