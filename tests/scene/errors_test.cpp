// Bad input names its cause, and leaves the scene and the last frame as they were.

#include "support/world.hpp"

#include <unordered_set>

namespace test {
namespace {

using demo::place;
using enum sv::ErrorCode;

class BadInput : public ::testing::Test, public SmallWorld {
protected:
    void TearDown() override {
        EXPECT_EQ(hash_of(before_), hash_);
        const sv::Frame after = next_frame(service);
        EXPECT_EQ(hash_of(after), hash_);
        EXPECT_EQ(after.stats().computed_silhouettes, 0U);
        EXPECT_EQ(after.meshes().size() + after.occluders().size() + after.lights().size() +
                      after.views().size(),
                  4U);
        EXPECT_EQ(after.view(view).projection, before_.view(view).projection);
    }

private:
    sv::Frame before_ = next_frame(service);
    std::uint64_t hash_ = hash_of(before_);
};

TEST_F(BadInput, Poses) {
    const sv::Pose bad = place({0, HUGE_VAL, 0});
    EXPECT_TRUE(throws(invalid_argument, {"pose", "inf", "finite"},
                       [&] { service.set_pose(occluder, bad); }));
    EXPECT_TRUE(throws(invalid_argument, {"Occluder.pose", "inf"}, [&] {
        service.add_occluder({mesh, bad});
    }));
    EXPECT_TRUE(throws(invalid_argument, {"Occluder.pose", "nan"}, [&] {
        service.set_occluder(occluder, {mesh, place({NAN, 0, 0})});
    }));
    const sv::Pose transposed(place({1, 2, 3}).matrix().transpose().eval());
    EXPECT_TRUE(throws(invalid_argument, {"(1, 2, 3, 1)", "transposed"},
                       [&] { service.set_pose(occluder, transposed); }));

    const std::array ids{occluder, occluder};
    const std::array poses{place({1, 0, 0}), bad};
    EXPECT_TRUE(
        throws(invalid_argument, {"index 1", "inf"}, [&] { service.set_poses(ids, poses); }));
    EXPECT_TRUE(throws(invalid_argument, {"poses holds 1", "2"},
                       [&] { service.set_poses(ids, std::span(poses).first(1)); }));
}

TEST_F(BadInput, Lights) {
    const auto setting = [&](const sv::Light& bad) {
        return [this, bad] { service.set_light(light, bad); };
    };
    EXPECT_TRUE(throws(invalid_argument, {"Light.position", "nan"},
                       setting(sv::Light::point({NAN, 0, 0}))));
    EXPECT_TRUE(throws(invalid_argument, {"Light.position", "(0, 0, 0, 0)"},
                       setting(sv::Light::directional({0, 0, 0}))));
    EXPECT_TRUE(
        throws(invalid_argument, {"Light.range is -2", "positive"}, setting({.range = -2})));
    EXPECT_TRUE(throws(invalid_argument, {"Light.range is nan"}, setting({.range = NAN})));
    EXPECT_TRUE(throws(invalid_argument, {"Light.half_angle is 45", "radians"},
                       setting({.half_angle = 45})));
    EXPECT_TRUE(throws(invalid_argument, {"Light.axis"}, setting({.axis = {0, 0, 0}})));
    EXPECT_TRUE(throws(invalid_argument, {"Light.position", "inf"}, [&] {
        service.add_light(sv::Light::point({HUGE_VAL, 0, 0}));
    }));
}

TEST_F(BadInput, Views) {
    const auto setting = [&](const sv::View& bad) {
        return [this, bad] { service.set_view(view, bad); };
    };
    EXPECT_TRUE(throws(invalid_argument, {"View.projection", "nan"},
                       setting({.projection = sv::Matrix4d::Constant(NAN)})));
    EXPECT_TRUE(throws(invalid_argument, {"View.projection", "determinant 0"},
                       setting({.projection = sv::Matrix4d::Zero()})));
    EXPECT_TRUE(throws(invalid_argument, {"View.pose", "determinant 0"},
                       setting({.pose = place({0, 0, 0}, {1, 0, 1})})));
    EXPECT_TRUE(throws(invalid_argument, {"View.receivers", "nan"},
                       setting({.receivers = Eigen::AlignedBox3d(sv::Vector3d(NAN, 0, 0))})));
    EXPECT_TRUE(throws(invalid_argument, {"View.depth is 9"},
                       [&] { service.add_view({.depth = sv::DepthConvention{9}}); }));
    EXPECT_TRUE(throws(
        invalid_argument, {"View.depth is not reversed"},
        setting({.projection = sv::perspective({.depth = sv::DepthConvention::one_to_zero})})));
    EXPECT_TRUE(throws(invalid_argument, {"Lens.z_near is 0"},
                       [] { static_cast<void>(sv::perspective({.z_near = 0})); }));
    EXPECT_TRUE(throws(invalid_argument, {"Lens.fov_y is 60", "radians"},
                       [] { static_cast<void>(sv::perspective({.fov_y = 60})); }));
    EXPECT_TRUE(throws(invalid_argument, {"eye and target"}, [] {
        static_cast<void>(sv::look_at({1, 1, 1}, {1, 1, 1}));
    }));
}

TEST_F(BadInput, TransposedPerspectives) {
    for (int convention = 0; convention < 4; ++convention) {
        for (const sv::Lens& lens : {sv::Lens{}, {.z_far = 100}, {.z_near = 20, .z_far = 5000}}) {
            const auto depth = static_cast<sv::DepthConvention>(convention);
            sv::Matrix4d projection =
                sv::perspective({.z_near = lens.z_near, .z_far = lens.z_far, .depth = depth});
            for (const double off_axis : {0.0, 0.3}) {
                projection(0, 2) = off_axis;
                EXPECT_TRUE(throws(invalid_argument, {"View.projection", "transposed"},
                                   [&] {
                                       service.set_view(view, {.projection = projection.transpose(),
                                                               .depth = depth});
                                   }))
                    << convention << " " << lens.z_far;
                // Any multiple of a projection is the same projection.
                for (const double scale : {1.0, 0.5, 5.0}) {
                    service.remove(
                        service.add_view({.projection = scale * projection, .depth = depth}));
                }
            }
        }
    }
}

TEST_F(BadInput, Handles) {
    const SmallWorld other;
    const sv::LightId stale = service.add_light({});
    service.remove(stale);
    const sv::LightId successor = service.add_light({});
    EXPECT_EQ(successor.slot, stale.slot);
    EXPECT_TRUE(throws(invalid_handle, {"light", "stale"}, [&] { service.set_light(stale, {}); }));
    service.remove(successor);
    EXPECT_TRUE(throws(invalid_handle, {"light", "stale"}, [&] { service.remove(successor); }));
    EXPECT_TRUE(throws(invalid_handle, {"mesh", "null"}, [&] { service.add_occluder({}); }));
    EXPECT_TRUE(
        throws(invalid_handle, {"occluder", "null"}, [&] { service.set_occluder({}, {mesh}); }));
    EXPECT_TRUE(throws(invalid_handle, {"occluder", "another service"},
                       [&] { service.remove(other.occluder); }));
    EXPECT_TRUE(throws(invalid_handle, {"view", "another service"}, [&] {
        static_cast<void>(next_frame(service).draw_list(other.view, light));
    }));
    EXPECT_TRUE(
        throws(invalid_handle, {"frame is null"}, [] { static_cast<void>(sv::Frame().number()); }));
    EXPECT_TRUE(throws(in_use, {"1 occluder", "remove them first"}, [&] { service.remove(mesh); }));
    EXPECT_TRUE(throws(invalid_argument, {"frame is 99", "submit()"}, [&] { service.wait(99); }));
}

TEST_F(BadInput, Deformations) {
    std::vector<sv::Vector3f> points(7, sv::Vector3f::Zero());
    EXPECT_TRUE(
        throws(invalid_argument, {"7 vertices", "the 8"}, [&] { service.deform(mesh, points); }));
    points.emplace_back(0, NAN, 0);
    EXPECT_TRUE(
        throws(invalid_argument, {"positions[7]", "nan"}, [&] { service.deform(mesh, points); }));
    points.back().y() = 1e30F;
    EXPECT_TRUE(throws(limit_exceeded, {"positions[7]"}, [&] { service.deform(mesh, points); }));

    demo::Mesh torn = unindexed(demo::cube());
    const sv::MeshId welded = service.add_mesh(torn.build());
    torn.points[35].x() += 0.5;
    EXPECT_TRUE(throws(invalid_argument, {"positions[35]", "weld = false"},
                       [&] { service.deform(welded, torn.points); }));
    service.remove(welded);
}

TEST_F(BadInput, TooManyViews) {
    std::vector<sv::ViewId> extra(sv::max_views - 1);
    std::generate(extra.begin(), extra.end(), [&] { return service.add_view({}); });
    EXPECT_TRUE(throws(limit_exceeded, {"view", "256"}, [&] { service.add_view({}); }));
    for (const sv::ViewId id : extra) {
        service.remove(id);
    }
}

TEST(Scene, IsReadBackAndTakesEigensPoses) {
    SmallWorld world;
    sv::Service& service = world.service;
    const std::array ids{world.occluder};
    const Eigen::Isometry3d rigid(Eigen::Translation3d(1, 2, 3) *
                                  Eigen::AngleAxisd(0.4, Eigen::Vector3d::UnitX()));
    service.set_poses(ids, std::vector{rigid});
    EXPECT_EQ(service.occluder(world.occluder).pose.matrix(), rigid.matrix());
    const std::array<Eigen::Affine3d, 1> scaled{rigid * Eigen::Scaling(2.0)};
    service.set_poses(ids, std::span(scaled));
    EXPECT_EQ(service.occluder(world.occluder).pose.matrix(), scaled[0].matrix());
    service.set_poses({}, {});

    service.set_light(world.light, sv::Light::directional({0, 0, 2}));
    EXPECT_EQ(service.light(world.light).position, sv::Vector4d(0, 0, 1, 0));
    EXPECT_EQ(service.view(world.view).pose.translation(), sv::Vector3d(0, 2, 9));
    service.remove(world.light);
    EXPECT_TRUE(
        throws(invalid_handle, {"stale"}, [&] { static_cast<void>(service.light(world.light)); }));

    const std::unordered_set lights{world.light, service.add_light({}), service.add_light({})};
    std::unordered_set<std::size_t> hashes;
    for (const sv::LightId light : lights) {
        hashes.insert(std::hash<sv::LightId>()(light));
    }
    EXPECT_EQ(hashes.size(), 3U);
}

TEST(BadConfig, IsRefused) {
    const auto starting = [](const sv::ServiceConfig& config) {
        return [config] { sv::Service{config}; };
    };
    EXPECT_TRUE(throws(invalid_argument, {"max_threads is -1", "1 to 1024"},
                       starting({.jobs = {.max_threads = -1}})));
    EXPECT_TRUE(throws(invalid_argument, {"batch_triangles is 0"},
                       starting({.jobs = {.batch_triangles = 0}})));
    EXPECT_TRUE(throws(invalid_argument, {"split_triangles is 0"},
                       starting({.jobs = {.split_triangles = 0}})));
    EXPECT_TRUE(throws(invalid_argument, {"budget_bytes is 0"},
                       starting({.streams = {.budget_bytes = 0}})));
    EXPECT_TRUE(
        throws(invalid_argument, {"delivery is 5"}, starting({.delivery = sv::Delivery{5}})));
    EXPECT_TRUE(throws(invalid_argument, {"instruction_set is -3"},
                       starting({.instruction_set = sv::InstructionSet{-3}})));
}

} // namespace
} // namespace test
