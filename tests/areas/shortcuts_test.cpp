// That each of the area query's shortcuts is taken. No result can show it.

#include "areas/area_meter.hpp"
#include "lit_scene.hpp"
#include "mesh/mesh_data.hpp"

namespace test::area_shortcuts {
namespace {

namespace inner = sv::detail::areas;
using areas::level;
using areas::sun_radius;

const sv::Vector3d askew_sun = areas::askew.linear() * sv::Vector3d(0.7, 1, 0.4);

/// Takes one occluder through the query's steps, and keeps what each of them leaves.
class AreaShortcuts : public ::testing::Test, protected areas::LitScene {
protected:
    const inner::Receiver& receive(sv::OccluderId id) {
        const sv::detail::Instances& instances = sv::detail::Instances::of(frame);
        lit_.emplace(inner::Lighting(frame.light(light), instances, frame.key()));
        contacts_.advance(frame);
        return builder_.build(inner::tables_for(sv::InstructionSet::automatic), *lit_,
                              *instances.find(frame.occluder(id)), contacts_, nullptr);
    }

    /// Returns how many faces were left to measure.
    std::size_t integrate(sv::OccluderId id) {
        const inner::Receiver& receiver = receive(id);
        hard_ = {};
        disc_ = {};
        exposed_.rebuild(receiver, {0, static_cast<std::uint32_t>(receiver.mesh->faces.size())});
        if (receiver.lighting->soft) {
            exposed_.for_each_run(1, [&](std::size_t i, std::size_t, auto edges) {
                measure_under_disc(receiver, exposed_.shaded(i), edges, 1e-3, disc_);
            });
        } else {
            measure_hard(exposed_, hard_, [](std::uint32_t, const inner::Exposure&) {});
        }
        return exposed_.faces().size();
    }

    [[nodiscard]] bool has_oriented_bounds(sv::OccluderId id) const {
        const sv::EdgeSet& mesh = frame.mesh(frame.occluder(id).mesh).edge_set;
        return sv::detail::Access::shape(mesh).cache.find<inner::OrientedBounds>() != nullptr;
    }

    inner::ExposedFaces exposed_;
    inner::HardScratch hard_;
    inner::DiscScratch disc_;

private:
    std::optional<inner::LitInstances> lit_;
    inner::ContactCache contacts_;
    inner::ReceiverBuilder builder_;
};

TEST_F(AreaShortcuts, EnclosedFacesAndThoseInAnUmbraAreDropped) {
    const demo::Mesh ball = demo::sphere(10);
    const sv::OccluderId id = add(ball);
    sun({0, 1, 0});
    EXPECT_EQ(integrate(id), 180U);
    add(demo::sheet(), level({4, 3, -4}, 20, 9));
    add(demo::sheet(), level({-9, 4, 0}, 12, 40));
    sun({0, 1, 0});
    EXPECT_EQ(integrate(id), 0U);
}

TEST_F(AreaShortcuts, AConvexBodyWithNothingOverItCastsNoRay) {
    const sv::OccluderId box = add(demo::cube(), areas::askew);
    demo::Mesh turned;
    turned.append(demo::sheet(), demo::place({9, 0, 0}, {1.1, 1, 0.7}, {0.2, 0.3, 0.1}));
    const sv::OccluderId module = add(turned);
    const sv::OccluderId ground = add(demo::sheet(), level({0, -3, 0}, 20, 20));
    sun({0.1, 1, 0.2});
    EXPECT_TRUE(receive(box).is_unshaded());
    EXPECT_TRUE(receive(module).is_unshaded());
    EXPECT_EQ(integrate(module), 2U);
    EXPECT_EQ(hard_.rays, 0U);
    EXPECT_EQ(receive(ground).blockers.size(), 3U);
}

TEST_F(AreaShortcuts, OneRayCountsAPatchAndItsOutlineIsWalked) {
    const sv::OccluderId floor = add(demo::sheet(12), level({0, -2, 0}, 3, 3));
    add(demo::torus(20, 6), areas::askew);
    sun({0.1, 1, 0.2});
    EXPECT_EQ(integrate(floor), 288U);
    EXPECT_EQ(hard_.rays, 1U);
    EXPECT_GT(hard_.segments.size(), 50U);
    EXPECT_TRUE(hard_.cells.segments.empty()); // No face was split into cells.
}

TEST_F(AreaShortcuts, AFloorUnderManyBoxesIsSweptInBands) {
    const sv::OccluderId floor = add(demo::sheet(), level({0, 0, 0}, 50, 50));
    demo::Mesh boxes;
    for (int i = 0; i < 17 * 19; ++i) {
        boxes.append(demo::cube(), demo::place({5.0 * (i % 17 - 8), 1, 5.0 * (i % 19 - 9)}));
    }
    add(boxes);
    sun({0.5, 1, 0.25});
    integrate(floor);
    EXPECT_GT(hard_.cells.band_ends.size(), 4U);
    EXPECT_TRUE(hard_.cells.segments.empty());
}

TEST_F(AreaShortcuts, AFaceThatIsDarkAnywayCoversNothing) {
    demo::Mesh both = demo::sheet();
    both.append(demo::cube(), demo::place({0.3, 0.1, 0.2}, {0.1, 0.1, 0.1}));
    const sv::OccluderId id = add(both);
    for (const double up : {1.0, -1.0}) {
        sun({0.5, up, 0.25});
        bool covered = false;
        for (std::size_t i = 0, faces = integrate(id); i < faces; ++i) {
            for (const auto* link = exposed_.contacts(i); link != nullptr; link = link->next) {
                covered = covered || link->contact->kind == inner::Contact::Kind::cover;
            }
        }
        EXPECT_EQ(covered, up < 0);
    }
}

TEST_F(AreaShortcuts, ContactsAreKeptWhilePartsMoveTogether) {
    const sv::OccluderId box = add(demo::cube());
    const sv::OccluderId ring = add(demo::torus(8, 4));
    sun({0.1, 1, 0.2});
    const std::span contacts = receive(box).blockers.at(1).contacts;
    ASSERT_FALSE(contacts.empty());
    service.set_pose(box, areas::askew);
    service.set_pose(ring, areas::askew);
    sun({1, 1, 0.2});
    EXPECT_EQ(receive(box).blockers.at(1).contacts.data(), contacts.data());
}

TEST_F(AreaShortcuts, OnlyLongSlantedTrianglesNeedOrientedBounds) {
    const sv::OccluderId ball = add(demo::sphere(20), demo::place({0, 0, 9}));
    const sv::OccluderId cylinder = add(areas::turned_cylinder(1000));
    sun({0.1, 1, 0.2});
    receive(ball);
    receive(cylinder);
    EXPECT_FALSE(has_oriented_bounds(ball));
    EXPECT_TRUE(has_oriented_bounds(cylinder));
    EXPECT_NE(inner::OrientedBounds::for_rays(frame.mesh(frame.occluder(cylinder).mesh)), nullptr);
}

TEST_F(AreaShortcuts, LongSlantedFacesMeetOnlyTheEdgesInLineWithThem) {
    const sv::OccluderId cylinder = add(areas::turned_cylinder(4000));
    sun({0.5, 0.7, 0.3});
    const std::size_t faces = integrate(cylinder);
    std::size_t pairs = 0;
    exposed_.for_each_run(1, [&](std::size_t, std::size_t, auto edges) { pairs += edges.size(); });
    EXPECT_LT(pairs, 100 * faces); // Their boxes meet over a thousand each.
}

TEST_F(AreaShortcuts, BeamsMeasureAStackAtAnySlant) {
    demo::Mesh plates;
    for (int i = 0; i < 400; ++i) {
        plates.append(demo::sheet(), areas::askew * demo::place({0, i / 400.0, 0}));
    }
    const sv::OccluderId stack = add(plates);
    sun(askew_sun);
    EXPECT_EQ(integrate(stack), 800U);
    EXPECT_LT(hard_.rays, 200U);
    sun(askew_sun, sun_radius);
    integrate(stack);
    EXPECT_LT(disc_.shadows.evaluations(), 8000U); // Counting alone takes 40,000.
}

TEST_F(AreaShortcuts, TheNearestOccludersOfAStackHideTheRest) {
    const sv::OccluderId bottom = add(demo::cube(), areas::askew * level({0, -1, 0}, 1, 1));
    for (int i = 1; i < 200; ++i) {
        add(demo::sheet(), areas::askew * demo::place({0, i / 200.0, 0}));
    }
    for (const double radius : {0.0, sun_radius}) {
        sun(askew_sun, radius);
        EXPECT_LT(receive(bottom).blockers.size(), 8U);
    }
    shine(sv::Light::point(9 * askew_sun));
    EXPECT_LT(receive(bottom).blockers.size(), 8U);
}

TEST_F(AreaShortcuts, ThinAndWidePenumbrasTakeFewSamples) {
    add(demo::sheet(), level({-1, 1, 0}, 1, 1));
    const sv::OccluderId field = add(demo::sheet(), level({0, -0.1, 0}, 100, 100));
    const sv::OccluderId speck = add(demo::sheet(), level({0, 0, 0}, 1e-4, 1e-4));
    sun({0, 1, 0}, sun_radius);
    integrate(field);
    EXPECT_EQ(disc_.shadows.evaluations(), 2U);
    integrate(speck);
    EXPECT_LT(disc_.shadows.evaluations() + disc_.shares.shares().evaluations(), 100U);
}

TEST_F(AreaShortcuts, ABulbSamplesNothingBeyondItsRange) {
    const sv::OccluderId floor = add(demo::sheet(), level({0, 0, 0}, 9, 9));
    add(demo::torus(10, 5), demo::place({0, 1, 0}));
    sv::Light bulb = sv::Light::point({0, 3, 0}, 2.9);
    bulb.radius = 0.2;
    shine(bulb);
    EXPECT_EQ(integrate(floor), 2U);
    EXPECT_EQ(disc_.shadows.evaluations() + disc_.shares.shares().evaluations(), 0U);
}

TEST(BoxLevels, PassOverGroupsThatMiss) {
    const auto at = [](float x) { return inner::CullBox{inner::splat(x), inner::splat(x + 1)}; };
    inner::BoxLevels levels;
    float x = 0;
    for (inner::CullBox& box : levels.reset(1000)) {
        box = at(2 * x++);
    }
    levels.group();
    std::vector<std::size_t> visited;
    levels.for_each([&](const inner::CullBox& group) { return group.meets(at(1998)); },
                    [&](std::size_t i) { visited.push_back(i); });
    EXPECT_EQ(visited, (std::vector<std::size_t>{992, 993, 994, 995, 996, 997, 998, 999}));
}

TEST_F(AreaShortcuts, AWideDiscIsTakenBySharesPastFewOfTheEdges) {
    const sv::OccluderId ring = add(demo::torus(40, 20));
    sun({0.1, 1, 0.2}, 1.4);
    const std::size_t faces = integrate(ring);
    EXPECT_LT(disc_.shadows.evaluations(), 10 * faces);
    EXPECT_GT(disc_.shares.shares().evaluations(), faces);
    std::size_t pairs = 0;
    exposed_.for_each_run(1, [&](std::size_t, std::size_t, auto edges) { pairs += edges.size(); });
    EXPECT_LT(3 * pairs, faces * exposed_.receiver().edges.size());
}

} // namespace
} // namespace test::area_shortcuts
