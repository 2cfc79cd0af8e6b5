#pragma once

// A family of kernels is one source file, compiled once for each instruction set, and a struct of
// function pointers. The header declares the family's tables with SHADOWVOL_DECLARE_KERNELS, the
// source defines the one named SHADOWVOL_KERNELS(family), and SHADOWVOL_SELECT_KERNELS picks.

#include <shadowvol/instruction_set.hpp>

namespace shadowvol::detail {

/// The set that runs when `set` is asked for: never `automatic`. Throws Error if this CPU lacks it.
InstructionSet resolve(InstructionSet set);

template <class Table>
const Table& select_table(InstructionSet set, const Table* baseline, const Table* avx2,
                          const Table* avx512) {
    switch (resolve(set)) {
    case InstructionSet::avx512: return *avx512;
    case InstructionSet::avx2: return *avx2;
    default: return *baseline;
    }
}

} // namespace shadowvol::detail

#define SHADOWVOL_DECLARE_KERNELS(Table, family)                                                   \
    extern const Table baseline_##family;                                                          \
    extern const Table avx2_##family;                                                              \
    extern const Table avx512_##family

#if defined(SHADOWVOL_AVX512)
#define SHADOWVOL_KERNELS(family) avx512_##family
#elif defined(SHADOWVOL_AVX2)
#define SHADOWVOL_KERNELS(family) avx2_##family
#else
#define SHADOWVOL_KERNELS(family) baseline_##family
#endif

#if defined(__x86_64__)
#define SHADOWVOL_SELECT_KERNELS(set, family)                                                      \
    select_table(set, &baseline_##family, &avx2_##family, &avx512_##family)
#else
#define SHADOWVOL_SELECT_KERNELS(set, family)                                                      \
    select_table(set, &baseline_##family, &baseline_##family, &baseline_##family)
#endif
