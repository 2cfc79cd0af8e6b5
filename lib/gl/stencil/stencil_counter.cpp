#include "gl/stencil/stencil_counter.hpp"

namespace shadowvol::gl::detail {

bool StencilCounter::prepare(const Frame& frame) {
    const std::span<const LightPlan::Member> members = core_->plan.members();
    const std::size_t most = core_->config.stencil_mask - 1; // A folded counter may hold one.
    folds_.clear();
    std::size_t total = 0;
    for (const LightPlan::Member& member : members) {
        total += LayerBounds::loose(frame, frame.volumes()[member.draw.volume]);
    }
    if (total <= most) {
        return true;
    }

    bool safe = true;
    grid_.lay_out(frame, members);
    for (std::size_t i = 0; i < members.size(); ++i) {
        const std::size_t layers = bounds_.tight(frame, members[i].draw.volume);
        safe = safe && layers <= most;
        if (!grid_.try_add(i, std::min(layers, most), most)) {
            // A fold would lose the count at the eye before all its sides had undone it.
            safe = safe && members[i].method != LightPlan::from_eye;
            folds_.push_back(&members[i]);
            grid_.clear();
            grid_.try_add(i, std::min(layers, most), most);
        }
    }
    return safe;
}

void StencilCounter::count(const LightJob& job) {
    const Rect reach = job.target.reach(job.list);
    VolumeCounter& counter = core_->counter;
    set_scissor(core_->gl, true, reach);
    glStencilMask(core_->config.stencil_mask);
    glClearStencil(core_->plan.layers_at_eye());
    glClear(GL_STENCIL_BUFFER_BIT);
    glEnable(GL_STENCIL_TEST);
    counter.begin(VolumeCounter::Into::stencil);

    auto next_fold = folds_.begin();
    for (const LightPlan::Group& group : core_->plan.groups()) {
        for (const LightPlan::Member& member : group.members) {
            if (next_fold != folds_.end() && *next_fold == &member) {
                counter.flush(job.target, group.scissor);
                fold(reach);
                ++next_fold;
            }
            counter.add(job.frame, member);
        }
        counter.flush(job.target, group.scissor);
    }
}

void StencilCounter::fold(const Rect& reach) {
    set_scissor(core_->gl, true, reach);
    glDisable(GL_DEPTH_TEST);
    glStencilFunc(GL_LESS, 1, core_->config.stencil_mask);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    core_->renderer.draw_screen();
    core_->renderer.count_fold();
}

} // namespace shadowvol::gl::detail
