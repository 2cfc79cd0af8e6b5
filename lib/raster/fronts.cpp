#include "raster/fronts.hpp"

#include "mesh/mesh_data.hpp"

namespace shadowvol::detail::sensing {

const Fronts& Fronts::of(const FrameMesh& mesh) {
    return Access::shape(mesh.edge_set).cache.get<Fronts>(&mesh);
}

void Fronts::rebuild(const FrameMesh* mesh) {
    const MeshData& data = Access::data(mesh->edge_set);
    const MeshBvh& tree = bvh_of(*mesh);
    by_leaf_.assign(tree.block_count, 0);
    // Deforming may turn a solid inside out.
    solid_ = data.open_triangles == 0 && !Access::shape(mesh->edge_set).deformed;
    for (std::size_t place = 0; place < lanes * by_leaf_.size(); ++place) {
        if (const std::uint32_t triangle = tree.triangles[place]; triangle != no_item) {
            const bool both = data.has_two_fronts(triangle);
            const std::uint32_t outer = both || !data.is_reversed(triangle) ? 1 : 0;
            const std::uint32_t inner = both || data.is_reversed(triangle) ? 1 : 0;
            by_leaf_[place / lanes] |= (outer | inner << lanes) << place % lanes;
            solid_ = solid_ && outer != 0;
        }
    }
}

} // namespace shadowvol::detail::sensing
