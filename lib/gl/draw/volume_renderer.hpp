#pragma once

#include "gl/device/target.hpp"
#include "gl/draw/draw_batch.hpp"
#include "gl/residency/residency.hpp"

namespace shadowvol::gl::detail {

enum class Part { silhouette, sides, doubled_sides, cap, boot };

/// Turns parts of a frame's volumes into records, and draws batches of them. What the draws do to
/// the framebuffer is up to the caller, who must hold a SavedDrawState.
class VolumeRenderer {
public:
    VolumeRenderer(const Capabilities& gl, const StencilConfig& config);

    /// Uploads the frame if it is new, and takes it and the view for the calls that follow.
    void begin(const Frame& frame, const FrameView& view);

    /// A record that places an occluder's points in the view.
    Record record_for(const FrameOccluder& occluder);
    /// A record that add() can make into any part of a volume.
    Record record_for(const FrameVolume& volume);
    /// Adds a part of the volume at `index` in the frame.
    void add(DrawBatch& batch, Part part, std::size_t index, Record record) const;
    /// Adds lines between an occluder's points.
    void add_lines(DrawBatch& batch, const FrameOccluder& occluder, std::span<const Segment> lines);

    /// Draws a batch, `bias` away from the eye.
    void draw(const DrawBatch& batch, GLenum mode, std::array<float, 2> bias,
              std::array<float, 4> colour = {});
    /// Draws a triangle over the whole viewport with `program`, or with one that does nothing.
    void draw_screen(GLuint program = 0);
    /// Draws the occluders that are in the view's depth buffer.
    void draw_occluders();

    [[nodiscard]] StencilStats stats() const;
    void count_fold() { ++stats_.folds; }

private:
    const StencilConfig* config_;
    Object<Kind::vertex_array> no_attributes_;
    Program volume_program_;
    Program screen_program_;
    GLint first_record_;
    GLint depth_bias_;
    GLint near_plane_;
    GLint colour_;
    StencilStats stats_;
    Residency residency_;
    DrawBatch occluders_;

    const Frame* frame_ = nullptr;
    const FrameView* view_ = nullptr;
    bool view_mirrored_ = false;
    bool orthographic_ = false;
};

} // namespace shadowvol::gl::detail
