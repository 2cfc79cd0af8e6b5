#include "frame/frame_variant.hpp"
#include "frame/silhouette_cache.hpp"
#include "support/world.hpp"

namespace test::snapshots {
namespace {

std::vector<std::uint32_t> mask_of(const sv::Frame& frame, sv::ViewId view) {
    sv::Sensor sensor({.width = 200, .height = 150, .executor = thread_executor(2)});
    sensor.render(frame, view);
    return {sensor.mask().begin(), sensor.mask().end()};
}

struct Yard : SmallWorld {
    explicit Yard(const sv::ServiceConfig& config = on_threads(2)) : SmallWorld(config) {
        service.add_occluder({.mesh = service.add_mesh(demo::sheet().build()),
                              .pose = demo::place({0, -1.5, 0}, {9, 1, 9})});
    }
};

TEST(Snapshots, ShowWhatASubmittedFrameDoesAndKeepIt) {
    Yard world;
    const sv::Frame before = world.service.snapshot();
    const std::vector<std::uint32_t> expected = mask_of(next_frame(world.service), world.view);
    world.service.set_pose(world.occluder, demo::place({1, 1, 0}));
    const sv::Frame after = world.service.snapshot();
    EXPECT_EQ(mask_of(before, world.view), expected);
    EXPECT_NE(mask_of(after, world.view), expected);
    EXPECT_EQ(mask_of(after, world.view), mask_of(next_frame(world.service), world.view));
}

TEST(Snapshots, NeedNoBufferOfTheQueueAndOutliveTheirService) {
    auto world = std::make_unique<Yard>(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    const sv::Frame held = next_frame(world->service);
    world->service.wait(world->service.submit());
    std::vector<sv::Frame> snapshots;
    for (int i = 0; i < 5; ++i) {
        world->service.set_pose(world->occluder, demo::place({0, 0.1 * i, 0}));
        snapshots.push_back(world->service.snapshot());
    }
    EXPECT_EQ(world->service.frames().acquire().number(), 2U);
    const sv::ViewId view = world->view;
    world.reset();
    EXPECT_EQ(mask_of(snapshots[0], view), mask_of(held, view));
}

TEST(Snapshots, SearchOnlyForTheSilhouettesThatChangedAndAreAskedFor) {
    Yard world;
    const auto searches = [&](bool render) {
        const sv::Frame frame = world.service.snapshot();
        if (render) {
            mask_of(frame, world.view);
            mask_of(frame, world.view);
        } else {
            EXPECT_EQ(sv::PointQuery({.max_threads = 1}).share(frame, world.light, {0, -1.2, 0}),
                      0);
        }
        return sv::detail::SilhouetteCache::of(frame).searches();
    };
    const sv::OccluderId other =
        world.service.add_occluder({.mesh = world.mesh, .pose = demo::place({3, 0, 0})});
    EXPECT_EQ(searches(false), 0U);
    EXPECT_GE(searches(true), 2U);
    world.service.set_pose(other, demo::place({3, 0.1, 0}));
    EXPECT_EQ(searches(true), 1U);
}

TEST(Snapshots, AVariantIsEditedWithoutItsOriginal) {
    Yard world;
    const sv::Frame original = world.service.snapshot();
    const std::vector<std::uint32_t> expected = mask_of(original, world.view);
    sv::detail::FrameVariant variant(original, sv::InstructionSet::automatic);
    EXPECT_EQ(mask_of(variant.frame(), world.view), expected);
    const sv::Pose moved = demo::place({1, 1, 0});
    variant.scene().occluders.edit(world.occluder).pose = moved;
    world.service.set_pose(world.occluder, moved);
    EXPECT_EQ(mask_of(variant.frame(), world.view), mask_of(world.service.snapshot(), world.view));
    EXPECT_EQ(mask_of(original, world.view), expected);
}

} // namespace
} // namespace test::snapshots
