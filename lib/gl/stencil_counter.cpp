#include "gl/stencil_counter.hpp"

namespace shadowvol::gl::detail {
namespace {

/// How much one volume can add to a counter, by estimate.
std::size_t layers_of(const Frame& frame, const FrameVolume& volume) {
    const EdgeSet& edge_set = frame.mesh(frame.occluder(volume.occluder).mesh).edge_set;
    return edge_set.report().layers / (volume.two_sided_triangles == 0 ? 2 : 1);
}

} // namespace

void StencilCounter::count(const Frame& frame, const DrawList& list, const Target& target) {
    glStencilMask(mask_);
    glClear(GL_STENCIL_BUFFER_BIT);
    glEnable(GL_STENCIL_TEST);
    glDepthFunc(target.nearer());
    glPolygonOffset(target.away() * config_->cap_slope_bias, 0.0F);

    for (std::span<const VolumeDraw> rest = list.draws; !rest.empty();) {
        for (Batches& batches : batches_) {
            batches.walls.clear();
            batches.caps.clear();
        }
        std::size_t taken = 0;
        for (std::size_t layers = 1; taken < rest.size(); ++taken) {
            layers += layers_of(frame, frame.volumes()[rest[taken].volume]);
            if (layers > mask_ && taken > 0) {
                break;
            }
            add(frame, rest[taken]);
        }
        flush(target);
        rest = rest.subspan(taken);
        if (!rest.empty()) {
            fold();
        }
    }
}

void StencilCounter::add(const Frame& frame, const VolumeDraw& draw) {
    Batches& batches = batches_[draw.z_fail ? 1 : 0];
    Record record = renderer_->record_for(frame.volumes()[draw.volume]);
    if (!draw.z_fail) {
        renderer_->clip_to_receivers(record, frame.volumes()[draw.volume]);
    }
    renderer_->add(batches.walls, Part::sides, draw.volume, record);
    renderer_->add(batches.walls, Part::doubled_sides, draw.volume, record);
    if (draw.boot) {
        renderer_->add(batches.walls, Part::boot, draw.volume, record);
    }
    if (draw.cap) {
        renderer_->add(batches.caps, Part::cap, draw.volume, record);
    }
}

void StencilCounter::flush(const Target& target) {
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
}

void StencilCounter::fold() {
    glDisable(GL_DEPTH_TEST);
    glStencilFunc(GL_LESS, 1, mask_);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    renderer_->draw_screen();
    renderer_->count_fold();
}

} // namespace shadowvol::gl::detail
