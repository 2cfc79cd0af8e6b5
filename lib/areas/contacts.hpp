#pragma once

// Where surfaces cut, touch or lie in each other. None of it depends on the light.
//
// A face receives on a plane that is offset toward the light by a little more than any rounding of
// ours. What touches it from that side then cuts it cleanly, and what lies in it does not shade it.
// A face that coincides with others, to within the rounding of the input, receives above them all.

#include "areas/segments.hpp"
#include "jobs/team.hpp"

namespace shadowvol::detail::areas {

/// The offset, as a share of the size of the coordinates: 64 roundings of a double.
constexpr double relative_offset = 0x1p-46;

/// What another face does to a receiving face, whatever the light.
struct Contact {
    enum class Kind : std::uint8_t {
        /// It passes through the offset plane from `a` to `b`, as its upper part's border runs.
        cut,
        /// Such a cut misses the face, but spoils an edge sample.
        sample,
        /// It lies on top of the face. One edge of that runs anticlockwise from `a` to `b`.
        cover,
        /// It is the highest that coincides with the face, by `a.x`. That adds to the offset.
        rise,
    };

    Point2 a;
    Point2 b;
    std::uint32_t face;
    std::uint32_t other;
    Kind kind;
    std::int8_t side;     ///< Of the face: 1 for where its normal points, -1 behind, 0 for both.
    std::uint8_t samples; ///< A bit for each edge sample that it spoils.
};

/// How a blocker stands to a receiver. Lengths are in the receiver's space.
struct Relation {
    /// Of a mesh to itself.
    static Relation within(const AreaMesh& mesh) {
        return {{}, {}, relative_offset * mesh.reach, 2.0 * mesh.point_error.sum()};
    }

    /// Faces that are further apart than this have no contact.
    [[nodiscard]] double reach() const {
        constexpr double offsets = 16.0; // Room to spare, for the rounding of boxes.
        return offsets * offset + tolerance;
    }

    AffineMap to_receiver;
    AffineMap to_blocker;
    double offset = 0.0;    ///< Of a face's plane, to receive this blocker's shadow.
    double tolerance = 0.0; ///< No two faces that coincide are further apart.
    bool may_touch = true;  ///< Whether their bounds come within reach().
};

/// One of two meshes whose contacts are sought.
struct ContactMesh {
    const FrameMesh* source;
    const AreaMesh* mesh;
    const Instance* instance; ///< Null for a mesh's contacts with itself.
};

/// The contacts on a receiver's faces, in order of face. The rounding of the two poses may have
/// moved one mesh against the other by any sum of the columns of `pose_error`, with any signs.
std::vector<Contact> find_contacts(const ContactMesh& receiver,
                                   std::span<const BarycentricMap> maps, const ContactMesh& blocker,
                                   const Relation& relation, const Mat3& pose_error, Team* team);

} // namespace shadowvol::detail::areas
