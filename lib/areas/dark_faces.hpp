#pragma once

// A face that is wholly in the dark neither receives nor casts: whatever it would shade, the face
// that shades it does too. In a building or a machine that is most of them.

#include "areas/receiver.hpp"

namespace shadowvol::detail::areas {

/// Less work than this many faces or points is not worth waking a thread for.
constexpr std::size_t least_shared_faces = 4096;

/// Fills a run of Receiver::facing. It drops the faces whose lit side is inside their own closed
/// part.
void drop_enclosed(Receiver& receiver, std::size_t first, std::size_t end);

/// Lists the umbras of the blockers' largest faces, the largest first.
void find_umbras(const Receiver& receiver, std::vector<PlacedUmbra>& umbras);

/// Fills Receiver::cull_points, facing and face_boxes. It drops the enclosed faces, and those in an
/// umbra.
void drop_dark_faces(Receiver& receiver, std::span<const PlacedUmbra> umbras, Team* team);

} // namespace shadowvol::detail::areas
