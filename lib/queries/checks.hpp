#pragma once

// The checks that the queries make of their callers' arguments.

#include "support/fail.hpp"

#include <shadowvol/point_query.hpp>

namespace shadowvol::detail {

class Team;

/// Returns the config, or throws Error on a value out of range.
QueryConfig checked(const QueryConfig& config);

/// Rejects a null pointer, or a number that is not finite. A team shares the search.
void check_vectors(const char* field, VectorSpan vectors, Team* team = nullptr);

/// The same, and a vector whose length is not from `least` to `most`.
void check_lengths(const char* field, VectorSpan vectors, double least, double most, Team* team);

} // namespace shadowvol::detail
