#pragma once

#include "gl/residency/gpu_heap.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::gl::detail {

/// Keeps one frame's meshes and streams on the GPU, uploading only those with new keys.
class Residency {
public:
    /// Texels in the mesh heap.
    struct MeshPlace {
        std::uint32_t points = 0;
        std::uint32_t triangles = 0;
        bool uploaded = false;
    };

    /// Texels in the stream heap.
    struct VolumePlace {
        std::uint32_t sides = 0;
        std::uint32_t caps = 0;
    };

    Residency(const Capabilities& gl, bool persistent);

    [[nodiscard]] bool holds(const Frame& frame) const { return frame.key() == frame_key_; }
    /// Frees what the frame does not list, and uploads its new streams.
    void adopt(const Frame& frame);

    /// Uploads the mesh if this is its first use.
    const MeshPlace& place_of(const Frame& frame, const FrameMesh& mesh);
    [[nodiscard]] const VolumePlace& place_of(std::size_t volume) const { return volumes_[volume]; }

    /// The texel in the stream heap of a list in a mesh's report. It stays for this frame.
    std::uint32_t place_of(const FrameMesh& mesh, std::span<const Segment> defects);

    GpuHeap& streams() { return streams_; }
    void bind() const;
    [[nodiscard]] std::size_t uploaded_bytes() const { return uploaded_bytes_; }
    [[nodiscard]] std::size_t buffer_bytes() const {
        return meshes_heap_.size_bytes() + streams_.size_bytes();
    }

private:
    std::uint32_t upload_stream(std::uint64_t key, std::span<const std::byte> first,
                                std::span<const std::byte> second = {});
    std::uint32_t upload_triples(std::uint64_t key, std::span<const std::byte> triples);

    GpuHeap meshes_heap_; ///< Never mapped, so that the driver keeps it in the GPU's own memory.
    GpuHeap streams_;
    std::vector<MeshPlace> meshes_;
    std::vector<VolumePlace> volumes_;
    std::vector<std::byte> staging_;
    std::uint64_t frame_key_ = 0;
    std::size_t uploaded_bytes_ = 0;
};

} // namespace shadowvol::gl::detail
