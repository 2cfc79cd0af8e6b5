#pragma once

#include "gl/draw/volume_renderer.hpp"

#include <map>

namespace shadowvol::gl::detail {

/// Whether a view's depth holds an occluder's triangles.
inline bool is_drawn(const FrameOccluder& occluder, const View& view) {
    return occluder.in_depth_buffer && (occluder.layers & view.layers) != 0;
}

/// Draws the occluders' own triangles. Small meshes are batched. A large one is indexed in the
/// order of its BVH, so that neighbours share vertices and runs out of view are skipped.
class OccluderPass {
public:
    /// The renderer must have begun the frame and the view.
    void draw(VolumeRenderer& renderer, const Frame& frame, const View& view);
    [[nodiscard]] std::size_t buffer_bytes() const;

private:
    struct Indexed {
        explicit Indexed(const FrameMesh& mesh);

        Object<Kind::buffer> buffer;
        std::size_t bytes = 0;
        std::vector<Eigen::AlignedBox3f> boxes; ///< Around each run at rest, if there are several.
        bool listed = false;
    };

    void forget_unlisted(const Frame& frame);

    std::map<std::uint64_t, Indexed> meshes_; ///< By FrameMesh::triangles_key.
    DrawBatch small_;
    std::vector<GLsizei> counts_;
    std::vector<const void*> offsets_;
};

} // namespace shadowvol::gl::detail
