#pragma once

// Linking allocations.cpp replaces the global operator new, for the library too.

#include <cstddef>

namespace test {

/// How many times operator new has been called, by any thread.
std::size_t allocation_count();
/// The bytes that it has handed out and not had back.
std::size_t live_bytes();
/// The most that live_bytes() has been since the last call.
std::size_t take_peak_bytes();
/// Makes the nth call from now throw std::bad_alloc, counting from 1; 0 for none. Returns whether
/// the failure that was asked for before has happened.
bool fail_allocation(std::size_t nth);

} // namespace test
