// What a sensor promises besides right shadows. None of these needs the referee.

#include "support/allocations.hpp"
#include "support/world.hpp"

#include <shadowvol/sensor.hpp>

#include <cfenv>
#include <thread>

namespace test {
namespace {

using demo::place;
using enum sv::ErrorCode;

constexpr int width = 203;
constexpr int height = 150;
constexpr std::size_t pixels = std::size_t{width} * height;

sv::SensorConfig sized(int threads = 2, sv::InstructionSet set = sv::InstructionSet::automatic) {
    return {.width = width,
            .height = height,
            .executor = thread_executor(threads),
            .instruction_set = set};
}

template <class T>
std::vector<T> copy_of(std::span<const T> image) {
    return {image.begin(), image.end()};
}

/// FNV-1a over every image.
std::uint64_t hash_of_images(const sv::Sensor& sensor) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const auto bytes :
         {as_bytes(sensor.mask()), as_bytes(sensor.depth()), as_bytes(sensor.normals()),
          as_bytes(sensor.occluders()), as_bytes(sensor.triangles())}) {
        for (const std::byte byte : bytes) {
            hash = (hash ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
        }
    }
    return hash;
}

/// Dirty meshes large and small over a floor, with a proxy and a deformed one, under three lights.
struct Yard {
    explicit Yard(unsigned seed = 1) : service(on_threads(2)), random(seed) {
        service.add_occluder(
            {service.add_mesh(demo::sheet().build()), place({0, -2, 0}, {9, 1, 9})});
        ring = service.add_mesh(ring_mesh.build());
        moving.push_back(service.add_occluder({ring, random.pose(1)}));
        for (int i = 0; i < 12; ++i) {
            moving.push_back(
                service.add_occluder({.mesh = service.add_mesh(random.dirty_mesh().build()),
                                      .pose = random.pose(3).scale(i % 2 == 0 ? 0.2 : 1.0),
                                      .in_depth_buffer = i != 3}));
        }
        service.add_light(sv::Light::directional({-0.5, 1, 0.3}));
        service.add_light(sv::Light::point({1, 3, 1}, 6));
        service.add_light(sv::Light::spot({0, 6, -3}, {0, -1, 0.5}, 0.5));
        view = service.add_view(camera({3, 4, 7}));
    }

    sv::Frame step() {
        for (sv::Vector3d& point : ring_mesh.points) {
            point.y() += 0.01 * point.x() * point.x();
        }
        service.deform(ring, ring_mesh.points);
        return next_frame(service);
    }

    sv::Service service;
    Random random;
    demo::Mesh ring_mesh = demo::torus(150, 60);
    sv::MeshId ring;
    std::vector<sv::OccluderId> moving;
    sv::ViewId view;
};

/// From 5 above a floor that fills the view, which is 10 units high there.
struct Overhead {
    Overhead() : service(on_threads(2)) {
        sheet = service.add_mesh(demo::sheet().build());
        floor = service.add_occluder({sheet, place({0, 0, 0}, {20, 1, 20})});
        settings = {.pose = sv::look_at({0, 5, 0}, {0, 0, 0}, {0, 0, -1}),
                    .projection = sv::perspective(
                        {.fov_y = std::numbers::pi / 2, .aspect = 1.0 * width / height})};
        view = service.add_view(settings);
    }

    /// The area of floor that a light's bit is set on.
    double lit_area(sv::LightId light) {
        sensor.render(next_frame(service), view);
        const auto words = sensor.mask().subspan(light.slot / 32 * pixels, pixels);
        const auto lit = std::count_if(words.begin(), words.end(), [&](std::uint32_t word) {
            return (word >> light.slot % 32 & 1U) != 0;
        });
        return static_cast<double>(lit) * 100 / (height * height);
    }

    static constexpr double whole_area = 100.0 * width / height;
    sv::Service service;
    sv::Sensor sensor{sized()};
    sv::MeshId sheet;
    sv::OccluderId floor;
    sv::View settings;
    sv::ViewId view;
};

TEST(Sensor, GivesEachPixelsDepthNormalOccluderAndSourceTriangle) {
    // Degenerate and repeated triangles come first, so that kept ones are renumbered.
    demo::Mesh mesh = Random(2).flipped(demo::torus(20, 9), 0.4);
    mesh.indices.insert(mesh.indices.begin(),
                        {0, 0, 1, mesh.indices[0], mesh.indices[1], mesh.indices[2]});
    const std::array poses{place({-1, 0, 0}, {-1, 2, 1}, {0.7, 0.2, 0}), place({1.5, 0.5, -1})};
    sv::Service service(on_threads(2));
    const sv::MeshId id = service.add_mesh(mesh.build());
    service.remove(service.add_occluder({id}));
    for (const sv::Pose& pose : poses) {
        service.add_occluder({id, pose});
    }
    const sv::View view = camera({1, 3, 6});
    const sv::ViewId eye = service.add_view(view);
    sv::Sensor sensor(sized());
    sensor.render(next_frame(service), eye);

    std::size_t sky = 0;
    for (std::size_t i = 0; i < pixels; ++i) {
        if (sensor.occluders()[i] == sv::Sensor::no_surface) {
            ++sky;
            ASSERT_EQ(sensor.triangles()[i], sv::Sensor::no_surface);
            ASSERT_EQ(sensor.depth()[i], INFINITY);
            ASSERT_TRUE(sensor.normals()[i].isZero(0));
            continue;
        }
        const Eigen::Array2d device = (Eigen::Array2i(i % width, i / width).cast<double>() + 0.5) /
                                          Eigen::Array2d(width, height) * 2 -
                                      1;
        const sv::Vector3d ray(device.x() / view.projection(0, 0),
                               device.y() / view.projection(1, 1), -1);
        const sv::Vector3d point = view.pose * (ray * sensor.depth()[i]);
        std::array<sv::Vector3d, 3> to{};
        for (std::size_t c = 0; c < 3; ++c) {
            to[c] = poses.at(sensor.occluders()[i]) *
                        mesh.points[mesh.indices.at(3 * std::size_t{sensor.triangles()[i]} + c)] -
                    point;
        }
        // The point is in the triangle if the three that it makes with the edges add up to it.
        const sv::Vector3d area = (to[1] - to[0]).cross(to[2] - to[0]);
        ASSERT_NEAR(to[0].cross(to[1]).norm() + to[1].cross(to[2]).norm() +
                        to[2].cross(to[0]).norm(),
                    area.norm(), 1e-4);
        const sv::Vector3d normal = sensor.normals()[i].cast<double>();
        ASSERT_NEAR(std::abs(normal.dot(area.normalized())), 1.0, 1e-5);
        ASSERT_LE(normal.dot(view.pose.linear() * ray), 1e-5);
    }
    EXPECT_GT(sky, pixels / 4);
    EXPECT_LT(sky, pixels - 2'000);

    sensor.render(next_frame(service), eye, copy_of(sensor.depth()));
    EXPECT_TRUE(sensor.depth().empty() && sensor.normals().empty() && sensor.occluders().empty() &&
                sensor.triangles().empty());
}

TEST(Sensor, FindsTheDepthOfAHugeFloorWhoseCornerIsOnTheHorizon) {
    sv::Service service(on_threads(1));
    service.add_occluder(
        {service.add_mesh(demo::sheet().build()), place({0, 0, 0}, {5e4, 1, 5e4})});
    const sv::View view = camera({0.2, 0.3, 0.4});
    const sv::ViewId eye = service.add_view(view);
    sv::Sensor sensor({.width = 65, .height = 49, .executor = thread_executor(1)});
    sensor.render(next_frame(service), eye);
    EXPECT_NEAR(sensor.depth()[65 * 49 / 2], view.pose.translation().norm(), 1e-6);
}

TEST(Sensor, KeepsTheNearestOfManyLayersDrawnFromTheBack) {
    // Each sheet wins every pixel from the last, with more triangles than a block can describe.
    Overhead scene;
    const sv::MeshId fine = scene.service.add_mesh(demo::sheet(60).build());
    sv::OccluderId top;
    for (int i = 1; i <= 6; ++i) {
        top = scene.service.add_occluder({fine, place({0, 0.1 * i, 0}, {2, 1, 2})});
    }
    scene.sensor.render(next_frame(scene.service), scene.view);
    for (std::size_t i = 0; i < pixels; ++i) {
        const bool on_top = scene.sensor.occluders()[i] == top.slot;
        ASSERT_TRUE(on_top || scene.sensor.occluders()[i] == scene.floor.slot);
        ASSERT_NEAR(scene.sensor.depth()[i], on_top ? 4.4 : 5.0, 1e-5);
    }
    EXPECT_EQ(scene.sensor.occluders()[pixels / 2 + width / 2], top.slot);
}

TEST(Sensor, EndsAtALightsRangeAndCone) {
    Overhead scene;
    constexpr double pi = std::numbers::pi;
    const auto area_under = [&](const sv::Light& light) {
        return scene.lit_area(scene.service.add_light(light));
    };
    EXPECT_NEAR(area_under(sv::Light::point({1, 4, 0}, 5)), 9 * pi, 0.3);
    EXPECT_NEAR(area_under(sv::Light::spot({0, 2, 1}, {0, -1, 0}, pi / 4)), 4 * pi, 0.2);
    EXPECT_NEAR(area_under(sv::Light::spot({0, 2, 1}, {0, 1, 0}, 3 * pi / 4)),
                Overhead::whole_area - 4 * pi, 0.2);
    EXPECT_NEAR(area_under(sv::Light::spot({0, 2000, 0}, {0, -1, 0}, 1e-3)), 4 * pi, 0.2);
    EXPECT_EQ(area_under(sv::Light::point({100, 4, 0}, 5)), 0);
}

TEST(Sensor, GivesEachLightTheBitOfItsSlot) {
    Overhead scene;
    scene.service.add_occluder({.mesh = scene.sheet, .pose = place({0, 6, 0})});
    std::vector<sv::LightId> lights(70);
    for (std::size_t i = 0; i < lights.size(); ++i) {
        lights[i] =
            scene.service.add_light(sv::Light::point({0, 9.0 + 0.1 * static_cast<double>(i), 0}));
    }
    for (std::size_t i = 1; i < 66; ++i) {
        if (i != 31) {
            scene.service.remove(lights[i]); // All of the second layer goes.
        }
    }
    for (const std::size_t i : {0, 31, 66, 69}) {
        const double above = 9.0 + 0.1 * static_cast<double>(i);
        EXPECT_NEAR(scene.lit_area(lights[i]),
                    Overhead::whole_area - std::pow(2 * above / (above - 6), 2), 0.7);
    }
    EXPECT_EQ(scene.sensor.mask().size(), 3 * pixels);
    EXPECT_EQ(scene.lit_area(lights[40]), 0);
}

TEST(Sensor, HonoursLayersAndProxies) {
    Overhead scene;
    sv::Light sun = sv::Light::directional({0, 1, 0});
    sun.layers = 1;
    const sv::LightId light = scene.service.add_light(sun);
    scene.settings.layers = 3;
    scene.service.set_view(scene.view, scene.settings);
    const sv::OccluderId roof = scene.service.add_occluder({scene.sheet});
    const auto expect_roof = [&](std::uint32_t layers, bool drawn, bool seen, double shadow) {
        scene.service.set_occluder(roof, {scene.sheet, place({2, 1, 0}), layers, drawn});
        EXPECT_NEAR(scene.lit_area(light), Overhead::whole_area - shadow, 0.3);
        const auto occluders = scene.sensor.occluders();
        EXPECT_EQ(std::count(occluders.begin(), occluders.end(), roof.slot) > 0, seen);
    };
    expect_roof(1, true, true, 0.5);
    expect_roof(1, false, false, 4);
    expect_roof(2, true, true, 0);
    expect_roof(4, true, false, 0);
}

TEST(Sensor, TakesZeroOrInfinityForTheSkyAndWindowDepthsOfEveryConvention) {
    using enum sv::DepthConvention;
    Yard yard;
    sv::Sensor sensor(sized());
    for (const sv::DepthConvention depth :
         {minus_one_to_one, zero_to_one, one_to_zero, one_to_minus_one}) {
        sv::View view = camera({3, 4, 7});
        view.depth = depth;
        view.projection =
            sv::perspective({.aspect = 4.0 / 3.0, .z_near = 0.5, .z_far = 14, .depth = depth});
        yard.service.set_view(yard.view, view);
        const sv::Frame frame = yard.step();
        sensor.render(frame, yard.view);
        const std::vector<std::uint32_t> expected = copy_of(sensor.mask());
        const std::vector<float> linear = copy_of(sensor.depth());
        std::vector<float> zeros = linear;
        std::replace(zeros.begin(), zeros.end(), INFINITY, 0.0F);
        ASSERT_NE(zeros, linear);
        std::vector<float> window;
        for (const float distance : linear) {
            const double z =
                (view.projection * Eigen::Vector4d(0, 0, -std::min(distance, 14.0F), 1))
                    .hnormalized()
                    .z();
            const double stored = depth == zero_to_one || depth == one_to_zero ? z : 0.5 * z + 0.5;
            window.push_back(
                static_cast<float>(std::abs(std::round(stored * 0xffffff)) / 0xffffff));
        }
        for (const auto& [image, encoding] : {std::pair(linear, sv::DepthEncoding::linear),
                                              {zeros, sv::DepthEncoding::linear},
                                              {window, sv::DepthEncoding::window}}) {
            sensor.render(frame, yard.view, image, encoding);
            std::size_t differing = 0;
            for (std::size_t i = 0; i < pixels; ++i) {
                differing += sensor.mask()[i] != expected[i] ? 1 : 0;
                ASSERT_TRUE(zeros[i] != 0.0F || sensor.mask()[i] == 0) << "the sky is lit";
            }
            // The bias is in steps of depth, so a coarser one moves a few pixels at shadows' edges.
            EXPECT_LE(differing, encoding == sv::DepthEncoding::window ? pixels / 2000 : 5);
        }
    }
}

TEST(Sensor, TakesALinearDepthAtOrBeyondTheFarPlaneForTheSky) {
    Overhead scene;
    scene.service.remove(scene.floor);
    scene.service.add_light(sv::Light::directional({0, 1, 0}));
    sv::Matrix4d box = sv::Vector4d(1, 1, -2 / 30.7, 1).asDiagonal();
    box(2, 3) = -1;
    for (const sv::Matrix4d& projection : {sv::perspective({.z_near = 0.01, .z_far = 30.7}), box}) {
        scene.settings.projection = projection;
        scene.service.set_view(scene.view, scene.settings);
        for (const float depth : {30.69F, std::nextafter(30.7F, 0.0F), 30.7F, 31.0F}) {
            scene.sensor.render(scene.service.snapshot(), scene.view, std::vector(pixels, depth));
            EXPECT_EQ(std::ranges::count(scene.sensor.mask(), 1U), depth == 30.69F ? pixels : 0)
                << depth;
        }
    }
}

TEST(Sensor, GivesTheSameBitsAtAnyThreadCountInstructionSetAndFloatMode) {
    for (unsigned seed = 1; seed <= 3; ++seed) {
        Yard yard(seed);
        const sv::Frame frame = yard.step();
        sv::Sensor plain(sized(1, sv::InstructionSet::baseline));
        plain.render(frame, yard.view);
        const std::uint64_t expected = hash_of_images(plain);
        for (const sv::InstructionSet set : instruction_sets()) {
            for (const int threads : {1, 5}) {
                sv::Sensor sensor(sized(threads, set));
                std::fesetround(threads == 1 ? FE_UPWARD : FE_TONEAREST);
                sensor.render(frame, yard.view);
                std::fesetround(FE_TONEAREST);
                EXPECT_EQ(hash_of_images(sensor), expected)
                    << sv::to_string(set) << ", " << threads << " threads";
            }
        }
    }
}

TEST(Sensor, ManyMayReadOneFrameAtOnce) {
    Yard yard;
    const sv::Frame frame = yard.step();
    std::array<std::uint64_t, 4> hashes{};
    const auto render = [&](std::uint64_t& hash) {
        sv::Sensor sensor(sized());
        sensor.render(frame, yard.view);
        hash = hash_of_images(sensor);
    };
    {
        // They also race to build the meshes' trees.
        std::array<std::jthread, 3> threads;
        for (std::size_t i = 0; i < threads.size(); ++i) {
            threads[i] = std::jthread(render, std::ref(hashes[i]));
        }
    }
    render(hashes.back());
    EXPECT_EQ(std::count(hashes.begin(), hashes.end(), hashes.back()), 4);
}

TEST(Sensor, FollowsAMeshAsItDeformsAndComesToRest) {
    Overhead scene;
    const sv::LightId light = scene.service.add_light(sv::Light::directional({0, 1, 0}));
    const demo::Mesh rest = demo::sheet(5);
    const sv::MeshId mesh = scene.service.add_mesh(rest.build());
    scene.service.add_occluder({.mesh = mesh, .pose = place({0, 1, 0}), .in_depth_buffer = false});
    for (const double scale : {1.0, 2.0, 3.0, 1.0}) {
        demo::Mesh grown;
        grown.append(rest, place({0, 0, 0}, {scale, 1, 1}));
        scene.service.deform(mesh, grown.points);
        EXPECT_NEAR(scene.lit_area(light), Overhead::whole_area - 4 * scale, 0.3);
    }
}

TEST(Sensor, SteadyRenderAllocatesNothing) {
    Yard yard;
    // Each frame buffer has a BVH of its own, which its first reader makes room for.
    for (int buffer = 0; buffer < 3; ++buffer) {
        sv::Sensor(sized(1)).render(yard.step(), yard.view);
    }
    sv::Sensor sensor(sized(3));
    std::vector<float> depth;
    for (int step = 0; step < 8; ++step) {
        for (const sv::OccluderId id : yard.moving) {
            yard.service.set_pose(id, place({0, 0, 0}, {1, 1, 1}, {0, 0.02, 0}) *
                                          yard.service.occluder(id).pose);
        }
        const sv::Frame frame = yard.step();
        const std::size_t before = allocation_count();
        sensor.render(frame, yard.view);
        depth.assign(sensor.depth().begin(), sensor.depth().end());
        sensor.render(frame, yard.view, depth);
        EXPECT_EQ(allocation_count() > before, step == 0) << "step " << step;
    }
}

TEST(Sensor, ASecondOneAllocatesOnlyItsImages) {
    Yard yard;
    const sv::Frame frame = yard.service.snapshot();
    sv::Sensor first(sized(1));
    first.render(frame, yard.view);
    sv::Sensor second(sized(1));
    const std::size_t before = allocation_count();
    second.render(frame, yard.view);
    EXPECT_LE(allocation_count() - before, 6U); // Five images, and the list of the lights' own.
}

TEST(Sensor, RendersAnEmptySceneAndOnePixel) {
    sv::Service service(on_threads(1));
    const sv::ViewId view = service.add_view(camera({0, 5, 0}));
    sv::Sensor sensor({.width = 1, .height = 1, .executor = thread_executor(1)});
    EXPECT_TRUE(sensor.mask().empty());
    sensor.render(next_frame(service), view);
    EXPECT_EQ(copy_of(sensor.mask()), std::vector{0U});
    service.add_light(sv::Light::point({1, 3, 0}));
    service.add_occluder({service.add_mesh({})});
    sensor.render(next_frame(service), view, std::vector{5.0F});
    EXPECT_EQ(copy_of(sensor.mask()), std::vector{1U});
}

TEST(Sensor, RefusesBadDepthAndKeepsItsImages) {
    Yard yard;
    const sv::Frame frame = yard.step();
    sv::Sensor sensor(sized());
    sensor.render(frame, yard.view);
    const std::uint64_t before = hash_of_images(sensor);
    const auto with = [&](float value, sv::DepthEncoding encoding = sv::DepthEncoding::linear) {
        return [&, value, encoding] {
            std::vector<float> depth(pixels, 0.5F);
            depth.back() = value;
            sensor.render(frame, yard.view, depth, encoding);
        };
    };
    EXPECT_TRUE(throws(invalid_argument, {"nan", "column 202", "row 149"}, with(NAN)));
    EXPECT_TRUE(throws(invalid_argument, {"-2", "distance"}, with(-2)));
    EXPECT_TRUE(throws(invalid_argument, {"7", "DepthEncoding::linear"},
                       with(7, sv::DepthEncoding::window)));
    EXPECT_TRUE(throws(invalid_argument, {"encoding"}, with(1, static_cast<sv::DepthEncoding>(2))));
    EXPECT_TRUE(throws(invalid_argument, {"holds 0", "203x150"},
                       [&] { sensor.render(frame, yard.view, {}); }));
    EXPECT_TRUE(throws(invalid_handle, {"view"}, [&] { sensor.render(frame, {}); }));
    EXPECT_TRUE(throws(invalid_handle, {"frame"}, [&] { sensor.render({}, yard.view); }));
    EXPECT_EQ(hash_of_images(sensor), before);
}

// So many sides to a pixel make the sensor use their triangles.
TEST(Sensor, LongThinBarsDoNotShadeTheirOwnTops) {
    const sv::Pose turn = place({0, 0, 0}, {1, 1, 1}, {0.4, 0.2, 0.9});
    demo::Mesh bars;
    for (int i = -1500; i < 1500; ++i) {
        bars.append(demo::cube(), turn * place({0.003 * i, 0, 0}, {0.001, 0.001, 2.5}));
    }
    sv::Service service(on_threads(1));
    service.add_occluder({.mesh = service.add_mesh(bars.build())});
    service.add_light(sv::Light::directional(turn * sv::Vector3d(0.9, 0.5, 0.43)));
    const sv::ViewId view = service.add_view(camera(turn * sv::Vector3d(0, 13, 0.1)));
    sv::Sensor sensor(sized(1));
    sensor.render(next_frame(service), view);
    int tops = 0;
    int dark = 0;
    for (std::size_t i = 0; i < pixels; ++i) {
        const bool top = sensor.normals()[i].cast<double>().dot(turn.linear().col(1)) > 0.9;
        tops += top ? 1 : 0;
        dark += top && sensor.mask()[i] == 0 ? 1 : 0;
    }
    EXPECT_GT(tops, 1000);
    EXPECT_LT(dark, tops / 200); // A pixel within rounding of an edge may be on either face.
}

TEST(Sensor, RecoversFromEveryFailedAllocation) {
    bool failed = true;
    std::uint64_t expected = 0;
    for (std::size_t nth = 0; failed; ++nth) {
        SmallWorld world(on_threads(1));
        const sv::Frame frame = next_frame(world.service);
        sv::Sensor sensor(sized(1));
        fail_allocation(nth);
        try {
            sensor.render(frame, world.view);
            failed = fail_allocation(0) || nth == 0;
        } catch (const sv::Error& error) {
            EXPECT_EQ(error.code(), out_of_memory);
        }
        sensor.render(frame, world.view);
        expected = nth == 0 ? hash_of_images(sensor) : expected;
        ASSERT_EQ(hash_of_images(sensor), expected);
        EXPECT_TRUE(failed || nth > 10);
    }
}

} // namespace
} // namespace test
