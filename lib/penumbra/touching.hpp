#pragma once

// Only what is in front of a ball light's disc shades a point. The disc lies another way from each
// point, so a triangle that reaches into the ball is left out of the silhouettes, and clipped here.

#include <Eigen/Core>

#include <array>
#include <cstdint>
#include <vector>

namespace shadowvol::detail {
class LightSpace;
} // namespace shadowvol::detail

namespace shadowvol::detail::penumbra {

struct Caster;
struct Pyramid;
struct SeenEdges;

/// The triangles of one occluder that may cut a ball light.
class TouchingTriangles {
public:
    /// add_edges() adds no more than this.
    static constexpr std::size_t most_edges = 4;

    void clear() { triangles_.clear(); }
    /// `number` is in EdgeSet::triangles().
    void add(const LightSpace& space, const Caster& caster, std::uint32_t number);
    /// Pairs off the edges of those that were added. An edge that is not paired is a border.
    void link(const Caster& caster);
    [[nodiscard]] std::size_t size() const { return triangles_.size(); }

    /// Appends those that may have an edge from an eye within `reach` of `middle`, in light space.
    /// Its disc is that of a point within `offset` of it.
    void select(const LightSpace& space, const Eigen::Vector3d& middle, double reach, double offset,
                std::vector<std::uint32_t>& out) const;
    /// Adds one triangle's part of the silhouette of all that is in front of the disc. The eye is
    /// among the mesh's points.
    void add_edges(const Caster& caster, std::uint32_t which, const Eigen::Vector3d& eye,
                   const Pyramid& pyramid, SeenEdges& seen) const;

private:
    struct Triangle {
        /// 1 if an eye sees it to the left of its edges, -1 if to the right, and 0 if edge on.
        [[nodiscard]] int side_from(const Eigen::Vector3d& eye) const;

        /// In light space, from the ball's centre: a corner to a row, and the unit normal.
        Eigen::Matrix3d from_light;
        Eigen::Vector3d unit_normal;
        /// Among the mesh's points.
        Eigen::Vector3d corner, normal;
        std::uint32_t number;
        std::array<std::uint32_t, 3> across; ///< The triangle at each edge; itself at a border.
        std::array<std::int8_t, 3> turns;    ///< 1 if it runs the same way, -1 if not, 0 if none.
    };
    struct HalfEdge {
        auto operator<=>(const HalfEdge&) const = default;

        std::uint32_t low, high; ///< Its points.
        std::uint32_t triangle, corner;
    };

    std::vector<Triangle> triangles_;
    std::vector<HalfEdge> half_edges_; ///< Scratch space for link().
};

} // namespace shadowvol::detail::penumbra
