/// The core library, for C99 and for other languages. docs/c.md gives the rules that all of these
/// calls share. A field or call means what the C++ one of that name does, which says more.
#ifndef SHADOWVOL_SHADOWVOL_H
#define SHADOWVOL_SHADOWVOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-using, modernize-avoid-c-arrays, readability-identifier-naming)

// Errors

/// What every call returns. A call that fails for bad input changes nothing.
typedef enum sv_status {
    SV_OK,               ///< It worked.
    SV_INVALID_ARGUMENT, ///< A value is null, out of range, not finite, or at odds with another.
    SV_INVALID_HANDLE,   ///< A handle or id is null, stale, or from another service.
    SV_IN_USE,           ///< A mesh cannot be removed while occluders refer to it.
    SV_LIMIT_EXCEEDED,   ///< A stated size limit or the stream budget would be passed.
    SV_OUT_OF_MEMORY,    ///< An allocation failed.
    SV_CALLBACK_FAILED,  ///< The job system refused a task.
    SV_NO_CONSUMER,      ///< A frame would have to wait for a consumer that has left.
    SV_UNSUPPORTED,      ///< The CPU, the GL context or the framebuffer lacks something.
    SV_CANCELLED,        ///< The function given to sv_cancel_when() stopped the call.
    SV_UNEXPECTED = 255  ///< Something failed beneath the library.
} sv_status;

/// Why this thread's last failed call failed. It lasts until another fails on this thread.
const char* sv_error_message(void);

/// Has this thread's long calls ask `wanted` as they work, and return SV_CANCELLED when it is true.
/// It is asked often, and on this thread only: have it read a flag that another thread sets. A null
/// function ends the asking.
sv_status sv_cancel_when(bool (*wanted)(void* context), void* context);

// Handles. All zero is null, and none is ever issued twice.

// clang-format off
typedef struct sv_edge_set { uint64_t id; } sv_edge_set;       ///< A prepared mesh.
typedef struct sv_service { uint64_t id; } sv_service;         ///< A scene and its jobs.
typedef struct sv_frame { uint64_t id; } sv_frame;             ///< A lease on one frame.
typedef struct sv_sensor { uint64_t id; } sv_sensor;           ///< A camera on the CPU.
typedef struct sv_point_query { uint64_t id; } sv_point_query; ///< Finds the light at points.
typedef struct sv_ray_query { uint64_t id; } sv_ray_query;     ///< Casts rays.
typedef struct sv_area_query { uint64_t id; } sv_area_query;   ///< Measures lit areas.
typedef struct sv_sun_query { uint64_t id; } sv_sun_query;     ///< Sums suns, and sees the sky.

/// Names a mesh of one service. `slot` is small, and fit to index the host's arrays.
typedef struct sv_mesh_id { uint32_t slot, generation, service; } sv_mesh_id;
/// Names an occluder, likewise.
typedef struct sv_occluder_id { uint32_t slot, generation, service; } sv_occluder_id;
/// Names a light. Its bit in a mask is `slot`.
typedef struct sv_light_id { uint32_t slot, generation, service; } sv_light_id;
/// Names a view.
typedef struct sv_view_id { uint32_t slot, generation, service; } sv_view_id;
/// Names a material.
typedef struct sv_material_id { uint32_t slot, generation, service; } sv_material_id;
/// Names a texture.
typedef struct sv_texture_id { uint32_t slot, generation, service; } sv_texture_id;
// clang-format on

// Choices. They are passed and stored as int32_t, whose size no compiler flag changes.

/// The type of the numbers in an array.
enum sv_type { SV_NONE, SV_FLOAT, SV_DOUBLE, SV_UINT16, SV_INT32, SV_UINT32, SV_INT64, SV_UINT64 };
/// Whether a new frame replaces an undrawn one, or waits for a free buffer.
enum sv_delivery { SV_LATEST, SV_EVERY_FRAME };
/// The form of a frame's streams.
enum sv_layout { SV_COMPACT, SV_HOMOGENEOUS };
/// Which build of the kernels runs. All give identical results.
enum sv_instruction_set { SV_WIDEST, SV_BASELINE, SV_AVX2, SV_AVX512 };
/// Where a projection puts the near and far planes.
enum sv_depth { SV_MINUS_ONE_TO_ONE, SV_ZERO_TO_ONE, SV_ONE_TO_ZERO, SV_ONE_TO_MINUS_ONE };
/// How a volume is counted into the stencil buffer.
enum sv_stencil_method { SV_EITHER_METHOD, SV_Z_PASS, SV_Z_FAIL };
/// Distances along the view's axis, or what glReadPixels gives.
enum sv_depth_encoding { SV_LINEAR_DEPTH, SV_WINDOW_DEPTH };

/// What a sensor's occluders and triangles hold where there is no surface.
#define SV_NO_SURFACE UINT32_C(0xffffffff)

// Meshes

/// Any triangle soup. The arrays are read only during sv_edge_set_build().
typedef struct sv_mesh_source {
    size_t size;           ///< Set by the defaults, as in every struct that has it.
    const void* positions; ///< The first vertex's x, which its y and z follow.
    size_t vertex_count;   ///< The number of vertices.
    size_t stride;         ///< Bytes from one vertex to the next, or 0 if they are packed.
    int32_t position_type; ///< SV_FLOAT, the default, or SV_DOUBLE.
    int32_t index_type;    ///< An integer sv_type. SV_NONE takes the vertices three at a time.
    const void* indices;   ///< Three for each triangle.
    size_t index_count;    ///< The number of indices.
    bool weld;             ///< Whether vertices at one position become one.
    double weld_distance;  ///< Vertices this close are welded too.
    const float* normals; ///< Three for each vertex, or null. This and the next two are for colour.
    const float* texcoords; ///< Two for each vertex, or null.
    const float* colours;   ///< Four for each vertex, or null: linear RGBA.
} sv_mesh_source;

/// What building an edge set found. No defect spoils a shadow.
typedef struct sv_mesh_report {
    size_t size;                 ///< How many bytes were filled, as in every result that has it.
    size_t welded_vertices;      ///< Merged into another.
    size_t degenerate_triangles; ///< Dropped for having fewer than three distinct points.
    size_t duplicate_triangles;  ///< Dropped for repeating another.
    size_t flipped_triangles;    ///< Reversed to agree with their neighbours.
    size_t closed_parts;         ///< Parts that are watertight and orientable.
    size_t open_parts;           ///< All other parts.
    size_t border_edges;         ///< Edges with one face.
    size_t non_manifold_edges;   ///< Edges with three or more.
} sv_mesh_report;

/// Fills a struct of `size` bytes with its defaults: pass `sizeof *source`.
sv_status sv_mesh_source_defaults(sv_mesh_source* source, size_t size);
/// Copies and prepares a mesh. Any thread may use the result, in any number of services.
sv_status sv_edge_set_build(const sv_mesh_source* source, sv_edge_set* edge_set);
/// What was found and repaired.
sv_status sv_edge_set_report(sv_edge_set edge_set, sv_mesh_report* report, size_t size);
/// Ends the handle. Services that hold the mesh keep it.
sv_status sv_edge_set_destroy(sv_edge_set edge_set);

// The scene. A matrix is 16 doubles, column-major as in OpenGL: the translation is 12, 13 and 14.

/// An instance of a mesh that casts shadows.
typedef struct sv_occluder {
    size_t size;             ///< Set by the defaults.
    sv_mesh_id mesh;         ///< Its shape.
    uint32_t layers;         ///< It casts for the lights and views that share a bit with this.
    double pose[16];         ///< From the mesh's space to the world.
    bool in_depth_buffer;    ///< False for a proxy or a hidden object.
    uint64_t user_data;      ///< The host's own.
    bool front_only;         ///< Whether a sensor sees only its triangles' anticlockwise sides.
    sv_material_id material; ///< How a sensor colours it. Null is the default material.
} sv_occluder;

/// An image, which sv_add_texture() copies.
typedef struct sv_texture {
    size_t size;           ///< Set by the defaults.
    int32_t width;         ///< Texels in a row.
    int32_t height;        ///< Rows in the image, or in one face of a cube.
    int32_t channels;      ///< 3 for RGB, or 4 for RGBA.
    bool cube;             ///< Whether it is six faces: +X, -X, +Y, -Y, +Z, -Z.
    bool srgb;             ///< Whether its colours are in sRGB.
    const uint8_t* texels; ///< Packed rows, from (0, 0) to (1, 1).
    size_t byte_count;     ///< The number of bytes in those.
} sv_texture;

/// How a surface reflects light.
typedef struct sv_material {
    size_t size;               ///< Set by the defaults.
    double colour[4];          ///< Linear RGBA. Below an alpha of 1 it is translucent.
    double emission;           ///< The share of its colour that it shows with no light.
    double specular;           ///< The brightness of its highlights.
    double shininess;          ///< Their exponent.
    sv_texture_id texture;     ///< It multiplies the lit colour. It may be null.
    double texture_matrix[16]; ///< To the texture, from texcoords or else the mesh's positions.
} sv_material;

/// A point, spot or directional light.
typedef struct sv_light {
    size_t size;           ///< Set by the defaults.
    double position[4];    ///< With w = 1 a position, and with w = 0 the direction toward it.
    double range;          ///< How far a point or spot light reaches.
    double axis[3];        ///< Where a spot light points.
    double half_angle;     ///< Radians from the axis to the cone's edge; pi for no cone.
    double radius;         ///< The size of a point or spot light.
    double angular_radius; ///< The size of a directional light, in radians.
    uint32_t layers;       ///< It is blocked by the occluders that share a bit with this.
    uint64_t user_data;    ///< The host's own.
    double colour[3];      ///< What it gives a white surface that faces it.
    double specular[3];    ///< The colour of its highlights.
    double ambient[3];     ///< What it gives a white surface that it reaches, at any angle.
    double attenuation[3]; ///< Constant, linear and quadratic terms of its divisor.
    double spot_exponent;  ///< The power of the cosine from a spot light's axis.
} sv_light;

/// A camera or a sensor.
typedef struct sv_view {
    size_t size;             ///< Set by the defaults.
    double pose[16];         ///< From eye space to the world.
    double projection[16];   ///< From eye space to clip space.
    int32_t depth;           ///< The sv_depth of `projection`.
    uint32_t layers;         ///< It shows the occluders that share a bit with this.
    double receivers_min[3]; ///< The low corner of a box around every surface, if that is known.
    double receivers_max[3]; ///< Its high corner. The default box is empty, which means unknown.
    int32_t method;          ///< An sv_stencil_method. Force one only to measure or to debug.
    bool keep_caps;          ///< Computes caps and boots even where the stencil needs none.
    uint64_t user_data;      ///< The host's own.
    double ambient[3];       ///< The light that reaches every surface, in a sensor's colour.
    double sky_colour[3];    ///< What shows where there is no surface.
    sv_texture_id sky;       ///< A cube to show there instead. It may be null.
    double sky_matrix[9];    ///< From a direction in the world to one in `sky`; column-major.
    double sky_distance;     ///< The sky hides the opaque surfaces beyond this.
} sv_view;

/// The arguments of sv_perspective().
typedef struct sv_lens {
    size_t size;   ///< Set by the defaults.
    int32_t depth; ///< The sv_depth to produce. Give the view the same.
    double fov_y;  ///< The vertical field of view, in radians.
    double aspect; ///< Width over height.
    double z_near; ///< The distance to the near plane.
    double z_far;  ///< The distance to the far plane, which may be infinite.
} sv_lens;

/// Everything that tunes a service.
typedef struct sv_service_config {
    size_t size;             ///< Set by the defaults.
    int32_t max_threads;     ///< 1 to 1,024, or 0 for one a core.
    int32_t instruction_set; ///< An sv_instruction_set.
    int32_t delivery;        ///< An sv_delivery.
    int32_t layout;          ///< An sv_layout.
    bool cache;              ///< Whether unchanged volumes are kept from frame to frame.
    bool cull_by_light;      ///< Skip occluders outside a light's range or cone.
    bool cull_by_view;       ///< Skip volumes that lie outside a view.
    size_t batch_triangles;  ///< Small volumes are batched into jobs of up to this many.
    size_t split_triangles;  ///< A mesh with more than this is split across threads.
    size_t budget_bytes;     ///< The most that one frame's streams may take.
} sv_service_config;

/// An occluder at the origin, on every layer. It still needs a mesh.
sv_status sv_occluder_defaults(sv_occluder* occluder, size_t size);
/// A directional light toward +Y, of no size.
sv_status sv_light_defaults(sv_light* light, size_t size);
/// A view whose matrices are the identity.
sv_status sv_view_defaults(sv_view* view, size_t size);
/// An empty 2D texture of RGB.
sv_status sv_texture_defaults(sv_texture* texture, size_t size);
/// A matt light grey.
sv_status sv_material_defaults(sv_material* material, size_t size);
/// A square lens of 45 degrees, from 0.1 to infinity.
sv_status sv_lens_defaults(sv_lens* lens, size_t size);
/// All cores, compact streams and SV_LATEST.
sv_status sv_service_config_defaults(sv_service_config* config, size_t size);

/// The pose of a camera at `eye` whose -Z axis points at `target`.
sv_status sv_look_at(const double eye[3], const double target[3], const double up[3],
                     double pose[16]);
/// A projection that looks down -Z.
sv_status sv_perspective(const sv_lens* lens, double projection[16]);
/// The model-view matrix for points measured from `origin`, safe to round to floats.
sv_status sv_model_view(const sv_view* view, const double pose[16], const double origin[3],
                        double model_view[16]);

/// Starts an empty scene, which one thread at a time may edit. `config` may be null.
sv_status sv_service_create(const sv_service_config* config, sv_service* service);
/// Finishes the frame in progress, and wakes any consumer. Acquired frames stay valid.
sv_status sv_service_destroy(sv_service service);

/// Adds a mesh for occluders to share.
sv_status sv_add_mesh(sv_service service, sv_edge_set edge_set, sv_mesh_id* id);
/// Moves a mesh's vertices. The last four arguments are as in sv_mesh_source.
sv_status sv_deform(sv_service service, sv_mesh_id id, const void* positions, size_t vertex_count,
                    size_t stride, int32_t position_type);
/// The same with new normals, three floats a vertex, for a mesh that was built with some.
sv_status sv_deform_with_normals(sv_service service, sv_mesh_id id, const void* positions,
                                 size_t vertex_count, size_t stride, int32_t position_type,
                                 const float* normals);
/// Removes a mesh that no occluder uses.
sv_status sv_remove_mesh(sv_service service, sv_mesh_id id);

/// Copies a texture, for materials and skies to share.
sv_status sv_add_texture(sv_service service, const sv_texture* texture, sv_texture_id* id);
/// Removes a texture that no material or view uses.
sv_status sv_remove_texture(sv_service service, sv_texture_id id);

/// Adds a material for occluders to share.
sv_status sv_add_material(sv_service service, const sv_material* material, sv_material_id* id);
/// Reads a material back.
sv_status sv_get_material(sv_service service, sv_material_id id, sv_material* material,
                          size_t size);
/// Replaces all of a material's fields.
sv_status sv_set_material(sv_service service, sv_material_id id, const sv_material* material);
/// Removes a material that no occluder uses.
sv_status sv_remove_material(sv_service service, sv_material_id id);

/// Adds an occluder.
sv_status sv_add_occluder(sv_service service, const sv_occluder* occluder, sv_occluder_id* id);
/// Reads an occluder back.
sv_status sv_get_occluder(sv_service service, sv_occluder_id id, sv_occluder* occluder,
                          size_t size);
/// Replaces all of an occluder's fields.
sv_status sv_set_occluder(sv_service service, sv_occluder_id id, const sv_occluder* occluder);
/// Moves `count` occluders, to 16 doubles each: all of them, or on an error none.
sv_status sv_set_poses(sv_service service, const sv_occluder_id* ids, const double* poses,
                       size_t count);
/// Removes an occluder.
sv_status sv_remove_occluder(sv_service service, sv_occluder_id id);

/// Adds a light.
sv_status sv_add_light(sv_service service, const sv_light* light, sv_light_id* id);
/// Reads a light back.
sv_status sv_get_light(sv_service service, sv_light_id id, sv_light* light, size_t size);
/// Replaces all of a light's fields.
sv_status sv_set_light(sv_service service, sv_light_id id, const sv_light* light);
/// Removes a light.
sv_status sv_remove_light(sv_service service, sv_light_id id);

/// Adds a view.
sv_status sv_add_view(sv_service service, const sv_view* view, sv_view_id* id);
/// Reads a view back.
sv_status sv_get_view(sv_service service, sv_view_id id, sv_view* view, size_t size);
/// Replaces all of a view's fields.
sv_status sv_set_view(sv_service service, sv_view_id id, const sv_view* view);
/// Removes a view.
sv_status sv_remove_view(sv_service service, sv_view_id id);

// Frames. Any thread may acquire and read one. What it points to lasts until it is released.

/// How much a frame holds.
typedef struct sv_frame_info {
    size_t size;             ///< How many bytes were filled.
    uint64_t number;         ///< What sv_submit() gave, or 0 for a snapshot.
    uint64_t dropped_frames; ///< Frames replaced undrawn since the service began.
    int32_t layout;          ///< The sv_layout of its streams.
    size_t meshes;           ///< The number of meshes.
    size_t occluders;        ///< The number of occluders.
    size_t lights;           ///< The number of lights.
    size_t views;            ///< The number of views.
    size_t volumes;          ///< The number of volumes.
} sv_frame_info;

/// A mesh as it was at sv_submit(). A key changes whenever its data does.
typedef struct sv_mesh_data {
    size_t size;                      ///< How many bytes were filled.
    double origin[3];                 ///< Where the points are measured from.
    const float* points;              ///< Three floats each: welded, and perhaps deformed.
    size_t point_count;               ///< The number of points.
    const uint32_t* triangles;        ///< Three points each, in the library's order and winding.
    const uint32_t* source_triangles; ///< The number of each in the sv_mesh_source.
    size_t triangle_count;            ///< The number of triangles kept.
    const uint32_t* vertex_points;    ///< The point that each source vertex became.
    size_t vertex_count;              ///< The number of source vertices.
    uint64_t points_key;              ///< The key of `points`.
    uint64_t triangles_key;           ///< The key of `triangles`.
} sv_mesh_data;

/// The shadow of one occluder under one light. docs/architecture.md gives the streams' encoding.
typedef struct sv_volume {
    size_t size;                  ///< How many bytes were filled.
    sv_occluder_id occluder;      ///< What casts it.
    sv_light_id light;            ///< What it hides.
    float local_light[4];         ///< That light, in the space of the mesh's points.
    uint32_t doubled_sides;       ///< This many of the last sides must be drawn twice.
    uint32_t two_sided_triangles; ///< This many of the first triangles are in cap and boot.
    uint64_t sides_key;           ///< The key of `edges` or `sides`.
    uint64_t caps_key;            ///< The key of `facing`, or `cap` and `boot`; zero for none.
    const uint32_t* edges;        ///< Compact: one word a side.
    size_t edge_count;            ///< The number of those words.
    const uint32_t* facing;       ///< Compact: one bit a triangle, set if it faces the light.
    size_t facing_count;          ///< The number of those words.
    const float* sides;           ///< Homogeneous: four floats a vertex.
    size_t side_vertex_count;     ///< The number of those vertices.
    const uint32_t* cap;          ///< Homogeneous: indices of the mesh's points.
    size_t cap_count;             ///< The number of those indices.
    const uint32_t* boot;         ///< Homogeneous: likewise, to be projected to infinity.
    size_t boot_count;            ///< The number of those indices.
} sv_volume;

/// How one view must draw one volume. The sides are always drawn. It will never grow.
typedef struct sv_volume_draw {
    uint32_t volume; ///< An index for sv_frame_volume().
    bool z_fail;     ///< Count fragments that fail the depth test, not those that pass.
    bool cap;        ///< Draw the cap.
    bool boot;       ///< Draw the boot.
} sv_volume_draw;

/// What one view must draw for one light.
typedef struct sv_draw_list {
    size_t size;                 ///< How many bytes were filled.
    bool visible;                ///< Whether the light can reach anything in the view.
    float reach_min[3];          ///< The low corner of all that it reaches, in device coordinates.
    float reach_max[3];          ///< The high corner.
    const sv_volume_draw* draws; ///< The volumes that can shadow something in the view.
    size_t draw_count;           ///< The number of draws.
} sv_draw_list;

/// The scene as it is now, for sensors and queries. It has no volumes, and must be released.
sv_status sv_snapshot(sv_service service, sv_frame* frame);
/// Copies the scene and starts its jobs. `number`, which may be null, gets the frame's.
sv_status sv_submit(sv_service service, uint64_t* number);
/// Waits until a frame's jobs are done, helping with them.
sv_status sv_wait(sv_service service, uint64_t number);
/// Waits for the next frame. It is null once the service is destroyed, or after sv_interrupt().
sv_status sv_acquire(sv_service service, sv_frame* frame);
/// The next frame if it is ready, or else a null one.
sv_status sv_try_acquire(sv_service service, sv_frame* frame);
/// Makes the next sv_acquire() that has nothing to wait for return, or the one waiting now.
sv_status sv_interrupt(sv_service service);
/// Says that a consumer has left. Once all have, an sv_submit() that would wait gives
/// SV_NO_CONSUMER.
sv_status sv_detach(sv_service service);
/// Says that a consumer has come. A service's first and only consumer need not say so.
sv_status sv_attach(sv_service service);
/// Hands the frame buffer back.
sv_status sv_frame_release(sv_frame frame);

/// The frame's number, and how many it has of each thing.
sv_status sv_frame_describe(sv_frame frame, sv_frame_info* info, size_t size);
/// The id of the frame's mesh at `index`.
sv_status sv_frame_mesh_id(sv_frame frame, size_t index, sv_mesh_id* id);
/// The id of its occluder at `index`.
sv_status sv_frame_occluder_id(sv_frame frame, size_t index, sv_occluder_id* id);
/// Fills `ids` with those of all its `count` occluders, in order.
sv_status sv_frame_occluder_ids(sv_frame frame, sv_occluder_id* ids, size_t count);
/// The id of its light at `index`.
sv_status sv_frame_light_id(sv_frame frame, size_t index, sv_light_id* id);
/// The id of its view at `index`.
sv_status sv_frame_view_id(sv_frame frame, size_t index, sv_view_id* id);
/// One mesh, as it was at sv_submit().
sv_status sv_frame_mesh(sv_frame frame, sv_mesh_id id, sv_mesh_data* mesh, size_t size);
/// One occluder.
sv_status sv_frame_occluder(sv_frame frame, sv_occluder_id id, sv_occluder* occluder, size_t size);
/// One material.
sv_status sv_frame_material(sv_frame frame, sv_material_id id, sv_material* material, size_t size);
/// One light.
sv_status sv_frame_light(sv_frame frame, sv_light_id id, sv_light* light, size_t size);
/// One view.
sv_status sv_frame_view(sv_frame frame, sv_view_id id, sv_view* view, size_t size);
/// The volume at `index`.
sv_status sv_frame_volume(sv_frame frame, size_t index, sv_volume* volume, size_t size);
/// What `view` must draw for `light`.
sv_status sv_frame_draw_list(sv_frame frame, sv_view_id view, sv_light_id light, sv_draw_list* list,
                             size_t size);

// The sensor. Images are bottom row first, and last until its next render. `count` gets the number
// of floats, words or bytes in one.

/// Everything that tunes a sensor.
typedef struct sv_sensor_config {
    size_t size;             ///< Set by the defaults.
    int32_t width;           ///< In pixels: 1 to 16,384.
    int32_t height;          ///< Likewise.
    int32_t max_threads;     ///< 1 to 1,024, or 0 for one a core.
    int32_t instruction_set; ///< An sv_instruction_set.
    float depth_bias;        ///< How far surfaces are pulled toward the eye, in steps of depth.
    double disc_tolerance;   ///< The error allowed in a pixel's share of a light with a size.
    bool colour;             ///< Whether sv_sensor_render() also makes the colour.
    bool srgb;               ///< Whether that is encoded in sRGB.
    bool barycentrics;       ///< Whether it also makes the barycentrics.
    int32_t samples;         ///< For each pixel of the colour: 1, 4, 9 or 16.
} sv_sensor_config;

/// States of one scene, and the memory for their images. Every array is state by state.
typedef struct sv_batch {
    size_t size;                     ///< Set by the defaults.
    size_t state_count;              ///< At most 65,536, with 2^30 pixels in all.
    const sv_view* views;            ///< The camera of each state.
    const sv_occluder_id* occluders; ///< The occluders that move.
    size_t occluder_count;           ///< The number of those.
    const double* poses;             ///< 16 doubles for each of them, in each state.
    const sv_light_id* lights;       ///< The lights that change.
    size_t light_count;              ///< The number of those.
    const sv_light* light_values;    ///< A value for each of them, in each state.
    bool top_row_first;              ///< Turns each image over.
    uint8_t* colour;                 ///< Three bytes a pixel, or null.
    float* depth;                    ///< One a pixel, or null.
    uint32_t* slots;                 ///< The slot of each pixel's occluder, or null.
    size_t pixel_count;              ///< The pixels that each of those three has room for.
} sv_batch;

/// 640 by 480, on all cores.
sv_status sv_sensor_config_defaults(sv_sensor_config* config, size_t size);
/// Makes a sensor, which one thread at a time may call. `config` may be null.
sv_status sv_sensor_create(const sv_sensor_config* config, sv_sensor* sensor);
/// Frees its images.
sv_status sv_sensor_destroy(sv_sensor sensor);
/// Renders a scene whose only surfaces are the view's occluders.
sv_status sv_sensor_render(sv_sensor sensor, sv_frame frame, sv_view_id view);
/// Finds the shadows on the host's surfaces: `count` depths in an sv_depth_encoding.
sv_status sv_sensor_render_depth(sv_sensor sensor, sv_frame frame, sv_view_id view,
                                 const float* depth, size_t count, int32_t encoding);
/// A batch of no states.
sv_status sv_batch_defaults(sv_batch* batch, size_t size);
/// Renders many states of a frame's scene, and leaves the sensor with no images of its own.
sv_status sv_sensor_render_batch(sv_sensor sensor, sv_frame frame, const sv_batch* batch);
/// Layers of one word a pixel. Bit slot % 32 of layer slot / 32 is set where that light reaches.
sv_status sv_sensor_mask(sv_sensor sensor, const uint32_t** words, size_t* count);
/// One light's bit of that mask, as 1 or 0 for each pixel.
sv_status sv_sensor_lit(sv_sensor sensor, sv_light_id light, const uint8_t** lit, size_t* count);
/// The share of one light that each pixel sees, from 0 to 1.
sv_status sv_sensor_shares(sv_sensor sensor, sv_light_id light, const float** shares,
                           size_t* count);
/// Linear depth, or infinity. This and the next three are empty after sv_sensor_render_depth().
sv_status sv_sensor_depth(sv_sensor sensor, const float** depth, size_t* count);
/// Three floats a pixel: the unit normal in the world, on the eye's side; or zero.
sv_status sv_sensor_normals(sv_sensor sensor, const float** normals, size_t* count);
/// The slot of each pixel's occluder, or SV_NO_SURFACE.
sv_status sv_sensor_occluders(sv_sensor sensor, const uint32_t** slots, size_t* count);
/// The number of each pixel's triangle in its sv_mesh_source, or SV_NO_SURFACE.
sv_status sv_sensor_triangles(sv_sensor sensor, const uint32_t** triangles, size_t* count);
/// Red, green and blue for each pixel, if the config asks for them.
sv_status sv_sensor_colour(sv_sensor sensor, const uint8_t** colour, size_t* count);
/// The weights of the second and third corners of each pixel's triangle, if the config asks.
sv_status sv_sensor_barycentrics(sv_sensor sensor, const float** weights, size_t* count);

// Points and areas. One thread at a time may call a query.

/// Everything that tunes a query.
typedef struct sv_query_config {
    size_t size;             ///< Set by the defaults.
    int32_t max_threads;     ///< 1 to 1,024, or 0 for one a core.
    int32_t instruction_set; ///< An sv_instruction_set.
    double disc_tolerance;   ///< The error allowed in a point's share of a light with a size.
    double surface_reach;    ///< How far a point may be from its surface, or 0 for about 0.005.
} sv_query_config;

/// How much of a surface a light reaches, in the world's units. It will never grow.
typedef struct sv_lit_area {
    double area;                  ///< The whole surface, lit or not.
    double lit_area;              ///< The part that is lit, from either side.
    double projected_area;        ///< That part, weighted by the cosine of incidence.
    double lit_centroid[3];       ///< The centroid of `lit_area`, or zero.
    double projected_centroid[3]; ///< The centroid of `projected_area`, or zero.
} sv_lit_area;

/// All cores, and a tolerance of 0.01.
sv_status sv_query_config_defaults(sv_query_config* config, size_t size);

/// Makes a query for points. `config` may be null.
sv_status sv_point_query_create(const sv_query_config* config, sv_point_query* query);
/// Frees what it has set up.
sv_status sv_point_query_destroy(sv_point_query query);
/// Fills `shares` with the share of `light` that each of `count` points sees. A point or a normal
/// is three doubles. `normals` may be null: give them for points that lie on surfaces.
sv_status sv_point_query_shares(sv_point_query query, sv_frame frame, sv_light_id light,
                                const double* points, const double* normals, size_t count,
                                float* shares);

/// The first surface along a ray. A miss has an infinite distance, and zeros for the rest.
typedef struct sv_ray_hit {
    double distance;         ///< In lengths of the ray's direction.
    sv_occluder_id occluder; ///< What was hit.
    uint32_t triangle;       ///< Its number in the mesh's source.
    float barycentrics[3];   ///< The weights of that triangle's corners.
    float normal[3];         ///< Of unit length, on the side from which they run anticlockwise.
} sv_ray_hit;

/// Makes a query for rays. `config` may be null.
sv_status sv_ray_query_create(const sv_query_config* config, sv_ray_query* query);
/// Frees its threads.
sv_status sv_ray_query_destroy(sv_ray_query query);
/// Fills `hits` with what each of `count` rays meets first, among the occluders on one of `layers`.
/// `origin_count` is `count`, or 1 if all share one. The range is in lengths of each direction.
sv_status sv_ray_query_cast(sv_ray_query query, sv_frame frame, const double* origins,
                            size_t origin_count, const double* directions, size_t count,
                            double min_distance, double max_distance, uint32_t layers,
                            sv_ray_hit* hits);
/// Fills `blocked` with 1 for each of `count` segments that crosses such an occluder, and 0 for the
/// rest. `start_count` is `count`, or 1. A surface that an end lies on blocks nothing.
sv_status sv_ray_query_blocked(sv_ray_query query, sv_frame frame, const double* starts,
                               size_t start_count, const double* ends, size_t count,
                               uint32_t layers, uint8_t* blocked);

/// Makes a query for areas. `config` may be null.
sv_status sv_area_query_create(const sv_query_config* config, sv_area_query* query);
/// Frees its result.
sv_status sv_area_query_destroy(sv_area_query query);
/// What `light` reaches of `occluder`: in total, and for each of its `count` source triangles.
/// Those last until the query's next call. `triangles` and `count` may be null.
sv_status sv_area_query_measure(sv_area_query query, sv_frame frame, sv_light_id light,
                                sv_occluder_id occluder, sv_lit_area* total,
                                const sv_lit_area** triangles, size_t* count);

/// An sv_lit_area's two lit areas, by the side that the light falls on. The front is the side from
/// which a triangle's corners run anticlockwise. It will never grow.
typedef struct sv_lit_sides {
    double front_lit_area;       ///< With the next, it sums to `lit_area`.
    double back_lit_area;        ///< What is lit from behind.
    double front_projected_area; ///< With the next, it sums to `projected_area`.
    double back_projected_area;  ///< What the back receives.
} sv_lit_sides;

/// The areas of one occluder. The arrays last until the query's next call.
typedef struct sv_occluder_areas {
    size_t size;                        ///< How many bytes were filled.
    sv_lit_area total;                  ///< The sum over its triangles.
    sv_lit_sides total_sides;           ///< Likewise.
    size_t triangle_count;              ///< In its mesh's source.
    const sv_lit_area* triangles;       ///< One for each of those.
    const sv_lit_sides* triangle_sides; ///< Likewise.
} sv_occluder_areas;

/// The areas of many. The arrays last as long.
typedef struct sv_scene_areas {
    size_t size;                        ///< How many bytes were filled.
    size_t occluder_count;              ///< How many were measured.
    const sv_lit_area* totals;          ///< One for each of those.
    const sv_lit_sides* total_sides;    ///< Likewise.
    const size_t* starts;               ///< Where each one's triangles start, and the last's end.
    const sv_lit_area* triangles;       ///< Each occluder's in turn.
    const sv_lit_sides* triangle_sides; ///< Likewise.
} sv_scene_areas;

/// As sv_area_query_measure(), with each side.
sv_status sv_area_query_measure_sides(sv_area_query query, sv_frame frame, sv_light_id light,
                                      sv_occluder_id occluder, sv_occluder_areas* areas,
                                      size_t size);
/// The same for every occluder, in the frame's order.
sv_status sv_area_query_measure_all(sv_area_query query, sv_frame frame, sv_light_id light,
                                    sv_scene_areas* areas, size_t size);

// Many suns, and the sky. A call measures its `occluder_count` occluders, or if that is 0 then all
// the frame's. docs/suns.md says more.

/// Directional lights that shine one at a time. The arrays are read only during a call.
typedef struct sv_suns {
    size_t size;                 ///< Set by the defaults.
    const double* directions;    ///< Three for each sun: toward it.
    const double* weights;       ///< What each counts for in a sum. Null means 1.
    size_t count;                ///< The number of suns.
    uint32_t layers;             ///< As in sv_light.
    double angular_radius;       ///< Likewise.
    const sv_occluder_id* moved; ///< The occluders that move from sun to sun.
    size_t moved_count;          ///< Unless it is 0, give one of the next two.
    const double* poses;         ///< For each sun in turn, a pose of 16 for each of `moved`.
    const double* motions;       ///< For each sun, one that multiplies their poses on the right.
} sv_suns;

/// How exact sums of areas are.
typedef struct sv_sum_config {
    size_t size;      ///< Set by the defaults.
    bool lit_areas;   ///< Whether to sum lit areas too, which takes longer. If not, they are NaN.
    double tolerance; ///< The error allowed in an occluder's sums, as a share of them. It may be 0.
} sv_sum_config;

/// What many suns bring to one point. It will never grow.
typedef struct sv_point_sum {
    double visible;   ///< The sum of each weight times the share of its sun that the point sees.
    double projected; ///< The same, times the cosine to the point's normal if it has one.
} sv_point_sum;

/// A cone of directions of even brightness: the sky, or a planet from orbit.
typedef struct sv_sky {
    size_t size;       ///< Set by the defaults.
    double axis[3];    ///< Toward its middle: up, for the sky. It must be given.
    double half_angle; ///< Radians from the axis to its rim, up to pi / 2.
    uint32_t layers;   ///< It is hidden by the occluders whose masks share a bit with this one.
    double tolerance;  ///< The error allowed in a view factor.
} sv_sky;

/// The cosine-weighted view factors from a surface's two sides. It will never grow.
typedef struct sv_sky_view {
    double area;  ///< The whole surface.
    double front; ///< The mean over that area.
    double back;  ///< Likewise.
} sv_sky_view;

/// The views from many occluders. The arrays last until the query's next call.
typedef struct sv_sky_views {
    size_t size;                  ///< How many bytes were filled.
    size_t occluder_count;        ///< How many were measured.
    const sv_sky_view* totals;    ///< One for each of those.
    const size_t* starts;         ///< Where each one's triangles start, and the last's end.
    const sv_sky_view* triangles; ///< Each occluder's in turn.
} sv_sky_views;

/// No suns, on all layers.
sv_status sv_suns_defaults(sv_suns* suns, size_t size);
/// Projected areas alone, to 0.001.
sv_status sv_sum_config_defaults(sv_sum_config* config, size_t size);
/// A hemisphere, to 0.002.
sv_status sv_sky_defaults(sv_sky* sky, size_t size);

/// Makes a query for suns and skies. `config` may be null.
sv_status sv_sun_query_create(const sv_query_config* config, sv_sun_query* query);
/// Frees its results.
sv_status sv_sun_query_destroy(sv_sun_query query);
/// Has its later calls tell `report` the share that is done, on the calling thread. If that returns
/// false, the call ends with SV_CALLBACK_FAILED. A null function ends the reports.
sv_status sv_sun_query_on_progress(sv_sun_query query, bool (*report)(void* context, double done),
                                   void* context);
/// Fills `count` of `totals` and `sides`: a row for each sun, with each occluder's exact areas.
/// `sides` may be null.
sv_status sv_sun_query_table(sv_sun_query query, sv_frame frame, const sv_suns* suns,
                             const sv_occluder_id* occluders, size_t occluder_count,
                             sv_lit_area* totals, sv_lit_sides* sides, size_t count);
/// The weighted sums of areas, for each occluder and triangle. `config` may be null.
sv_status sv_sun_query_sum(sv_sun_query query, sv_frame frame, const sv_suns* suns,
                           const sv_sum_config* config, const sv_occluder_id* occluders,
                           size_t occluder_count, sv_scene_areas* sums, size_t size);
/// Fills `sums` for `count` points. `normals` may be null.
sv_status sv_sun_query_sum_at(sv_sun_query query, sv_frame frame, const sv_suns* suns,
                              const double* points, const double* normals, size_t count,
                              sv_point_sum* sums);
/// How much of a sky each side of each triangle sees.
sv_status sv_sun_query_sky(sv_sun_query query, sv_frame frame, const sv_sky* sky,
                           const sv_occluder_id* occluders, size_t occluder_count,
                           sv_sky_views* views, size_t size);
/// Fills `views` with the view factor at each of `count` points, which need their normals.
sv_status sv_sun_query_sky_at(sv_sun_query query, sv_frame frame, const sv_sky* sky,
                              const double* points, const double* normals, size_t count,
                              double* views);

// NOLINTEND(modernize-use-using, modernize-avoid-c-arrays, readability-identifier-naming)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
