#pragma once

// Shares of a light by rays against every triangle, in doubles. It shares no code with the library.

#include "clipper_referee.hpp"

#include <optional>

namespace sweep {

namespace sv = shadowvol;

using Corners = std::array<sv::Vector3d, 3>;

/// In a scene about two units wide.
class RayReferee {
public:
    explicit RayReferee(std::span<const clipping::Facet> facets);

    [[nodiscard]] const Corners& corners(std::size_t facet) const { return facets_[facet]; }

    /// The facet that a ray meets first, and how many of its lengths away.
    [[nodiscard]] std::optional<std::pair<std::size_t, double>>
    first_hit(const sv::Vector3d& from, const sv::Vector3d& way) const;

    /// The mean share of a light at some points of a facet, on the side of the unit `normal`, from
    /// `rays` rays each if it has a disc. There is none if rounding or a second surface could
    /// change it.
    [[nodiscard]] std::optional<double> share(std::size_t facet,
                                              std::span<const sv::Vector3d> points,
                                              const sv::Vector3d& normal, const sv::Light& light,
                                              int rays) const;

private:
    std::vector<Corners> facets_;
};

} // namespace sweep
