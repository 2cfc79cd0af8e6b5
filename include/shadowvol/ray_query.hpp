#pragma once

#include <shadowvol/point_query.hpp>

#include <array>
#include <limits>

namespace shadowvol {

/// The first surface along a ray. A miss has the values that are given here.
struct RayHit {
    /// In lengths of the ray's direction.
    double distance = std::numeric_limits<double>::infinity();
    OccluderId occluder{};
    std::uint32_t triangle = 0; ///< Its number in the MeshSource.
    /// The weights of that triangle's three corners, in the order that they were given.
    std::array<float, 3> barycentrics{};
    /// Of unit length, in the world. It is on the triangle's front, from which the corners that
    /// were given run anticlockwise, whichever side the ray came from.
    Vector3f normal = Vector3f::Zero();
};

/// What the rays of one call can hit.
struct RayFilter {
    double min_distance = 0.0; ///< In lengths of each direction, as is the next.
    double max_distance = std::numeric_limits<double>::infinity();
    std::uint32_t layers = all_layers; ///< An occluder must be on one of these.
};

/// Casts rays through a frame on the CPU, for lidar, rangefinders, lenses and lines of sight.
///
/// No ray slips between triangles that share an edge or a corner, and both sides of a triangle
/// stop it. A surface that a ray starts on does not, nor does one that a segment ends on. Results
/// are the same bits at any thread count. Rays that share an origin are quickest when neighbours
/// follow each other, as a lidar's do.
///
/// One thread at a time may call it, and any number of queries may read one frame at once.
class SHADOWVOL_API RayQuery {
public:
    /// Throws Error on a config value out of range.
    explicit RayQuery(const QueryConfig& config = {});
    /// Takes over the other's threads. The other may then only be destroyed or assigned to.
    RayQuery(RayQuery&& other) noexcept;
    /// Frees its own, then takes over the other's.
    RayQuery& operator=(RayQuery&& other) noexcept;
    /// Frees its threads.
    ~RayQuery();

    /// Fills `hits` with what each ray meets first. Give an origin for each direction.
    ///
    /// Throws Error, with `hits` as they were, on a number that is not finite, a zero direction, or
    /// spans of unequal length.
    void cast(const Frame& frame, VectorSpan origins, VectorSpan directions, std::span<RayHit> hits,
              const RayFilter& filter = {});
    /// The same from one origin.
    void cast(const Frame& frame, const Vector3d& origin, VectorSpan directions,
              std::span<RayHit> hits, const RayFilter& filter = {});

    /// Sets each of `blocked` to 1 if an occluder on one of `layers` lies between that start and
    /// that end, and otherwise to 0. It throws as cast() does.
    void blocked(const Frame& frame, VectorSpan starts, VectorSpan ends,
                 std::span<std::uint8_t> blocked, std::uint32_t layers = all_layers);
    /// The same from one start.
    void blocked(const Frame& frame, const Vector3d& start, VectorSpan ends,
                 std::span<std::uint8_t> blocked, std::uint32_t layers = all_layers);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol
