#pragma once

#include "bvh/layout.hpp"
#include "hard_shadows/shadow_bounds.hpp"

namespace shadowvol::detail::sensing {

/// A volume's sides, in either layout.
SideSource sides_of(const FrameVolume& volume, const FrameMesh& mesh);

/// One volume before one camera: the wedges of epipolar space in which its sides are counted.
class CastVolume {
public:
    /// The volume's streams must outlive this.
    CastVolume(const Camera& camera, const ScreenPlacement& placement, const ShadowBounds& bounds,
               const FrameOccluder& occluder, const FrameMesh& mesh, const FrameVolume& volume);

    /// One if the mesh lies to one side of the line through the eye and the light, or else three.
    /// Zero if rounding leaves the count at the eye in doubt, so that nothing can be counted.
    [[nodiscard]] std::size_t wedge_count() const { return wedge_count_; }
    [[nodiscard]] Wedge wedge(std::size_t number) const;
    /// Where a wedge's pixels can be dark, given the box around its sides if that is known.
    [[nodiscard]] EpipolarBox shadow_box(const EpipolarBox* sides) const;
    /// Adds the planes of such a box to a hull.
    void clip(const Wedge& wedge, const EpipolarBox& box, Hull& hull) const;

    [[nodiscard]] std::size_t side_count() const { return sides_.count; }
    /// How many SideLists hold them all.
    [[nodiscard]] std::size_t list_count() const;
    [[nodiscard]] SideSource sides(std::size_t list) const;

    /// Whether the tile at `corner` can be counted for. It cannot if one of its rays may pass
    /// through a triangle that is not among the surfaces, since the count would miss that crossing.
    [[nodiscard]] bool counts_for(const Eigen::Vector2f& corner) const {
        return !unseen_triangles_.contains(corner.cast<double>());
    }
    [[nodiscard]] bool counts_for_all() const { return unseen_triangles_.isEmpty(); }

private:
    const Camera* camera_;
    Eigen::Vector3f anchor_;
    Eigen::Matrix4d ray_from_anchor_;
    SideSource sides_;

    Eigen::Matrix4d epipolar_from_ray_; ///< For the first wedge.
    double vertex_scale_;               ///< Keeps a vertex's x, y, s and t within about 1.
    std::size_t wedge_count_;
    std::int32_t eye_count_ = 0;
    Eigen::AlignedBox2d unseen_triangles_; ///< On the screen.
};

} // namespace shadowvol::detail::sensing
