/// The stencil pass and the shadow mask, for C99. It follows the rules of <shadowvol/shadowvol.h>,
/// and includes no GL header. Link shadowvol-gl.
///
/// A pass or a mask belongs to the context that is current when it is made, which must be current
/// for every call on it and for its destruction.
#ifndef SHADOWVOL_GL_H
#define SHADOWVOL_GL_H

#include <shadowvol/shadowvol.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

// clang-format off
typedef struct sv_context { uint64_t id; } sv_context;           ///< A headless OpenGL context.
typedef struct sv_stencil_pass { uint64_t id; } sv_stencil_pass; ///< Draws volumes.
typedef struct sv_shadow_mask { uint64_t id; } sv_shadow_mask;   ///< A bit for each light and pixel.

/// A rectangle of window pixels, as glScissor takes it. It will never grow.
typedef struct sv_rect { int32_t x, y, width, height; } sv_rect;
// clang-format on

/// The arguments of sv_context_create().
typedef struct sv_context_config {
    size_t size;           ///< Set by the defaults.
    int32_t device;        ///< Which of EGL's devices to use, or -1 for the first that works.
    int32_t compatibility; ///< Nonzero for the compatibility profile rather than core.
} sv_context_config;

/// Any device, and the core profile.
sv_status sv_context_config_defaults(sv_context_config* config, size_t size);
/// Makes an EGL context that needs no display, for a host that has none. `config` may be null.
sv_status sv_context_create(const sv_context_config* config, sv_context* context);
/// Makes it current on this thread. It must not be current on another.
sv_status sv_context_make_current(sv_context context);
/// Leaves this thread with no current context.
sv_status sv_context_release(sv_context context);
/// Destroys it.
sv_status sv_context_destroy(sv_context context);

/// Everything that tunes a stencil pass.
typedef struct sv_stencil_config {
    size_t size;            ///< Set by the defaults.
    uint32_t stencil_mask;  ///< The stencil bits that the pass may change.
    float depth_bias;       ///< How far volumes are pushed from the eye, in steps of depth.
    float cap_slope_bias;   ///< How much further caps are pushed, in pixels' worth of slope.
    int32_t use_extensions; ///< Zero keeps to OpenGL 3.3.
} sv_stencil_config;

/// All eight stencil bits, and whatever extensions the context has.
sv_status sv_stencil_config_defaults(sv_stencil_config* config, size_t size);
/// Makes a pass in the current context. Use one for each service. `config` may be null.
sv_status sv_stencil_pass_create(const sv_stencil_config* config, sv_stencil_pass* pass);
/// Marks one light's shadows in the bound draw framebuffer, which holds the view's depth. Within
/// `reach`, a sample is lit where its masked stencil bits are zero. Outside, nothing is changed.
sv_status sv_stencil_pass_draw(sv_stencil_pass pass, sv_frame frame, sv_view_id view,
                               sv_light_id light, sv_rect* reach);
/// Deletes its GL objects.
sv_status sv_stencil_pass_destroy(sv_stencil_pass pass);

/// Where a mask finds its shadows.
typedef enum sv_mask_counting {
    SV_COUNT_AUTOMATIC, ///< On the CPU under a software renderer, or for a snapshot. Otherwise in
                        ///< GL.
    SV_COUNT_IN_GL,     ///< GL draws the frame's volumes.
    SV_COUNT_ON_CPU     ///< The sensor's code finds the mask, which is then uploaded.
} sv_mask_counting;

/// Everything that tunes a mask.
typedef struct sv_mask_config {
    size_t size;         ///< Set by the defaults.
    int32_t counting;    ///< An sv_mask_counting.
    int32_t max_threads; ///< For counting on the CPU: 1 to 1,024, or 0 for one a core.
} sv_mask_config;

/// The quicker way for the renderer, on all cores.
sv_status sv_mask_config_defaults(sv_mask_config* config, size_t size);
/// Makes a mask in the current context: a GL_TEXTURE_2D_ARRAY of GL_R32UI.
sv_status sv_shadow_mask_create(int32_t width, int32_t height, sv_shadow_mask* mask);
/// The same with a config, which may be null.
sv_status sv_shadow_mask_create_with(int32_t width, int32_t height, const sv_mask_config* config,
                                     sv_shadow_mask* mask);
/// Draws the mask of a scene whose only surfaces are the view's occluders.
sv_status sv_shadow_mask_draw(sv_shadow_mask mask, sv_stencil_pass pass, sv_frame frame,
                              sv_view_id view);
/// Draws the mask from the host's depth: a GL_TEXTURE_2D of the mask's size, which the view filled.
sv_status sv_shadow_mask_draw_depth(sv_shadow_mask mask, sv_stencil_pass pass, sv_frame frame,
                                    sv_view_id view, uint32_t depth_texture);
/// The texture's GL name, which never changes.
sv_status sv_shadow_mask_texture(sv_shadow_mask mask, uint32_t* texture);
/// A GLsync that is signalled when the last draw is complete. The next draw deletes it.
sv_status sv_shadow_mask_fence(sv_shadow_mask mask, void** fence);
/// Starts copying the last draw to the CPU, without waiting.
sv_status sv_shadow_mask_start_read(sv_shadow_mask mask);
/// Whether sv_shadow_mask_finish_read() would return without waiting.
sv_status sv_shadow_mask_read_ready(sv_shadow_mask mask, bool* ready);
/// The words that were copied, laid out as by sv_sensor_mask(). They last until the next call.
sv_status sv_shadow_mask_finish_read(sv_shadow_mask mask, const uint32_t** words, size_t* count);
/// Deletes its GL objects.
sv_status sv_shadow_mask_destroy(sv_shadow_mask mask);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
