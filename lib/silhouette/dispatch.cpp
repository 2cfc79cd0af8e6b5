#include "silhouette/kernels.hpp"
#include "support/fail.hpp"

#include <array>

namespace shadowvol {
namespace {

/// Null if this CPU cannot run the set.
const detail::Kernels* find_kernels(InstructionSet set) {
    const auto wants = [&](InstructionSet candidate) {
        return set == candidate || set == InstructionSet::automatic;
    };
#if defined(__x86_64__)
    __builtin_cpu_init(); // A host may call from a static initialiser.
    if (wants(InstructionSet::avx512) && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq")) {
        return &detail::avx512_kernels;
    }
    if (wants(InstructionSet::avx2) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("bmi2")) {
        return &detail::avx2_kernels;
    }
#endif
    return wants(InstructionSet::baseline) ? &detail::baseline_kernels : nullptr;
}

} // namespace

bool is_supported(InstructionSet set) noexcept {
    return find_kernels(set) != nullptr;
}

const char* to_string(InstructionSet set) noexcept {
    static constexpr std::array names{"automatic", "baseline", "avx2", "avx512"};
    const auto index = static_cast<std::size_t>(set);
    return index < names.size() ? names[index] : "unknown";
}

const detail::Kernels& detail::select_kernels(InstructionSet set) {
    require_enumerator("instruction_set", set, InstructionSet::avx512);
    const Kernels* kernels = find_kernels(set);
    if (kernels == nullptr) {
        fail(ErrorCode::unsupported, "instruction_set is ", to_string(set),
             ", which this CPU lacks: use InstructionSet::automatic");
    }
    return *kernels;
}

} // namespace shadowvol
