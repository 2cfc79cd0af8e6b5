#include "mesh/attributes.hpp"
#include "mesh/build_steps.hpp"
#include "mesh/source_reader.hpp"
#include "support/float_mode.hpp"
#include "support/keys.hpp"

namespace shadowvol {
namespace detail {
namespace {

void check_weld(const MeshSource& source) {
    if (!(source.weld_distance >= 0.0 && source.weld_distance <= max_coordinate)) {
        reject("MeshSource.weld_distance is ", source.weld_distance, ": give 0 to ",
               max_coordinate);
    }
    if (!source.weld && source.weld_distance > 0.0) {
        reject("MeshSource.weld_distance is ", source.weld_distance,
               " while weld is false: turn weld on, or give 0");
    }
}

void build_edges(const MeshSource& source, MeshData& mesh) {
    std::vector<std::uint32_t> corners = read_corners(source);
    weld(source, corners, mesh);
    mesh.rest.past_rounding =
        find_past_rounding(source.positions, mesh.vertex_points, mesh.rest.points.size());
    Topology topology = pair_edges(std::move(corners), mesh);
    if (source.weld) {
        drop_lone_needles(topology, mesh);
    }
    orient(topology, mesh);
    const std::vector<std::uint32_t> mates = arrange_triangles(topology, mesh);
    topology = {};
    compute_planes(mates, mesh);
    link_edges(mates, mesh);
}

template <class... Vectors>
std::size_t bytes_held(const Vectors&... vectors) {
    return ((vectors.capacity() * sizeof(typename Vectors::value_type)) + ...);
}

} // namespace

const MeshData& Access::data(const EdgeSet& edge_set) noexcept {
    static const MeshData empty = [] {
        MeshData mesh;
        mesh.key = new_keys();
        mesh.rest.key = new_keys();
        return mesh;
    }();
    return edge_set.data_ ? *edge_set.data_ : empty;
}

} // namespace detail

EdgeSet EdgeSet::build(const MeshSource& source) {
    const detail::DefaultFloatMode float_mode;
    detail::check_positions(source.positions);
    detail::check_weld(source);
    return detail::allocating("building an edge set", [&] {
        auto mesh = std::make_shared<detail::MeshData>();
        detail::build_edges(source, *mesh);
        detail::read_attributes(source, *mesh);
        detail::build_word_boxes(*mesh);
        detail::build_trees(*mesh);
        mesh->key = detail::new_keys();
        mesh->rest.key = detail::new_keys();
        EdgeSet edge_set;
        edge_set.origin_ = mesh->origin;
        edge_set.data_ = std::move(mesh);
        return edge_set;
    });
}

std::span<const Vector3f> EdgeSet::points() const noexcept {
    return detail::Access::data(*this).rest.points;
}

Vector3d EdgeSet::origin() const noexcept {
    return origin_;
}

std::span<const std::uint32_t> EdgeSet::triangles() const noexcept {
    return detail::Access::data(*this).triangles;
}

std::span<const std::uint32_t> EdgeSet::source_triangles() const noexcept {
    return detail::Access::data(*this).source_triangles;
}

std::span<const std::uint32_t> EdgeSet::vertex_points() const noexcept {
    return detail::Access::data(*this).vertex_points;
}

const MeshReport& EdgeSet::report() const noexcept {
    return detail::Access::data(*this).report;
}

std::size_t EdgeSet::memory_bytes() const noexcept {
    const detail::MeshData& mesh = detail::Access::data(*this);
    return sizeof mesh + mesh.rest.cache.bytes() +
           detail::bytes_held(mesh.rest.points, mesh.rest.planes, mesh.rest.vertices,
                              mesh.source_corners, mesh.texcoords, mesh.colours, mesh.triangles,
                              mesh.source_triangles, mesh.source_orders, mesh.vertex_points,
                              mesh.word_boxes, mesh.leaves, mesh.nodes, mesh.rigid_sections,
                              mesh.link_sides, mesh.link_others, mesh.deformed_sections,
                              mesh.report.border_edges, mesh.report.non_manifold_edges);
}

} // namespace shadowvol
