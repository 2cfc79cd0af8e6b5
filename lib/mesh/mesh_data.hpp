#pragma once

#include "mesh/layout.hpp"
#include "mesh/past_rounding.hpp"
#include "support/lazy_cache.hpp"

#include <shadowvol/edge_set.hpp>

namespace shadowvol::detail {

/// A source vertex of a mesh that has attributes, as the colour kernels read it.
struct ShadedVertex {
    Vector3f point = Vector3f::Zero();
    float unused = 0.0F;
    Vector3f normal = Vector3f::Zero(); ///< Of unit length, or zero.
    /// The sine of the widest angle between a normal at this point and its face.
    float bend = 0.0F;
};

/// Where a mesh's points are: at rest, or after one deformation.
struct Shape {
    std::vector<Vector3f> points; ///< A deformed shape has one to spare at the end.
    Eigen::AlignedBox3f bounds;
    /// One plane a triangle, measured from the centre of `bounds`, padded to a whole facing word.
    std::vector<PlaneBlock> planes;
    std::uint64_t key = 0;
    /// A deformed shape's planes are not those in the mesh's trees.
    bool deformed = false;
    /// Whether a deformed shape's planes have yet to be computed.
    bool planes_pending = false;
    PastRounding past_rounding;         ///< Of the host's positions.
    std::vector<ShadedVertex> vertices; ///< Empty unless the mesh has attributes.
    bool smooth = false;                ///< Whether those have normals.
    /// Its BVH, and all else that is derived from it only if something asks.
    LazyCache cache;
};

/// What an edge adds to a volume. Sections are kept in this order.
enum class EdgeKind : std::uint8_t {
    border,  ///< One face: always one side.
    closed,  ///< Two faces of a closed part: one side if they face differently.
    open,    ///< Two faces of open parts: a doubled side if they face differently.
    twisted, ///< Two faces that run along it the same way: a doubled side if they face alike.
};

/// A run of edges of one kind, small enough for one job.
struct Section {
    EdgeKind kind = EdgeKind::border;
    std::uint32_t corner = 0; ///< Border: the edge at this corner of each triangle in the run.
    std::uint32_t first = 0;  ///< The first triangle of a border, or else the first link.
    std::uint32_t count = 0;
    Tree tree{}; ///< In rigid sections other than borders.
};

inline constexpr std::array two_face_kinds{EdgeKind::closed, EdgeKind::open, EdgeKind::twisted};

constexpr std::uint32_t max_section_edges = max_tree_leaves * lanes;
constexpr std::size_t facing_word_bits = 32;

/// What an EdgeSet holds.
///
/// Triangles with three border edges come first, then those with two, one and none, and last the
/// closed parts. Each is rotated so that its border edges come first, so borders need no storage.
struct MeshData {
    Vector3d origin = Vector3d::Zero();
    Shape rest;
    std::vector<std::uint32_t> triangles;
    std::vector<std::uint32_t> source_triangles; ///< The number that each had in the MeshSource.
    /// For each triangle, which of the source's corners comes first, plus 4 if it was reversed, and
    /// 8 if the source repeats it in the other winding.
    std::vector<std::uint8_t> source_orders;
    std::vector<std::uint32_t> vertex_points;
    std::uint32_t source_triangle_count = 0; ///< Those dropped included.
    std::uint32_t open_triangles = 0;
    double weld_distance = 0.0;

    // These are empty unless the host gave attributes. Each has room to load four at its last
    // entry.
    std::vector<std::uint32_t> source_corners; ///< Three source vertices for each source triangle.
    std::vector<float> texcoords;
    std::vector<float> colours;

    float plane_offset = 0.0F;    ///< The size of every rest plane's offset. See Leaf.
    std::vector<Node> word_boxes; ///< A box around the rest planes of each facing word.
    std::vector<Leaf> leaves;
    std::vector<Node> nodes;
    std::vector<Section> rigid_sections;
    /// Every two-face edge, as its side on the lower triangle and the number of the other.
    std::vector<std::uint32_t> link_sides;
    std::vector<std::uint32_t> link_others;
    std::vector<Section> deformed_sections;

    std::uint64_t key = 0;
    MeshReport report;

    [[nodiscard]] std::size_t triangle_count() const { return triangles.size() / 3; }
    /// Whether a triangle's winding is the opposite of the one that the host gave it.
    [[nodiscard]] bool is_reversed(std::size_t triangle) const {
        return (source_orders[triangle] & 4U) != 0;
    }
    /// Whether the host gave it in both windings, as a sheet that is to be seen from both sides.
    [[nodiscard]] bool has_two_fronts(std::size_t triangle) const {
        return (source_orders[triangle] & 8U) != 0;
    }
    /// Which of its source triangle's corners a triangle's `corner` is.
    [[nodiscard]] std::size_t source_corner(std::size_t triangle, std::size_t corner) const {
        return (source_orders[triangle] % 4 + (is_reversed(triangle) ? 2 * corner : corner)) % 3;
    }
};

struct Access {
    /// The data of an edge set, or of an empty mesh if it has none.
    static const MeshData& data(const EdgeSet& edge_set) noexcept;
    /// The shape that a FrameMesh's edge set has in its frame.
    static const Shape& shape(const EdgeSet& edge_set) noexcept {
        return edge_set.deformed_ != nullptr ? *edge_set.deformed_ : data(edge_set).rest;
    }
    /// Gives one copy of an edge set a shape, and that shape's origin. Its data keeps its own.
    static void set_shape(EdgeSet& edge_set, const Shape& shape, const Vector3d& origin) {
        edge_set.deformed_ = shape.deformed ? &shape : nullptr;
        edge_set.origin_ = origin;
    }
};

inline Eigen::Vector4f plane_of(const Shape& shape, std::size_t triangle) {
    const PlaneBlock& block = shape.planes[triangle / lanes];
    const std::size_t lane = triangle % lanes;
    return {block.row[0][lane], block.row[1][lane], block.row[2][lane], block.row[3][lane]};
}

inline void set_plane(PlaneBlock& block, std::size_t lane, const Eigen::Vector4f& plane) {
    for (int i = 0; i < 4; ++i) {
        block.row[i][lane] = plane[i];
    }
}

} // namespace shadowvol::detail
