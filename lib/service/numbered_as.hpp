#pragma once

#include <cstdint>

namespace shadowvol::detail {

/// While it lives, a Service that this thread makes has this number in its handles, and not a new
/// one. So a copy of a scene, in any process, can take the handles of the original.
class NumberedAs {
public:
    /// The number is not zero.
    explicit NumberedAs(std::uint32_t number) noexcept { chosen() = number; }
    NumberedAs(const NumberedAs&) = delete;
    NumberedAs& operator=(const NumberedAs&) = delete;
    ~NumberedAs() { chosen() = 0; }

    /// This thread's, or zero.
    static std::uint32_t& chosen() noexcept {
        thread_local std::uint32_t number = 0;
        return number;
    }
};

} // namespace shadowvol::detail
