// The C API, against the C++ one that it wraps.

#include "support/helpers.hpp"

#include <shadowvol/area_query.hpp>
#include <shadowvol/point_query.hpp>
#include <shadowvol/sensor.hpp>
#include <shadowvol/shadowvol.h>

#include <algorithm>
#include <cstring>
#include <thread>

#define ASSERT_OK(call) ASSERT_EQ(call, SV_OK) << sv_error_message()

namespace test::c_api {

testing::AssertionResult fails(sv_status status, sv_status wanted, const char* words) {
    if (status == wanted && std::strstr(sv_error_message(), words) != nullptr) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "status " << status << ": " << sv_error_message();
}

template <class Item>
bool same_bytes(std::span<const Item> items, const void* first, std::size_t bytes) {
    return bytes == items.size_bytes() &&
           (bytes == 0 || std::memcmp(items.data(), first, bytes) == 0);
}

/// One scene, built through both APIs. Their services always use oneTBB, hence the name.
class TbbC : public testing::Test {
protected:
    void start(sv_layout layout = SV_COMPACT) {
        const demo::Mesh torus = demo::torus(9, 5);
        twin = sv::Service({.streams = {.layout = static_cast<sv::StreamLayout>(layout)}});
        const sv::MeshId shape = twin.add_mesh(torus.build());
        const sv::Pose raised(Eigen::Translation3d(0.5, 1, 0));
        twin_occluder = twin.add_occluder({.mesh = shape});
        twin.add_occluder({.mesh = shape, .pose = raised});
        twin_light = twin.add_light({.position = {1, 5, 0, 1}, .radius = 0.25});
        twin_view = twin.add_view(
            {.pose = sv::look_at({1, 4, 3}, {0, 0, 0}), .projection = sv::perspective({})});
        twin_frame = next_frame(twin);

        sv_mesh_source source;
        ASSERT_OK(sv_mesh_source_defaults(&source, sizeof source));
        source.positions = torus.points.data();
        source.vertex_count = torus.points.size();
        source.position_type = SV_DOUBLE;
        source.indices = torus.indices.data();
        source.index_count = torus.indices.size();
        source.index_type = SV_UINT32;
        ASSERT_OK(sv_edge_set_build(&source, &edge_set));

        sv_service_config config;
        ASSERT_OK(sv_service_config_defaults(&config, sizeof config));
        config.layout = layout;
        ASSERT_OK(sv_service_create(&config, &service));
        ASSERT_OK(sv_add_mesh(service, edge_set, &mesh));

        sv_occluder instance;
        sv_occluder_id upper;
        ASSERT_OK(sv_occluder_defaults(&instance, sizeof instance));
        instance.mesh = mesh;
        ASSERT_OK(sv_add_occluder(service, &instance, &occluder));
        ASSERT_OK(sv_add_occluder(service, &instance, &upper));
        ASSERT_OK(sv_set_poses(service, &upper, raised.data(), 1));

        sv_light lamp;
        ASSERT_OK(sv_light_defaults(&lamp, sizeof lamp));
        Eigen::Vector4d::Map(lamp.position) << 1, 5, 0, 1;
        lamp.radius = 0.25;
        ASSERT_OK(sv_add_light(service, &lamp, &light));

        sv_lens lens;
        sv_view eye;
        ASSERT_OK(sv_lens_defaults(&lens, sizeof lens));
        ASSERT_OK(sv_view_defaults(&eye, sizeof eye));
        ASSERT_OK(sv_perspective(&lens, eye.projection));
        ASSERT_OK(sv_look_at(sv::Vector3d(1, 4, 3).data(), sv::Vector3d(0, 0, 0).data(),
                             sv::Vector3d(0, 1, 0).data(), eye.pose));
        ASSERT_OK(sv_add_view(service, &eye, &view));
        ASSERT_OK(sv_submit(service, nullptr));
        ASSERT_OK(sv_acquire(service, &frame));
    }

    void TearDown() override {
        sv_frame_release(frame);
        sv_service_destroy(service);
        sv_edge_set_destroy(edge_set);
    }

    sv_edge_set edge_set{};
    sv_service service{};
    sv_frame frame{};
    sv_mesh_id mesh{};
    sv_occluder_id occluder{};
    sv_light_id light{};
    sv_view_id view{};

    sv::Service twin;
    sv::Frame twin_frame;
    sv::OccluderId twin_occluder;
    sv::LightId twin_light;
    sv::ViewId twin_view;
};

TEST_F(TbbC, FramesHoldTheSameStreams) {
    for (const sv_layout layout : {SV_COMPACT, SV_HOMOGENEOUS}) {
        TearDown();
        start(layout);
        sv_frame_info info;
        ASSERT_OK(sv_frame_describe(frame, &info, sizeof info));
        EXPECT_EQ(std::tuple(info.number, info.layout, info.meshes, info.occluders, info.lights,
                             info.views, info.volumes),
                  std::tuple(1U, layout, 1U, 2U, 1U, 1U, 2U));
        for (std::size_t i = 0; i < info.volumes; ++i) {
            const sv::FrameVolume& wanted = twin_frame.volumes()[i];
            sv_volume got;
            ASSERT_OK(sv_frame_volume(frame, i, &got, sizeof got));
            EXPECT_GT(got.edge_count + got.side_vertex_count, 0U);
            EXPECT_EQ(got.occluder.slot, wanted.occluder.slot);
            EXPECT_TRUE(sv::Vector4f(got.local_light) == wanted.local_light);
            EXPECT_TRUE(same_bytes(wanted.edges, got.edges, 4 * got.edge_count));
            EXPECT_TRUE(same_bytes(wanted.facing, got.facing, 4 * got.facing_count));
            EXPECT_TRUE(same_bytes(wanted.sides, got.sides, 16 * got.side_vertex_count));
            EXPECT_TRUE(same_bytes(wanted.cap, got.cap, 4 * got.cap_count));
            EXPECT_TRUE(same_bytes(wanted.boot, got.boot, 4 * got.boot_count));
        }
        sv_draw_list list;
        ASSERT_OK(sv_frame_draw_list(frame, view, light, &list, sizeof list));
        ASSERT_EQ(list.draw_count, 2U);
        const sv::VolumeDraw last = twin_frame.draw_list(twin_view, twin_light).draws[1];
        EXPECT_EQ(std::tuple(list.draws[1].volume, list.draws[1].z_fail, list.draws[1].cap),
                  std::tuple(last.volume, last.z_fail, last.cap));

        sv_mesh_id listed;
        sv_mesh_data data;
        ASSERT_OK(sv_frame_mesh_id(frame, 0, &listed));
        ASSERT_OK(sv_frame_mesh(frame, listed, &data, sizeof data));
        const sv::FrameMesh& shape = twin_frame.meshes()[0];
        EXPECT_TRUE(same_bytes(shape.points, data.points, 12 * data.point_count));
        EXPECT_TRUE(
            same_bytes(shape.edge_set.triangles(), data.triangles, 12 * data.triangle_count));
    }
}

TEST_F(TbbC, TheSensorAndTheQueriesGiveTheSameNumbers) {
    start();
    sv::Sensor wanted({.width = 40, .height = 30, .disc_tolerance = 0.1});
    wanted.render(twin_frame, twin_view);
    sv_sensor_config config;
    sv_sensor sensor;
    ASSERT_OK(sv_sensor_config_defaults(&config, sizeof config));
    config.width = 40;
    config.height = 30;
    config.disc_tolerance = 0.1;
    ASSERT_OK(sv_sensor_create(&config, &sensor));
    ASSERT_OK(sv_cancel_when([](void*) { return true; }, nullptr));
    EXPECT_EQ(sv_sensor_render(sensor, frame, view), SV_CANCELLED);
    ASSERT_OK(sv_cancel_when(nullptr, nullptr));
    ASSERT_OK(sv_sensor_render(sensor, frame, view));
    const auto gives = [&]<class Number>(sv_status (*get)(sv_sensor, const Number**, size_t*),
                                         auto image) {
        const Number* first = nullptr;
        std::size_t count = 0;
        return get(sensor, &first, &count) == SV_OK && same_bytes(image, first, 4 * count);
    };
    EXPECT_GT(std::ranges::count(wanted.mask(), 1U), 50);
    EXPECT_TRUE(gives(sv_sensor_mask, wanted.mask()));
    EXPECT_TRUE(gives(sv_sensor_depth, wanted.depth()));
    EXPECT_TRUE(gives(sv_sensor_normals, wanted.normals()));
    EXPECT_TRUE(gives(sv_sensor_occluders, wanted.occluders()));
    EXPECT_TRUE(gives(sv_sensor_triangles, wanted.triangles()));
    const float* soft = nullptr;
    std::size_t pixels = 0;
    ASSERT_OK(sv_sensor_shares(sensor, light, &soft, &pixels));
    EXPECT_TRUE(same_bytes(wanted.shares(twin_light), soft, 4 * pixels));
    EXPECT_TRUE(fails(sv_sensor_render_depth(sensor, frame, view, nullptr, 1200, SV_LINEAR_DEPTH),
                      SV_INVALID_ARGUMENT, "depth is null"));
    ASSERT_OK(sv_sensor_destroy(sensor));

    std::vector<sv::Vector3d> points(40);
    for (std::size_t i = 0; i < points.size(); ++i) {
        points[i] = {0.1 * static_cast<double>(i) - 2, -1, 0};
    }
    std::vector<float> shares(points.size());
    std::vector<float> twin_shares(points.size());
    sv::PointQuery().shares(twin_frame, twin_light, points, twin_shares);
    sv_point_query point_query;
    ASSERT_OK(sv_point_query_create(nullptr, &point_query));
    ASSERT_OK(sv_point_query_shares(point_query, frame, light, points[0].data(), nullptr,
                                    points.size(), shares.data()));
    EXPECT_EQ(shares, twin_shares);
    EXPECT_LT(std::ranges::min(shares), std::ranges::max(shares));
    ASSERT_OK(sv_point_query_destroy(point_query));

    sv::AreaQuery twin_query;
    const sv::OccluderAreas areas = twin_query.measure(twin_frame, twin_light, twin_occluder);
    sv_area_query area_query;
    sv_lit_area total;
    const sv_lit_area* triangles = nullptr;
    std::size_t count = 0;
    ASSERT_OK(sv_area_query_create(nullptr, &area_query));
    ASSERT_OK(
        sv_area_query_measure(area_query, frame, light, occluder, &total, &triangles, &count));
    EXPECT_GT(total.lit_area, 0.0);
    EXPECT_EQ(total.projected_centroid[2], areas.total.projected_centroid.z());
    EXPECT_TRUE(same_bytes(areas.triangles, triangles, count * sizeof total));
    ASSERT_OK(sv_area_query_destroy(area_query));
}

TEST_F(TbbC, ColourBarycentricsAndBatchesAreTheSame) {
    start();
    const std::array<std::uint8_t, 6> texels{255, 0, 40, 0, 200, 90};
    sv::Occluder painted = twin.occluder(twin_occluder);
    painted.material = twin.add_material({.texture = twin.add_texture({2, 1, 3, texels})});
    twin.set_occluder(twin_occluder, painted);
    sv::Sensor wanted({.width = 40, .height = 30, .colour = true, .barycentrics = true});
    wanted.render(twin.snapshot(), twin_view);
    EXPECT_GT(std::ranges::max(wanted.colour()), 100);

    sv_texture texture;
    sv_material material;
    sv_occluder instance;
    ASSERT_OK(sv_texture_defaults(&texture, sizeof texture));
    ASSERT_OK(sv_material_defaults(&material, sizeof material));
    ASSERT_OK(sv_get_occluder(service, occluder, &instance, sizeof instance));
    texture.width = 2;
    texture.height = 1;
    texture.byte_count = texels.size();
    EXPECT_TRUE(
        fails(sv_add_texture(service, &texture, &material.texture), SV_INVALID_ARGUMENT, "texels"));
    texture.texels = texels.data();
    ASSERT_OK(sv_add_texture(service, &texture, &material.texture));
    ASSERT_OK(sv_add_material(service, &material, &instance.material));
    ASSERT_OK(sv_set_occluder(service, occluder, &instance));
    sv_frame_release(frame);
    ASSERT_OK(sv_snapshot(service, &frame));

    sv_sensor_config config;
    sv_sensor sensor;
    ASSERT_OK(sv_sensor_config_defaults(&config, sizeof config));
    config.width = 40;
    config.height = 30;
    config.colour = config.barycentrics = true;
    ASSERT_OK(sv_sensor_create(&config, &sensor));
    ASSERT_OK(sv_sensor_render(sensor, frame, view));
    const std::uint8_t* colour = nullptr;
    const float* weights = nullptr;
    std::size_t count = 0;
    ASSERT_OK(sv_sensor_colour(sensor, &colour, &count));
    EXPECT_TRUE(same_bytes(wanted.colour(), colour, count));
    ASSERT_OK(sv_sensor_barycentrics(sensor, &weights, &count));
    EXPECT_TRUE(same_bytes(wanted.barycentrics(), weights, count * sizeof(float)));

    sv_view eye;
    sv_batch batch;
    std::vector<std::uint8_t> picture(wanted.colour().size());
    ASSERT_OK(sv_get_view(service, view, &eye, sizeof eye));
    ASSERT_OK(sv_batch_defaults(&batch, sizeof batch));
    batch.state_count = 1;
    batch.colour = picture.data();
    batch.pixel_count = picture.size() / 3 - 1;
    EXPECT_TRUE(fails(sv_sensor_render_batch(sensor, frame, &batch), SV_INVALID_ARGUMENT, "views"));
    batch.views = &eye;
    EXPECT_TRUE(
        fails(sv_sensor_render_batch(sensor, frame, &batch), SV_INVALID_ARGUMENT, "colour holds"));
    ++batch.pixel_count;
    ASSERT_OK(sv_sensor_render_batch(sensor, frame, &batch));
    EXPECT_TRUE(std::ranges::equal(picture, wanted.colour()));
    ASSERT_OK(sv_sensor_destroy(sensor));
}

TEST_F(TbbC, EditsReachTheServiceButNotAFrameThatIsHeld) {
    start();
    sv_occluder instance;
    ASSERT_OK(sv_get_occluder(service, occluder, &instance, sizeof instance));
    instance.user_data = 7;
    ASSERT_OK(sv_set_occluder(service, occluder, &instance));
    sv_view eye;
    ASSERT_OK(sv_frame_view(frame, view, &eye, sizeof eye));
    eye.receivers_max[1] = 3;
    ASSERT_OK(sv_set_view(service, view, &eye));

    ASSERT_OK(sv_frame_occluder(frame, occluder, &instance, sizeof instance));
    EXPECT_EQ(instance.user_data, 0U);
    ASSERT_OK(sv_get_occluder(service, occluder, &instance, sizeof instance));
    EXPECT_EQ(instance.user_data, 7U);
    eye = {};
    ASSERT_OK(sv_get_view(service, view, &eye, sizeof eye));
    EXPECT_EQ(eye.receivers_max[1], 3.0);
}

TEST_F(TbbC, NullAndStaleHandlesAreErrors) {
    start();
    EXPECT_TRUE(fails(sv_submit({}, nullptr), SV_INVALID_HANDLE, "sv_service handle (0) is null"));
    EXPECT_TRUE(fails(sv_submit({frame.id}, nullptr), SV_INVALID_HANDLE, "never one"));
    EXPECT_TRUE(fails(sv_sensor_render({}, frame, view), SV_INVALID_HANDLE, "sv_sensor"));
    EXPECT_TRUE(fails(sv_remove_mesh(service, mesh), SV_IN_USE, "2 occluder"));
    ASSERT_OK(sv_remove_light(service, light));
    EXPECT_TRUE(fails(sv_remove_light(service, light), SV_INVALID_HANDLE, "stale"));
    ASSERT_OK(sv_service_destroy(service));
    EXPECT_TRUE(fails(sv_service_destroy(service), SV_INVALID_HANDLE, "stale"));

    sv_light lamp;
    ASSERT_OK(sv_frame_light(frame, light, &lamp, sizeof lamp));
    EXPECT_EQ(lamp.radius, 0.25);
    ASSERT_OK(sv_frame_release(frame));
    EXPECT_TRUE(
        fails(sv_frame_light(frame, light, &lamp, sizeof lamp), SV_INVALID_HANDLE, "stale"));
}

TEST_F(TbbC, BadArgumentsAreErrors) {
    start();
    const auto refuses = [](sv_status status, const char* words) {
        return fails(status, SV_INVALID_ARGUMENT, words);
    };
    sv_light lamp{};
    EXPECT_TRUE(refuses(sv_set_light(service, light, &lamp), "start from its defaults"));
    EXPECT_TRUE(refuses(sv_set_light(service, light, nullptr), "sv_light is null"));
    EXPECT_TRUE(refuses(sv_light_defaults(nullptr, sizeof lamp), "null"));
    EXPECT_TRUE(refuses(sv_light_defaults(&lamp, sizeof lamp + 8), "newer header"));
    ASSERT_OK(sv_light_defaults(&lamp, sizeof lamp));
    EXPECT_TRUE(refuses(sv_add_light(service, &lamp, nullptr), "id is null"));
    lamp.range = -1;
    EXPECT_TRUE(refuses(sv_set_light(service, light, &lamp), "Light.range is -1"));
    EXPECT_TRUE(refuses(sv_set_poses(service, &occluder, nullptr, 1), "poses is null"));
    EXPECT_TRUE(refuses(sv_deform(service, mesh, &lamp, 1, 0, SV_INT32), "position_type is 4"));
    EXPECT_TRUE(refuses(sv_frame_view_id(frame, 1, &view), "index is 1"));

    sv_mesh_source source;
    ASSERT_OK(sv_mesh_source_defaults(&source, sizeof source));
    source.indices = &lamp;
    EXPECT_TRUE(refuses(sv_edge_set_build(&source, &edge_set), "index_type is 0"));

    std::thread([] { EXPECT_STREQ(sv_error_message(), ""); }).join();
}

TEST_F(TbbC, ACallerWithAShorterStructGetsDefaultsAndIsNotOverrun) {
    start();
    constexpr std::size_t older = offsetof(sv_light, layers);
    sv_light lamp{};
    lamp.layers = 5;
    ASSERT_OK(sv_light_defaults(&lamp, older));
    lamp.angular_radius = 0.5;
    ASSERT_OK(sv_set_light(service, light, &lamp));
    ASSERT_OK(sv_get_light(service, light, &lamp, older));
    EXPECT_EQ(lamp.layers, 5U);
    ASSERT_OK(sv_get_light(service, light, &lamp, sizeof lamp));
    EXPECT_EQ(lamp.layers, sv::all_layers);
    EXPECT_EQ(lamp.angular_radius, 0.5);
}

TEST_F(TbbC, AWaitingConsumerIsWoken) {
    start();
    sv_frame next{1};
    ASSERT_OK(sv_try_acquire(service, &next));
    EXPECT_EQ(next.id, 0U);
    for (const auto wake : {sv_interrupt, sv_service_destroy}) {
        next = {1};
        std::thread consumer([&] { sv_acquire(service, &next); });
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        EXPECT_EQ(wake(service), SV_OK);
        consumer.join();
        EXPECT_EQ(next.id, 0U);
    }
}

TEST_F(TbbC, AProducerIsWokenWhenItsConsumerLeaves) {
    sv_service_config config;
    ASSERT_OK(sv_service_config_defaults(&config, sizeof config));
    config.delivery = SV_EVERY_FRAME;
    ASSERT_OK(sv_service_create(&config, &service));
    std::thread producer([&] {
        sv_status status = SV_OK;
        while (status == SV_OK) {
            status = sv_submit(service, nullptr);
        }
        EXPECT_EQ(status, SV_NO_CONSUMER);
    });
    EXPECT_EQ(sv_acquire(service, &frame), SV_OK);
    EXPECT_EQ(sv_detach(service), SV_OK);
    producer.join();
}

TEST_F(TbbC, RaysThroughASnapshotAreTheSameAndCanBeCancelled) {
    start();
    sv_frame_release(frame);
    ASSERT_OK(sv_snapshot(service, &frame));
    const sv::Vector3d origin(1, 5, 0.1);
    const std::array<sv::Vector3d, 2> ends{{{1.2, -5, 0}, {0, 6, 0}}};
    const std::array<sv::Vector3d, 2> ways{ends[0] - origin, ends[1] - origin};
    std::array<sv::RayHit, 2> wanted;
    sv::RayQuery().cast(twin_frame, origin, ways, wanted);
    sv_ray_query query;
    ASSERT_OK(sv_ray_query_create(nullptr, &query));
    std::array<sv_ray_hit, 2> hits{};
    const auto cast = [&](std::size_t origins) {
        return sv_ray_query_cast(query, frame, origin.data(), origins, ways[0].data(), 2, 0, 9,
                                 sv::all_layers, hits.data());
    };
    ASSERT_OK(sv_cancel_when([](void*) { return true; }, nullptr));
    EXPECT_EQ(cast(1), SV_CANCELLED);
    ASSERT_OK(sv_cancel_when(nullptr, nullptr));
    EXPECT_TRUE(fails(cast(0), SV_INVALID_ARGUMENT, "origins"));
    ASSERT_OK(cast(1));
    EXPECT_EQ(std::tuple(hits[0].distance, hits[0].triangle, hits[0].normal[2], hits[1].distance),
              std::tuple(wanted[0].distance, wanted[0].triangle, wanted[0].normal.z(), INFINITY));
    std::array<std::uint8_t, 2> blocked{};
    ASSERT_OK(sv_ray_query_blocked(query, frame, origin.data(), 1, ends[0].data(), 2,
                                   sv::all_layers, blocked.data()));
    EXPECT_EQ(blocked, (std::array<std::uint8_t, 2>{1, 0}));
    ASSERT_OK(sv_ray_query_destroy(query));
}

TEST_F(TbbC, AnotherThreadCancelsAreasAndPoints) {
    start();
    sv_area_query areas;
    sv_point_query points;
    ASSERT_OK(sv_area_query_create(nullptr, &areas));
    ASSERT_OK(sv_point_query_create(nullptr, &points));
    const std::vector<double> places(3000, -1.0);
    std::vector<float> shares(places.size() / 3);
    sv_lit_area total{};
    const std::array<std::function<sv_status()>, 2> calls{
        [&] {
            return sv_area_query_measure(areas, frame, light, occluder, &total, nullptr, nullptr);
        },
        [&] {
            return sv_point_query_shares(points, frame, light, places.data(), nullptr,
                                         shares.size(), shares.data());
        }};
    const auto is_set = [](void* flag) { return static_cast<std::atomic<bool>*>(flag)->load(); };
    for (const auto& call : calls) {
        std::atomic<bool> stop = false;
        ASSERT_OK(sv_cancel_when(is_set, &stop));
        std::thread other([&] { stop = true; });
        sv_status status = SV_OK;
        while (status == SV_OK) {
            status = call();
        }
        other.join();
        EXPECT_TRUE(fails(status, SV_CANCELLED, "cancelled"));
        ASSERT_OK(sv_cancel_when(nullptr, nullptr));
        ASSERT_OK(call());
    }
    EXPECT_EQ(total.lit_area,
              sv::AreaQuery().measure(twin_frame, twin_light, twin_occluder).total.lit_area);
    EXPECT_EQ(shares.back(), sv::PointQuery().share(twin_frame, twin_light, {-1, -1, -1}));
    ASSERT_OK(sv_area_query_destroy(areas));
    ASSERT_OK(sv_point_query_destroy(points));
}

} // namespace test::c_api
