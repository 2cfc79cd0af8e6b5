#pragma once

#include "areas/contacts.hpp"
#include "areas/lit_instances.hpp"

#include <unordered_map>

namespace shadowvol::detail::areas {

/// How a blocker stands to a receiver. Both must have their meshes.
Relation relation_between(const LitInstance& receiver, const LitInstance& blocker);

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
    /// The contacts of two occluders, and all that they depend on.
    struct Meeting {
        std::array<std::uint64_t, 2> shapes{};
        Relation relation;
        std::vector<Contact> contacts;
        std::uint64_t last_used = 0;
    };

    std::uint64_t frames_ = 0;
    /// By the receiver's slot, and then the blocker's.
    std::vector<std::unordered_map<std::uint32_t, Meeting>> meetings_;
};

} // namespace shadowvol::detail::areas
