#include "gl/stencil/stencil_counter.hpp"

namespace shadowvol::gl::detail {
namespace {

/// How much one volume can add to a counter, by estimate.
std::size_t layers_of(const Frame& frame, const FrameVolume& volume) {
    const EdgeSet& edge_set = frame.mesh(frame.occluder(volume.occluder).mesh).edge_set;
    return edge_set.report().layers / (volume.two_sided_triangles == 0 ? 2 : 1);
}

} // namespace

void StencilCounter::count(const Frame& frame, const View& view, const DrawList& list,
                           const Target& target) {
    glStencilMask(mask_);
    glClear(GL_STENCIL_BUFFER_BIT);
    glEnable(GL_STENCIL_TEST);
    glDepthFunc(target.nearer());
    glPolygonOffset(target.away() * config_->cap_slope_bias, 0.0F);
    clear_batches(); // The last call may have thrown.

    std::size_t layers = 0;
    for (const ScissorGroups::Group& group : groups_.arrange(frame, view, list, target)) {
        for (const ScissorGroups::Member& member : group.members) {
            const std::size_t more = layers_of(frame, frame.volumes()[member.draw.volume]);
            // A folded counter may hold one already.
            if (layers > 0 && 1 + layers + more > mask_) {
                flush(target, group.scissor);
                fold(target.reach(list));
                layers = 0;
            }
            layers += more;
            add(frame, member.draw);
        }
        flush(target, group.scissor);
    }
    set_scissor(*gl_, true, target.reach(list));
}

void StencilCounter::add(const Frame& frame, const VolumeDraw& draw) {
    Batches& batches = batches_[draw.z_fail ? 1 : 0];
    const Record record = renderer_->record_for(frame.volumes()[draw.volume]);
    renderer_->add(batches.walls, Part::sides, draw.volume, record);
    renderer_->add(batches.walls, Part::doubled_sides, draw.volume, record);
    if (draw.boot) {
        renderer_->add(batches.walls, Part::boot, draw.volume, record);
    }
    if (draw.cap) {
        renderer_->add(batches.caps, Part::cap, draw.volume, record);
    }
}

void StencilCounter::flush(const Target& target, const Rect& scissor) {
    set_scissor(*gl_, true, scissor);
    glEnable(GL_DEPTH_TEST);
    glStencilFunc(GL_ALWAYS, 0, 0);
    for (const bool z_fail : {false, true}) {
        const Batches& batches = batches_[z_fail ? 1 : 0];
        glStencilOpSeparate(GL_FRONT, GL_KEEP, z_fail ? GL_DECR_WRAP : GL_KEEP,
                            z_fail ? GL_KEEP : GL_INCR_WRAP);
        glStencilOpSeparate(GL_BACK, GL_KEEP, z_fail ? GL_INCR_WRAP : GL_KEEP,
                            z_fail ? GL_KEEP : GL_DECR_WRAP);
        renderer_->draw(batches.walls, GL_TRIANGLES, target.bias(config_->depth_bias));
        // Only caps lie in the host's surfaces. A slope bias on sides would move shadow edges.
        glEnable(GL_POLYGON_OFFSET_FILL);
        renderer_->draw(batches.caps, GL_TRIANGLES, target.bias(config_->depth_bias));
        glDisable(GL_POLYGON_OFFSET_FILL);
    }
    clear_batches();
}

void StencilCounter::clear_batches() {
    for (Batches& batches : batches_) {
        batches.walls.clear();
        batches.caps.clear();
    }
}

void StencilCounter::fold(const Rect& reach) {
    set_scissor(*gl_, true, reach);
    glDisable(GL_DEPTH_TEST);
    glStencilFunc(GL_LESS, 1, mask_);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    renderer_->draw_screen();
    renderer_->count_fold();
}

} // namespace shadowvol::gl::detail
