#include "gl/count/light_plan.hpp"

#include "bvh/eye_probe.hpp"
#include "gl/count/sweep.hpp"

namespace shadowvol::gl::detail {
namespace {

/// At most 2 to this power groups, which bounds the draws that they add.
constexpr int most_levels = 4;

LightPlan::Box box_of(const Rect& rect, int padding) {
    return {Eigen::Vector2i(rect.x - padding, rect.y - padding),
            Eigen::Vector2i(rect.x + rect.width + padding, rect.y + rect.height + padding)};
}

/// Grows a box around the receivers to hold every ray from the eye to one.
Eigen::AlignedBox3d with_eye(Eigen::AlignedBox3d box, const View& view) {
    const Vector4d eye = shadowvol::detail::centre_of_projection(view);
    const Eigen::Vector3d turned = view.pose.linear() * eye.head<3>();
    if (eye.w() != 0.0) {
        return box.extend(turned);
    }
    box.min() = (turned.array() < 0.0).select(-HUGE_VAL, box.min());
    box.max() = (turned.array() > 0.0).select(HUGE_VAL, box.max());
    return box;
}

} // namespace

void LightPlan::make(const LightJob& job, bool probe_eye) {
    members_.clear();
    groups_.clear();
    layers_at_eye_ = 0;
    const View& view = job.view;
    const Rect reach = job.target.reach(job.list);
    const Eigen::AlignedBox3d receivers = job.receivers.translated(-view.pose.translation());
    const Eigen::AlignedBox3d sighted = with_eye(receivers, view);
    Eigen::Matrix4d clip_from_eye = view.projection;
    clip_from_eye.leftCols<3>() = view.projection.leftCols<3>() * view.pose.linear().inverse();

    std::size_t counted_from_eye = 0;
    for (const VolumeDraw& draw : job.list.draws) {
        const FrameVolume& volume = job.frame.volumes()[draw.volume];
        Member member{draw, draw.z_fail ? z_fail : z_pass, box_of(reach, 0), std::nullopt};
        if (!job.receivers.isEmpty()) {
            const Sweep sweep(job.frame, view, volume);
            member.box.clamp(box_of(job.target.reach(sweep.extent(clip_from_eye, receivers)), 1));
            member.end_plane = sweep.exit_plane(sighted);
        }
        if (member.box.sizes().minCoeff() <= 0) {
            continue;
        }
        members_.push_back(member);
        if (!draw.z_fail || view.method != StencilMethod::automatic || !probe_eye) {
            continue;
        }
        if (const std::optional<std::int32_t> layers = count_at_eye(job.frame, view, volume)) {
            layers_at_eye_ += *layers;
            members_.back().draw = {.volume = draw.volume};
            members_.back().method = from_eye;
            std::swap(members_.back(), members_[counted_from_eye++]);
        }
    }
    // Their sides must undo the count at the eye wherever it is lit, so they take no box.
    if (counted_from_eye > 0) {
        groups_.push_back({members().first(counted_from_eye), reach});
    }
    if (counted_from_eye < members_.size()) {
        split(std::span(members_).subspan(counted_from_eye), most_levels);
    }
}

/// Parts the members at the middle of whichever side of their boxes varies most.
void LightPlan::split(std::span<Member> members, int levels) {
    const auto sides = [](const Member& member) {
        const Box& box = member.box;
        return Eigen::Array4i(box.min().x(), box.min().y(), box.max().x(), box.max().y());
    };
    Eigen::Array4i low = sides(members.front());
    Eigen::Array4i high = low;
    for (const Member& member : members) {
        low = low.min(sides(member));
        high = high.max(sides(member));
    }
    Eigen::Index side = 0;
    if ((high - low).maxCoeff(&side) == 0 || levels == 0) {
        groups_.push_back({members, {low[0], low[1], high[2] - low[0], high[3] - low[1]}});
        return;
    }
    const int middle = low[side] + (high[side] - low[side]) / 2;
    const auto rest = std::partition(members.begin(), members.end(), [&](const Member& member) {
        return sides(member)[side] <= middle;
    });
    split({members.begin(), rest}, levels - 1);
    split({rest, members.end()}, levels - 1);
}

} // namespace shadowvol::gl::detail
