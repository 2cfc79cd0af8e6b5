#pragma once

#include <shadowvol/frame.hpp>
#include <shadowvol/query_config.hpp>

#include <concepts>

namespace shadowvol {

/// Points or normals that the caller owns, as three doubles each.
class VectorSpan {
public:
    /// No vectors.
    VectorSpan() = default;
    /// `count` vectors, whose x, y and z follow each other from `xyz`.
    VectorSpan(const double* xyz, std::size_t count) noexcept : xyz_(xyz), count_(count) {}
    /// A span, vector or array of Vector3d or of Eigen::Vector3d.
    template <class Range>
    requires std::convertible_to<const Range&, std::span<const Vector3d>> ||
        std::convertible_to<const Range&, std::span<const Eigen::Vector3d>>
        VectorSpan(const Range& vectors)
    noexcept
        : VectorSpan(std::empty(vectors) ? nullptr : std::data(vectors)->data(),
                     std::size(vectors)) {}

    /// The first vector's x.
    [[nodiscard]] const double* data() const noexcept { return xyz_; }
    /// The number of vectors.
    [[nodiscard]] std::size_t size() const noexcept { return count_; }

private:
    const double* xyz_ = nullptr;
    std::size_t count_ = 0;
};

/// Tells how much of a light reaches points in the world, on the CPU. It needs no GL and no view.
///
/// A share is 0 or 1 under a light with no disc, and otherwise the part of the disc that the point
/// sees. It is 0 outside the light's range and cone. Every occluder whose layers match the light's
/// casts, whatever the frame's views have culled.
///
/// A query keeps what it has set up for each light of the last frame, and holds no lease on that
/// frame. One thread at a time may call it, and any number of queries may read one frame at once.
class SHADOWVOL_API PointQuery {
public:
    /// Throws Error on a config value out of range.
    explicit PointQuery(const QueryConfig& config = {});
    /// Takes over what the other has set up. The other may then only be destroyed or assigned to.
    PointQuery(PointQuery&& other) noexcept;
    /// Drops what it has set up, then takes over the other's.
    PointQuery& operator=(PointQuery&& other) noexcept;
    /// Frees what it has set up.
    ~PointQuery();

    /// Fills `shares` with the share of `light` that each of `points` sees.
    ///
    /// Give `normals` for points that lie on surfaces: one for each point, of any length, or zero
    /// for a point that lies on none. The surface then casts no shadow on its own point, and hides
    /// what is behind it. Throws Error, with `shares` as they were, on a number that is not finite
    /// or on spans of unequal length.
    void shares(const Frame& frame, LightId light, VectorSpan points, std::span<float> shares,
                VectorSpan normals = {});
    /// The same for one point, on the calling thread.
    [[nodiscard]] float share(const Frame& frame, LightId light, const Vector3d& point,
                              const Vector3d& normal = Vector3d::Zero());

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol
