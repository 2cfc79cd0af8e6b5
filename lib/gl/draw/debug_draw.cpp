#include "gl/draw/debug_draw.hpp"

namespace shadowvol::gl::detail {

void draw_debug_parts(VolumeRenderer& renderer, const Target& target, const Frame& frame,
                      const FrameView& view, const DrawList& list, const DebugParts& parts) {
    using Colour = std::array<float, 4>;
    glColorMaski(0, GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(target.nearer(true));

    // Caps and lines lie in the host's surfaces, so they are pulled toward the eye.
    const auto draw_part = [&](bool wanted, Part part, float bias, const Colour& colour) {
        DrawBatch batch;
        for (const VolumeDraw& draw : list.draws.first(wanted ? list.draws.size() : 0)) {
            renderer.add(batch, part, draw.volume,
                         renderer.record_for(frame.volumes()[draw.volume]));
        }
        renderer.draw(
            batch, {.mode = static_cast<GLenum>(part == Part::silhouette ? GL_LINES : GL_TRIANGLES),
                    .bias = bias,
                    .colour = colour});
    };
    draw_part(parts.boot, Part::boot, 4.0F, {1.0F, 0.5F, 0.1F, 0.35F});
    draw_part(parts.cap, Part::cap, -64.0F, {0.1F, 1.0F, 0.3F, 0.35F});
    draw_part(parts.sides, Part::sides, 0.0F, {0.2F, 0.5F, 1.0F, 0.15F});
    draw_part(parts.silhouette, Part::silhouette, -4096.0F, {1.0F, 0.9F, 0.1F, 1.0F});

    // Defects show through surfaces: the point is to find them.
    glDisable(GL_DEPTH_TEST);
    const auto draw_defects = [&](std::vector<Segment> MeshReport::*edges, const Colour& colour) {
        DrawBatch batch;
        for (const FrameOccluder& occluder : frame.occluders()) {
            if ((occluder.layers & view.layers) != 0) {
                renderer.add_lines(batch, occluder,
                                   frame.mesh(occluder.mesh).edge_set.report().*edges);
            }
        }
        renderer.draw(batch, {.mode = GL_LINES, .colour = colour});
    };
    if (parts.defects) {
        draw_defects(&MeshReport::border_edges, {1.0F, 0.0F, 0.0F, 1.0F});
        draw_defects(&MeshReport::non_manifold_edges, {1.0F, 0.0F, 1.0F, 1.0F});
    }
}

} // namespace shadowvol::gl::detail
