#pragma once

#include "frame/frame_variant.hpp"
#include "sensor/pipeline.hpp"

#include <deque>

namespace shadowvol::detail::sensing {

/// Renders a Batch. Each thread takes whole states, with a pipeline and a copy of the scene's
/// tables of its own, so they share nothing that is written. Too few states are each shared by all
/// instead.
class BatchRenderer {
public:
    /// It holds no memory until it is used.
    explicit BatchRenderer(Pipeline& shared) : shared_(&shared) {}

    void render(const Frame& frame, const Batch& batch, const BatchImages& images);

private:
    void check(const Frame& frame, const Batch& batch, const BatchImages& images) const;
    void copy_scene(const Frame& frame, const Batch& batch, std::size_t copies);

    Pipeline* shared_;
    std::deque<Pipeline> pipelines_; ///< By worker, as is the next.
    std::deque<FrameVariant> variants_;

    // The variants serve again if the next batch has the same frame, and changes the same things.
    std::uint64_t frame_key_ = 0;
    std::vector<OccluderId> occluders_;
    std::vector<LightId> lights_;
};

} // namespace shadowvol::detail::sensing
