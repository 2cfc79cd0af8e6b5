// Internal invariants, checked in debug and sanitizer builds. Bad input is for fail.hpp.
#pragma once

// The build defines EIGEN_NO_DEBUG unless it is a debug or sanitizer build. It does so for the
// kernels in every build, so they are never checked.
#ifdef EIGEN_NO_DEBUG

// Compiled but not evaluated, so that it cannot rot and its variables count as used.
#define SHADOWVOL_ASSERT(...) static_cast<void>(sizeof(!(__VA_ARGS__)))

#else

#include <cstdio>
#include <cstdlib>

/// Ends the program, naming the condition, if it is false. It must have no side effect.
#define SHADOWVOL_ASSERT(...)                                                                      \
    ((__VA_ARGS__) ? static_cast<void>(0)                                                          \
                   : (std::fprintf(stderr, "%s:%d: shadowvol: broken invariant: %s\n", __FILE__,   \
                                   __LINE__, #__VA_ARGS__),                                        \
                      std::abort()))

#endif
