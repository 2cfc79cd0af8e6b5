#include "simd/dispatch.hpp"

#include "support/fail.hpp"

#include <array>

namespace shadowvol {

bool is_supported(InstructionSet set) noexcept {
#if defined(__x86_64__)
    __builtin_cpu_init(); // A host may call from a static initialiser.
    if (set == InstructionSet::avx512) {
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    }
    if (set == InstructionSet::avx2) {
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    }
#endif
    return set == InstructionSet::automatic || set == InstructionSet::baseline;
}

const char* to_string(InstructionSet set) noexcept {
    static constexpr std::array names{"automatic", "baseline", "avx2", "avx512"};
    const auto index = static_cast<std::size_t>(set);
    return index < names.size() ? names[index] : "unknown";
}

InstructionSet detail::resolve(InstructionSet set) {
    require_enumerator("instruction_set", set, InstructionSet::avx512);
    if (!is_supported(set)) {
        fail(ErrorCode::unsupported, "instruction_set is ", to_string(set),
             ", which this CPU lacks: use InstructionSet::automatic");
    }
    if (set != InstructionSet::automatic) {
        return set;
    }
    for (const InstructionSet wide : {InstructionSet::avx512, InstructionSet::avx2}) {
        if (is_supported(wide)) {
            return wide;
        }
    }
    return InstructionSet::baseline;
}

} // namespace shadowvol
