// c++ -std=c++20 minimal.cpp $(pkg-config --cflags --libs shadowvol-gl)
#include <shadowvol/gl.hpp>

#include <algorithm>
#include <iostream>

namespace sv = shadowvol;

int main() {
    // One open square, used as the floor and as a tile that hovers above it.
    const std::vector<float> corners{-1, 0, -1, 1, 0, -1, 1, 0, 1, -1, 0, 1};
    const std::vector<std::uint16_t> triangles{0, 2, 1, 0, 3, 2};
    sv::Service service;
    const sv::MeshId square =
        service.add_mesh(sv::EdgeSet::build({.positions = corners, .indices = triangles}));
    service.add_occluder({.mesh = square, .pose = sv::Pose(Eigen::Scaling(20.0))});
    service.add_occluder({.mesh = square, .pose = sv::Pose(Eigen::Translation3d(0, 2, 0))});
    service.add_light(sv::Light::directional({1, 1, 0}));
    const sv::ViewId view = service.add_view(
        {.pose = sv::look_at({0, 9, 5}, {0, 0, 0}), .projection = sv::perspective({})});
    service.submit(); // The jobs run on other threads.

    const std::unique_ptr<sv::gl::Context> context = sv::gl::headless_context();
    context->make_current();
    sv::gl::StencilPass pass;
    sv::gl::ShadowMask mask(256, 256);
    mask.draw(pass, service.frames().acquire(), view);
    mask.start_read();
    const std::span<const std::uint32_t> pixels = mask.finish_read(); // A bit for each light.
    std::cout << std::count(pixels.begin(), pixels.end(), 0U) << " pixels are in shadow\n";
}
