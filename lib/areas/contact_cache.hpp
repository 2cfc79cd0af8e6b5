#pragma once

#include "areas/contacts.hpp"
#include "areas/lit_instances.hpp"

#include <optional>
#include <unordered_map>

namespace shadowvol::detail::areas {

/// How another instance stands to a receiver; or nothing, if their bounds show that it can neither
/// touch nor shade it.
std::optional<Relation> relation_between(const LitInstance& receiver, const LitInstance& blocker);

/// The contacts between occluders, kept from frame to frame while neither moves against the other.
class ContactCache {
public:
    /// Makes room for a new frame's occluders, and forgets contacts that have long been unused.
    void advance(const Frame& frame);

    /// They last until the next frame. Threads may ask at once, for different receivers.
    std::span<const Contact> between(const LitInstance& receiver,
                                     std::span<const BarycentricMap> maps,
                                     const LitInstance& blocker, const Relation& relation,
                                     Team* team);

private:
    /// All that the contacts of two occluders depend on.
    struct MeetingKey {
        bool operator==(const MeetingKey& other) const = default;

        std::array<std::uint64_t, 4> shapes_and_serials;
        Mat3 linear;
        Vec3 shift;
        Mat3 pose_error;
        double offset;
        double tolerance;
    };

    struct Meeting {
        std::optional<MeetingKey> key;
        std::vector<Contact> contacts;
        std::uint64_t last_used = 0;
    };

    std::uint64_t frames_ = 0;
    /// By the receiver's slot, and then the blocker's.
    std::vector<std::unordered_map<std::uint32_t, Meeting>> meetings_;
};

} // namespace shadowvol::detail::areas
