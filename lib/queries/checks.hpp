#pragma once

// The checks that the queries make of their callers' arguments.

#include "support/fail.hpp"

#include <shadowvol/point_query.hpp>

namespace shadowvol::detail {

/// Returns the config, or throws Error on a value out of range.
const QueryConfig& checked(const QueryConfig& config);

/// Rejects a null pointer, or a number that is not finite.
void check_vectors(const char* field, VectorSpan vectors);

} // namespace shadowvol::detail
