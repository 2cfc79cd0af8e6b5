// What every call of a SunQuery shares: its errors, its progress, its cancelling and its C form.

#include "suns/site.hpp"

#include <shadowvol/shadowvol.h>

#include <thread>

namespace test::suns {
namespace {

using enum sv::ErrorCode;

class SunCalls : public testing::Test, protected Site {
protected:
    void SetUp() override {
        add_town(2);
        frame = service.snapshot();
    }

    std::vector<std::function<void()>> long_calls() {
        return {[&] { query.table(frame, hours, totals); },
                [&] { std::ignore = query.sum(frame, hours); },
                [&] { query.sum_at(frame, hours, points, sums); },
                [&] {
                    std::ignore = query.sky(frame, {.axis = {0, 1, 0}, .tolerance = 0.01});
                },
                [&] { query.sky_at(frame, sky_above, points, views, normals); }};
    }

    sv::Frame frame;
    const demo::Year year;
    const sv::Suns hours{.directions = year.directions, .weights = year.weights};
    const std::vector<sv::Vector3d> points = std::vector<sv::Vector3d>(50, {-5, 0, -9});
    const std::vector<sv::Vector3d> normals = std::vector<sv::Vector3d>(50, {0, 1, 0});
    std::vector<sv::LitArea> totals = std::vector<sv::LitArea>(3 * year.weights.size());
    std::vector<sv::PointSum> sums = std::vector<sv::PointSum>(50);
    std::vector<double> views = std::vector<double>(50, -1);
};

TEST_F(SunCalls, BadSunsAreNamedAndLeaveTheLastResult) {
    const std::vector<sv::Vector3d> two{{0, 1, 0}, {1, 1, 0}};
    const sv::SceneAreas last = query.sum(frame, {.directions = two});
    const auto before = bytes_of(last.triangles);
    const auto summing = [&](const sv::Suns& suns, const sv::SumConfig& config = {}) {
        return [=, this] { std::ignore = query.sum(frame, suns, config); };
    };
    const auto refused = [&](std::initializer_list<const char*> words, const sv::Suns& suns) {
        return throws(invalid_argument, words, summing(suns));
    };
    using Weights = std::vector<double>;
    using Vectors = std::vector<sv::Vector3d>;
    EXPECT_TRUE(refused({"weights[1] is -2"}, {two, Weights{1, -2}}));
    EXPECT_TRUE(refused({"weights[0] is nan"}, {two, Weights{NAN, 1}}));
    EXPECT_TRUE(refused({"weights[1] is inf"}, {two, Weights{1, INFINITY}}));
    EXPECT_TRUE(refused({"weights holds 1", "2 directions"}, {two, Weights{1}}));
    EXPECT_TRUE(refused({"directions[1] is (0, 0, 0)"}, {Vectors{{0, 1, 0}, {0, 0, 0}}}));
    EXPECT_TRUE(refused({"directions[0] has nan in z"}, {Vectors{{0, 1, NAN}}}));
    EXPECT_TRUE(refused({"angular_radius is 2"}, {.directions = two, .angular_radius = 2}));

    std::vector<sv::Pose> poses(2, sv::Pose::Identity());
    const std::span<const sv::OccluderId> one(ids.data(), 1);
    EXPECT_TRUE(refused({"poses holds 2", "3 occluders"},
                        {.directions = two, .moved = ids, .poses = poses}));
    EXPECT_TRUE(refused({"motions holds 1"},
                        {.directions = two, .moved = ids, .motions = {poses.data(), 1}}));
    EXPECT_TRUE(refused({"moved is empty"}, {.directions = two, .motions = poses}));
    EXPECT_TRUE(
        refused({"both"}, {.directions = two, .moved = one, .poses = poses, .motions = poses}));
    EXPECT_TRUE(throws(
        invalid_handle, {"is null"},
        summing({.directions = two, .moved = std::array{sv::OccluderId{}}, .poses = poses})));
    poses[1](0, 3) = NAN;
    EXPECT_TRUE(refused({"sun 1", "nan"}, {.directions = two, .moved = one, .poses = poses}));
    EXPECT_TRUE(throws(invalid_argument, {"tolerance is -1"}, summing({two}, {.tolerance = -1})));
    EXPECT_TRUE(
        throws(invalid_handle, {"frame is null"}, [&] { std::ignore = query.sum({}, {}); }));
    EXPECT_EQ(bytes_of(last.triangles), before);

    EXPECT_TRUE(throws(invalid_argument, {"totals has a size", "2 suns"},
                       [&] { query.table(frame, {two}, totals); }));
    EXPECT_TRUE(throws(invalid_argument, {"sums has a size of 50"},
                       [&] { query.sum_at(frame, {two}, two, sums); }));
    const sv::SunQuery taken = std::move(query);
    EXPECT_TRUE(throws(invalid_argument, {"moved from"}, summing({two})));
}

TEST_F(SunCalls, BadSkiesAreNamed) {
    const auto viewing = [&](const sv::Sky& sky, sv::VectorSpan given) {
        return [=, this] { query.sky_at(frame, sky, points, views, given); };
    };
    EXPECT_TRUE(throws(invalid_argument, {"Sky.axis is (0, 0, 0)"}, viewing({}, normals)));
    EXPECT_TRUE(throws(invalid_argument, {"half_angle is 68"}, viewing({{0, 1, 0}, 68}, normals)));
    EXPECT_TRUE(throws(invalid_argument, {"tolerance is 0"},
                       viewing({.axis = {0, 1, 0}, .tolerance = 0}, normals)));
    EXPECT_TRUE(throws(invalid_argument, {"normals holds 0"}, viewing(sky_above, {})));
    std::vector<sv::Vector3d> some = normals;
    some[49].setZero();
    EXPECT_TRUE(throws(invalid_argument, {"normals[49] is (0, 0, 0)"}, viewing(sky_above, some)));
    EXPECT_EQ(views[0], -1);
}

TEST_F(SunCalls, ProgressGrowsToOneOnTheCallersThread) {
    query = query_on(1);
    std::vector<double> reports;
    query.on_progress([&](double done) { reports.push_back(done); });
    for (const auto& call : long_calls()) {
        reports.clear();
        call();
        ASSERT_GT(reports.size(), 20U);
        EXPECT_EQ(std::ranges::adjacent_find(reports, std::greater_equal()), reports.end());
        EXPECT_EQ(reports.back(), 1);
    }
    query = query_on(4);
    query.on_progress([caller = std::this_thread::get_id()](double) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
    });
    long_calls()[1]();
    query.on_progress([](double) { throw std::runtime_error("no terminal"); });
    EXPECT_TRUE(throws(callback_failed, {"no terminal"}, long_calls()[1]));
}

TEST_F(SunCalls, EachCanBeCancelledAndMadeAgain) {
    const auto wanted = bytes_of(query.sum(frame, hours).triangles);
    for (const int threads : {1, 3}) {
        query = query_on(threads);
        for (const auto& call : long_calls()) {
            // Other threads may do nearly all the work, and leave the caller few chances to ask.
            const sv::CancelWhen stop(
                [asked = 0, threads]() mutable { return ++asked > (threads == 1 ? 40 : 0); });
            EXPECT_TRUE(throws(cancelled, {"cancelled"}, call));
        }
        bool halfway = false;
        query.on_progress([&](double done) { halfway = done > 0.1; });
        try {
            const sv::CancelWhen stop([&] { return halfway; });
            EXPECT_EQ(bytes_of(query.sum(frame, hours).triangles), wanted);
            EXPECT_GT(threads, 1);
        } catch (const sv::Error& error) {
            EXPECT_EQ(error.code(), cancelled);
        }
        EXPECT_EQ(bytes_of(query.sum(frame, hours).triangles), wanted);
    }
}

/// Python's tests go through the rest of the C calls.
TEST(TbbSunsInC, SumsASquareAndChecksItsPointers) {
    const demo::Mesh square = demo::sheet();
    sv_mesh_source source;
    sv_mesh_source_defaults(&source, sizeof source);
    source.positions = square.points.data();
    source.position_type = SV_DOUBLE;
    source.vertex_count = square.points.size();
    source.indices = square.indices.data();
    source.index_type = SV_UINT32;
    source.index_count = square.indices.size();
    sv_edge_set edge_set{};
    sv_service service{};
    sv_occluder occluder;
    sv_occluder_defaults(&occluder, sizeof occluder);
    sv_occluder_id id{};
    sv_frame frame{};
    sv_sun_query query{};
    ASSERT_EQ(sv_edge_set_build(&source, &edge_set), SV_OK);
    ASSERT_EQ(sv_service_create(nullptr, &service), SV_OK);
    ASSERT_EQ(sv_add_mesh(service, edge_set, &occluder.mesh), SV_OK);
    ASSERT_EQ(sv_add_occluder(service, &occluder, &id), SV_OK);
    ASSERT_EQ(sv_snapshot(service, &frame), SV_OK);
    ASSERT_EQ(sv_sun_query_create(nullptr, &query), SV_OK);

    sv_suns suns;
    ASSERT_EQ(sv_suns_defaults(&suns, sizeof suns), SV_OK);
    suns.count = 2;
    sv_scene_areas sums{};
    const auto sum = [&](sv_scene_areas* result) {
        return sv_sun_query_sum(query, frame, &suns, nullptr, nullptr, 0, result, sizeof sums);
    };
    EXPECT_EQ(sum(&sums), SV_INVALID_ARGUMENT);
    EXPECT_STREQ(sv_error_message(), "sv_suns.directions is null: give its address");
    const std::array<double, 6> directions{0, 1, 0, 0, -3, 4};
    suns.directions = directions.data();
    EXPECT_EQ(sum(nullptr), SV_INVALID_ARGUMENT);
    ASSERT_EQ(sum(&sums), SV_OK);
    ASSERT_EQ(sums.occluder_count, 1U);
    EXPECT_NEAR(sums.total_sides[0].front_projected_area, 4, 1e-5);
    EXPECT_NEAR(sums.triangle_sides[1].back_projected_area, 1.2, 1e-5);
    EXPECT_EQ(sv_frame_occluder_ids(frame, &id, 2), SV_INVALID_ARGUMENT);
    ASSERT_EQ(sv_sun_query_on_progress(
                  query, [](void*, double) { return false; }, nullptr),
              SV_OK);
    EXPECT_EQ(sum(&sums), SV_CALLBACK_FAILED);

    EXPECT_EQ(sv_sun_query_destroy(query), SV_OK);
    EXPECT_EQ(sum(&sums), SV_INVALID_HANDLE);
    sv_frame_release(frame);
    sv_service_destroy(service);
    sv_edge_set_destroy(edge_set);
}

TEST(UnusedVertices, MayHoldAnything) {
    demo::Mesh mesh = demo::sheet();
    mesh.points.insert(mesh.points.end(), {{NAN, 0, 0}, {0, INFINITY, 1e300}});
    Site site;
    const sv::OccluderId id = site.add(mesh);
    mesh.points[0] *= 2;
    site.service.deform(site.service.occluder(id).mesh, mesh.points);
    EXPECT_NEAR(site.query.sum(site.service.snapshot(), {}).totals[0].area, 6, 1e-12);
    mesh.points[1].x() = NAN;
    EXPECT_TRUE(throws(invalid_argument, {"positions[1]"},
                       [&] { site.service.deform(site.service.occluder(id).mesh, mesh.points); }));
}

} // namespace
} // namespace test::suns
