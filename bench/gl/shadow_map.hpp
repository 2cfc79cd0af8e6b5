#pragma once

#include "common/gl_tools.hpp"
#include "scenes.hpp"

#include <deque>

namespace bench {

/// What a ShadowMask gives, by one plain 2048x2048 shadow map a light, with a slope bias and no
/// filter. Point lights must be above the scene.
class ShadowMap {
public:
    /// Maps are fitted to the surfaces in `depth`, a linear depth image of the view.
    ShadowMap(const Scene& scene, int width, int height, std::span<const float> depth);
    ShadowMap(const ShadowMap&) = delete;
    ShadowMap& operator=(const ShadowMap&) = delete;
    ~ShadowMap();

    /// The matrix from the world to a light's map.
    [[nodiscard]] sv::Matrix4d fit(const sv::Light& light) const;
    /// A word a pixel, with a bit for each of up to eight lights.
    std::span<const std::uint32_t> draw(std::span<const sv::Pose> poses,
                                        std::span<const sv::Matrix4d> lights);

private:
    void draw_depth(const sv::Matrix4d& clip_from_world, std::span<const sv::Pose> poses) const;

    const Scene* scene_;
    sv::Matrix4d clip_from_world_;
    std::vector<sv::Vector3d> seen_;
    std::deque<demo::Geometry> meshes_;
    demo::Geometry screen_;
    demo::Program depth_program_;
    demo::Program test_program_;
    demo::Framebuffer camera_;
    demo::Framebuffer map_;
    demo::Framebuffer result_;
    GLuint sampler_ = 0;
    int width_;
    int height_;
    std::vector<std::uint32_t> words_;
};

} // namespace bench
