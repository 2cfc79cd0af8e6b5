// Which face a pixel shows where several lie in one plane.

#include "support/world.hpp"

#include <shadowvol/sensor.hpp>

namespace test {
namespace {

using demo::place;

template <class T>
std::vector<T> image_of(std::span<const T> image) {
    return {image.begin(), image.end()};
}

/// A camera and a sun over a plane that lies at some slant.
struct Slope {
    Slope(const sv::Pose& given, bool orthographic, int size)
        : plane(given), service(on_threads(1)),
          sensor({.width = size, .height = size, .executor = thread_executor(2)}) {
        sv::View settings = camera({2, 2.5, 6});
        settings.pose = plane * settings.pose;
        if (orthographic) {
            settings.projection = sv::Vector4d(0.3, 0.3, -0.01, 1).asDiagonal();
        }
        view = service.add_view(settings);
        sun = service.add_light(sv::Light::directional(plane.linear() * sv::Vector3d(0.3, 1, 0.2)));
    }

    sv::OccluderId add(const demo::Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity()) {
        return service.add_occluder({service.add_mesh(mesh.build()), pose});
    }

    /// Renders, and returns how many pixels show an occluder.
    std::ptrdiff_t pixels_of(sv::OccluderId occluder) {
        sensor.render(service.snapshot(), view);
        return std::ranges::count(sensor.occluders(), occluder.slot);
    }

    sv::Pose plane;
    sv::Service service;
    sv::Sensor sensor;
    sv::ViewId view;
    sv::LightId sun;
};

/// A sheet that is turned in its own coordinates, which a file has rounded to six decimals.
demo::Mesh rounded_sheet(int quads, const sv::Pose& pose) {
    demo::Mesh mesh;
    mesh.append(demo::sheet(quads), pose);
    for (sv::Vector3d& point : mesh.points) {
        point = (point * 1e6).array().round() / 1e6;
    }
    return mesh;
}

TEST(Ties, ARugShowsOnItsFloorAtAnySlantInEitherOrder) {
    Random random(1);
    for (int trial = 0; trial < 24; ++trial) {
        SCOPED_TRACE(trial);
        // The triangles are large, small and tiny on the screen, which are filled in three ways.
        const int quads = std::array{1, 6, 40}[trial % 3];
        Slope scene(place(random.vector(20), {1, 1, 1}, random.vector(3)), trial % 4 == 3, 150);
        const demo::Mesh floor =
            rounded_sheet(trial < 12 ? 1 : 30, scene.plane * place({0, 0, 0}, {5, 1, 5}));
        const sv::OccluderId rug =
            scene.add(demo::sheet(quads), scene.plane * place({0.3, 0, 0.2}, {1.5, 1, 1}));
        const std::ptrdiff_t alone = scene.pixels_of(rug);
        ASSERT_GT(alone, 300);
        sv::OccluderId top = rug;
        scene.add(floor);
        if (trial % 2 == 0) {
            const sv::Occluder same = scene.service.occluder(rug);
            top = scene.service.add_occluder(same);
            scene.service.remove(rug);
        }
        EXPECT_EQ(scene.pixels_of(top), alone);
    }
}

TEST(Ties, AWindowShowsInTheWallOfItsOwnMesh) {
    Random random(2);
    for (int trial = 0; trial < 12; ++trial) {
        SCOPED_TRACE(trial);
        Slope scene(place(random.vector(20), {1, 1, 1}, random.vector(3)), false, 90);
        std::array parts{rounded_sheet(1, scene.plane),
                         rounded_sheet(1, scene.plane * place({0, 0, 0}, {5, 1, 5}))};
        const sv::OccluderId window = scene.add(parts[0]);
        const std::ptrdiff_t alone = scene.pixels_of(window);
        scene.service.remove(window);
        const std::uint32_t first = trial % 2;
        parts[first].append(parts[1 - first]);
        scene.pixels_of(scene.add(parts[first]));
        EXPECT_EQ(
            std::ranges::count_if(scene.sensor.triangles(),
                                  [&](std::uint32_t triangle) { return triangle / 2 == first; }),
            alone);
    }
}

TEST(Ties, OfEqualsTheFirstAddedShowsWhateverIsRemoved) {
    Slope scene(place({1, 2, 3}, {1, 1, 1}, {0.3, 0.5, 0.1}), false, 90);
    const sv::OccluderId far_off = scene.add(demo::cube(), place({100, 0, 0}));
    const sv::OccluderId first = scene.add(demo::sheet(3), scene.plane);
    const std::ptrdiff_t alone = scene.pixels_of(first);
    scene.add(rounded_sheet(2, scene.plane));
    EXPECT_EQ(scene.pixels_of(first), alone);
    scene.service.remove(far_off);
    EXPECT_EQ(scene.pixels_of(first), alone);
}

TEST(Ties, KeepTheNearestDepthAndTheMaskButNotAFaceThatIsReallyBeneath) {
    for (const double below : {5e-7, 1e-4}) {
        SCOPED_TRACE(below);
        Slope scene(sv::Pose::Identity(), false, 90);
        scene.pixels_of(scene.add(demo::sheet(), place({0, 0, 0}, {5, 1, 5})));
        const std::vector depth = image_of(scene.sensor.depth());
        const std::vector mask = image_of(scene.sensor.mask());
        EXPECT_EQ(scene.pixels_of(scene.add(demo::sheet(), place({0, -below, 0}))) > 100,
                  below < 1e-6);
        for (std::size_t i = 0; i < depth.size(); ++i) {
            ASSERT_LE(scene.sensor.depth()[i], depth[i]);
        }
        EXPECT_TRUE(image_of(scene.sensor.mask()) == mask);
    }
}

} // namespace
} // namespace test
