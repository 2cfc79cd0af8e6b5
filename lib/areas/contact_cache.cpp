#include "areas/contact_cache.hpp"

#include "support/assert.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Contacts are dropped after this many frames without use.
constexpr std::uint64_t meeting_lifetime = 16;

/// From one instance's space to another's. Positions are subtracted first, and parts that share a
/// pose get a map that does not depend on it.
AffineMap map_between(const LitInstance& from, const LitInstance& to, bool turned_alike) {
    const Vec3 apart = from.position - to.position;
    if (turned_alike) {
        return {Mat3::Identity(), times(to.inverse(), apart) + (from.origin - to.origin)};
    }
    AffineMap map;
    for (int i = 0; i < 3; ++i) {
        map.linear.col(i) = times(to.inverse(), from.linear().col(i));
    }
    map.shift = times(to.inverse(),
                      apart + (times(from.linear(), from.origin) - times(to.linear(), to.origin)));
    return map;
}

/// Whether a ray from one box to any point of the receiver's light may meet another box. Both are
/// in the receiver's space. It is a slab test, for a range of directions.
bool may_shade(const Eigen::AlignedBox3d& blocker, const Eigen::AlignedBox3d& own,
               const LitInstance& receiver) {
    const Vec3 least = receiver.light.seen_from(own.max()).array() - receiver.blur;
    const Vec3 most = receiver.light.seen_from(own.min()).array() + receiver.blur;
    double enter = 0.0;
    double leave = receiver.light.w == 0.0 ? std::numeric_limits<double>::max() : 1.0;
    const auto require = [&](double rate, double limit) { // That t rate <= limit.
        if (rate > 0.0) {
            leave = std::min(leave, limit / rate);
        } else if (limit < 0.0) {
            enter = std::max(enter, -limit / std::abs(rate));
        }
    };
    for (int axis = 0; axis < 3; ++axis) {
        require(least[axis], blocker.max()[axis] - own.min()[axis]);
        require(-most[axis], own.max()[axis] - blocker.min()[axis]);
    }
    return enter <= leave;
}

/// How far the rounding of two poses may have moved one against the other, on the world's axes.
Vec3 error_between(const LitInstance& a, const LitInstance& b) {
    return a.position == b.position && a.linear() == b.linear() ? Vec3::Zero()
                                                                : Vec3(a.pose_error + b.pose_error);
}

} // namespace

std::optional<Relation> relation_between(const LitInstance& receiver, const LitInstance& blocker) {
    const bool alike = receiver.linear() == blocker.linear();
    // The offset must cover the rounding of the maps, and of what follows.
    const double size = alike ? blocker.reach + receiver.reach
                              : receiver.inverse_stretch * (blocker.stretch * blocker.reach +
                                                            receiver.stretch * receiver.reach);
    Relation relation{map_between(blocker, receiver, alike), {}, relative_offset * size};
    relation.tolerance =
        receiver.point_error +
        (alike ? 1.0 : receiver.inverse_stretch * blocker.stretch) * blocker.point_error +
        receiver.inverse_stretch * error_between(receiver, blocker).sum();
    const Eigen::AlignedBox3d own = receiver.placed->mesh->bounds.cast<double>();
    const Eigen::AlignedBox3d other = widened(
        relation.to_receiver(blocker.placed->mesh->bounds.cast<double>()), relation.reach());
    relation.may_touch = other.intersects(own);
    if (!relation.may_touch) {
        if (!may_shade(other, own, receiver)) {
            return std::nullopt;
        }
        relation.offset = relative_offset * receiver.reach;
    }
    relation.to_blocker = map_between(receiver, blocker, alike);
    return relation;
}

void ContactCache::advance(const Frame& frame) {
    for (const FrameOccluder& occluder : frame.occluders()) {
        meetings_.resize(std::max<std::size_t>(meetings_.size(), occluder.id.slot + 1));
    }
    if (++frames_ % meeting_lifetime == 0) {
        for (auto& meetings : meetings_) {
            std::erase_if(meetings, [&](const auto& entry) {
                return entry.second.last_used + meeting_lifetime < frames_;
            });
        }
    }
}

std::span<const Contact> ContactCache::between(const LitInstance& receiver,
                                               std::span<const BarycentricMap> maps,
                                               const LitInstance& blocker, const Relation& relation,
                                               Team* team) {
    SHADOWVOL_ASSERT(receiver.placed->occluder->id.slot < meetings_.size());
    Meeting& meeting =
        meetings_[receiver.placed->occluder->id.slot][blocker.placed->occluder->id.slot];
    meeting.last_used = frames_;
    const Instance& own = *receiver.placed;
    const Instance& other = *blocker.placed;
    const MeetingKey key{{own.mesh->points_key, other.mesh->points_key, own.occluder->serial,
                          other.occluder->serial},
                         relation.to_receiver.linear,
                         relation.to_receiver.shift,
                         receiver.inverse() * error_between(receiver, blocker).asDiagonal(),
                         relation.offset,
                         relation.tolerance};
    if (meeting.key != key) {
        meeting.contacts =
            find_contacts({own.mesh, receiver.mesh, &own}, maps, {other.mesh, blocker.mesh, &other},
                          relation, key.pose_error, team);
        meeting.key = key;
    }
    return meeting.contacts;
}

} // namespace shadowvol::detail::areas
