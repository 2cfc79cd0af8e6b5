#pragma once

#include "common/model.hpp"
#include "render/options.hpp"

#include <shadowvol/service.hpp>

namespace render {

namespace sv = shadowvol;

/// A model, prepared and placed in a service.
struct Prop {
    std::string name;
    demo::Model model;
    std::vector<sv::EdgeSet> edge_sets{}; ///< One for each of the model's meshes.
    std::chrono::nanoseconds read_time{};
    std::chrono::nanoseconds build_time{};
};

/// Fills a service with the models or the built-in scene, a ground and lights.
class Stage {
public:
    Stage(const Options& options, sv::Service& service);

    [[nodiscard]] const std::vector<Prop>& props() const { return props_; }
    /// The camera that the options ask for, framing the scene where they are silent.
    [[nodiscard]] sv::View view(sv::DepthConvention depth) const;

private:
    void add_prop(Prop prop, sv::Service& service);
    void add_lights(sv::Service& service) const;

    const Options* options_;
    std::vector<Prop> props_;
    Eigen::AlignedBox3d bounds_;
    double radius_ = 1.0;
};

} // namespace render
