#pragma once

#include "common/prop.hpp"
#include "render/options.hpp"

namespace render {

namespace sv = shadowvol;
using demo::Prop;

/// Fills a service with the models or the built-in scene, a ground and lights. All are turned so
/// that +Y is up in the service.
class Stage {
public:
    Stage(const Options& options, sv::Service& service);

    [[nodiscard]] const std::vector<Prop>& props() const { return props_; }
    /// Whether every mesh is flat, opaque and of one colour, which is all that a Painter shows.
    [[nodiscard]] bool is_plain() const;
    /// The camera that the options ask for, framing the scene where they are silent.
    [[nodiscard]] sv::View view(sv::DepthConvention depth) const;

private:
    void add_lights(sv::Service& service) const;

    const Options* options_;
    std::vector<Prop> props_;
    sv::Pose upright_; ///< From the files' coordinates to the service's.
    Eigen::AlignedBox3d bounds_;
    double radius_ = 1.0;
};

} // namespace render
