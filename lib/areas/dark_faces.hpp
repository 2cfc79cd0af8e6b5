#pragma once

// A face that is wholly in the dark neither receives nor casts: whatever it would shade, the face
// that shades it does too. In a building or a machine that is most of them.

#include "areas/stage.hpp"

namespace shadowvol::detail::areas {

/// The most faces in one call of drop_dark_faces().
constexpr std::uint32_t dark_run = 64;

/// Adds a blocker's largest faces to the screens.
void add_screens(Receiver& receiver, const Blocker& blocker);

/// Fills a run of Receiver::facing and Receiver::face_boxes. It drops the faces whose lit side is
/// inside their own closed part, and those behind a screen.
void drop_dark_faces(Receiver& receiver, std::uint32_t first, std::uint32_t end);

} // namespace shadowvol::detail::areas
