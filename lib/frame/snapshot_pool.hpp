#pragma once

#include "frame/frame_data.hpp"

namespace shadowvol::detail {

/// The frame buffers behind Service::snapshot(). Frames share its ownership with the service, so
/// either may go first.
///
/// A buffer that no frame holds is used again. Only what has changed is then copied, and the
/// silhouettes that were found in it are still there.
class SnapshotPool final : public FrameOwner, public std::enable_shared_from_this<SnapshotPool> {
public:
    explicit SnapshotPool(const ServiceConfig& config);

    /// Only the service's thread may call this, and the next.
    Frame take(const Scene& scene);
    /// How many different snapshots have been taken.
    [[nodiscard]] std::uint64_t taken() const { return terms_.count; }

    void release(FrameData& frame) noexcept override;

private:
    struct Buffer : FrameData {
        using FrameData::FrameData;

        std::atomic<std::size_t> leases = 0;
        std::size_t most_bytes = 0; ///< Of the scenes that it has held.
    };

    /// Moves a buffer that no frame holds to the end of the list, or adds one there.
    Buffer& reserve(const Scene& scene);

    SnapshotTerms terms_;
    std::vector<std::unique_ptr<Buffer>> buffers_; ///< The newest is last.
};

} // namespace shadowvol::detail
