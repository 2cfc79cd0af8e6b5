#pragma once

#include <shadowvol/export.hpp>

namespace shadowvol {

/// Which build of the SIMD kernels runs. All give identical results.
enum class InstructionSet {
    automatic, ///< The widest that the CPU has.
    baseline,  ///< What the library was compiled for: SSE2 on x86-64, NEON on aarch64.
    avx2,      ///< AVX2.
    avx512,    ///< AVX-512 F and DQ.
};

/// Whether this CPU can run `set`.
[[nodiscard]] SHADOWVOL_API bool is_supported(InstructionSet set) noexcept;

/// The enumerator's name, in static storage.
[[nodiscard]] SHADOWVOL_API const char* to_string(InstructionSet set) noexcept;

} // namespace shadowvol
