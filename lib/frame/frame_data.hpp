#pragma once

#include "cache/stream_pool.hpp"
#include "scene/scene.hpp"

namespace shadowvol::detail {

/// How a snapshot's silhouettes are to be found.
struct SnapshotTerms {
    const Kernels* kernels;
    StreamConfig streams;
    std::uint64_t count = 0; ///< How many different snapshots the service had taken before it.
};

/// One frame buffer. A new frame overwrites only what differs from the one that it last held.
struct FrameData {
    FrameData(std::uint32_t service, StreamLayout stream_layout)
        : scene(service), layout(stream_layout) {}

    Scene scene;
    StreamLayout layout;
    std::uint64_t number = 0;
    std::uint64_t key = 0;
    std::any payload;
    FrameStats stats;

    /// The number of the frame that the rest describes, or 0 if it describes none.
    std::uint64_t published = 0;
    BigVector<FrameVolume> volumes;
    BigVector<VolumeDraw> draws;
    BigVector<DrawList> lists;              ///< For each view, one for each light.
    std::shared_ptr<const StreamPool> pool; ///< Holds the volumes' streams.

    /// Set if it is from Service::snapshot(), and so has no volumes.
    std::optional<SnapshotTerms> snapshot;
    LazyCache cache; ///< What its readers share.
};

/// Takes a frame buffer back when a lease on it ends, on any thread.
class FrameOwner {
public:
    virtual void release(FrameData& frame) noexcept = 0;

protected:
    ~FrameOwner() = default;
};

struct FrameAccess {
    /// Throws Error if the frame is null.
    static const FrameData& data(const Frame& frame) { return frame.data(); }

    static Frame lease(std::shared_ptr<FrameOwner> owner, FrameData& data) {
        Frame frame;
        frame.owner_ = std::move(owner);
        frame.data_ = &data;
        return frame;
    }
};

} // namespace shadowvol::detail
