#pragma once

#include "gl/device/target.hpp"
#include "gl/draw/draw_batch.hpp"
#include "gl/residency/residency.hpp"

namespace shadowvol::gl::detail {

enum class Part { silhouette, sides, doubled_sides, cap, boot };

/// How a batch is drawn.
struct Style {
    GLenum mode = GL_TRIANGLES;
    float bias = 0.0F;       ///< Steps of the depth buffer, away from the eye.
    float slope_bias = 0.0F; ///< Pixels' worth of a triangle's own slope, likewise.
    std::array<float, 4> colour{};
    /// Write signed layers times the colour's red, with two for a doubled side.
    bool counting = false;
    /// Below 1, the near plane is only this share as far from the eye.
    double near_share = 1.0;
    bool far_plane = false; ///< Whether it clips. Otherwise depth is clamped there.
};

/// Turns parts of a frame's volumes into records, and draws batches of them. What the draws do to
/// the framebuffer is up to the caller, who must keep DrawState neutral.
class VolumeRenderer {
public:
    VolumeRenderer(const Capabilities& gl, const StencilConfig& config);

    /// Uploads the frame if it is new, and takes all three for the calls that follow.
    void begin(const Frame& frame, const FrameView& view, const Target& target);

    /// A record that places an occluder's points in the view.
    Record record_for(const FrameOccluder& occluder);
    /// A record that add() can make into any part of a volume.
    Record record_for(const FrameVolume& volume);
    /// Adds a part of the volume at `index` in the frame. Sides that are `alone` need meet no cap
    /// or boot exactly, and may go through a faster program.
    void add(DrawBatch& batch, Part part, std::size_t index, Record record,
             bool alone = false) const;
    /// Adds one of the lists in the report of an occluder's mesh.
    void add_lines(DrawBatch& batch, const FrameOccluder& occluder, std::span<const Segment> lines);

    void draw(const DrawBatch& batch, const Style& style);
    /// Draws runs of a buffer of indices into the points of a record's mesh.
    void draw_indexed(const Record& record, GLuint buffer, std::span<const GLsizei> counts,
                      std::span<const void* const> offsets, const Style& style);
    /// Draws a triangle over the whole viewport with `program`, or with one that does nothing.
    void draw_screen(GLuint program = 0);

    [[nodiscard]] StencilStats stats() const;
    void count_fold() { ++stats_.folds; }

private:
    /// The variants of shaders/volume.vert.glsl.
    enum Source : std::size_t { records, one_volume, one_mesh };

    struct VolumeProgram {
        explicit VolumeProgram(const std::string& defines);

        Program program;
        GLint first_record, record, depth_bias, onward, clip_planes, colour, slope_bias;
    };

    const VolumeProgram& use_program(Source source, const Style& style);
    void draw_large_run(const DrawBatch::LargeRun& run, const VolumeProgram& program);

    const StencilConfig* config_;
    double rounding_; ///< The most that the rasteriser moves a corner, in pixels.
    Object<Kind::vertex_array> vertex_array_;
    Object<Kind::buffer> side_indices_;
    std::array<std::optional<VolumeProgram>, 12> programs_; ///< Each is linked when first used.
    Program screen_program_;
    StencilStats stats_;
    Residency residency_;

    const Frame* frame_ = nullptr;
    const FrameView* view_ = nullptr;
    const Target* target_ = nullptr;
    Vector4d centre_ = Vector4d::UnitW(); ///< Of projection.
    Matrix4d eye_from_clip_ = Matrix4d::Identity();
    bool view_mirrored_ = false;
};

} // namespace shadowvol::gl::detail
