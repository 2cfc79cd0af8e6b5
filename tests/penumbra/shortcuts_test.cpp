// That the work which a point can be spared is spared. The other files here check the results.

#include "penumbra/edge_gatherer.hpp"
#include "penumbra/sampler.hpp"

namespace test::penumbra_shortcuts {
namespace {

namespace soft = sv::detail::penumbra;

struct Work {
    bool eclipsed;
    std::size_t casters, edges, touching;
};

Work work_for(SampledScene& scene, const sv::Light& light, const sv::Vector3d& point) {
    const sv::LightId id = scene.service.add_light(light);
    const sv::Frame frame = scene.service.snapshot();
    const soft::Casters& casters = soft::Casters::of(frame, frame.light(id));
    const soft::Batch batch{.points = {},
                            .origin = casters.space().from_world(point),
                            .active = 1,
                            .box = Eigen::AlignedBox3f(Eigen::Vector3f::Zero())};
    soft::Gathered found;
    soft::EdgeGatherer gatherer(sv::InstructionSet::automatic);
    EXPECT_TRUE(gatherer.gather({&casters, sv::all_layers}, batch, {}, found));
    return {found.eclipsed != 0, found.met.size(), found.list.count, found.touching.size()};
}

TEST(PenumbraShortcuts, NothingIsGatheredUnderARoof) {
    demo::Mesh house = demo::torus(48, 24);
    house.append(demo::sheet(), demo::place({3, 2, 0}, {3, 1, 3}));
    SampledScene scene;
    scene.add(house);
    const Work under = work_for(scene, sun({0, 1, 0}, 0.2), {1.2, -1, 0});
    EXPECT_TRUE(under.eclipsed);
    EXPECT_EQ(under.edges, 0U);
    const Work beside = work_for(scene, sun({0, 1, 0}, 0.2), {-1.2, -1, 0});
    EXPECT_FALSE(beside.eclipsed);
    EXPECT_GT(beside.edges, 0U);
}

TEST(PenumbraShortcuts, OnlyTheOccludersInAPointsConeAreMet) {
    SampledScene scene;
    for (int i = 0; i < 40; ++i) {
        scene.add(demo::cube(), demo::place({5.0 * i, 0, 0}));
    }
    EXPECT_EQ(work_for(scene, sun({0, 1, 0}, 0.01), {50, -3, 0}).casters, 1U);
}

TEST(PenumbraShortcuts, OnlyTheSilhouetteOfAFittingInsideALampIsClipped) {
    const demo::Mesh ring = demo::torus(100, 50);
    SampledScene scene;
    scene.add(ring, demo::place({0, 0, 0}, {0.05, 0.05, 0.05}));
    const Work work = work_for(scene, ball({0, 0, 0}, 0.1), {2, -1, 1});
    EXPECT_EQ(work.edges, 0U);
    EXPECT_GT(work.touching, 0U);
    EXPECT_LT(work.touching, ring.triangles() / 10);
}

} // namespace
} // namespace test::penumbra_shortcuts
