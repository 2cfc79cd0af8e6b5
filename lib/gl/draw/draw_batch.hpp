#pragma once

#include "gl/residency/gpu_heap.hpp"

namespace shadowvol::gl::detail {

/// Where the vertex shader finds a record's vertices, and what it does with them. These match
/// shaders/volume.vert.glsl.
enum RecordFlags : std::uint32_t {
    compact_sides = 0,
    compact_caps = 1,
    vertex_sides = 2,
    index_list = 3,
    whole_mesh = 4,
    mirrored = 8,
    at_infinity = 16,
    as_lines = 32,
    ends_near = 64,
    as_quads = 128,
    cut_short = 256,
};

/// All that the vertex shader needs to draw one part of one volume.
struct Record {
    std::array<float, 16> clip_from_points;
    std::array<float, 4> light;
    std::uint32_t stream_word;
    std::uint32_t points;
    std::uint32_t triangles;
    std::uint32_t first_vertex;
    std::uint32_t flags;
    std::uint32_t
        boundary; ///< The two-sided triangles of a cap, or the first side that is doubled.
    float extrusion_scale;
    float extrusion_w;
    std::array<float, 4> end_plane; ///< Where sides that are `cut_short` end.
    /// The centre of projection, scaled so that one over its distance from a point is the depth
    /// that the rasteriser's rounding spans there.
    std::array<float, 4> eye;
};

static_assert(sizeof(Record) == 9 * GpuHeap::texel_bytes);

/// Records that share GL state, drawn with one multi-draw for every 255 of them.
///
/// OpenGL 3.3 has no draw number, so each draw starts at a vertex number that encodes its record.
class DrawBatch {
public:
    /// Compact sides that are many enough to be worth a draw of their own.
    struct LargeRun {
        Record record;
        std::size_t first;
        std::size_t count;
    };

    void add(const Record& record, std::size_t vertices);
    void add(const LargeRun& run) { large_runs_.push_back(run); }
    void clear();
    [[nodiscard]] std::size_t vertices() const { return vertices_; }

    [[nodiscard]] std::span<const LargeRun> large_runs() const { return large_runs_; }

    /// Draws all but the large runs. The program for records must be in use.
    void draw(GLenum mode, GpuHeap& heap, GLint first_record_uniform, StencilStats& stats) const;

private:
    std::vector<Record> records_;
    std::vector<GLsizei> counts_;
    std::vector<LargeRun> large_runs_;
    std::size_t vertices_ = 0;
};

} // namespace shadowvol::gl::detail
