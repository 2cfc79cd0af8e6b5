// The C functions of the GL library.

#include "c/structs.hpp"

#include <shadowvol/gl.h>
#include <shadowvol/gl/context.hpp>
#include <shadowvol/gl/shadow_mask.hpp>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_context, std::unique_ptr<gl::Context>);
SHADOWVOL_C_HANDLE(sv_stencil_pass, gl::StencilPass);
SHADOWVOL_C_HANDLE(sv_shadow_mask, gl::ShadowMask);

template <>
struct Mirror<sv_context_config> {
    using Cpp = gl::HeadlessConfig;
    static constexpr const char* name = "sv_context_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.device, cpp.device);
        pair(c.compatibility, cpp.compatibility);
    }
};

template <>
struct Mirror<sv_stencil_config> {
    using Cpp = gl::StencilConfig;
    static constexpr const char* name = "sv_stencil_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.stencil_mask, cpp.stencil_mask);
        pair(c.depth_bias, cpp.depth_bias);
        pair(c.cap_slope_bias, cpp.cap_slope_bias);
        pair(c.use_extensions, cpp.use_extensions);
    }
};

template <>
struct Mirror<sv_mask_config> {
    using Cpp = gl::MaskConfig;
    static constexpr const char* name = "sv_mask_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.counting, cpp.counting);
        pair(c.max_threads, cpp.max_threads);
    }
};

static_assert(SV_COUNT_IN_GL == static_cast<int>(gl::MaskCounting::gl) &&
              SV_COUNT_ON_CPU == static_cast<int>(gl::MaskCounting::cpu));

} // namespace shadowvol::detail::c

sv_status sv_context_config_defaults(sv_context_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_context_create(const sv_context_config* config, sv_context* context) {
    return capi::guarded(
        [&] { capi::create(context, sv::gl::headless_context(capi::read_config(config))); });
}

sv_status sv_context_make_current(sv_context context) {
    return capi::guarded([&] { (*capi::object(context))->make_current(); });
}

sv_status sv_context_release(sv_context context) {
    return capi::guarded([&] { (**capi::object(context)).release(); });
}

sv_status sv_context_destroy(sv_context context) {
    return capi::destroy(context);
}

sv_status sv_stencil_config_defaults(sv_stencil_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_stencil_pass_create(const sv_stencil_config* config, sv_stencil_pass* pass) {
    return capi::guarded([&] { capi::create(pass, capi::read_config(config)); });
}

sv_status sv_stencil_pass_draw(sv_stencil_pass pass, sv_frame frame, sv_view_id view,
                               sv_light_id light, sv_rect* reach) {
    return capi::guarded([&] {
        sv_rect& result = capi::required("reach", reach);
        const sv::gl::Rect rect =
            capi::object(pass)->draw(*capi::object(frame), capi::id_of(view), capi::id_of(light));
        result = {rect.x, rect.y, rect.width, rect.height};
    });
}

sv_status sv_stencil_pass_destroy(sv_stencil_pass pass) {
    return capi::destroy(pass);
}

sv_status sv_mask_config_defaults(sv_mask_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_shadow_mask_create(int32_t width, int32_t height, sv_shadow_mask* mask) {
    return sv_shadow_mask_create_with(width, height, nullptr, mask);
}

sv_status sv_shadow_mask_create_with(int32_t width, int32_t height, const sv_mask_config* config,
                                     sv_shadow_mask* mask) {
    return capi::guarded([&] { capi::create(mask, width, height, capi::read_config(config)); });
}

sv_status sv_shadow_mask_draw(sv_shadow_mask mask, sv_stencil_pass pass, sv_frame frame,
                              sv_view_id view) {
    return capi::guarded([&] {
        capi::object(mask)->draw(*capi::object(pass), *capi::object(frame), capi::id_of(view));
    });
}

sv_status sv_shadow_mask_draw_depth(sv_shadow_mask mask, sv_stencil_pass pass, sv_frame frame,
                                    sv_view_id view, uint32_t depth_texture) {
    return capi::guarded([&] {
        capi::object(mask)->draw(*capi::object(pass), *capi::object(frame), capi::id_of(view),
                                 depth_texture);
    });
}

sv_status sv_shadow_mask_texture(sv_shadow_mask mask, uint32_t* texture) {
    return capi::guarded(
        [&] { capi::required("texture", texture) = capi::object(mask)->texture(); });
}

sv_status sv_shadow_mask_fence(sv_shadow_mask mask, void** fence) {
    return capi::guarded([&] { capi::required("fence", fence) = capi::object(mask)->fence(); });
}

sv_status sv_shadow_mask_start_read(sv_shadow_mask mask) {
    return capi::guarded([&] { capi::object(mask)->start_read(); });
}

sv_status sv_shadow_mask_read_ready(sv_shadow_mask mask, bool* ready) {
    return capi::guarded(
        [&] { capi::required("ready", ready) = capi::object(mask)->read_ready(); });
}

sv_status sv_shadow_mask_finish_read(sv_shadow_mask mask, const uint32_t** words, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(mask)->finish_read(), words, count); });
}

sv_status sv_shadow_mask_destroy(sv_shadow_mask mask) {
    return capi::destroy(mask);
}
