#include "gl/draw/occluder_pass.hpp"

#include "bvh/mesh_bvh.hpp"
#include "support/fail.hpp"
#include "support/sizes.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

constexpr std::size_t least_indexed_triangles = 256;
/// The triangles under one box, two levels above the leaves of a BVH.
constexpr std::size_t run_indices = std::size_t{3} * lanes * lanes * lanes;
/// A box is culled only if it is outside by this share of its coordinates, which is over a hundred
/// roundings of a float, and by this share of its size.
constexpr float centre_error = 1e-5F;
constexpr float size_error = 1e-3F;

/// Whether a box may show, by the four sides of the view.
bool may_show(const Record& record, const Eigen::AlignedBox3f& box) {
    const Eigen::Matrix4f sides =
        Eigen::Matrix4f{{1, 0, 0, 1}, {-1, 0, 0, 1}, {0, 1, 0, 1}, {0, -1, 0, 1}} *
        Eigen::Matrix4f::Map(record.clip_from_points.data());
    const Eigen::Vector4f centre = box.center().homogeneous();
    const Eigen::Vector4f reach = sides.leftCols<3>().cwiseAbs() * (0.5F * box.sizes()) +
                                  centre_error * (sides.cwiseAbs() * centre.cwiseAbs());
    return !((sides * centre + (1.0F + size_error) * reach).minCoeff() < 0.0F);
}

} // namespace

OccluderPass::Indexed::Indexed(const FrameMesh& mesh) {
    const MeshBvh& tree = bvh_at_rest(mesh.edge_set);
    const std::span<const std::uint32_t> corners = mesh.edge_set.triangles();
    std::vector<std::uint32_t> indices;
    indices.reserve(corners.size());
    for (const std::size_t triangle :
         std::span(tree.triangles, std::size_t{tree.block_count} * lanes)) {
        for (std::size_t c = 0; c < 3 && triangle != no_item; ++c) {
            indices.push_back(corners[3 * triangle + c]);
        }
    }
    bytes = std::span(indices).size_bytes();
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
    glBufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(bytes), indices.data(),
                 GL_STATIC_DRAW);
    require_buffer(GL_COPY_WRITE_BUFFER, bytes);

    boxes.resize(indices.size() > run_indices ? (indices.size() - 1) / run_indices + 1 : 0);
    for (std::size_t i = 0; i < indices.size() && !boxes.empty(); ++i) {
        boxes[i / run_indices].extend(mesh.edge_set.points()[indices[i]]);
    }
}

void OccluderPass::forget_unlisted(const Frame& frame) {
    for (const FrameMesh& mesh : frame.meshes()) {
        if (const auto found = meshes_.find(mesh.triangles_key); found != meshes_.end()) {
            found->second.listed = true;
        }
    }
    for (auto entry = meshes_.begin(); entry != meshes_.end();) {
        entry =
            std::exchange(entry->second.listed, false) ? std::next(entry) : meshes_.erase(entry);
    }
}

void OccluderPass::draw(VolumeRenderer& renderer, const Frame& frame, const View& view) {
    const Style style{.far_plane = true};
    forget_unlisted(frame);
    small_.clear();
    for (const FrameOccluder& occluder : frame.occluders()) {
        const FrameMesh& mesh = frame.mesh(occluder.mesh);
        const std::size_t indices = mesh.edge_set.triangles().size();
        if (!is_drawn(occluder, view) || indices == 0) {
            continue;
        }
        Record record = renderer.record_for(occluder);
        record.flags = whole_mesh;
        if (!may_show(record, mesh.bounds)) {
            continue;
        }
        if (indices < 3 * least_indexed_triangles) {
            small_.add(record, indices);
            continue;
        }
        const Indexed& indexed = meshes_.try_emplace(mesh.triangles_key, mesh).first->second;
        const bool boxed =
            !indexed.boxes.empty() && mesh.points.data() == mesh.edge_set.points().data();
        counts_.clear();
        offsets_.clear();
        bool drawing = false;
        for (std::size_t first = 0; first < indices; first += run_indices) {
            const bool shows = !boxed || may_show(record, indexed.boxes[first / run_indices]);
            if (!std::exchange(drawing, shows) && shows) {
                counts_.push_back(0);
                // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes buffer offsets as pointers.
                offsets_.push_back(reinterpret_cast<const void*>(first * sizeof(GLuint)));
            }
            if (shows) {
                counts_.back() += static_cast<GLsizei>(std::min(run_indices, indices - first));
            }
        }
        renderer.draw_indexed(record, indexed.buffer, counts_, offsets_, style);
    }
    renderer.draw(small_, style);
}

std::size_t OccluderPass::buffer_bytes() const {
    std::size_t bytes = 0;
    for (const auto& entry : meshes_) {
        bytes += entry.second.bytes;
    }
    return bytes;
}

} // namespace shadowvol::gl::detail
