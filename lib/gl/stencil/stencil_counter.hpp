#pragma once

#include "gl/count/pass_core.hpp"
#include "gl/stencil/layer_bounds.hpp"
#include "gl/stencil/overlap_grid.hpp"

namespace shadowvol::gl::detail {

/// Counts the core's plan into the stencil buffer, leaving zero where no volume covers a sample.
///
/// Every volume adds its own layers and never subtracts. So between volumes the counters can be
/// folded, each to zero or one, and they wrap only if one volume adds too many layers.
class StencilCounter {
public:
    /// Whether a mask is fit to count in: the hardware counts from bit 0, and few bits wrap soon.
    static bool can_count_in(std::uint32_t mask) {
        return mask == 0x3f || mask == 0x7f || mask == 0xff;
    }

    explicit StencilCounter(PassCore& core) : core_(&core) {}

    /// Places the folds. Returns whether they keep every counter from wrapping.
    bool prepare(const Frame& frame);
    /// The renderer must have begun the frame and the view.
    void count(const LightJob& job);

private:
    void fold(const Rect& reach);

    PassCore* core_;
    LayerBounds bounds_;
    OverlapGrid grid_;
    std::vector<const LightPlan::Member*> folds_; ///< The members that each comes before.
};

} // namespace shadowvol::gl::detail
