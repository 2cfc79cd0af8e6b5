#pragma once

#include <shadowvol/frame.hpp>
#include <shadowvol/query_config.hpp>

namespace shadowvol {

/// How much of a surface a light reaches, in the world's units and coordinates. Under a light with
/// a disc, each point is weighted by the share of the disc that it sees.
struct LitArea {
    /// The whole surface, lit or not. A sheet counts once, not once for each side.
    double area = 0.0;
    /// The part of it that is lit, from either side.
    double lit_area = 0.0;
    /// The lit part as the light sees it: each point is weighted by its cosine of incidence. Times
    /// a sun's irradiance, it is the power received.
    double projected_area = 0.0;
    /// The centroid of `lit_area`, or zero if that is zero.
    Vector3d lit_centroid = Vector3d::Zero();
    /// The centroid of `projected_area`, or zero if that is zero. Absorbed sunlight pushes here.
    Vector3d projected_centroid = Vector3d::Zero();
};

/// What one light reaches of one occluder.
struct OccluderAreas {
    /// The sum over `triangles`.
    LitArea total{};
    /// One for each triangle of the MeshSource, in its order. One that the EdgeSet dropped, as
    /// degenerate or repeated, is all zero. It lasts until the query's next call.
    std::span<const LitArea> triangles{};
};

/// Measures lit areas exactly, on the CPU. It needs no GL and no view. See docs/sunlight.md.
///
/// One thread at a time may call a query, and any number of queries may read one frame at once. A
/// call that throws for bad input leaves the last result as it was.
class SHADOWVOL_API AreaQuery {
public:
    /// Throws Error on a config value out of range.
    explicit AreaQuery(const QueryConfig& config = {});
    /// Takes over the other's result. The other may then only be destroyed or assigned to.
    AreaQuery(AreaQuery&& other) noexcept;
    /// Drops its result, then takes over the other's.
    AreaQuery& operator=(AreaQuery&& other) noexcept;
    /// Frees its result.
    ~AreaQuery();

    /// What `light` reaches of `occluder`, past every occluder that shares a layer with the light.
    /// Where faces coincide, only the first is lit: by Frame::occluders(), then by source triangle.
    ///
    /// Work is kept until the frame or the light changes, so ask for all of one light's occluders
    /// together. The frame may be released on return. Throws Error on a null frame, or a handle
    /// that it does not hold.
    [[nodiscard]] OccluderAreas measure(const Frame& frame, LightId light, OccluderId occluder);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol
