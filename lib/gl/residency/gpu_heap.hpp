#pragma once

#include "gl/device/saved_state.hpp"
#include "support/sizes.hpp"

#include <memory_resource>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace shadowvol::gl::detail {

/// One GL buffer that shaders read as a texture of 16-byte texels, and the keyed data in it.
///
/// Space that is freed is reused only after a fence shows that the GPU is done with it. So a mapped
/// heap is written with plain stores, and waits for a draw in progress only when it is full.
class GpuHeap {
public:
    static constexpr std::size_t texel_bytes = 16;

    GpuHeap(const Capabilities& gl, Unit unit, bool mapped);

    /// The texel where a key's data starts, if it is here.
    [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t key) const;
    /// Lets a key's data survive the next sweep().
    void keep(std::uint64_t key);
    /// Makes room for a key's data.
    std::uint32_t add(std::uint64_t key, std::size_t bytes);
    /// Makes room for data that only the commands before the next call will read.
    std::uint32_t add_transient(std::size_t bytes);
    void write(std::uint32_t texel, std::span<const std::byte> data, std::size_t offset = 0);

    /// Frees every key that was not kept since the last sweep.
    void sweep();
    /// Fences what was freed, if `always` or it has piled up, and recycles what earlier fences
    /// have released.
    void checkpoint(bool always);

    /// Binds the texture to its unit.
    void bind() const;
    [[nodiscard]] GLuint buffer() const { return buffer_; }
    [[nodiscard]] std::size_t size_bytes() const { return capacity_ * texel_bytes; }

private:
    struct Range {
        std::uint32_t texel;
        std::uint32_t size_class;
    };

    struct Entry {
        Range range;
        bool kept;
    };

    struct Fenced {
        Fence fence;
        std::vector<Range> ranges;
    };

    Range allocate(std::size_t bytes);
    void grow(std::size_t texels);
    void recycle(Fenced& fenced);
    void recycle_everything();

    Unit unit_;
    bool mapped_;
    bool stale_until_flushed_;
    std::size_t limit_;
    Object<Kind::buffer> buffer_;
    Object<Kind::texture> texture_;
    std::byte* mapping_ = nullptr;
    std::size_t capacity_ = 0;
    std::size_t used_ = 0;

    std::pmr::unsynchronized_pool_resource nodes_;
    std::pmr::unordered_map<std::uint64_t, Entry> entries_{&nodes_};
    std::array<std::vector<std::uint32_t>, shadowvol::detail::size_classes> free_;
    std::vector<Range> unfenced_;
    std::size_t transient_bytes_ = 0; ///< Since the last fence.
    std::array<Fenced, 4> fenced_;    ///< A ring: the GPU may lag by this many checkpoints.
    std::size_t next_fenced_ = 0;
};

} // namespace shadowvol::gl::detail
