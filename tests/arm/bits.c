// Prints a hash of each kind of result on a seeded scene. Every machine must print the same.
// The inputs come from integers by exact steps, so that only the library can make them differ.

#include <shadowvol/shadowvol.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { side = 24, vertices = side * side, soup = 300, occluders = 8, lights = 5, points = 500 };

static void check(sv_status status) {
    if (status != SV_OK) {
        fprintf(stderr, "%s\n", sv_error_message());
        exit(EXIT_FAILURE);
    }
}

/// From -1 to 1, with every bit of the mantissa in use.
static double next(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) / 4503599627370496.0 - 1;
}

static void print(const char* name, size_t number, const void* data, size_t bytes) {
    uint64_t hash = 14695981039346656037U;
    for (size_t i = 0; i < bytes; ++i) {
        hash = (hash ^ ((const unsigned char*)data)[i]) * 1099511628211U;
    }
    printf("%s %zu: %zu bytes, %016" PRIx64 "\n", name, number, bytes, hash);
}

/// Rough ground, or with no `grid` small triangles anywhere. It is then deformed, if `grid` is 2.
static sv_mesh_id add_mesh(sv_service service, int grid) {
    static double xyz[vertices][3];
    static uint32_t corners[6 * vertices];
    size_t count = 0;
    for (uint32_t i = 0; i < vertices; ++i) {
        const uint32_t row = i / side;
        for (int axis = 0; axis < 3; ++axis) {
            const double place = axis == 0 ? i % side : axis == 1 ? side / 2.0 : row;
            const double near = grid ? place * 2 / side - 1 : i % 3 ? xyz[i - 1][axis] : next();
            xyz[i][axis] = near + next() * (grid ? 0.04 : 0.2);
        }
        const uint32_t quad[] = {i, i + side, i + 1, i + 1, i + side, i + side + 1};
        for (int k = 0; k < 6 && i % side + 1 < side && row + 1 < side; ++k) {
            corners[count++] = quad[k];
        }
    }
    sv_mesh_source source;
    check(sv_mesh_source_defaults(&source, sizeof source));
    source.positions = xyz;
    source.position_type = SV_DOUBLE;
    source.vertex_count = grid ? vertices : soup;
    if (grid) {
        source.indices = corners;
        source.index_type = SV_UINT32;
        source.index_count = count;
    }
    sv_edge_set edge_set;
    sv_mesh_id mesh;
    check(sv_edge_set_build(&source, &edge_set));
    check(sv_add_mesh(service, edge_set, &mesh));
    if (grid == 2) {
        for (int i = 0; i < vertices; ++i) {
            xyz[i][1] += xyz[i][0] * xyz[i][2];
        }
        check(sv_deform(service, mesh, xyz, vertices, 0, SV_DOUBLE));
    }
    return mesh;
}

static void fill(sv_service service, sv_occluder_id* things, sv_light_id* lamps, sv_view_id* eye) {
    sv_mesh_id meshes[3];
    for (int grid = 0; grid < 3; ++grid) {
        meshes[grid] = add_mesh(service, grid);
    }
    for (int i = 0; i < occluders; ++i) {
        sv_occluder occluder;
        check(sv_occluder_defaults(&occluder, sizeof occluder));
        occluder.mesh = meshes[i % 3];
        for (int k = 0; k < 15; ++k) {
            occluder.pose[k] += k % 4 == 3 ? 0 : next() * (k < 12 ? 0.5 : 1.5);
        }
        check(sv_add_occluder(service, &occluder, &things[i]));
    }
    // A sun and a lamp, the same with discs, and a spot light.
    for (int i = 0; i < lights; ++i) {
        sv_light light;
        check(sv_light_defaults(&light, sizeof light));
        for (int axis = 0; axis < 3; ++axis) {
            light.position[axis] = next() + (axis == 1 ? 5 : 0);
        }
        light.position[3] = i != 0 && i != 2;
        light.angular_radius = i == 2 ? 0.02 : 0;
        light.radius = i == 3 ? 0.1 : 0;
        light.half_angle = i == 4 ? 0.4 : light.half_angle;
        light.range = i == 4 ? 6 : light.range;
        check(sv_add_light(service, &light, &lamps[i]));
    }
    const double from[] = {1.1, 3.3, 4.7}, to[] = {0.1, -0.2, 0.3}, up[] = {0, 1, 0};
    sv_lens lens;
    sv_view view;
    check(sv_lens_defaults(&lens, sizeof lens));
    check(sv_view_defaults(&view, sizeof view));
    check(sv_look_at(from, to, up, view.pose));
    check(sv_perspective(&lens, view.projection));
    check(sv_add_view(service, &view, eye));
}

static void print_streams(sv_frame frame) {
    sv_frame_info info;
    check(sv_frame_describe(frame, &info, sizeof info));
    for (size_t i = 0; i < info.volumes; ++i) {
        sv_volume volume;
        check(sv_frame_volume(frame, i, &volume, sizeof volume));
        print("local light", i, volume.local_light, sizeof volume.local_light);
        print("edges", i, volume.edges, 4 * volume.edge_count);
        print("facing", i, volume.facing, 4 * volume.facing_count);
    }
}

static void print_images(sv_frame frame, sv_view_id eye, const sv_light_id* lamps) {
    sv_sensor_config config;
    sv_sensor sensor;
    check(sv_sensor_config_defaults(&config, sizeof config));
    config.width = 120;
    config.height = 100;
    config.colour = true;
    check(sv_sensor_create(&config, &sensor));
    check(sv_sensor_render(sensor, frame, eye));
    const uint32_t* words;
    const float* floats;
    size_t count;
    check(sv_sensor_mask(sensor, &words, &count));
    print("mask", 0, words, 4 * count);
    check(sv_sensor_triangles(sensor, &words, &count));
    print("triangles", 0, words, 4 * count);
    check(sv_sensor_depth(sensor, &floats, &count));
    print("depth", 0, floats, 4 * count);
    check(sv_sensor_normals(sensor, &floats, &count));
    print("normals", 0, floats, 4 * count);
    const uint8_t* bytes;
    check(sv_sensor_colour(sensor, &bytes, &count));
    print("colour", 0, bytes, count);
    for (size_t i = 0; i < lights; ++i) {
        check(sv_sensor_shares(sensor, lamps[i], &floats, &count));
        print("pixels' shares", i, floats, 4 * count);
    }
}

static void print_queries(sv_frame frame, const sv_occluder_id* things, const sv_light_id* lamps) {
    static double xyz[3 * points];
    static float shares[points];
    for (int i = 0; i < 3 * points; ++i) {
        xyz[i] = 2 * next();
    }
    static sv_ray_hit hits[points];
    const double origin[] = {0.1, 0.2, 0.3};
    sv_ray_query ray_query;
    check(sv_ray_query_create(NULL, &ray_query));
    check(sv_ray_query_cast(ray_query, frame, origin, 1, xyz, points, 0, 100, UINT32_MAX, hits));
    print("hits", 0, hits, sizeof hits);

    sv_point_query point_query;
    sv_area_query area_query;
    check(sv_point_query_create(NULL, &point_query));
    check(sv_area_query_create(NULL, &area_query));
    for (size_t i = 0; i < lights; ++i) {
        check(sv_point_query_shares(point_query, frame, lamps[i], xyz, NULL, points, shares));
        print("points' shares", i, shares, sizeof shares);
        sv_lit_area total;
        const sv_lit_area* triangles;
        size_t count;
        check(sv_area_query_measure(area_query, frame, lamps[i], things[i < 2 ? 1 : 0], &total,
                                    &triangles, &count));
        print("areas", i, triangles, count * sizeof total);
    }
}

int main(void) {
    sv_service service;
    sv_occluder_id things[occluders];
    sv_light_id lamps[lights];
    sv_view_id eye;
    sv_frame frame;
    check(sv_service_create(NULL, &service));
    fill(service, things, lamps, &eye);
    check(sv_submit(service, NULL));
    check(sv_acquire(service, &frame));
    print_streams(frame);
    print_images(frame, eye, lamps);
    print_queries(frame, things, lamps);
    return EXIT_SUCCESS;
}
