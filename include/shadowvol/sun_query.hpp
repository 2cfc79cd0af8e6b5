#pragma once

#include <shadowvol/area_query.hpp>
#include <shadowvol/point_query.hpp>

namespace shadowvol {

/// Directional lights that shine one at a time, such as the hours of a year. The caller owns the
/// arrays. The frame's own lights play no part.
struct Suns {
    /// Toward each sun, of any length but zero. A sun under the horizon shines from there, unless
    /// the scene has a ground: leave it out, or give it no weight.
    VectorSpan directions{};
    /// What each counts for in a sum, such as its direct normal irradiance times its duration. None
    /// may be negative. Left empty, each is 1.
    std::span<const double> weights{};
    /// Of every sun's disc, as in Light::angular_radius.
    double angular_radius = 0.0;
    /// As in Light::layers.
    std::uint32_t layers = all_layers;

    /// The occluders that move from sun to sun, as trackers do. Give one of the next two with them.
    std::span<const OccluderId> moved{};
    /// For each sun in turn, a pose for each of `moved`.
    std::span<const Pose> poses{};
    /// For each sun, one transform that all of `moved` share. It acts in each one's own space: the
    /// pose is the frame's, times this. A field of trackers then needs one matrix a sun.
    std::span<const Pose> motions{};
};

/// How exact sums of areas are.
struct SumConfig {
    /// The error allowed in each occluder's sums, as a share of them: 0 to 0.1. Suns that are close
    /// together are merged as far as that allows, and a larger error is quicker. Zero merges none.
    double tolerance = 0.001;
    /// Whether to sum lit areas too, for hours of sunshine. They jump as the sun crosses a face's
    /// plane, so fewer suns can be merged. If not, they and their centroids are NaN.
    bool lit_areas = false;
};

/// What many suns bring to one point.
struct PointSum {
    /// The sum of each weight times the share of its sun that the point sees.
    double visible = 0.0;
    /// The same, times the cosine between the normal and the sun's centre. With no normal it is 1.
    double projected = 0.0;
};

/// A cone of directions of even brightness: the sky, or a planet from orbit.
struct Sky {
    /// Toward its middle, of any length but zero: up, for the sky. It has no default.
    Vector3d axis = Vector3d::Zero();
    /// Radians from the axis to its rim: above 0, and up to the hemisphere's pi / 2.
    double half_angle = std::numbers::pi / 2;
    /// It is hidden by the occluders whose masks share a bit with this one.
    std::uint32_t layers = all_layers;
    /// The error allowed in a view factor: 0.001 to 0.1. A larger one is quicker.
    double tolerance = 0.002;
};

/// The cosine-weighted view factors of a Sky from the two sides of a surface, as means over its
/// area. An open level roof has 1 and an open wall 0.5. The sides are those of LitSides.
struct SkyView {
    double area = 0.0;  ///< The whole surface.
    double front = 0.0; ///< Times a sky's horizontal irradiance, it is that of the front.
    double back = 0.0;  ///< The same for the back.
};

/// The views from some occluders. The arrays last until the query's next call.
struct SkyViews {
    /// One for each occluder.
    std::span<const SkyView> totals{};
    /// Where each occluder's triangles start, and then where the last one's end.
    std::span<const std::size_t> starts{};
    /// One for each triangle of each occluder's MeshSource. One that was dropped is all zero.
    std::span<const SkyView> triangles{};
};

/// Measures what many suns, or a whole sky, bring to surfaces and points. See docs/suns.md.
///
/// A call measures the `occluders` that it is given, in their order, or if there are none then all
/// of Frame::occluders(). The others still cast. Results are the same bits at any thread count. Bad
/// input throws Error before any result is written, and CancelWhen stops a call.
///
/// One thread at a time may call a query, and any number of queries may read one frame at once.
class SHADOWVOL_API SunQuery {
public:
    /// Throws Error on a config value out of range.
    explicit SunQuery(const QueryConfig& config = {});
    /// Takes over the other's results. The other may then only be destroyed or assigned to.
    SunQuery(SunQuery&& other) noexcept;
    /// Drops its results, then takes over the other's.
    SunQuery& operator=(SunQuery&& other) noexcept;
    /// Frees its results.
    ~SunQuery();

    /// Has later calls tell `report` the share of their work that is done, on the calling thread.
    /// It only grows, and ends at 1. `report` must not use this query. An empty one ends that.
    void on_progress(std::function<void(double done)> report);

    /// Fills `totals` with a row for each sun, of what AreaQuery gives for each occluder. `sides`
    /// is as long, or empty. Weights play no part.
    void table(const Frame& frame, const Suns& suns, std::span<LitArea> totals,
               std::span<LitSides> sides = {}, std::span<const OccluderId> occluders = {});

    /// The weighted sums of what AreaQuery gives for each sun. Each centroid is that of its sum,
    /// and `area` is the frame's, not summed. The arrays last until the query's next call.
    [[nodiscard]] SceneAreas sum(const Frame& frame, const Suns& suns, const SumConfig& config = {},
                                 std::span<const OccluderId> occluders = {});
    /// Fills `sums` from what PointQuery::shares() gives for each sun. No suns are merged.
    void sum_at(const Frame& frame, const Suns& suns, VectorSpan points, std::span<PointSum> sums,
                VectorSpan normals = {});

    /// How much of a sky each side of each triangle sees.
    [[nodiscard]] SkyViews sky(const Frame& frame, const Sky& sky,
                               std::span<const OccluderId> occluders = {});
    /// Fills `views` with the view factor at each of `points`. Each needs a normal that is not
    /// zero, and stands on its surface as in PointQuery.
    void sky_at(const Frame& frame, const Sky& sky, VectorSpan points, std::span<double> views,
                VectorSpan normals);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol
