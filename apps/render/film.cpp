#include "render/film.hpp"

namespace render {
namespace {

float from_srgb(std::uint8_t code) {
    const float value = static_cast<float>(code) / 255.0F;
    return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

std::uint8_t to_srgb(float light) {
    const float value =
        light > 0.0031308F ? 1.055F * std::pow(light, 1.0F / 2.4F) - 0.055F : 12.92F * light;
    return static_cast<std::uint8_t>(std::lround(255.0F * value));
}

} // namespace

Film::Film(int width, int height)
    : width_(width), height_(height),
      sums_(static_cast<std::size_t>(width) * height, Eigen::Array3f::Zero()) {}

shadowvol::View Film::shifted(shadowvol::View view, int exposure) const {
    // In eighths of a pixel. The grid is turned, so that a level edge meets four rows of samples.
    constexpr std::array<std::array<int, 2>, exposures> samples{
        {{-1, -3}, {3, -1}, {-3, 1}, {1, 3}}};
    const auto [right, up] = samples.at(exposure);
    view.projection.row(0) -= right / (4.0 * width_) * view.projection.row(3);
    view.projection.row(1) -= up / (4.0 * height_) * view.projection.row(3);
    return view;
}

void Film::expose(const demo::Image& image) {
    for (std::size_t i = 0; i < image.pixels.size(); ++i) {
        sums_[i / 3][static_cast<int>(i % 3)] += from_srgb(image.pixels[i]);
    }
}

demo::Image Film::developed() const {
    demo::Image image{width_, height_, 3};
    image.pixels.reserve(3 * sums_.size());
    for (const Eigen::Array3f& sum : sums_) {
        for (const float channel : sum) {
            image.pixels.push_back(to_srgb(channel / exposures));
        }
    }
    return image;
}

} // namespace render
