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
    AffineMap to_receiver;
    AffineMap to_blocker;
    double offset = 0.0;
    /// Whether the blocker wins where faces coincide. Within one occluder, the earlier face does.
    enum class Rank : std::uint8_t { earlier, same, later } rank = Rank::same;
};

/// What a surface needs in order to receive shadows.
struct ReceivingMesh {
    ReceivingMesh(const AreaMesh& mesh, Team& team);

    std::vector<BarycentricMap> maps;
    /// No coordinate of a face's chart changes faster than this with distance.
    std::vector<double> steepness;
    std::vector<Contact> contacts; ///< With itself.
    /// Whether all of a face's back is inside its own closed part, where no outside light comes.
    std::vector<std::uint8_t> enclosed;
};

/// The contacts on a receiver's faces, in order of face.
std::vector<Contact> find_contacts(const AreaMesh& receiver, std::span<const BarycentricMap> maps,
                                   const AreaMesh& blocker, const Relation& relation, Team& team);

} // namespace shadowvol::detail::areas
