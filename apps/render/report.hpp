#pragma once

#include "render/backend.hpp"

namespace render {

/// Prints what building a prop's edge sets found, and where its first defects are.
void print_report(const Prop& prop);

/// Prints what the frame held and where its time went.
void print_frame(const Shot& shot);

} // namespace render
