#pragma once

#include "gl/device/target.hpp"

namespace shadowvol::gl::detail {

/// Sorts a light's volumes into a few groups of neighbours on screen, each with a scissor box
/// around the pixels where they can shadow View::receivers.
///
/// A box for each volume would need a draw for each. Clip planes would not, but the rasteriser
/// rounds a clipped triangle's new corners, which moves shadow edges.
class ScissorGroups {
public:
    using Box = Eigen::AlignedBox2i;

    struct Member {
        VolumeDraw draw;
        Box box;
    };

    struct Group {
        std::span<const Member> members;
        Rect scissor;
    };

    /// The groups, valid until the next call. Volumes that can shadow no pixel are in none.
    std::span<const Group> arrange(const Frame& frame, const View& view, const DrawList& list,
                                   const Target& target);

private:
    void split(std::span<Member> members, int levels);

    std::vector<Member> members_;
    std::vector<Group> groups_;
};

} // namespace shadowvol::gl::detail
