#include "gl/draw/extrusion.hpp"

namespace shadowvol::gl::detail {
namespace {

/// A scale is held between this and its inverse, so that it is a normal float.
constexpr double most_scale = 1e30;
/// Clipping in floats still covers the viewport with a triangle that is this many views wide.
constexpr double most_views_wide = 1e4;
/// Bounds on how much a near light's cap is magnified to end its volume.
constexpr double least_magnification = 300.0;
constexpr double most_magnification = 1e6;

} // namespace

void set_extrusion(Record& record, const Eigen::AlignedBox3f& bounds, bool orthographic) {
    const Eigen::Matrix4d clip =
        Eigen::Matrix4f::Map(record.clip_from_points.data()).cast<double>();
    const Eigen::Vector4d light = Eigen::Vector4f::Map(record.light.data()).cast<double>();
    const Eigen::Vector4d centre = bounds.center().cast<double>().homogeneous();
    const Eigen::Vector4d size = clip.leftCols<3>().cwiseAbs() * bounds.sizes().cast<double>();

    // Such a vertex may have any length, but clipping interpolates between it and a finite one, so
    // they should be of a size. The Sun as a point would be 1e11 times too long.
    const double finite = (clip * centre).lpNorm<1>() + size.sum();
    const double infinite =
        (clip * (centre * light.w() - light)).lpNorm<1>() + size.sum() * light.w();
    const double scale = std::clamp(finite / std::max(infinite, std::numeric_limits<double>::min()),
                                    1.0 / most_scale, most_scale);
    record.extrusion_scale = static_cast<float>(scale);
    if (!orthographic) {
        return;
    }

    // An orthographic view cannot draw infinity, where z-fail needs a volume to end. A near light's
    // volume ends at its cap magnified about the light: as much as clipping it still leaves the
    // viewport covered. Any other ends a million views away, which bends it by a millionth.
    const double magnification =
        std::clamp(most_views_wide * clip(3, 3) / size.head<2>().maxCoeff(), least_magnification,
                   most_magnification);
    const double nearness = light.w() * scale / magnification;
    constexpr double far_away = 1e-6;
    record.flags |= nearness > far_away ? ends_near : 0U;
    record.extrusion_w = static_cast<float>(nearness > far_away ? nearness : far_away * clip(3, 3));
}

} // namespace shadowvol::gl::detail
