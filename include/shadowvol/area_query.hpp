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

/// A LitArea's two lit areas, by the side that the light falls on. The front is the side from which
/// a triangle's corners run anticlockwise in its MeshSource. A mirroring pose keeps it the front.
struct LitSides {
    double front_lit_area = 0.0;       ///< With the next, it sums to `lit_area`.
    double back_lit_area = 0.0;        ///< Only a disc can light both sides of one triangle.
    double front_projected_area = 0.0; ///< With the next, it sums to `projected_area`.
    double back_projected_area = 0.0;  ///< What the back of a bifacial module receives.
};

/// What one light reaches of one occluder.
struct OccluderAreas {
    /// The sum over `triangles`.
    LitArea total{};
    /// One for each triangle of the MeshSource, in its order. One that the EdgeSet dropped, as
    /// degenerate or repeated, is all zero. It lasts until the query's next call.
    std::span<const LitArea> triangles{};
    /// The sum over `triangle_sides`.
    LitSides total_sides{};
    /// One for each of `triangles`. It lasts as long.
    std::span<const LitSides> triangle_sides{};
};

/// What one light reaches of every occluder, in the order of Frame::occluders(). The arrays last
/// until the query's next call.
struct SceneAreas {
    /// One for each occluder.
    std::span<const LitArea> totals{};
    /// One for each occluder.
    std::span<const LitSides> total_sides{};
    /// Where each occluder's triangles start in the next two, and then where the last one's end.
    std::span<const std::size_t> starts{};
    /// Each occluder's OccluderAreas::triangles in turn.
    std::span<const LitArea> triangles{};
    /// One for each of `triangles`.
    std::span<const LitSides> triangle_sides{};

    /// One occluder's part. `index` must be less than the size of `totals`.
    [[nodiscard]] OccluderAreas operator[](std::size_t index) const {
        const std::size_t count = starts[index + 1] - starts[index];
        return {totals[index], triangles.subspan(starts[index], count), total_sides[index],
                triangle_sides.subspan(starts[index], count)};
    }
};

/// Measures lit areas exactly, on the CPU. It needs no GL and no view. See docs/areas.md.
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
    /// Where faces coincide, the smaller flat patch is lit; of equal ones, the first to be added.
    ///
    /// Work is kept until the frame or the light changes, so ask for all of one light's occluders
    /// together. The frame may be released on return. Throws Error on a null frame, or a handle
    /// that it does not hold.
    [[nodiscard]] OccluderAreas measure(const Frame& frame, LightId light, OccluderId occluder);

    /// The same for every occluder, to the bit. It is quicker than a call for each, and spreads
    /// small occluders over the threads.
    [[nodiscard]] SceneAreas measure_all(const Frame& frame, LightId light);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol
