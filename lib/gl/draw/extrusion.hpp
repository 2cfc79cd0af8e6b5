#pragma once

#include "gl/draw/draw_batch.hpp"

namespace shadowvol::gl::detail {

/// Chooses how a volume's vertices at infinity are written, so that clipping keeps its precision.
/// The record must have its matrix and its light.
void set_extrusion(Record& record, const Eigen::AlignedBox3f& bounds, bool orthographic);

} // namespace shadowvol::gl::detail
