#include "gl/draw/volume_renderer.hpp"

#include "gl/shaders.hpp"
#include "support/depth_convention.hpp"
#include "support/profiled.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

constexpr std::uint32_t texel_words = GpuHeap::texel_bytes / sizeof(std::uint32_t);

/// Chooses how a volume's vertices at infinity are written, so that clipping keeps its precision.
void set_extrusion(Record& record, const Eigen::AlignedBox3f& bounds, bool orthographic) {
    const Eigen::Matrix4d clip =
        Eigen::Matrix4f::Map(record.clip_from_points.data()).cast<double>();
    const Eigen::Vector4d light = Eigen::Vector4f::Map(record.light.data()).cast<double>();
    const Eigen::Vector4d centre = bounds.center().cast<double>().homogeneous();
    const Eigen::Vector4d size = clip.leftCols<3>().cwiseAbs() * bounds.sizes().cast<double>();

    // Such a vertex may have any length, but clipping interpolates between it and a finite one, so
    // they should be of a size. The Sun as a point would be 1e11 times too long.
    const double finite = (clip * centre).lpNorm<1>() + size.sum();
    const double infinite =
        (clip * (centre * light.w() - light)).lpNorm<1>() + size.sum() * light.w();
    const double scale = std::clamp(finite / std::max(infinite, 1e-300), 1e-30, 1e30);
    record.extrusion_scale = static_cast<float>(scale);
    if (!orthographic) {
        return;
    }

    // An orthographic view cannot draw infinity, where z-fail needs a volume to end. A near light's
    // volume ends at its cap magnified about the light: as much as clipping it still leaves the
    // viewport covered. Any other ends a million views away, which bends it by a millionth.
    const double magnification =
        std::clamp(1e4 * clip(3, 3) / size.head<2>().maxCoeff(), 300.0, 1e6);
    const double nearness = light.w() * scale / magnification;
    constexpr double far_away = 1e-6;
    record.flags |= nearness > far_away ? ends_near : 0U;
    record.extrusion_w = static_cast<float>(nearness > far_away ? nearness : far_away * clip(3, 3));
}

} // namespace

VolumeRenderer::VolumeRenderer(const Capabilities& gl, const StencilConfig& config)
    : config_(&config), volume_program_(link_program(shaders::volume_vert, shaders::flat_frag)),
      screen_program_(link_program(shaders::screen_vert, shaders::flat_frag)),
      first_record_(glGetUniformLocation(volume_program_, "first_record")),
      depth_bias_(glGetUniformLocation(volume_program_, "depth_bias")),
      near_plane_(glGetUniformLocation(volume_program_, "near_plane")),
      colour_(glGetUniformLocation(volume_program_, "colour")),
      stats_{.persistent = config.use_extensions && gl.buffer_storage,
             .indirect = config.use_extensions && gl.multi_draw_indirect},
      residency_(gl, stats_.persistent) {
    glUseProgram(volume_program_);
    glUniform1i(glGetUniformLocation(volume_program_, "meshes"), mesh_unit);
    glUniform1i(glGetUniformLocation(volume_program_, "streams"), stream_unit);
}

void VolumeRenderer::begin(const Frame& frame, const FrameView& view) {
    frame_ = &frame;
    view_ = &view;
    // A projection normally changes handedness. Reversing z changes it back, but moves no pixel.
    view_mirrored_ = ((view.projection.determinant() > 0.0) != is_reversed(view.depth)) !=
                     (view.pose.linear().determinant() < 0.0);
    orthographic_ = view.projection.row(3).head<3>().isZero(0.0);

    if (residency_.holds(frame)) {
        residency_.streams().checkpoint(false); // A host may draw one frame for ever.
    } else {
        stats_ = {.persistent = stats_.persistent, .indirect = stats_.indirect};
        profiled(config_->profiler, Stage::upload, frame.number(),
                 [&] { residency_.adopt(frame); });
    }
    residency_.bind();
    glBindVertexArray(no_attributes_);
    glUseProgram(volume_program_);
    const float onward = is_reversed(view.depth) ? -1.0F : 1.0F;
    glUniform2f(near_plane_, onward, -onward * static_cast<float>(near_z(view.depth)));
}

Record VolumeRenderer::record_for(const FrameOccluder& occluder) {
    const FrameMesh& mesh = frame_->mesh(occluder.mesh);
    const Residency::MeshPlace& place = residency_.place_of(*frame_, mesh);
    Record record{};
    Eigen::Matrix4f::Map(record.clip_from_points.data()) =
        (view_->projection * model_view(*view_, occluder.pose, mesh.edge_set.origin()))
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
    record.two_sided_triangles = volume.two_sided_triangles;

    set_extrusion(record, frame_->mesh(occluder.mesh).bounds, orthographic_);
    return record;
}

void VolumeRenderer::add(DrawBatch& batch, Part part, std::size_t index, Record record) const {
    const FrameVolume& volume = frame_->volumes()[index];
    const Residency::VolumePlace& place = residency_.place_of(index);
    const bool compact = frame_->layout() == StreamLayout::compact;
    const bool directional = volume.local_light.w() == 0.0F;

    if (part != Part::cap && part != Part::boot) {
        const std::size_t sides =
            compact ? volume.edges.size() : volume.sides.size() / (directional ? 3 : 4);
        const std::size_t side_vertices = directional ? 3 : 6;
        record.stream_word = texel_words * place.sides;
        record.flags |= (compact ? compact_sides : vertex_sides);
        const std::size_t skipped = part == Part::doubled_sides ? sides - volume.doubled_sides : 0;
        record.flags |= part == Part::silhouette ? as_lines : 0U;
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
    const std::uint32_t texel = residency_.streams().add_transient(lines.size_bytes());
    residency_.streams().write(texel, as_bytes(lines));
    record.stream_word = texel_words * texel;
    record.flags = index_list | as_lines;
    batch.add(record, 2 * lines.size());
}

void VolumeRenderer::draw(const DrawBatch& batch, GLenum mode, std::array<float, 2> bias,
                          std::array<float, 4> colour) {
    if (batch.vertices() == 0) {
        return;
    }
    glUseProgram(volume_program_);
    glUniform2fv(depth_bias_, 1, bias.data());
    glUniform4fv(colour_, 1, colour.data());
    // Depth clamp keeps what is beyond the far plane. It would also keep what is nearer than the
    // near plane, whose huge z spoils the interpolation of the rest.
    glEnable(GL_DEPTH_CLAMP);
    glEnable(GL_CLIP_DISTANCE0);
    batch.draw(mode, residency_.streams(), first_record_, stats_);
}

void VolumeRenderer::draw_screen(GLuint program) {
    glUseProgram(program != 0 ? program : GLuint{screen_program_});
    glDisable(GL_CLIP_DISTANCE0);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void VolumeRenderer::draw_occluders() {
    occluders_.clear();
    for (const FrameOccluder& occluder : frame_->occluders()) {
        const std::size_t vertices = frame_->mesh(occluder.mesh).edge_set.triangles().size();
        if (occluder.in_depth_buffer && (occluder.layers & view_->layers) != 0 && vertices > 0) {
            Record record = record_for(occluder);
            record.flags = whole_mesh;
            occluders_.add(record, vertices);
        }
    }
    draw(occluders_, GL_TRIANGLES, {});
}

StencilStats VolumeRenderer::stats() const {
    StencilStats stats = stats_;
    stats.uploaded_bytes = residency_.uploaded_bytes();
    stats.buffer_bytes = residency_.buffer_bytes();
    return stats;
}

} // namespace shadowvol::gl::detail
