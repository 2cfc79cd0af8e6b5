#pragma once

#include "areas/incidence.hpp"

#include <shadowvol/area_query.hpp>

namespace shadowvol::detail::areas {

/// A run of a receiver's faces: one job's.
struct FaceRange {
    std::uint32_t first;
    std::uint32_t end;
};

/// Where the results of one occluder go, in the order of its MeshSource.
struct TriangleResults {
    std::span<LitArea> areas;
    std::span<LitSides> sides;
};

/// A sum over faces. Moments are in the receiver's own space, so a huge world costs no precision.
struct AreaSum {
    void add(const AreaSum& other);
    [[nodiscard]] LitArea in_world(const LitInstance& instance) const;

    double area = 0.0;
    double lit = 0.0;
    double projected = 0.0;
    Vec3 lit_moment = Vec3::Zero();
    Vec3 projected_moment = Vec3::Zero();
    LitSides sides;
};

/// Writes the results of a run of faces in the world's units, and sums them.
class AreaWriter {
public:
    /// Gives every face its area, and leaves it dark.
    AreaWriter(const LitInstance& instance, FaceRange range, const TriangleResults& results);

    /// At most once for each face.
    void record(std::uint32_t face, const Exposure& exposure);

    [[nodiscard]] const AreaSum& sum() const { return sum_; }

private:
    const LitInstance& instance_;
    TriangleResults results_;
    AreaSum sum_;
};

} // namespace shadowvol::detail::areas
