#include "gl/draw/volume_renderer.hpp"

#include "bvh/eye_probe.hpp"
#include "gl/draw/extrusion.hpp"
#include "gl/shaders.hpp"
#include "support/depth_convention.hpp"
#include "support/profiled.hpp"

#include <numeric>

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

constexpr std::uint32_t texel_words = GpuHeap::texel_bytes / sizeof(std::uint32_t);
constexpr std::size_t least_large_run = 256;
/// Their indices stay below 0xffff, which may restart a primitive.
constexpr std::size_t sides_per_call = 16'000;

void set_record(GLint uniform, const Record& record) {
    const auto words = std::bit_cast<std::array<GLuint, sizeof(Record) / sizeof(GLuint)>>(record);
    glUniform4uiv(uniform, words.size() / texel_words, words.data());
}

} // namespace

VolumeRenderer::VolumeProgram::VolumeProgram(const std::string& defines)
    : program(link_program(shaders::volume_vert, shaders::volume_frag, defines)),
      first_record(glGetUniformLocation(program, "first_record")),
      record(glGetUniformLocation(program, "record")),
      depth_bias(glGetUniformLocation(program, "depth_bias")),
      onward(glGetUniformLocation(program, "onward")),
      clip_planes(glGetUniformLocation(program, "clip_planes")),
      colour(glGetUniformLocation(program, "colour")),
      slope_bias(glGetUniformLocation(program, "slope_bias")) {
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "meshes"), mesh_unit);
    glUniform1i(glGetUniformLocation(program, "streams"), stream_unit);
}

VolumeRenderer::VolumeRenderer(const Capabilities& gl, const StencilConfig& config)
    : config_(&config), rounding_(std::ldexp(std::sqrt(0.5), -std::max(gl.subpixel_bits, 8))),
      screen_program_(link_program(shaders::screen_vert, shaders::volume_frag)),
      stats_{.persistent = config.use_extensions && gl.buffer_storage,
             .indirect = config.use_extensions && gl.multi_draw_indirect},
      residency_(gl, stats_.persistent) {
    std::vector<GLushort> indices;
    for (std::size_t quad = 0; quad < sides_per_call; ++quad) {
        for (const std::size_t corner : {0, 1, 2, 0, 2, 3}) {
            indices.push_back(static_cast<GLushort>(4 * quad + corner));
        }
    }
    // Triangles are indexed too, because softpipe misnumbers the vertices of a long draw otherwise.
    indices.resize(9 * sides_per_call);
    std::iota(indices.begin() + 6 * sides_per_call, indices.end(), GLushort{0});
    const GLint hosts_buffer = get_integer(GL_ARRAY_BUFFER_BINDING);
    glBindVertexArray(vertex_array_);
    glBindBuffer(GL_ARRAY_BUFFER, side_indices_);
    glBufferData(GL_ARRAY_BUFFER, std::ssize(as_bytes(std::span(indices))), indices.data(),
                 GL_STATIC_DRAW);
    if (gl.compatibility) {
        // That profile need emit no vertex without attribute 0. The divisor makes every vertex
        // take the same four bytes, which no shader reads.
        glVertexAttribPointer(0, 1, GL_FLOAT, GL_FALSE, 0, nullptr);
        glVertexAttribDivisor(0, 1);
        glEnableVertexAttribArray(0);
    }
    glBindBuffer(GL_ARRAY_BUFFER, hosts_buffer);
}

void VolumeRenderer::begin(const Frame& frame, const FrameView& view, const Target& target) {
    frame_ = &frame;
    view_ = &view;
    target_ = &target;
    centre_ = centre_of_projection(view);
    eye_from_clip_ = target.projection.inverse();
    // A projection normally changes handedness. Reversing z changes it back, but moves no pixel.
    view_mirrored_ = ((view.projection.determinant() > 0.0) != is_reversed(view.depth)) !=
                     (view.pose.linear().determinant() < 0.0);

    if (residency_.holds(frame)) {
        residency_.streams().checkpoint(false); // A host may draw one frame for ever.
    } else {
        stats_ = {.persistent = stats_.persistent, .indirect = stats_.indirect};
        profiled(config_->profiler, Stage::upload, frame.number(),
                 [&] { residency_.adopt(frame); });
    }
    residency_.bind();
    glBindVertexArray(vertex_array_);
}

Record VolumeRenderer::record_for(const FrameOccluder& occluder) {
    const FrameMesh& mesh = frame_->mesh(occluder.mesh);
    const Residency::MeshPlace& place = residency_.place_of(*frame_, mesh);
    Record record{};
    Eigen::Matrix4f::Map(record.clip_from_points.data()) =
        (target_->projection * model_view(*view_, occluder.pose, mesh.edge_set.origin()))
            .cast<float>();
    record.points = place.points;
    record.triangles = place.triangles;
    record.flags = view_mirrored_ != (occluder.pose.linear().determinant() < 0.0) ? mirrored : 0U;
    return record;
}

Record VolumeRenderer::record_for(const FrameVolume& volume) {
    const FrameOccluder& occluder = frame_->occluder(volume.occluder);
    Record record = record_for(occluder);
    Eigen::Vector4f::Map(record.light.data()) = volume.local_light;
    const FrameMesh& mesh = frame_->mesh(occluder.mesh);
    set_extrusion(record, mesh.bounds, is_orthographic(*view_));

    const Eigen::Affine3d eye_from_points(
        model_view(*view_, occluder.pose, mesh.edge_set.origin()));
    const Vector4d eye = eye_from_points.inverse().matrix() * centre_;
    const Eigen::RowVector3d y = target_->projection.row(1).head<3>() * eye_from_points.linear();
    const double pixel = 2.0 / (y.norm() * target_->viewport.height); // Where w is 1.
    const double depth = rounding_ * pixel * std::abs(target_->projection.row(2).dot(centre_));
    Eigen::Vector4f::Map(record.eye.data()) = (eye / depth).cast<float>();
    return record;
}

void VolumeRenderer::add(DrawBatch& batch, Part part, std::size_t index, Record record,
                         bool alone) const {
    const FrameVolume& volume = frame_->volumes()[index];
    const Residency::VolumePlace& place = residency_.place_of(index);
    const bool compact = frame_->layout() == StreamLayout::compact;
    const bool directional = volume.local_light.w() == 0.0F;

    if (part != Part::cap && part != Part::boot) {
        const std::size_t sides =
            compact ? volume.edges.size() : volume.sides.size() / (directional ? 3 : 4);
        const bool quads = !directional || (record.flags & cut_short) != 0;
        const std::size_t side_vertices = quads ? 6 : 3;
        record.stream_word = texel_words * place.sides;
        record.boundary = static_cast<std::uint32_t>(sides - volume.doubled_sides);
        record.flags |= (compact ? compact_sides : vertex_sides) | (quads ? as_quads : 0U) |
                        (part == Part::silhouette ? as_lines : 0U);
        const std::size_t skipped = part == Part::doubled_sides ? record.boundary : 0;
        if (alone && compact && sides >= least_large_run) {
            batch.add({.record = record, .first = skipped, .count = sides - skipped});
            return;
        }
        record.first_vertex = static_cast<std::uint32_t>(skipped * side_vertices);
        batch.add(record, (sides - skipped) * (part == Part::silhouette ? 2 : side_vertices));
    } else if (volume.caps_key != 0 && (part == Part::cap || !directional)) {
        const bool boot = part == Part::boot;
        std::size_t vertices = (boot ? volume.boot : volume.cap).size();
        if (compact) {
            vertices =
                frame_->mesh(frame_->occluder(volume.occluder).mesh).edge_set.triangles().size();
        }
        record.stream_word =
            texel_words * place.caps + static_cast<std::uint32_t>(boot ? volume.cap.size() : 0);
        record.boundary = volume.two_sided_triangles;
        record.flags |= (compact ? compact_caps : index_list) | (boot ? at_infinity : 0U);
        batch.add(record, vertices);
    }
}

void VolumeRenderer::add_lines(DrawBatch& batch, const FrameOccluder& occluder,
                               std::span<const Segment> lines) {
    if (lines.empty()) {
        return;
    }
    Record record = record_for(occluder);
    record.stream_word = texel_words * residency_.place_of(frame_->mesh(occluder.mesh), lines);
    record.flags = index_list | as_lines;
    batch.add(record, 2 * lines.size());
}

const VolumeRenderer::VolumeProgram& VolumeRenderer::use_program(Source source,
                                                                 const Style& style) {
    std::optional<VolumeProgram>& slot =
        programs_.at(4 * source + (style.counting ? 2 : 0) + (target_->shader_depth ? 1 : 0));
    if (!slot) {
        constexpr std::array sources{"", "#define ONE_VOLUME\n", "#define ONE_MESH\n"};
        slot.emplace(std::string(sources.at(source)) +
                     (style.counting ? "#define COUNTING\n" : "") +
                     (target_->shader_depth ? "#define SHADER_DEPTH\n" : ""));
    }
    const std::array<float, 2> bias = target_->bias(style.bias);
    glUseProgram(slot->program);
    glUniform2fv(slot->depth_bias, 1, bias.data());
    const float onward = is_reversed(target_->depth) ? -1.0F : 1.0F;
    glUniform1f(slot->onward, style.bias > 0.0F ? onward : 0.0F);
    glUniform4fv(slot->colour, 1, style.colour.data());
    glUniform1f(slot->slope_bias, style.slope_bias);
    set_enabled(GL_POLYGON_OFFSET_FILL, style.slope_bias != 0.0F);
    glPolygonOffset(target_->away() * style.slope_bias, 0.0F);

    // Depth clamp keeps what is beyond the far plane. It would also keep what is nearer than the
    // near plane, whose huge z spoils the interpolation of the rest.
    Eigen::Matrix<double, 2, 4> planes;
    planes << near_plane(*view_), far_plane(*view_);
    if (style.near_share < 1.0) {
        planes(0, 3) -= (1.0 - style.near_share) * planes.row(0).dot(centre_);
    }
    Eigen::Matrix<float, 4, 2> in_clip_space =
        (planes * eye_from_clip_).rowwise().normalized().transpose().cast<float>();
    const bool far_clips = style.far_plane && !planes.row(1).head<3>().isZero(0.0);
    if (!far_clips) {
        in_clip_space.col(1).setZero(); // Mesa 22's zink clips by a distance that is disabled.
    }
    glUniform4fv(slot->clip_planes, 2, in_clip_space.data());
    glEnable(GL_DEPTH_CLAMP);
    glEnable(GL_CLIP_DISTANCE0);
    set_enabled(GL_CLIP_DISTANCE1, far_clips);
    return *slot;
}

void VolumeRenderer::draw(const DrawBatch& batch, const Style& style) {
    if (batch.vertices() > 0) {
        const GLint first_record = use_program(records, style).first_record;
        batch.draw(style.mode, residency_.streams(), first_record, stats_);
    }
    if (!batch.large_runs().empty()) {
        const VolumeProgram& program = use_program(one_volume, style);
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, side_indices_);
        for (const DrawBatch::LargeRun& run : batch.large_runs()) {
            draw_large_run(run, program);
        }
    }
}

void VolumeRenderer::draw_large_run(const DrawBatch::LargeRun& run, const VolumeProgram& program) {
    set_record(program.record, run.record);
    const bool quads = (run.record.flags & as_quads) != 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes buffer offsets as pointers.
    const auto* offset = reinterpret_cast<void*>(quads ? 0 : 6 * sides_per_call * sizeof(GLushort));
    for (std::size_t done = 0; done < run.count; done += sides_per_call) {
        const auto first = static_cast<GLint>(run.first + done);
        const auto count = static_cast<GLsizei>(std::min(sides_per_call, run.count - done));
        glDrawElementsBaseVertex(GL_TRIANGLES, (quads ? 6 : 3) * count, GL_UNSIGNED_SHORT, offset,
                                 (quads ? 4 : 3) * first);
        ++stats_.draw_calls;
    }
    stats_.vertices += run.count * (quads ? 6 : 3);
}

void VolumeRenderer::draw_indexed(const Record& record, GLuint buffer,
                                  std::span<const GLsizei> counts,
                                  std::span<const void* const> offsets, const Style& style) {
    set_record(use_program(one_mesh, style).record, record);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer);
    glMultiDrawElements(GL_TRIANGLES, counts.data(), GL_UNSIGNED_INT, offsets.data(),
                        static_cast<GLsizei>(counts.size()));
    ++stats_.draw_calls;
    stats_.vertices += std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

void VolumeRenderer::draw_screen(GLuint program) {
    glUseProgram(program != 0 ? program : GLuint{screen_program_});
    for (const GLenum capability : {GL_CLIP_DISTANCE0, GL_CLIP_DISTANCE1, GL_POLYGON_OFFSET_FILL}) {
        glDisable(capability);
    }
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

StencilStats VolumeRenderer::stats() const {
    StencilStats stats = stats_;
    stats.uploaded_bytes = residency_.uploaded_bytes();
    stats.buffer_bytes = residency_.buffer_bytes();
    return stats;
}

} // namespace shadowvol::gl::detail
