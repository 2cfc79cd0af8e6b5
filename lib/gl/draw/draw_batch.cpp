#include "gl/draw/draw_batch.hpp"

namespace shadowvol::gl::detail {
namespace {

constexpr unsigned record_shift = 23;
constexpr std::size_t records_per_call = 255;
/// A whole number of lines, triangles and quads. Softpipe cuts a draw of over 4,096 vertices that
/// has no indices into pieces, and starts gl_VertexID again in each.
constexpr std::size_t vertices_per_record = 4'092;

constexpr auto first_vertices = [] {
    std::array<GLint, records_per_call> firsts{};
    for (std::size_t i = 0; i < firsts.size(); ++i) {
        firsts[i] = static_cast<GLint>(i << record_shift);
    }
    return firsts;
}();

struct IndirectCommand {
    GLsizei count;
    GLuint instances;
    GLint first;
    GLuint base_instance;
};

} // namespace

void DrawBatch::add(const Record& record, std::size_t vertices) {
    vertices_ += vertices;
    for (std::size_t first = 0; first < vertices; first += vertices_per_record) {
        records_.emplace_back(record).first_vertex += static_cast<std::uint32_t>(first);
        counts_.push_back(static_cast<GLsizei>(std::min(vertices_per_record, vertices - first)));
    }
}

void DrawBatch::clear() {
    records_.clear();
    counts_.clear();
    large_runs_.clear();
    vertices_ = 0;
}

void DrawBatch::draw(GLenum mode, GpuHeap& heap, GLint first_record_uniform,
                     StencilStats& stats) const {
    stats.vertices += vertices_;
    for (std::size_t first = 0; first < records_.size(); first += records_per_call) {
        const std::size_t count = std::min(records_per_call, records_.size() - first);
        std::array<IndirectCommand, records_per_call> commands{};
        for (std::size_t i = 0; i < count; ++i) {
            commands[i] = {counts_[first + i], 1, first_vertices[i], 0};
        }
        const auto record_bytes = as_bytes(std::span(records_).subspan(first, count));
        const auto command_bytes = as_bytes(std::span(commands).first(count));
        // A power of two, so that batches of all lengths share a few free lists.
        const std::uint32_t texel =
            heap.add_transient(std::bit_ceil(record_bytes.size() + command_bytes.size()));
        heap.write(texel, record_bytes);
        glUniform1i(first_record_uniform, static_cast<GLint>(texel));
        if (stats.indirect) {
            heap.write(texel, command_bytes, record_bytes.size());
            glBindBuffer(GL_DRAW_INDIRECT_BUFFER, heap.buffer());
            const std::uintptr_t offset = texel * GpuHeap::texel_bytes + record_bytes.size();
            // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes buffer offsets as pointers.
            glMultiDrawArraysIndirect(mode, reinterpret_cast<const void*>(offset),
                                      static_cast<GLsizei>(count), 0);
        } else {
            glMultiDrawArrays(mode, first_vertices.data(), &counts_[first],
                              static_cast<GLsizei>(count));
        }
        ++stats.draw_calls;
    }
}

} // namespace shadowvol::gl::detail
