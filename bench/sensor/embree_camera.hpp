#pragma once

#include "embree_scene.hpp"
#include "measures.hpp"

#include <tbb/task_arena.h>

namespace bench::sensing {

/// What a Sensor gives, by Embree's rays: in packets, and none from a surface turned away.
class EmbreeCamera {
public:
    EmbreeCamera(const EmbreeScene& scene, const sv::View& view, int width, int height,
                 int threads);

    /// Times each packet size and flag on one image, and keeps the quickest.
    void tune(std::span<const sv::Light> lights);
    /// Casts the view's rays, which fill depth, normals, occluders and triangles.
    void find_surfaces();
    /// Casts shadow rays from the surfaces found, which fill the mask.
    void find_shadows(std::span<const sv::Light> lights);

    std::vector<float> depth;
    std::vector<sv::Vector3f> normals;
    std::vector<std::uint32_t> occluders;
    std::vector<std::uint32_t> triangles;
    std::vector<std::uint32_t> mask;

private:
    template <int size>
    struct Packet;
    template <int size, class Visit>
    void for_each_packet(const Visit& visit);
    template <int size>
    void cast_view_rays();
    template <int size>
    void cast_shadow_rays(std::span<const sv::Light> lights);

    const EmbreeScene* scene_;
    tbb::task_arena arena_;
    int width_;
    int height_;
    Eigen::Vector3f eye_;
    Eigen::Matrix3f ray_from_pixel_; ///< The ray's length along the view's axis is 1.
    embree::Setting view_setting_;
    embree::Setting shadow_setting_;
};

} // namespace bench::sensing
