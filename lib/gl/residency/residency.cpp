#include "gl/residency/residency.hpp"

namespace shadowvol::gl::detail {
namespace {

constexpr std::size_t triple_bytes = 12;
constexpr std::size_t staged_triples = 65'536;

} // namespace

Residency::Residency(const Capabilities& gl, bool persistent)
    : meshes_heap_(gl, mesh_unit, false), streams_(gl, stream_unit, persistent),
      staging_(staged_triples * GpuHeap::texel_bytes) {}

void Residency::bind() const {
    meshes_heap_.bind();
    streams_.bind();
}

void Residency::adopt(const Frame& frame) {
    frame_key_ = 0;
    uploaded_bytes_ = 0;
    for (const FrameMesh& mesh : frame.meshes()) {
        meshes_heap_.keep(mesh.points_key);
        meshes_heap_.keep(mesh.triangles_key);
    }
    for (const FrameVolume& volume : frame.volumes()) {
        streams_.keep(volume.sides_key);
        streams_.keep(volume.caps_key);
    }
    for (GpuHeap* heap : {&meshes_heap_, &streams_}) {
        heap->sweep();
        heap->checkpoint(true);
    }

    meshes_.assign(frame.meshes().size(), {});
    volumes_.clear();
    shadowvol::detail::reserve_spare(volumes_, frame.volumes().size());
    const bool compact = frame.layout() == StreamLayout::compact;
    for (const FrameVolume& volume : frame.volumes()) {
        volumes_.push_back(
            {.sides = upload_stream(volume.sides_key,
                                    compact ? as_bytes(volume.edges) : as_bytes(volume.sides)),
             .caps = upload_stream(volume.caps_key, as_bytes(compact ? volume.facing : volume.cap),
                                   as_bytes(volume.boot))});
    }
    frame_key_ = frame.key();
}

std::uint32_t Residency::upload_stream(std::uint64_t key, std::span<const std::byte> first,
                                       std::span<const std::byte> second) {
    const std::size_t bytes = first.size() + second.size();
    if (bytes == 0) {
        return 0;
    }
    if (const auto texel = streams_.find(key)) {
        return *texel;
    }
    const std::uint32_t texel = streams_.add(key, bytes);
    streams_.write(texel, first);
    if (!second.empty()) {
        streams_.write(texel, second, first.size());
    }
    uploaded_bytes_ += bytes;
    return texel;
}

/// Pads each point or triangle to a texel, so that the shader gets it in one fetch.
std::uint32_t Residency::upload_triples(std::uint64_t key, std::span<const std::byte> triples) {
    if (const auto texel = meshes_heap_.find(key)) {
        return *texel;
    }
    const std::size_t count = triples.size() / triple_bytes;
    const std::uint32_t texel = meshes_heap_.add(key, count * GpuHeap::texel_bytes);
    for (std::size_t first = 0; first < count; first += staged_triples) {
        const std::size_t run = std::min(staged_triples, count - first);
        for (std::size_t i = 0; i < run; ++i) {
            std::copy_n(&triples[(first + i) * triple_bytes], triple_bytes,
                        &staging_[i * GpuHeap::texel_bytes]);
        }
        meshes_heap_.write(texel, std::span(staging_).first(run * GpuHeap::texel_bytes),
                           first * GpuHeap::texel_bytes);
    }
    uploaded_bytes_ += count * GpuHeap::texel_bytes;
    return texel;
}

std::uint32_t Residency::place_of(const FrameMesh& mesh, std::span<const Segment> defects) {
    // Keys count up from 1, so none has these bits.
    const bool borders = defects.data() == mesh.edge_set.report().border_edges.data();
    return upload_stream(mesh.triangles_key | std::uint64_t{borders ? 1U : 2U} << 62U,
                         as_bytes(defects));
}

const Residency::MeshPlace& Residency::place_of(const Frame& frame, const FrameMesh& mesh) {
    MeshPlace& place = meshes_[&mesh - frame.meshes().data()];
    if (!place.uploaded) {
        place = {.points = upload_triples(mesh.points_key, as_bytes(mesh.points)),
                 .triangles =
                     upload_triples(mesh.triangles_key, as_bytes(mesh.edge_set.triangles())),
                 .uploaded = true};
    }
    return place;
}

} // namespace shadowvol::gl::detail
