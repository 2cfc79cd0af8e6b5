#pragma once

#include "scenes.hpp"

namespace bench::discs {

/// Directions that each stand for an equal share of the sun's disc, one to a column. On a
/// Fibonacci spiral they err less than on a jittered grid.
Eigen::Matrix3Xd spiral_toward(const sv::Light& sun, int count);

/// A ray from the eye, and the triangle that it hits.
struct Sighting {
    sv::Vector3d way;
    std::size_t instance;
    std::size_t triangle;
};

/// The share of the sun that each hit sees, from 4,096 rays in doubles.
///
/// Embree cannot be the referee. Its rays must start off the surface, and a step of a millionth of
/// the depth already moves the shadow of a near edge by a tenth of its penumbra.
std::vector<double> true_shares(const Scene& scene, std::size_t step, const sv::Light& sun,
                                std::span<const Sighting> sightings);

} // namespace bench::discs
