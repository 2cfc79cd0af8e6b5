#pragma once

#include "common/model.hpp"

#include <shadowvol/service.hpp>

namespace demo {

/// A model, prepared and placed in a service.
struct Prop {
    /// Reads a model's file.
    static Prop read(const std::string& path, Axes axes);

    /// Adds an occluder for each instance. An error names the mesh at fault.
    void place(sv::Service& service, const sv::Pose& pose = sv::Pose::Identity(),
               std::uint64_t user_data = 0);

    std::string name;
    Model model;
    std::vector<sv::EdgeSet> edge_sets{};    ///< One for each of the model's meshes.
    std::vector<sv::OccluderId> occluders{}; ///< One for each of its instances.
    std::chrono::nanoseconds read_time{};
    std::chrono::nanoseconds build_time{};
};

} // namespace demo
