#pragma once

namespace shadowvol::detail {

/// Call it on floats that were rounded from doubles, before they are widened again. Where GCC 12
/// vectorises the two conversions it drops both, and the doubles are then not rounded at all.
template <class Floats>
void keep_rounded(Floats& values) {
    asm("" : "+m"(values));
}

} // namespace shadowvol::detail
