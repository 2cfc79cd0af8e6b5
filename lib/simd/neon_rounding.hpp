#pragma once

// Makes Eigen round on aarch64 as it does with SSE2, so that both give the same bits. The build
// includes it ahead of every file there.

// A target that does not use Eigen has no path to it.
#if __has_include(<Eigen/Core>)

// Eigen fuses multiplies with adds by intrinsics, which -ffp-contract=off does not reach.
#include <arm_neon.h>
#undef __ARM_FEATURE_FMA

#include <Eigen/Core>

// NEON also has packets of two floats, with which Eigen would sum a Vector3f in another order.
template <int Size>
struct Eigen::internal::find_best_packet<float, Size> {
    using type = Packet4f;
};

#endif
