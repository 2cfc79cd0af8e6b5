#pragma once

#include "areas/incidence.hpp"

namespace shadowvol::detail::areas {

/// A contact, in a list of those on one face. A list runs from the last blocker to the first.
struct ContactLink {
    const Contact* contact;
    const Blocker* blocker;
    const ContactLink* next;
};

/// A face, and what may shade it.
struct ShadedFace {
    /// How far off one side of the face is the plane on which it receives a blocker's shadow.
    [[nodiscard]] double offset(const Blocker& blocker, int side) const;

    std::uint32_t face;
    const ContactLink* contacts;
    std::span<const ContactLink* const> rises; ///< Those of Contact::Kind::rise, in the same order.
    std::span<const std::uint32_t> blockers;   ///< Indices into the Receiver's.
};

/// Whether a contact is a segment on one side of its face, or spoils an edge sample there.
inline bool shows_on(const ContactLink& link, int side) {
    return link.contact->kind == Contact::Kind::cover ||
           (link.contact->side == side && link.blocker->instance->casts);
}

/// Finds the part of an edge that is above a face's offset plane. Returns false if there is none.
bool locate_edge(const Receiver& receiver, const ShadedFace& target, int side,
                 const SilhouetteEdge& edge, std::array<FacePoint, 2>& ends);

/// The count at a point of a face, by casting a ray to the light at `shift` from its centre.
int count_by_ray(const Receiver& receiver, const ShadedFace& target, const Point2& at, int side,
                 const Vec3& shift);

/// Sums the part of a subtriangle whose count is zero, less what is outside the light's range and
/// cone. It is lit from the point of the light that is `shift` from its centre, in the world.
/// `base` is the constant that count_at() leaves out. Only a lamp's faces may be subdivided.
Exposure expose(const Receiver& receiver, std::uint32_t face, const Subtriangle& part,
                const Vec3& shift, std::span<const Segment> segments, int base,
                CellScratch& scratch);

} // namespace shadowvol::detail::areas
