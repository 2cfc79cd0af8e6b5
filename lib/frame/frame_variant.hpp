#pragma once

#include "frame/frame_data.hpp"

namespace shadowvol::detail {

/// A private copy of a frame's scene that one thread can edit and read again, state after state.
/// Meshes and their BVHs are shared with the original, whose handles it takes too.
class FrameVariant {
public:
    /// The original must outlive it. `set` is for the silhouettes that a sensor may ask of it.
    FrameVariant(const Frame& original, InstructionSet set);

    /// Edit it through this, with values that have been validated.
    [[nodiscard]] Scene& scene() { return buffer_->data.scene; }
    /// A snapshot of the scene as it is now. It lasts until the next edit.
    [[nodiscard]] const Frame& frame();

private:
    struct Buffer final : FrameOwner {
        explicit Buffer(std::uint32_t service) : data(service, StreamLayout::compact) {}
        void release(FrameData& /*frame*/) noexcept override {}

        FrameData data;
    };

    std::shared_ptr<Buffer> buffer_;
    Frame frame_;
    std::uint64_t revision_ = 0; ///< Of the scene, when frame() was last called.
};

} // namespace shadowvol::detail
