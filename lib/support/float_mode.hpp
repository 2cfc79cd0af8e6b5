#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace shadowvol::detail {

/// Holds the thread in IEEE's default mode, so that a host's flush-to-zero, rounding direction or
/// traps cannot make a result depend on which thread computed it.
class DefaultFloatMode {
public:
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

#if defined(__x86_64__)
    // <cfenv> would also save the x87 state, which costs more than a small silhouette.
    DefaultFloatMode() : saved_(_mm_getcsr()) {
        if (differs()) {
            _mm_setcsr(default_mode);
        }
    }
    ~DefaultFloatMode() {
        if (differs()) {
            _mm_setcsr(saved_);
        }
    }

private:
    static constexpr unsigned default_mode = 0x1f80;
    static constexpr unsigned status_flags = 0x3f;
    [[nodiscard]] bool differs() const {
        return (saved_ & ~status_flags) != default_mode;
    }

    unsigned saved_;
#else
    DefaultFloatMode() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    ~DefaultFloatMode() {
        std::fesetenv(&saved_);
    }

private:
    std::fenv_t saved_{};
#endif
};

} // namespace shadowvol::detail
