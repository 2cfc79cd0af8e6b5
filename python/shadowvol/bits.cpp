// For the Python package alone. NumPy takes twice as long over this.

#include <cstddef>
#include <cstdint>

/// Writes one bit of each word as a bool, and turns the image over so that its top row is first.
extern "C" void sv_python_pick_bit(const std::uint32_t* words, std::size_t rows,
                                   std::size_t columns, int bit, std::uint8_t* out) {
    for (std::size_t row = 0; row < rows; ++row) {
        const std::uint32_t* from = words + row * columns;
        std::uint8_t* to = out + (rows - 1 - row) * columns;
        for (std::size_t column = 0; column < columns; ++column) {
            to[column] = static_cast<std::uint8_t>(from[column] >> bit & 1U);
        }
    }
}
