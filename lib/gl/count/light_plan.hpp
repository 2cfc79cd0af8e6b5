#pragma once

#include "gl/count/eye_count.hpp"
#include "gl/device/target.hpp"

namespace shadowvol::gl::detail {

/// What is being drawn, and where.
struct LightJob {
    const Frame& frame;
    const View& view;
    const DrawList& list;
    const Target& target;
    /// As View::receivers.
    const Eigen::AlignedBox3d& receivers;
};

/// Decides how each of a light's volumes is counted, so as to rasterise little.
///
/// A volume over the near plane is counted by z-pass from the eye where that is right. Z-pass sides
/// end where they leave a box around the eye and the receivers. Neighbours on screen share a
/// scissor box around the pixels where they can shadow the receivers.
class LightPlan {
public:
    using Box = Eigen::AlignedBox2i;

    enum Method : std::size_t { z_pass, from_eye, z_fail };

    struct Member {
        VolumeDraw draw;
        Method method;
        Box box;
        std::optional<Eigen::Vector4f> end_plane;
    };

    struct Group {
        std::span<const Member> members;
        Rect scissor;
    };

    /// Volumes that can shadow no pixel are left out. With `probe_eye`, those round the eye are
    /// counted there on the CPU, where that saves their caps.
    void make(const LightJob& job, bool probe_eye = true);

    /// In the order of the groups. Those counted from the eye come first.
    [[nodiscard]] std::span<const Member> members() const { return members_; }
    [[nodiscard]] std::span<const Group> groups() const { return groups_; }
    /// What every counter in the light's reach must start from.
    [[nodiscard]] std::int32_t layers_at_eye() const { return layers_at_eye_; }

private:
    void split(std::span<Member> members, int levels);

    std::vector<Member> members_;
    std::vector<Group> groups_;
    std::int32_t layers_at_eye_ = 0;
};

} // namespace shadowvol::gl::detail
