// A render asks whether to stop after so many leaves that it draws, and after so many rays. So the
// number of times that it asks measures its work, without a clock.

#include "support/world.hpp"

#include <shadowvol/sensor.hpp>

namespace test {
namespace {

/// A camera five units up the z axis.
struct Studio {
    explicit Studio(int size)
        : service(on_threads(1)), view(service.add_view(camera({0, 0, 5}))),
          sensor({.width = size, .height = size, .executor = thread_executor(1)}) {}

    void add(const demo::Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity()) {
        service.add_occluder({service.add_mesh(mesh.build()), pose});
    }

    template <class... Depth>
    int checks(const Depth&... depth) {
        const sv::Frame frame = service.snapshot();
        sensor.render(frame, view, depth...); // This builds the BVHs.
        int asked = 0;
        const sv::CancelWhen never([&] { return ++asked < 0; });
        sensor.render(frame, view, depth...);
        return asked;
    }

    sv::Service service;
    sv::ViewId view;
    sv::Sensor sensor;
};

/// The box of each covers the image, and none hides another.
demo::Mesh diagonal_slats(std::uint32_t count) {
    demo::Mesh mesh;
    for (std::uint32_t i = 0; i < count; ++i) {
        const double z = 1e-5 * i;
        mesh.points.insert(mesh.points.end(), {{-9, -8, z}, {9, 9, z}, {9, 8.9999, z}});
        mesh.indices.insert(mesh.indices.end(), {3 * i, 3 * i + 1, 3 * i + 2});
    }
    return mesh;
}

TEST(Shortcuts, ALongJobCanBeCancelledAndHiddenLeavesAreNotDrawn) {
    const demo::Mesh slats = diagonal_slats(20'000);
    Studio open(8); // It is one job.
    Studio walled(8);
    walled.add(demo::cube(), demo::place({0, 0, 2}, {9, 9, 1}));
    const int idle = walled.checks();
    open.add(slats);
    walled.add(slats);
    EXPECT_GE(open.checks(), idle + 4);
    EXPECT_EQ(walled.checks(), idle);
}

TEST(Shortcuts, LeavesBetweenPixelsAreNotDrawn) {
    Studio studio(8);
    studio.add(demo::cube(), demo::place({0, 0, -9}));
    const int idle = studio.checks();
    studio.add(demo::sheet(100), demo::place({0, 0, 0}, {2, 1, 2}, {1.5, 0, 0}));
    EXPECT_EQ(studio.checks(), idle);
    EXPECT_GT(std::ranges::count(studio.sensor.occluders(), 1U), 9);
}

TEST(Shortcuts, AFaceThatIsTurnedAwayNeedsNoRay) {
    Studio studio(64);
    const sv::MeshId ball = studio.service.add_mesh(demo::sphere(12).build());
    for (int row = -5; row <= 5; ++row) {
        for (int column = -5; column <= 5; ++column) {
            studio.service.add_occluder(
                {ball, demo::place({0.4 * column, 0.4 * row, 0}, {0.19, 0.19, 0.19})});
        }
    }
    studio.service.add_light(sv::Light::directional({0, 0, -1}));
    const int with_normals = studio.checks();
    const std::vector depth(studio.sensor.depth().begin(), studio.sensor.depth().end());
    EXPECT_GT(studio.checks(depth), with_normals + 15);
}

} // namespace
} // namespace test
