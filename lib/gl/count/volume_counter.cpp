#include "gl/count/volume_counter.hpp"

namespace shadowvol::gl::detail {

void VolumeCounter::count_in_floats(const LightJob& job, const LightPlan& plan) {
    const std::array<GLfloat, 4> start{static_cast<GLfloat>(plan.layers_at_eye())};
    set_scissor(*gl_, true, job.target.reach(job.list));
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glClearBufferfv(GL_COLOR, 0, start.data());
    begin(Into::floats);
    for (const LightPlan::Group& group : plan.groups()) {
        for (const LightPlan::Member& member : group.members) {
            add(job.frame, member);
        }
        flush(job.target, group.scissor);
    }
    set_scissor(*gl_, true, job.target.reach(job.list));
    glDisable(GL_DEPTH_TEST);
}

void VolumeCounter::begin(Into into) {
    into_ = into;
    for (Batches& batches : batches_) {
        batches.walls.clear();
        batches.caps.clear();
    }
}

void VolumeCounter::add(const Frame& frame, const LightPlan::Member& member) {
    const VolumeDraw& draw = member.draw;
    Batches& batches = batches_.at(member.method);
    Record record = renderer_->record_for(frame.volumes()[draw.volume]);
    if (member.end_plane && !draw.z_fail) {
        record.flags |= cut_short;
        Eigen::Vector4f::Map(record.end_plane.data()) = *member.end_plane;
    }
    const bool alone = !draw.cap && !draw.boot;
    renderer_->add(batches.walls, Part::sides, draw.volume, record, alone);
    if (into_ == Into::stencil) {
        renderer_->add(batches.walls, Part::doubled_sides, draw.volume, record, alone);
    }
    if (draw.boot) {
        renderer_->add(batches.walls, Part::boot, draw.volume, record);
    }
    if (draw.cap) {
        renderer_->add(batches.caps, Part::cap, draw.volume, record);
    }
}

void VolumeCounter::flush(const Target& target, const Rect& scissor) {
    set_scissor(*gl_, true, scissor);
    glEnable(GL_DEPTH_TEST);
    for (const LightPlan::Method method :
         {LightPlan::z_pass, LightPlan::from_eye, LightPlan::z_fail}) {
        const bool z_fail = method == LightPlan::z_fail;
        if (into_ == Into::stencil) {
            glDepthFunc(target.nearer());
            glStencilFunc(GL_ALWAYS, 0, 0);
            glStencilOpSeparate(GL_FRONT, GL_KEEP, z_fail ? GL_DECR_WRAP : GL_KEEP,
                                z_fail ? GL_KEEP : GL_INCR_WRAP);
            glStencilOpSeparate(GL_BACK, GL_KEEP, z_fail ? GL_INCR_WRAP : GL_KEEP,
                                z_fail ? GL_KEEP : GL_DECR_WRAP);
        } else {
            const GLenum not_nearer = target.nearer() == GL_LESS ? GL_GEQUAL : GL_LEQUAL;
            glDepthFunc(z_fail ? not_nearer : target.nearer());
        }
        Style style{.bias = config_->depth_bias,
                    .colour = {z_fail ? -1.0F : 1.0F},
                    .counting = into_ == Into::floats,
                    .near_share = method == LightPlan::from_eye ? eye_near_share : 1.0};
        renderer_->draw(batches_.at(method).walls, style);
        style.slope_bias = config_->cap_slope_bias; // Caps lie in the host's surfaces.
        renderer_->draw(batches_.at(method).caps, style);
    }
    begin(into_);
}

} // namespace shadowvol::gl::detail
