#include "areas/area_mesh.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "mesh/mesh_data.hpp"
#include "support/assert.hpp"
#include "support/cancel.hpp"
#include "support/rounding.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {
namespace {

/// a b - c d, good to the last bits even where the products cancel, as they do in a sliver's
/// normal. Halves of 26 bits multiply exactly (Dekker, "A floating-point technique for extending
/// the available precision", 1971).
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

/// Fills the neighbours and the edges.
void join_faces(const MeshData& data, AreaMesh& mesh) {
    mesh.neighbours.resize(mesh.face_of.size());
    for (std::size_t link = 0; link < data.link_sides.size(); ++link) {
        check_cancelled_at(link);
        const std::uint32_t face = mesh.face_of[data.link_sides[link] >> side_triangle_shift];
        const auto corner =
            static_cast<std::uint8_t>(data.link_sides[link] >> side_corner_shift & 3U);
        const std::uint32_t other = mesh.face_of[data.link_others[link]];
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
    mesh.edges.reserve(3 * mesh.face_of.size() - data.link_sides.size());
    for (std::uint32_t face = 0; face < mesh.face_of.size(); ++face) {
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

/// The mesh's triangles, leaf by leaf. Each leaf is sorted along its longest side, since faces are
/// culled in groups of half a leaf.
std::vector<std::uint32_t> in_tree_order(const MeshBvh& tree) {
    std::vector<std::uint32_t> order;
    order.reserve(std::size_t{tree.block_count} * lanes);
    for (std::size_t first = 0; first < std::size_t{tree.block_count} * lanes; first += lanes) {
        check_cancelled_at(first);
        std::array<Vec3, lanes> centres;
        Eigen::AlignedBox3d box;
        std::size_t count = 0;
        for (; count < lanes && tree.triangles[first + count] != no_item; ++count) {
            const auto at = [&](std::size_t c) { return corner_at(tree, first + count, c); };
            box.extend(centres[count] = at(0) + at(1) + at(2));
        }
        Eigen::Index axis = 0;
        box.sizes().maxCoeff(&axis);
        std::array<std::pair<double, std::uint32_t>, lanes> keys;
        for (std::size_t i = 0; i < count; ++i) {
            keys[i] = {centres[i][axis], tree.triangles[first + i]};
        }
        std::ranges::sort(std::span(keys).first(count));
        for (std::size_t i = 0; i < count; ++i) {
            order.push_back(keys[i].second);
        }
    }
    return order;
}

} // namespace

const AreaMesh& AreaMesh::of(const FrameMesh& mesh) {
    return Access::shape(mesh.edge_set).cache.get<AreaMesh>(&mesh);
}

AreaMesh::AreaMesh(const FrameMesh* mesh)
    : tree(&bvh_of(*mesh)), large(&LargeTriangles::of(mesh->edge_set)),
      bounds(mesh->bounds.cast<double>()),
      point_error(
          detail::point_error(*mesh, bounds.min().cwiseAbs().cwiseMax(bounds.max().cwiseAbs()))) {
    const MeshData& data = Access::data(mesh->edge_set);
    const std::vector<std::uint32_t> order = in_tree_order(*tree);
    SHADOWVOL_ASSERT(!order.empty() && order.size() == data.triangle_count());

    // Points are numbered as the faces first use them, so that neighbours share cache lines.
    std::vector<std::uint32_t> renumbered(mesh->points.size(), none);
    points.reserve(mesh->points.size());
    faces.resize(order.size());
    planes.resize(order.size());
    face_of.resize(order.size());
    for (std::uint32_t face = 0; face < order.size(); ++face) {
        check_cancelled_at(face);
        const std::uint32_t triangle = order[face];
        face_of[triangle] = face;
        for (std::size_t i = 0; i < 3; ++i) {
            const std::uint32_t point = data.triangles[3 * std::size_t{triangle} + i];
            if (renumbered[point] == none) {
                renumbered[point] = static_cast<std::uint32_t>(points.size());
                reach = std::max(reach,
                                 length(points.emplace_back(mesh->points[point].cast<double>())));
            }
            faces[face].corners[i] = renumbered[point];
        }
        const Vec3& a = corner(face, 0);
        const Vec3 across = careful_cross(corner(face, 1) - a, corner(face, 2) - a);
        const double size = length(across);
        const Vec3 normal = size > 0.0 ? Vec3(across / size) : Vec3::Zero();
        planes[face] = {normal, dot(normal, a)};
        faces[face] = {.corners = faces[face].corners,
                       .source = data.source_triangles[triangle],
                       .area = 0.5 * size,
                       .triangle = triangle,
                       .closed = triangle >= data.open_triangles,
                       .reversed = data.is_reversed(triangle)};
    }
    join_faces(data, *this);
}

bool AreaMesh::blocks(std::uint32_t face, const Vec3& start, const LocalLight& light) const {
    if (planes[face].facing({start, 1.0}) == planes[face].facing(light)) {
        return false;
    }
    const Vec3 toward = light.seen_from(start);
    int turns = 0;
    for (std::size_t i = 0; i < 3; ++i) {
        const Vec3& a = corner(face, i);
        const double turn = dot(toward, (corner(face, (i + 1) % 3) - a).cross(a - start));
        turns += static_cast<int>(turn > 0.0) - static_cast<int>(turn < 0.0);
    }
    return std::abs(turns) == 3;
}

void AreaMesh::list_along(const RayKernels& kernels, const Vec3& start, const LocalLight& light,
                          const Sink& sink) const {
    // A longer ray is taken to be endless, since its end might not fit in floats.
    constexpr double longest_ray = 1e30;
    const Vec3 toward = light.seen_from(start);
    const double longest = toward.cwiseAbs().maxCoeff();
    const bool ends = light.w != 0.0 && longest < longest_ray;
    RaySource source{};
    RayStart from{};
    Eigen::Vector3f::Map(source.anchor) = start.cast<float>();
    keep_rounded(source.anchor);
    for (int axis = 0; axis < 3; ++axis) {
        const double rest = start[axis] - source.anchor[axis];
        from.point[axis] = static_cast<float>(rest);
        source.light[axis] =
            static_cast<float>(ends ? toward[axis] + rest : toward[axis] / longest);
    }
    source.light[3] = ends ? 1.0F : 0.0F;
    kernels.list_near(*tree, source, from, sink);
}

bool AreaMesh::list_in(const Eigen::AlignedBox3d& box, std::vector<std::uint32_t>& found,
                       std::size_t most) const {
    // Rounding to the nearest float never takes a bound past a point, which is a float too.
    const Eigen::Vector3f low = box.min().cast<float>();
    const Eigen::Vector3f high = box.max().cast<float>();
    for_each_overlap(*tree, low.data(), high.data(), [&](std::size_t leaf) {
        if (found.size() > most) {
            return;
        }
        using Row = Eigen::Array<float, lanes, 1>;
        Row gap = Row::Zero();
        for (int axis = 0; axis < 3; ++axis) {
            const auto row = [&](int c) { return Row::Map(tree->blocks[leaf].corner[c][axis]); };
            gap = gap.max(row(0).min(row(1)).min(row(2)) - high[axis])
                      .max(low[axis] - row(0).max(row(1)).max(row(2)));
        }
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            if (gap.data()[lane] <= 0.0F && tree->triangles[leaf * lanes + lane] != no_item) {
                found.push_back(face_at(leaf * lanes + lane));
            }
        }
    });
    return found.size() <= most;
}

std::size_t AreaMesh::bytes() const {
    return std::span(points).size_bytes() + std::span(faces).size_bytes() +
           std::span(planes).size_bytes() + std::span(neighbours).size_bytes() +
           std::span(edges).size_bytes() + std::span(face_of).size_bytes();
}

} // namespace shadowvol::detail::areas
