#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace demo {

/// Eight-bit grey or RGB pixels, bottom row first as GL reads them.
struct Image {
    int width = 0;
    int height = 0;
    int channels = 1;
    std::vector<std::uint8_t> pixels{};
};

/// These throw, naming the file.
void write_png(const std::string& path, const Image& image);
Image read_png(const std::string& path);

} // namespace demo
