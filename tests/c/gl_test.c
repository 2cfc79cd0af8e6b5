// <shadowvol/gl.h>, from a host written in C.
//
// The view's matrices are the identity, so it sees x and y from -1 to 1, and z is device depth. The
// host's ground is at z = 0.5. A tile at z = 0 shades the ground's lower left quarter.

#include <shadowvol/gl.h>

#include <epoxy/gl.h>

#include <stdio.h>
#include <stdlib.h>

enum { side = 16, pixels = side * side };

#define EXPECT(condition)                                                                          \
    if (!(condition)) {                                                                            \
        fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, sv_error_message());            \
        exit(EXIT_FAILURE);                                                                        \
    }
#define OK(call) EXPECT((call) == SV_OK)

static bool in_shadow(int pixel) {
    return pixel % side < side / 2 && pixel / side < side / 2;
}

static sv_frame make_frame(sv_view_id* eye, sv_light_id* sun) {
    const float tile[] = {-2, -2, 0, 0.5F, -2, 0, 0.5F, 0, 0, -2, -2, 0, 0.5F, 0, 0, -2, 0, 0};
    sv_mesh_source source;
    sv_edge_set edge_set;
    OK(sv_mesh_source_defaults(&source, sizeof source));
    source.positions = tile;
    source.vertex_count = 6;
    OK(sv_edge_set_build(&source, &edge_set));

    sv_service service;
    sv_occluder occluder;
    sv_occluder_id id;
    OK(sv_service_create(NULL, &service));
    OK(sv_occluder_defaults(&occluder, sizeof occluder));
    OK(sv_add_mesh(service, edge_set, &occluder.mesh));
    occluder.in_depth_buffer = false;
    OK(sv_add_occluder(service, &occluder, &id));

    sv_light light;
    sv_view view;
    OK(sv_light_defaults(&light, sizeof light));
    light.position[0] = 1;
    light.position[1] = 0;
    light.position[2] = -1;
    OK(sv_add_light(service, &light, sun));
    OK(sv_view_defaults(&view, sizeof view));
    OK(sv_add_view(service, &view, eye));

    sv_frame frame;
    OK(sv_submit(service, NULL));
    OK(sv_acquire(service, &frame));
    OK(sv_service_destroy(service));
    OK(sv_edge_set_destroy(edge_set));
    return frame;
}

/// Binds a framebuffer that holds the ground's depth, and returns its texture.
static GLuint draw_ground(void) {
    GLuint texture, framebuffer;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH24_STENCIL8, side, side, 0, GL_DEPTH_STENCIL,
                 GL_UNSIGNED_INT_24_8, NULL);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, texture, 0);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
    glViewport(0, 0, side, side);
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 0.75F, 0);
    return texture;
}

int main(void) {
    sv_view_id view;
    sv_light_id sun;
    const sv_frame frame = make_frame(&view, &sun);

    sv_context context;
    sv_stencil_config config;
    sv_stencil_pass pass;
    OK(sv_stencil_config_defaults(&config, sizeof config));
    config.stencil_mask = 0x7f;
    EXPECT(sv_stencil_pass_create(&config, &pass) != SV_OK); // No context is current.
    OK(sv_context_create(NULL, &context));
    OK(sv_context_make_current(context));
    OK(sv_stencil_pass_create(&config, &pass));

    const GLuint depth = draw_ground();
    sv_rect reach;
    GLubyte stencil[pixels];
    OK(sv_stencil_pass_draw(pass, frame, view, sun, &reach));
    EXPECT(reach.x == 0 && reach.y == 0 && reach.width == side && reach.height == side);
    glReadPixels(0, 0, side, side, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, stencil);

    sv_shadow_mask mask;
    const uint32_t* words;
    size_t count;
    sv_mask_config counting;
    OK(sv_mask_config_defaults(&counting, sizeof counting));
    EXPECT(counting.counting == SV_COUNT_AUTOMATIC);
    counting.counting = SV_COUNT_ON_CPU + 1;
    EXPECT(sv_shadow_mask_create_with(side, side, &counting, &mask) == SV_INVALID_ARGUMENT);
    for (counting.counting = SV_COUNT_IN_GL; counting.counting <= SV_COUNT_ON_CPU;
         ++counting.counting) {
        OK(sv_shadow_mask_create_with(side, side, &counting, &mask));
        OK(sv_shadow_mask_draw_depth(mask, pass, frame, view, depth));
        OK(sv_shadow_mask_start_read(mask));
        OK(sv_shadow_mask_finish_read(mask, &words, &count));
        EXPECT(count == pixels);
        for (int i = 0; i < pixels; ++i) {
            EXPECT((stencil[i] != 0) == in_shadow(i) && stencil[i] < 0x80);
            EXPECT(words[i] == !in_shadow(i));
        }
        OK(sv_shadow_mask_destroy(mask));
    }

    // The tile is hidden, so by itself the mask finds no surface.
    bool ready;
    uint32_t texture;
    void* fence;
    OK(sv_shadow_mask_create(side, side, &mask));
    OK(sv_shadow_mask_draw(mask, pass, frame, view));
    OK(sv_shadow_mask_start_read(mask));
    glFinish();
    OK(sv_shadow_mask_read_ready(mask, &ready));
    OK(sv_shadow_mask_texture(mask, &texture));
    OK(sv_shadow_mask_fence(mask, &fence));
    EXPECT(ready && glIsTexture(texture) && glIsSync(fence));
    OK(sv_shadow_mask_finish_read(mask, &words, &count));
    EXPECT(words[pixels - 1] == 0);

    OK(sv_frame_release(frame));
    EXPECT(sv_shadow_mask_draw(mask, pass, frame, view) == SV_INVALID_HANDLE);
    OK(sv_shadow_mask_destroy(mask));
    EXPECT(sv_shadow_mask_start_read(mask) == SV_INVALID_HANDLE);
    OK(sv_stencil_pass_destroy(pass));
    EXPECT(glGetError() == GL_NO_ERROR);
    OK(sv_context_release(context));
    OK(sv_context_destroy(context));
    return EXIT_SUCCESS;
}
