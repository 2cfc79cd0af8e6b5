#pragma once

// Neighbouring shadow rays tend to end on one triangle, so that is tried before the BVH (Haines and
// Greenberg, "The Light Buffer: A Shadow-Testing Accelerator", 1986).

#include "bvh/instances.hpp"
#include "suns/sky_lattice.hpp"

namespace shadowvol::detail::suns {

/// Some triangles that hide much of the sky from one point. It answers only for rays that are so
/// far inside one that a cast would agree, so it changes no result.
class ShadowCache {
public:
    explicit ShadowCache(const Eigen::Vector3d& origin) : origin_(origin) {}

    /// A bit for each of `rays` that one of the triangles hides.
    [[nodiscard]] std::uint32_t hidden(const Fan& fan, std::uint32_t rays) const;

    /// Whether it is worth finding the blocker of so many hidden rays of one fan.
    [[nodiscard]] bool wants_blocker_of(std::uint32_t rays) const;
    /// Keeps the triangle at a place in an instance's BVH, if it hides enough of those rays.
    void offer(const Instance& instance, std::size_t place, const Fan& fan, std::uint32_t rays);

private:
    static constexpr std::size_t most = 128;

    /// A bit for each of a fan's rays that one triangle hides.
    [[nodiscard]] std::uint32_t behind(std::size_t triangle, const Fan& fan) const;

    Eigen::Vector3d origin_;
    /// By edge, axis and triangle: the inward unit normal of the plane through it and the origin.
    std::array<std::array<std::array<float, most>, 3>, 3> normals_{};
    /// How far inside all three planes a unit direction must be.
    std::array<float, most> margins_{};
    std::size_t size_ = 0;
    std::size_t refused_ = 0;
};

} // namespace shadowvol::detail::suns
