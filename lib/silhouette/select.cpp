#include "silhouette/kernels.hpp"

namespace shadowvol::detail {

const Kernels& select_kernels(InstructionSet set) {
    return SHADOWVOL_SELECT_KERNELS(set, kernels);
}

} // namespace shadowvol::detail
