#include "gl/residency/gpu_heap.hpp"

#include "support/assert.hpp"
#include "support/fail.hpp"

namespace shadowvol::gl::detail {

using shadowvol::detail::class_size;
using shadowvol::detail::fail;
using shadowvol::detail::reserve_spare;

namespace {

/// It caches a buffer's texels from one draw to the next, and does not notice when they are
/// written.
bool is_softpipe() {
    return std::string_view(reinterpret_cast<const char*>(glGetString(GL_RENDERER))) == "softpipe";
}

} // namespace

GpuHeap::GpuHeap(const Capabilities& gl, Unit unit, bool mapped)
    : unit_(unit), mapped_(mapped), stale_until_flushed_(is_softpipe()),
      // Shaders number the buffer's words in 32 bits.
      limit_(std::min<std::size_t>(gl.buffer_texels, std::size_t{1} << 30U)) {
    grow(std::min<std::size_t>(limit_, 65'536));
}

void GpuHeap::bind() const {
    glActiveTexture(GL_TEXTURE0 + unit_);
    glBindTexture(GL_TEXTURE_BUFFER, texture_);
}

void GpuHeap::grow(std::size_t texels) {
    if (texels > limit_) {
        fail(ErrorCode::limit_exceeded, "the GPU needs ", texels * texel_bytes,
             " bytes in one buffer texture, but this GL allows ", limit_ * texel_bytes,
             ": use the compact layout, or fewer triangles");
    }
    const std::size_t capacity = std::min(std::max(texels + texels / 4, 2 * capacity_), limit_);
    const auto bytes = static_cast<GLsizeiptr>(capacity * texel_bytes);
    constexpr GLbitfield access = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    Object<Kind::buffer> buffer;
    void* mapping = nullptr;
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
    if (mapped_) {
        glBufferStorage(GL_COPY_WRITE_BUFFER, bytes, nullptr, access);
        mapping = glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, bytes, access);
    } else {
        glBufferData(GL_COPY_WRITE_BUFFER, bytes, nullptr, GL_DYNAMIC_DRAW);
    }
    require_buffer(GL_COPY_WRITE_BUFFER, capacity * texel_bytes);
    if (mapped_ && mapping == nullptr) {
        fail(ErrorCode::out_of_memory, "GL could not map a buffer of ", bytes,
             " bytes: free memory, or use a smaller scene");
    }
    if (used_ > 0) {
        glBindBuffer(GL_COPY_READ_BUFFER, buffer_);
        glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0,
                            static_cast<GLsizeiptr>(used_ * texel_bytes));
        if (mapped_) {
            Fence::insert().wait(); // Or the copy could land on top of later stores.
        }
    }
    buffer_ = std::move(buffer);
    mapping_ = static_cast<std::byte*>(mapping);
    capacity_ = capacity;
    bind();
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32UI, buffer_);
}

GpuHeap::Range GpuHeap::allocate(std::size_t bytes) {
    const std::size_t size_class =
        shadowvol::detail::size_class(shadowvol::detail::divide_up(bytes, texel_bytes));
    std::size_t texel = used_;
    std::vector<std::uint32_t>& list = free_[size_class];
    if (list.empty() && used_ + class_size(size_class) > limit_) {
        recycle_everything();
    }
    if (!list.empty()) {
        texel = list.back();
        list.pop_back();
    } else {
        const std::size_t end = used_ + class_size(size_class);
        if (end > capacity_) {
            grow(end);
        }
        used_ = end;
    }
    return {static_cast<std::uint32_t>(texel), static_cast<std::uint32_t>(size_class)};
}

std::optional<std::uint32_t> GpuHeap::find(std::uint64_t key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? std::nullopt : std::optional(found->second.range.texel);
}

void GpuHeap::keep(std::uint64_t key) {
    if (const auto found = entries_.find(key); found != entries_.end()) {
        found->second.kept = true;
    }
}

std::uint32_t GpuHeap::add(std::uint64_t key, std::size_t bytes) {
    SHADOWVOL_ASSERT(!entries_.contains(key));
    const Range range = allocate(bytes);
    entries_.emplace(key, Entry{range, false});
    return range.texel;
}

std::uint32_t GpuHeap::add_transient(std::size_t bytes) {
    transient_bytes_ += bytes;
    return unfenced_.emplace_back(allocate(bytes)).texel;
}

void GpuHeap::write(std::uint32_t texel, std::span<const std::byte> data, std::size_t offset) {
    offset += texel * texel_bytes;
    SHADOWVOL_ASSERT(offset + data.size() <= used_ * texel_bytes);
    if (mapped_) {
        std::copy(data.begin(), data.end(), mapping_ + offset);
    } else {
        glBindBuffer(GL_COPY_WRITE_BUFFER, buffer_);
        glBufferSubData(GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(offset),
                        static_cast<GLsizeiptr>(data.size()), data.data());
    }
    if (stale_until_flushed_) {
        glFlush();
    }
}

void GpuHeap::sweep() {
    reserve_spare(unfenced_, unfenced_.size() + entries_.size());
    for (auto entry = entries_.begin(); entry != entries_.end();) {
        if (std::exchange(entry->second.kept, false)) {
            ++entry;
        } else {
            unfenced_.push_back(entry->second.range);
            entry = entries_.erase(entry);
        }
    }
}

void GpuHeap::recycle(Fenced& fenced) {
    for (; !fenced.ranges.empty(); fenced.ranges.pop_back()) {
        free_[fenced.ranges.back().size_class].push_back(fenced.ranges.back().texel);
    }
    fenced.fence = {};
}

void GpuHeap::recycle_everything() {
    checkpoint(true);
    for (Fenced& fenced : fenced_) {
        fenced.fence.wait();
        recycle(fenced);
    }
}

void GpuHeap::checkpoint(bool always) {
    // OpenGL 3.3 promises a buffer texture of only 1 MiB.
    const std::size_t most_transient_bytes =
        std::min(std::size_t{8} << 20U, limit_ * texel_bytes / 16);
    if (unfenced_.empty() || (!always && transient_bytes_ < most_transient_bytes)) {
        return;
    }
    transient_bytes_ = 0;
    Fenced& oldest = fenced_[next_fenced_];
    oldest.fence.wait();
    recycle(oldest);
    oldest.fence = Fence::insert();
    std::swap(oldest.ranges, unfenced_);
    next_fenced_ = (next_fenced_ + 1) % fenced_.size();
    for (Fenced& fenced : fenced_) {
        if (fenced.fence.passed()) {
            recycle(fenced);
        }
    }
}

} // namespace shadowvol::gl::detail
