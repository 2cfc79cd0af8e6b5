#pragma once

#include <shadowvol/math.hpp>
#include <shadowvol/mesh_source.hpp>

#include <memory>
#include <span>
#include <vector>

namespace shadowvol {

namespace detail {
struct MeshData;
struct Shape;
struct Access;
} // namespace detail

/// A directed edge between two of an EdgeSet's points.
struct Segment {
    std::uint32_t a = 0; ///< Where it starts.
    std::uint32_t b = 0; ///< Where it ends.

    /// Orders by `a`, then `b`.
    friend std::strong_ordering operator<=>(const Segment&, const Segment&) = default;
};

/// What building an EdgeSet found. No defect spoils a shadow, but open parts cost twice the fill
/// of closed ones, and every border edge is extruded for every light.
struct MeshReport {
    /// Vertices merged into another.
    std::size_t welded_vertices = 0;
    /// Triangles dropped for having fewer than three distinct points, or for being lone needles.
    std::size_t degenerate_triangles = 0;
    /// Triangles dropped for repeating another, in either winding.
    std::size_t duplicate_triangles = 0;
    /// Triangles whose winding was reversed, to agree with their neighbours or to face outward.
    std::size_t flipped_triangles = 0;
    /// Parts that are watertight and orientable. A part is joined by edges with two faces.
    std::size_t closed_parts = 0;
    /// All other parts.
    std::size_t open_parts = 0;
    /// An estimate of how many triangles one ray can cross. No shadow depends on it.
    std::size_t layers = 0;
    /// Edges with one face.
    std::vector<Segment> border_edges{};
    /// Edges with three or more faces.
    std::vector<Segment> non_manifold_edges{};
};

/// A mesh prepared for casting shadows: welded, oriented and indexed for silhouette searches.
///
/// It is immutable. Copies share their data, which lives as long as any of them, and any thread
/// may use it.
class SHADOWVOL_API EdgeSet {
public:
    /// What vertex_points() holds for a vertex that no triangle uses.
    static constexpr std::uint32_t no_point = 0xffffffff;

    /// A mesh with no triangles. It casts nothing.
    EdgeSet() = default;

    /// Copies and prepares a mesh. Throws Error on bad input.
    [[nodiscard]] static EdgeSet build(const MeshSource& source);

    /// The welded vertices, relative to origin().
    [[nodiscard]] std::span<const Vector3f> points() const noexcept;
    /// Where points are measured from, in the mesh's space. It is zero unless the mesh lies more
    /// than four of its diagonals from zero, where floats would lose its detail. In a
    /// FrameMesh it is the origin of FrameMesh::points instead, which Service::deform() may move.
    [[nodiscard]] Vector3d origin() const noexcept;
    /// Three indices into points() for each triangle kept. Order and winding are the library's.
    [[nodiscard]] std::span<const std::uint32_t> triangles() const noexcept;
    /// For each triangle kept, its number in the MeshSource. Of repeated ones, the first is kept.
    [[nodiscard]] std::span<const std::uint32_t> source_triangles() const noexcept;
    /// For each source vertex, the index of the point that it became.
    [[nodiscard]] std::span<const std::uint32_t> vertex_points() const noexcept;
    /// What was found and repaired.
    [[nodiscard]] const MeshReport& report() const noexcept;
    /// The heap memory held.
    [[nodiscard]] std::size_t memory_bytes() const noexcept;

private:
    friend detail::Access;
    std::shared_ptr<const detail::MeshData> data_;
    const detail::Shape* deformed_ = nullptr; ///< Only in a FrameMesh.
    Vector3d origin_ = Vector3d::Zero();
};

} // namespace shadowvol
