#pragma once

// Under a disc many degrees wide, nearly every edge may shade every face. It is then quicker to
// light the whole receiver from one direction after another, as a hard sun does.

#include "areas/incidence.hpp"

namespace shadowvol::detail::areas {

/// Whether a receiver is better measured by measure_by_passes() than face by face.
bool suits_passes(const Receiver& receiver);

/// Measures the faces that are `wanted` under a hard sun in the direction `toward`. It need not
/// record those that are dark.
using HardPass = std::function<void(const Vec3& toward, std::span<const std::uint8_t> wanted,
                                    const RecordExposure& record)>;

/// The exposure of each face to a directional light's disc. Directions are added until every face
/// is within `tolerance`, and a face that is takes no more.
std::vector<Exposure> measure_by_passes(const Receiver& receiver, double tolerance,
                                        const HardPass& pass);

} // namespace shadowvol::detail::areas
