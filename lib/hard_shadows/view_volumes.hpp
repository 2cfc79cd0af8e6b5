#pragma once

#include "cull/frustum.hpp"
#include "frame/silhouette_cache.hpp"
#include "jobs/team.hpp"

namespace shadowvol::detail::sensing {

/// An occluder and a light whose shadow may show in a view.
struct ViewVolume {
    /// As in FrameVolume.
    [[nodiscard]] Vector4f local_light() const;

    const FrameOccluder* occluder;
    const FrameMesh* mesh;
    const FrameLight* light;
    const FrameVolume* built; ///< Null in a snapshot, whose SilhouetteCache must be asked.
    std::uint32_t light_index;
    bool shows_inside; ///< Whether the near plane may open the mesh. Only for a snapshot.
};

/// Lists a view's volumes: from a frame's draw lists, or by culling a snapshot's occluders.
class ViewVolumes {
public:
    /// For up to 32 lights. Volumes of one occluder come together, and so do those of one mesh,
    /// which then stays in the cache. The result lasts until the next call.
    std::span<const ViewVolume> find(const Frame& frame, const FrameView& view,
                                     const Frustum& frustum,
                                     std::span<const FrameLight* const> lights, Team& team);

private:
    /// What culling finds of one occluder.
    struct CulledOccluder {
        const FrameOccluder* occluder;
        const FrameMesh* mesh;
        std::uint32_t lights; ///< A bit for each.
        bool shows_inside;
    };

    void list_built(const Frame& frame, const FrameView& view,
                    std::span<const FrameLight* const> lights);
    void cull(const Frame& frame, const FrameView& view, const Frustum& frustum,
              std::span<const FrameLight* const> lights, Team& team);

    std::vector<CulledOccluder> culled_;
    std::vector<ViewVolume> volumes_;
};

} // namespace shadowvol::detail::sensing
