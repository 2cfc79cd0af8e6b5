#pragma once

#include "areas/incidence.hpp"

namespace shadowvol::detail::areas {

/// The corners of a rectangle round part of a light's disc, and then its middle. Each is from the
/// light's centre, in the world.
using LightRectangle = std::array<Vec3, 5>;

/// A whole disc, or what is on one side of a great circle through DiscView::up.
struct DiscSlice {
    std::array<double, 2> angles; ///< Of its ends, about DiscView::up and from the centre.
    double share;                 ///< Of the disc.
    int side;                     ///< Of the face, that it shines on.
};

/// Where a great circle through DiscView::up crosses a disc.
struct DiscRow {
    double sine;       ///< Of its angle about `up`, from the centre.
    double half_chord; ///< How far it reaches along `up`.
};

/// The light's disc as a subtriangle's centre sees it. Vectors are in the world.
struct DiscView {
    DiscView(const Receiver& receiver, std::uint32_t face, const Subtriangle& part);

    /// From the light's centre to the point of the disc in a direction, whose parts along `across`
    /// and `up` are x and y.
    [[nodiscard]] Vec3 shift(double x, double y) const {
        const double ahead = std::sqrt(std::max(1.0 - x * x - y * y, least_cosine * least_cosine));
        const Vec3 sideways = x * across + y * up;
        return distance > 0.0 ? on_plane(sideways / ahead)
                              : Vec3(sideways + (ahead - 1.0) * toward);
    }

    /// The row of a slice at a place from -1 to 1, which are its ends.
    [[nodiscard]] DiscRow row_of(const DiscSlice& slice, double place) const;

    /// As shift(), to a place along a row. That too is from -1 to 1.
    [[nodiscard]] Vec3 shift_along(const DiscRow& row, double place) const {
        const double y = place * row.half_chord;
        return shift(row.sine * std::sqrt(1.0 - y * y), y);
    }

    /// Bounds a slice.
    [[nodiscard]] LightRectangle rectangle(const DiscSlice& slice) const;

    /// The mean of the unit vectors toward a slice.
    [[nodiscard]] Vec3 mean_direction(const DiscSlice& slice) const;

    /// The tangent of the angular radius.
    [[nodiscard]] double slope() const { return sine / std::max(1.0 - fall, least_cosine); }

    Vec3 viewpoint; ///< The subtriangle's centre, in the receiver's space.
    Vec3 toward;
    double distance = 0.0; ///< Zero for a directional light.
    double sine = 0.0;     ///< Of the angular radius.
    double fall = 0.0;     ///< One less its cosine.
    double rise = 0.0;     ///< The sine of the centre's angle over the face's plane.

    // Exposure steps where the light crosses the face's own plane, or that of a surface through the
    // lamp. The disc is sliced there, along `up`.
    Vec3 up;
    Vec3 across; ///< On the face's horizon, it leads to the side that the face's normal points to.
    std::optional<double> step;   ///< Its angle about `up`, from the centre.
    bool steps_elsewhere = false; ///< Whether there may be a second.

private:
    /// Keeps tangents finite at the rim of a hemisphere.
    static constexpr double least_cosine = 1e-9;

    /// A ball is replaced by the circle along which the lines of sight touch it.
    [[nodiscard]] Vec3 on_plane(const Vec3& tangent) const {
        return distance * ((1.0 - sine * sine) * tangent - sine * sine * toward);
    }
};

/// The share of a disc of directions that lies before a great circle. That is `angle` past its
/// centre, and `radius` is its own angular radius.
double share_before(double angle, double radius);

} // namespace shadowvol::detail::areas
