#pragma once

#include "bvh/rays.hpp"
#include "hard_shadows/light_projection.hpp"

namespace shadowvol::detail::sensing {

/// Where one occluder's shadow can fall before one camera. It takes only the mesh's bounds.
struct ShadowBounds {
    /// `local_light` is as in FrameVolume.
    ShadowBounds(const Camera& camera, const FrameOccluder& occluder, const FrameMesh& mesh,
                 const Vector4f& local_light);

    Placing placing;
    Eigen::Vector4d light; ///< From the anchor.
    Hull hull{};           ///< Around the shadow of the mesh's bounds.
};

/// If a shadow may touch fewer tiles than this, testing its mesh's triangles is quicker than
/// counting its sides.
std::size_t tiles_worth_counting(std::size_t sides, const FrameMesh& mesh);

/// A volume's sides, in either layout.
SideSource sides_of(const FrameVolume& volume, const FrameMesh& mesh);

/// One volume before one camera, and the way to find its shadow there.
class CastVolume {
public:
    /// The volume's streams must outlive this. Unless `counting`, its sides are counted only if
    /// the light is too near for its triangles to be tested.
    CastVolume(const Camera& camera, const ShadowBounds& bounds, const FrameOccluder& occluder,
               const FrameMesh& mesh, const FrameVolume& volume, bool counting);

    /// One if the mesh lies to one side of the line through the eye and the light, or else three.
    /// Zero if no pixel is counted for.
    [[nodiscard]] std::size_t wedge_count() const { return wedge_count_; }
    [[nodiscard]] Wedge wedge(std::size_t number) const;
    /// Where a wedge's pixels can be dark, given the box around its sides if that is known.
    [[nodiscard]] EpipolarBox shadow_box(const EpipolarBox* sides) const;
    /// Narrows ShadowBounds::hull to such a box.
    [[nodiscard]] Hull hull_of(const Wedge& wedge, const EpipolarBox& box) const;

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
    [[nodiscard]] const LightProjection* space() const { return space_ ? &*space_ : nullptr; }
    [[nodiscard]] const MeshBvh& tree() const { return *tree_; }
    /// Casts a ray from a surface in screen space to the light.
    [[nodiscard]] bool shades(const Eigen::Vector4d& surface, const RayKernels& kernels) const;

private:
    void find_axes();
    void prepare_rays();

    const Camera* camera_;
    const MeshBvh* tree_;
    Placing placing_;
    Eigen::Vector4d light_; ///< From the anchor.
    double edge_angle_;
    SideSource sides_;
    Hull hull_;

    Eigen::Matrix4d epipolar_from_ray_; ///< For the first wedge.
    double vertex_scale_ = 1.0;
    std::size_t wedge_count_ = 0;
    std::int32_t eye_count_ = 0;
    Eigen::AlignedBox2d unseen_triangles_;
    RaySource rays_{};
    std::optional<LightProjection> space_;
};

} // namespace shadowvol::detail::sensing
