#pragma once

#if __cplusplus < 202002L
#error "shadowvol needs C++20: compile with -std=c++20 or later"
#endif

/// Marks what the shared libraries export. Everything else is hidden.
#define SHADOWVOL_API __attribute__((visibility("default")))
