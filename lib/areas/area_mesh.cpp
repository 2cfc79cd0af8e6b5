#include "areas/area_mesh.hpp"

#include "mesh/mesh_data.hpp"

#include <algorithm>
#include <numeric>

namespace shadowvol::detail::areas {
namespace {

/// a b - c d, good to the last bits even where the products cancel, as they do in a sliver's
/// normal. Halves of 26 bits multiply exactly.
double difference_of_products(double a, double b, double c, double d) {
    const auto lost = [](double x, double y) {
        const auto upper_half = [](double value) {
            const double spread = (0x1p27 + 1.0) * value;
            return spread - (spread - value);
        };
        const double x1 = upper_half(x);
        const double y1 = upper_half(y);
        return ((x1 * y1 - x * y) + x1 * (y - y1) + (x - x1) * y1) + (x - x1) * (y - y1);
    };
    return (a * b - c * d) + (lost(a, b) - lost(c, d));
}

Vec3 careful_cross(const Vec3& a, const Vec3& b) {
    return {difference_of_products(a.y(), b.z(), a.z(), b.y()),
            difference_of_products(a.z(), b.x(), a.x(), b.z()),
            difference_of_products(a.x(), b.y(), a.y(), b.x())};
}

/// Fills the neighbours and the edges. `places` holds the face that each of the mesh's triangles
/// became.
void join_faces(const MeshData& data, std::span<const std::uint32_t> places, AreaMesh& mesh) {
    mesh.neighbours.resize(places.size());
    for (std::size_t link = 0; link < data.link_sides.size(); ++link) {
        const std::uint32_t face = places[data.link_sides[link] >> side_triangle_shift];
        const auto corner =
            static_cast<std::uint8_t>(data.link_sides[link] >> side_corner_shift & 3U);
        const std::uint32_t other = places[data.link_others[link]];
        const std::uint32_t a = mesh.faces[face].corners[corner];
        const std::uint32_t b = mesh.faces[face].corners[(corner + 1) % 3];
        const std::array<std::uint32_t, 3>& theirs = mesh.faces[other].corners;
        for (std::uint8_t i = 0; i < 3; ++i) {
            if (std::minmax(theirs[i], theirs[(i + 1) % 3]) == std::minmax(a, b)) {
                const std::int8_t sign = theirs[i] == a ? 1 : -1;
                mesh.neighbours[face][corner] = {other, i, sign};
                mesh.neighbours[other][i] = {face, corner, sign};
            }
        }
    }
    mesh.edges.reserve(3 * places.size() - data.link_sides.size());
    for (std::uint32_t face = 0; face < places.size(); ++face) {
        const std::array<std::uint32_t, 3>& corners = mesh.faces[face].corners;
        for (std::size_t i = 0; i < 3; ++i) {
            if (const Neighbour& neighbour = mesh.neighbours[face][i]; face < neighbour.face) {
                const std::uint32_t other = neighbour.face == none ? face : neighbour.face;
                mesh.edges.push_back(
                    {corners[i], corners[(i + 1) % 3], {face, other}, neighbour.sign});
            }
        }
    }
}

void rank_faces(AreaMesh& mesh) {
    std::vector<std::uint32_t> order(mesh.faces.size());
    std::iota(order.begin(), order.end(), 0U);
    const auto is_larger = [&](std::uint32_t a, std::uint32_t b) {
        return std::pair(mesh.faces[a].area, a) > std::pair(mesh.faces[b].area, b);
    };
    const auto count = static_cast<std::ptrdiff_t>(order.size());
    std::nth_element(order.begin(), order.begin() + count / 2, order.end(), is_larger);
    mesh.median_area = mesh.faces[order[count / 2]].area;
    const auto last = order.begin() + std::min({count, 32 + count / 32, std::ptrdiff_t{2048}});
    std::partial_sort(order.begin(), last, order.end(), is_larger);
    mesh.largest.assign(order.begin(), last);
}

} // namespace

AreaMesh::AreaMesh(const FrameMesh& source) : bounds(source.bounds.cast<double>()) {
    const MeshData& data = Access::data(source.edge_set);
    const std::size_t count = data.triangle_count();
    std::vector<CullBox> boxes(count);
    for (std::size_t i = 0; i < data.triangles.size(); ++i) {
        const Vector3f& point = source.points[data.triangles[i]];
        const Float4 wide{point.x(), point.y(), point.z(), 0.0F};
        boxes[i / 3].extend({wide, wide});
    }
    tree.build(boxes);

    // Points are numbered as the faces first use them, so that neighbours share cache lines.
    std::vector<std::uint32_t> renumbered(source.points.size(), none);
    std::vector<std::uint32_t> places(count);
    points.reserve(source.points.size());
    faces.resize(count);
    planes.resize(count);
    for (std::uint32_t face = 0; face < count; ++face) {
        const std::size_t triangle = tree.order()[face];
        places[triangle] = face;
        for (std::size_t i = 0; i < 3; ++i) {
            const std::uint32_t point = data.triangles[3 * triangle + i];
            if (renumbered[point] == none) {
                renumbered[point] = static_cast<std::uint32_t>(points.size());
                reach = std::max(reach,
                                 length(points.emplace_back(source.points[point].cast<double>())));
            }
            faces[face].corners[i] = renumbered[point];
        }
        const Vec3& a = corner(face, 0);
        const Vec3 across = careful_cross(corner(face, 1) - a, corner(face, 2) - a);
        const double size = length(across);
        const Vec3 normal = size > 0.0 ? Vec3(across / size) : Vec3::Zero();
        planes[face] = {normal, dot(normal, a)};
        faces[face].source = data.source_triangles[triangle];
        faces[face].area = 0.5 * size;
        faces[face].closed = triangle >= data.open_triangles;
    }
    join_faces(data, places, *this);
    rank_faces(*this);
}

} // namespace shadowvol::detail::areas
