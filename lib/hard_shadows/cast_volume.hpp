#pragma once

#include "bvh/rays.hpp"
#include "hard_shadows/light_space.hpp"

namespace shadowvol::detail::sensing {

/// One volume before one camera: where its shadow can fall, and how to find it there.
class CastVolume {
public:
    CastVolume(const Frame& frame, const Camera& camera, const FrameVolume& volume);

    [[nodiscard]] const FrameMesh& mesh() const { return *mesh_; }
    /// Around the shadow of the mesh's bounds.
    [[nodiscard]] const Hull& hull() const { return hull_; }

    /// If the shadow may touch fewer tiles than this, testing triangles is the quicker way.
    [[nodiscard]] std::size_t tiles_worth_counting() const;
    /// Chooses a way for so many tiles, and looks at the triangles near the eye. Call it before any
    /// of the following.
    void probe(const ClusterTree& tree, std::size_t tiles);

    /// One if the mesh lies to one side of the line through the eye and the light, or else three.
    /// Zero if no pixel is counted for.
    [[nodiscard]] std::size_t wedge_count() const { return wedge_count_; }
    [[nodiscard]] Wedge wedge(std::size_t number) const;
    /// Where a wedge's pixels can be dark, given the box around its sides if that is known.
    [[nodiscard]] WedgeBox shadow_box(const WedgeBox* sides) const;
    /// Narrows hull() to such a box.
    [[nodiscard]] Hull hull_of(const Wedge& wedge, const WedgeBox& box) const;

    [[nodiscard]] std::size_t side_count() const { return sides_.count; }
    /// The sides for one of the SideLists that hold them all.
    [[nodiscard]] SideSource sides(std::size_t list) const;

    /// Whether sides are counted for the tile at `corner`. They cannot be if one of its rays may
    /// pass through triangles that no surface stops it at.
    [[nodiscard]] bool counts_for(const Eigen::Vector2f& corner) const {
        return wedge_count_ > 0 && !unseen_triangles_.contains(corner.cast<double>());
    }
    [[nodiscard]] bool counts_for_all() const {
        return wedge_count_ > 0 && unseen_triangles_.isEmpty();
    }
    /// For the other tiles. It is null where the light is too near, and they must cast rays.
    [[nodiscard]] const LightSpace* space() const { return space_ ? &*space_ : nullptr; }
    [[nodiscard]] const ClusterTree& tree() const { return *tree_; }
    /// Casts a ray from a surface in screen space to the light.
    [[nodiscard]] bool shades(const Eigen::Vector4d& surface, const RayKernels& kernels) const;

private:
    void find_hull();
    void find_axes();
    void prepare_rays();

    const Camera* camera_;
    const FrameVolume* volume_;
    const FrameMesh* mesh_;
    const ClusterTree* tree_ = nullptr;
    bool in_depth_buffer_;
    Placing placing_;
    Eigen::Vector4d light_; ///< From the anchor.
    double edge_angle_;
    SideSource sides_{};
    Hull hull_{};

    Eigen::Matrix4d wedge_from_ray_; ///< For the first wedge.
    double vertex_scale_ = 1.0;
    std::size_t wedge_count_ = 0;
    std::int32_t layers_ = 0;
    Eigen::AlignedBox2d unseen_triangles_;
    RaySource rays_{};
    std::optional<LightSpace> space_;
};

} // namespace shadowvol::detail::sensing
