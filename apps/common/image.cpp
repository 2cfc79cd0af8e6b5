#include "common/image.hpp"

#include <png.h>

#include <stdexcept>

namespace demo {

// A negative row stride tells libpng that the bottom row comes first.

void write_png(const std::string& path, const Image& image) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    png.width = static_cast<png_uint_32>(image.width);
    png.height = static_cast<png_uint_32>(image.height);
    png.format = image.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
    if (png_image_write_to_file(&png, path.c_str(), 0, image.pixels.data(),
                                -image.width * image.channels, nullptr) == 0) {
        throw std::runtime_error(path + ": cannot write it: " + png.message);
    }
}

Image read_png(const std::string& path) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    if (png_image_begin_read_from_file(&png, path.c_str()) != 0) {
        const auto channels = static_cast<int>(PNG_IMAGE_PIXEL_CHANNELS(png.format));
        Image image{static_cast<int>(png.width), static_cast<int>(png.height), channels,
                    std::vector<std::uint8_t>(std::size_t{png.width} * png.height * channels)};
        if (png_image_finish_read(&png, nullptr, image.pixels.data(), -image.width * channels,
                                  nullptr) != 0) {
            return image;
        }
    }
    throw std::runtime_error(path + ": cannot read it: " + png.message);
}

} // namespace demo
