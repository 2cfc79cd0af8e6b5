#pragma once

#include "common/model.hpp"

#include <shadowvol/service.hpp>

namespace demo {

/// A model, prepared and placed in a service.
struct Prop {
    /// Reads a model's file.
    static Prop read(const std::string& path, Axes axes, Detail detail = Detail::shape);

    /// Adds an occluder for each instance. An error names the mesh at fault. `plain` is its
    /// material, but for any colours that the model has of its own.
    void place(sv::Service& service, const sv::Pose& pose = sv::Pose::Identity(),
               const sv::Material& plain = {});

    std::string name;
    Model model;
    std::vector<sv::EdgeSet> edge_sets{};    ///< One for each of the model's meshes.
    std::vector<sv::OccluderId> occluders{}; ///< One for each of its instances.
    std::chrono::nanoseconds read_time{};
    std::chrono::nanoseconds build_time{};
};

} // namespace demo
