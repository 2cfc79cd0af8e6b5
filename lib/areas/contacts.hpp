#pragma once

// Where surfaces cut, touch or lie in each other. None of it depends on the light.
//
// A face receives on a plane that is raised toward the light by a little more than any rounding.
// What touches it from that side then cuts it cleanly, and what lies in it does not shade it.

#include "areas/segments.hpp"
#include "jobs/team.hpp"

namespace shadowvol::detail::areas {

/// The offset, as a share of the size of the coordinates.
constexpr double relative_offset = 0x1p-46;

/// A line on a receiving face.
struct Contact {
    enum class Kind : std::uint8_t {
        cut, ///< A segment where `other` passes through the raised face, as its upper part's border
             ///< runs.
        sample, ///< Such a cut misses the face, but spoils an edge sample.
        cover,  ///< An edge, anticlockwise, of a polygon where an earlier face lies in this one.
    };

    Point2 a;
    Point2 b;
    std::uint32_t face;
    std::uint32_t other;
    Kind kind;
    std::int8_t side;     ///< Of the face: 1 for its front, -1 for its back, 0 for both.
    std::uint8_t samples; ///< Those that it spoils.
};

/// How a blocker stands to a receiver.
struct Relation {
    /// Of a mesh to itself.
    static Relation within(const AreaMesh& mesh) { return {{}, {}, relative_offset * mesh.reach}; }

    /// Faces that are further apart than this, in the receiver's space, have no contact.
    [[nodiscard]] double reach() const { return 16.0 * offset; }

    AffineMap to_receiver;
    AffineMap to_blocker;
    double offset = 0.0; ///< By which a face's plane is raised, to receive this blocker's shadow.
    /// Whether the blocker wins where faces coincide. Within one occluder, the earlier face does.
    enum class Rank : std::uint8_t { earlier, same, later } rank = Rank::same;
    bool may_touch = true; ///< Whether their bounds come within reach().
};

/// The contacts on a receiver's faces, in order of face.
std::vector<Contact> find_contacts(const AreaMesh& receiver, std::span<const BarycentricMap> maps,
                                   const AreaMesh& blocker, const Relation& relation, Team* team);

} // namespace shadowvol::detail::areas
