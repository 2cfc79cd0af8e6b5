#include "areas/contact_cache.hpp"

#include "support/assert.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Contacts are dropped after this many frames without use.
constexpr std::uint64_t meeting_lifetime = 16;

/// From one instance's space to another's. Positions are subtracted first, and parts that share a
/// pose get a map that does not depend on it.
AffineMap map_between(const LitInstance& from, const LitInstance& to, bool turned_alike) {
    const Vec3 apart =
        from.placed->occluder->pose.translation() - to.placed->occluder->pose.translation();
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

} // namespace

Relation relation_between(const LitInstance& receiver, const LitInstance& blocker) {
    const bool alike = receiver.linear() == blocker.linear();
    // The offset must cover the rounding of the maps, and of what follows.
    const double size = alike ? blocker.mesh->reach + receiver.mesh->reach
                              : most_stretch(receiver.inverse()) *
                                    (most_stretch(blocker.linear()) * blocker.mesh->reach +
                                     most_stretch(receiver.linear()) * receiver.mesh->reach);
    Relation relation{map_between(blocker, receiver, alike), map_between(receiver, blocker, alike),
                      relative_offset * size,
                      blocker.placed->occluder->serial < receiver.placed->occluder->serial
                          ? Relation::Rank::earlier
                          : Relation::Rank::later};
    relation.may_touch = widened(relation.to_receiver(blocker.mesh->bounds), relation.reach())
                             .intersects(receiver.mesh->bounds);
    if (!relation.may_touch) {
        relation.offset = relative_offset * receiver.mesh->reach;
    }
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
    const std::array shapes{receiver.placed->mesh->points_key, blocker.placed->mesh->points_key};
    const Relation& old = meeting.relation;
    if (meeting.shapes != shapes || old.rank != relation.rank || old.offset != relation.offset ||
        old.to_receiver.linear != relation.to_receiver.linear ||
        old.to_receiver.shift != relation.to_receiver.shift) {
        meeting.contacts = find_contacts(*receiver.mesh, maps, *blocker.mesh, relation, team);
        meeting.shapes = shapes;
        meeting.relation = relation;
    }
    return meeting.contacts;
}

} // namespace shadowvol::detail::areas
