#pragma once

// The three kinds of scene on which the whole time to a shadow is measured.

#include "bench.hpp"

namespace bench {

/// Meshes, instances, lights and a camera. Something in it moves every shadow at every step.
struct Scene {
    struct Instance {
        std::size_t mesh;
        std::function<sv::Pose(std::size_t step)> pose;
    };

    std::vector<const Subject*> meshes;
    std::vector<Instance> instances;
    std::function<std::vector<sv::Light>(std::size_t step)> lights{}; ///< The sun is the first.
    sv::Pose camera = sv::Pose::Identity();
    sv::Lens lens{};
    Eigen::AlignedBox3d receivers{};

    [[nodiscard]] sv::View view(int width, int height) const;
    [[nodiscard]] std::vector<sv::Pose> poses(std::size_t step) const;
};

inline const std::vector<std::string> scene_kinds{"close", "field", "terrain"};

/// Follows a kind to name the same view of a scene that no shortcut could have been fitted to. It
/// is turned off the axes and resized, and its meshes are turned in their own coordinates, holed
/// and shuffled.
inline const std::string disturbed = "-disturbed";

/// One of scene_kinds, or "foliage", and perhaps `disturbed`.
Scene make_scene(const std::string& kind);
/// The field, with another number of models on as much more ground.
Scene make_field(std::size_t models);

/// A service that holds a scene and its view.
struct StagedScene {
    StagedScene(const Scene& scene, int width, int height, const sv::ServiceConfig& config = {});

    /// Sets every pose and light.
    void move(std::span<const sv::Pose> poses, std::span<const sv::Light> new_lights);
    /// The same, and returns their frame, with its volumes built.
    sv::Frame frame(std::span<const sv::Pose> poses, std::span<const sv::Light> new_lights);
    /// The same, and returns their snapshot.
    sv::Frame snapshot(std::span<const sv::Pose> poses, std::span<const sv::Light> new_lights);

    sv::Service service;
    sv::ViewId view;
    std::vector<sv::MeshId> meshes;
    std::vector<sv::OccluderId> occluders;
    std::vector<sv::LightId> lights;
};

} // namespace bench
