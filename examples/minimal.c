// cc -std=c99 minimal.c $(pkg-config --cflags --libs shadowvol)
#include <shadowvol/shadowvol.h>

#include <stdio.h>
#include <stdlib.h>

static void check(sv_status status) {
    if (status != SV_OK) {
        fprintf(stderr, "%s\n", sv_error_message());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    // One open square, used as the floor and as a tile that hovers above it.
    const float corners[] = {-1, 0, -1, 1, 0, -1, 1, 0, 1, -1, 0, 1};
    const uint16_t triangles[] = {0, 2, 1, 0, 3, 2};
    sv_mesh_source source;
    check(sv_mesh_source_defaults(&source, sizeof source));
    source.positions = corners;
    source.vertex_count = 4;
    source.indices = triangles;
    source.index_count = 6;
    source.index_type = SV_UINT16;
    sv_edge_set square;
    check(sv_edge_set_build(&source, &square));

    sv_service service;
    check(sv_service_create(NULL, &service));
    sv_occluder occluder;
    check(sv_occluder_defaults(&occluder, sizeof occluder));
    check(sv_add_mesh(service, square, &occluder.mesh));
    check(sv_edge_set_destroy(square));

    sv_occluder_id tile, ground;
    occluder.pose[13] = 2; // Column-major, so this is the translation's y.
    check(sv_add_occluder(service, &occluder, &tile));
    occluder.pose[13] = 0;
    occluder.pose[0] = occluder.pose[10] = 20;
    check(sv_add_occluder(service, &occluder, &ground));

    sv_light light;
    sv_light_id sun;
    check(sv_light_defaults(&light, sizeof light));
    light.position[0] = 1; // Toward (1, 1, 0).
    check(sv_add_light(service, &light, &sun));

    const double eye[] = {0, 9, 5}, target[] = {0, 0, 0}, up[] = {0, 1, 0};
    sv_lens lens;
    sv_view view;
    sv_view_id camera;
    check(sv_lens_defaults(&lens, sizeof lens));
    check(sv_view_defaults(&view, sizeof view));
    check(sv_look_at(eye, target, up, view.pose));
    check(sv_perspective(&lens, view.projection));
    check(sv_add_view(service, &view, &camera));

    sv_frame frame;
    check(sv_snapshot(service, &frame));

    sv_sensor_config config;
    sv_sensor sensor;
    check(sv_sensor_config_defaults(&config, sizeof config));
    config.width = config.height = 256;
    check(sv_sensor_create(&config, &sensor));
    check(sv_sensor_render(sensor, frame, camera));

    const uint32_t *mask, *surfaces;
    size_t words, pixels, shadowed = 0;
    check(sv_sensor_mask(sensor, &mask, &words));
    check(sv_sensor_occluders(sensor, &surfaces, &pixels));
    for (size_t i = 0; i < pixels; ++i) {
        shadowed += surfaces[i] != SV_NO_SURFACE && (mask[i] >> sun.slot & 1) == 0;
    }
    printf("%zu pixels are in shadow\n", shadowed);

    sv_area_query query;
    sv_lit_area total;
    check(sv_area_query_create(NULL, &query));
    check(sv_area_query_measure(query, frame, sun, ground, &total, NULL, NULL));
    printf("%.1f of the floor's %.1f are lit\n", total.lit_area, total.area);

    check(sv_area_query_destroy(query));
    check(sv_sensor_destroy(sensor));
    check(sv_frame_release(frame));
    check(sv_service_destroy(service));
    return EXIT_SUCCESS;
}
