#pragma once

#include "common/shapes.hpp"

#include <shadowvol/service.hpp>

namespace sandbox {

namespace sv = shadowvol;

/// Rigid bodies, a cloth and lights, stepped by Bullet and mirrored into a service.
class World {
public:
    static constexpr double step_seconds = 1.0 / 60.0;

    /// Every fourth body has the shape `model`.
    World(sv::Service& service, const demo::Mesh& model, int bodies);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    /// Advances by step_seconds, and gives the service the new poses, points and lights.
    void step();

    /// A box that nothing leaves.
    [[nodiscard]] static Eigen::AlignedBox3d bounds();
    /// Everything as one mesh, straight from the physics.
    [[nodiscard]] demo::Mesh flattened() const;
    [[nodiscard]] std::vector<sv::Light> lights() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace sandbox
