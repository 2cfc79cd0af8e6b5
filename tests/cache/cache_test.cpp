// The volumes that a frame does not search for again.

#include "support/world.hpp"

namespace test {
namespace {

using demo::place;

std::size_t computed(SmallWorld& world) {
    return next_frame(world.service).stats().computed_silhouettes;
}

TEST(Cache, RecomputesOnlyPairsThatChanged) {
    SmallWorld world;
    const sv::OccluderId other =
        world.service.add_occluder({.mesh = world.mesh, .pose = place({2, 0, 0})});
    world.service.add_light(sv::Light::directional({0, 1, 0.2}));
    const std::uint64_t key = next_frame(world.service).volumes()[0].sides_key;
    const sv::FrameStats still = next_frame(world.service).stats();
    EXPECT_EQ(still.cached_silhouettes, 4U);
    EXPECT_EQ(still.written_bytes, 0U);

    world.service.set_pose(other, place({2, 0, 0}));
    EXPECT_EQ(computed(world), 0U);
    world.service.set_pose(other, place({2, 0, 0}, {1, 1, 1}, {0.3, 0, 0}));
    EXPECT_EQ(computed(world), 2U);
    world.service.set_pose(other, place({-2, 0, 0}, {1, 1, 1}, {0.3, 0, 0}));
    EXPECT_EQ(computed(world), 1U) << "a directional light does not see a translation";
    EXPECT_EQ(next_frame(world.service).volumes()[0].sides_key, key);
    world.service.set_light(world.light, sv::Light::point({1, 5, 0}));
    EXPECT_EQ(computed(world), 2U);
    world.service.deform(world.mesh, demo::cube().points);
    EXPECT_EQ(computed(world), 4U);
    EXPECT_EQ(computed(world), 0U);
}

TEST(Cache, GivesWayWhenUnseenVolumesFillTheBudget) {
    constexpr std::size_t budget = 20'000;
    sv::Service service(on_threads(2, {.streams = {.budget_bytes = budget}}));
    const sv::MeshId mesh = service.add_mesh(demo::sheet(200).build());
    service.add_light(sv::Light::directional({0, 1, 0}));
    const sv::ViewId view = service.add_view({});
    for (int i = 0; i < 20; ++i) {
        service.add_occluder({.mesh = mesh, .pose = place({1000.0 * i, 0, 0})});
    }
    std::size_t most_volumes = 0;
    for (int i = 0; i < 40; ++i) {
        const double x = 1000.0 * (i % 20);
        service.set_view(view, camera({x, -1, 9}, {x, -1, 0}));
        const sv::Frame frame = next_frame(service);
        const sv::DrawList& list = frame.draw_list(view, frame.lights()[0].id);
        ASSERT_EQ(list.draws.size(), 1U);
        EXPECT_EQ(frame.volumes()[list.draws[0].volume].edges.size(), 800U);
        EXPECT_LE(frame.stats().stream_bytes, budget + 3200);
        most_volumes = std::max(most_volumes, frame.volumes().size());
    }
    EXPECT_GT(most_volumes, 3U) << "nothing unseen was kept";
}

TEST(Cache, MovingTheCameraRecomputesNoSilhouette) {
    for (const sv::StreamLayout layout :
         {sv::StreamLayout::compact, sv::StreamLayout::homogeneous}) {
        SmallWorld world(on_threads(2, {.streams = {.layout = layout}}));
        const std::uint64_t key = next_frame(world.service).volumes()[0].sides_key;
        // Into the shadow, into the cube, facing away, and back.
        for (const sv::View& view : {camera({0, -3, 0.1}), camera({0, 0, 0.6}),
                                     camera({0, 2, 9}, {0, 9, 20}), camera({0, 2, 9})}) {
            world.service.set_view(world.view, view);
            const sv::Frame frame = next_frame(world.service);
            EXPECT_EQ(frame.stats().computed_silhouettes, 0U);
            EXPECT_EQ(frame.volumes()[0].sides_key, key);
            EXPECT_TRUE(is_consistent(frame));
        }
    }
}

TEST(Cache, GivesTheDrawsThatRecomputingDoes) {
    for (unsigned seed = 0; seed < 4; ++seed) {
        const auto layout = static_cast<sv::StreamLayout>(seed % 2);
        RandomWorld cached(seed, on_threads(2, {.streams = {.layout = layout}}));
        RandomWorld fresh(seed, on_threads(2, {.streams = {.layout = layout, .cache = false}}));
        const auto drawn = [](RandomWorld& world) {
            world.edit();
            return drawn_by(next_frame(world.service));
        };
        for (int step = 0; step < 60; ++step) {
            ASSERT_TRUE(drawn(cached) == drawn(fresh)) << seed << " " << step;
        }
    }
}

TEST(Cache, AVolumeIsOneSidedAgainOnceTheCameraHasPassedThrough) {
    for (const sv::StreamLayout layout :
         {sv::StreamLayout::compact, sv::StreamLayout::homogeneous}) {
        SmallWorld world(on_threads(2, {.streams = {.layout = layout}}));
        const auto doubled = [&](const sv::View& view) {
            world.service.set_view(world.view, view);
            const sv::Frame frame = next_frame(world.service);
            EXPECT_TRUE(is_consistent(frame));
            return std::pair(frame.volumes()[0].doubled_sides,
                             frame.volumes()[0].two_sided_triangles);
        };
        EXPECT_EQ(doubled(camera({0, -6, 0.1})), std::pair(0U, 0U));
        EXPECT_EQ(doubled(camera({0, 0, 0.6})), std::pair(4U, 12U));
        EXPECT_EQ(doubled(camera({0, -6, 0.1})), std::pair(0U, 0U));
    }
}

TEST(Cache, DropsACrowdOfUnseenVolumesThatFramesKeepMovingAlong) {
    sv::Service service(on_threads(2));
    const sv::MeshId mesh = service.add_mesh(demo::cube().build());
    service.add_light(sv::Light::directional({0, 1, 0}));
    const sv::OccluderId seen = service.add_occluder({mesh});
    for (int i = 0; i < 5000; ++i) {
        service.add_occluder({mesh, place({1000.0 + 3 * i, 0, 0})});
    }
    next_frame(service);
    service.add_view(camera({0, 0, 9}));
    ASSERT_EQ(next_frame(service).stats().culled_pairs, 5000U);
    for (int i = 0; i < 20; ++i) {
        ASSERT_EQ(next_frame(service).volumes().size(), 5001U);
    }
    for (int i = 1; i <= 20; ++i) {
        service.set_occluder(seen, {.mesh = mesh, .layers = i % 2 == 0 ? 1U : 0U});
        next_frame(service);
    }
    EXPECT_EQ(next_frame(service).volumes().size(), 1U);
}

/// A torus under a lamp that moves in every frame.
struct BentTorus {
    explicit BentTorus(sv::StreamLayout layout = sv::StreamLayout::compact)
        : service(on_threads(2, {.streams = {.layout = layout}})) {
        for (sv::Vector3d& point : bent) {
            point.y() += 0.4 * point.x() * point.x();
        }
        service.add_occluder({mesh});
    }

    /// Whether the sides came from a tree. A scan finds them in the order of their triangles.
    bool searches_a_tree() {
        const sv::Frame frame = step();
        return !std::ranges::is_sorted(frame.volumes()[0].edges);
    }

    sv::Frame step() {
        angle += 0.01;
        service.set_light(lamp, sv::Light::point({3 * std::cos(angle), 2, 3 * std::sin(angle)}));
        sv::Frame frame = next_frame(service);
        EXPECT_TRUE(is_consistent(frame));
        return frame;
    }

    demo::Mesh source = demo::torus(24, 12);
    std::vector<sv::Vector3d> bent = source.points;
    sv::Service service;
    sv::MeshId mesh = service.add_mesh(source.build());
    sv::LightId lamp = service.add_light({});
    double angle = 0.0;
};

TEST(Deformation, ReturnsToTheTreeInTheRestPose) {
    BentTorus torus;
    EXPECT_TRUE(torus.searches_a_tree());
    torus.service.deform(torus.mesh, torus.bent);
    EXPECT_FALSE(torus.searches_a_tree());
    torus.service.deform(torus.mesh, torus.source.points);
    EXPECT_TRUE(torus.searches_a_tree());
}

TEST(Deformation, GetsATreeOfItsOwnOnceItKeepsStill) {
    BentTorus torus;
    const auto frames_to_settle = [&] {
        torus.service.deform(torus.mesh, torus.bent);
        int frames = 0;
        while (frames < 100 && !torus.searches_a_tree()) {
            ++frames;
        }
        return frames;
    };
    EXPECT_EQ(frames_to_settle(), 33);

    const auto sorted_sides = [](const sv::Frame& frame) {
        std::vector sides(frame.volumes()[0].edges.begin(), frame.volumes()[0].edges.end());
        std::ranges::sort(sides);
        return sides;
    };
    BentTorus scanned;
    scanned.service.deform(scanned.mesh, scanned.bent);
    scanned.angle = torus.angle;
    EXPECT_EQ(sorted_sides(torus.step()), sorted_sides(scanned.step()));
    EXPECT_EQ(frames_to_settle(), 65) << "a mesh that keeps moving again should wait longer";

    BentTorus homogeneous(sv::StreamLayout::homogeneous);
    homogeneous.service.deform(homogeneous.mesh, homogeneous.bent);
    for (int i = 0; i < 36; ++i) {
        homogeneous.step();
    }
}

TEST(Deformation, ACrowdThatStopsTogetherGetsItsTreesOverSeveralFrames) {
    BentTorus crowd;
    crowd.service.deform(crowd.mesh, crowd.bent);
    for (int i = 1; i < 8; ++i) {
        const sv::MeshId mesh = crowd.service.add_mesh(crowd.source.build());
        crowd.service.deform(mesh, crowd.bent);
        crowd.service.add_occluder({mesh});
    }
    for (int step = 0; step <= 40; ++step) {
        const sv::Frame frame = crowd.step();
        const auto with_trees = std::ranges::count_if(frame.volumes(), [](const auto& volume) {
            return !std::ranges::is_sorted(volume.edges);
        });
        ASSERT_EQ(with_trees, std::max(step - 32, 0));
    }
}

TEST(Deformation, KeepsItsDetailFarFromTheRestPose) {
    const demo::Mesh torus = demo::torus(24, 12);
    const auto moved = [&](double x) {
        demo::Mesh mesh;
        mesh.append(torus, place({x, 0, 0}));
        return mesh;
    };
    for (const auto& [built_at, shown_at] : {std::pair(1e6, 0.3), {0.0, 1e9}, {1e6, 1e6 + 500}}) {
        const sv::EdgeSet edge_set = moved(built_at).build();
        const std::vector<sv::Vector3d> points = moved(shown_at).points;
        sv::Service service(on_threads(1));
        const sv::MeshId id = service.add_mesh(edge_set);
        service.add_occluder({id});
        service.add_light(sv::Light::point({shown_at + 0.7, 3, 0.2}));
        service.deform(id, points);

        const sv::Frame frame = next_frame(service);
        const sv::FrameMesh& mesh = frame.mesh(id);
        const bool near = std::abs(shown_at - built_at) < 1000;
        EXPECT_EQ(mesh.edge_set.origin() == edge_set.origin(), near);
        for (std::size_t i = 0; i < points.size(); ++i) {
            const sv::Vector3f& point = mesh.points[edge_set.vertex_points()[i]];
            ASSERT_LT((mesh.edge_set.origin() + point.cast<double>() - points[i]).norm(),
                      near ? 1e-4 : 1e-6);
        }
        EXPECT_TRUE(is_consistent(frame));
        const sv::MeshId again = service.add_mesh(mesh.edge_set);
        EXPECT_EQ(next_frame(service).mesh(again).edge_set.origin(), edge_set.origin());
    }
}

} // namespace
} // namespace test
