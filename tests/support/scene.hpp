#pragma once

#include "common/shapes.hpp"

#include <shadowvol/scene.hpp>

namespace test {

namespace sv = shadowvol;

struct Object {
    demo::Mesh mesh;
    sv::Pose pose = sv::Pose::Identity();
    bool drawn = true;
    bool casts = true;
    double weld_distance = 0.0;
    /// If set, the edge set is built from these points, then deformed to the mesh's.
    std::vector<sv::Vector3d> rest{};
};

/// What both the library and the referee are shown.
struct Scene {
    std::vector<Object> objects;
    sv::View view;
    int width = 640;
    int height = 480;
};

} // namespace test
