#pragma once

#include "raster/layout.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail::sensing {

/// A view at one image size, and the maps between its spaces. See layout.hpp for screen space.
struct Camera {
    /// `hosts_surfaces` says that the depth image is the host's, and not the sensor's own.
    Camera(const FrameView& given, int width, int height, bool hosts_surfaces);

    /// Adds a plane of screen space to a hull, moved out by more than floats can round it.
    void add_plane(const Eigen::RowVector4d& plane, Hull& hull) const;
    /// The plane where device z has this value, as the q of (x, y, 1).
    [[nodiscard]] Eigen::RowVector3d nearness_at(double device_z) const;

    /// Whether an occluder is left out of the surfaces, to be blended over them.
    [[nodiscard]] bool blends(const Occluder& occluder) const {
        return materials != nullptr && materials->material(occluder.material).colour.w() < 1.0;
    }

    const FrameView* view;
    /// The frame whose materials say what is translucent. Null takes everything for opaque.
    const Frame* materials = nullptr;
    Eigen::Vector2d half_size; ///< In pixels.
    Eigen::Vector4d eye;       ///< In eye space. See centre_of_projection().
    bool perspective;
    Eigen::Matrix4d screen_from_eye;
    Eigen::Matrix4d eye_from_screen;
    /// To *ray space*, whose coordinates are a vector along the pixel's ray, and then q. Angles
    /// between such vectors are those between the rays. In an orthographic view, the image spans
    /// about a radian.
    Eigen::Matrix4d ray_from_screen;
    double pixel_angle; ///< Between neighbouring rays, in ray space.
    /// A pixel this near a triangle's edge, in pixels, may show what is on either side of it.
    double edge_pixels;
    /// A surface within this many pixels of a triangle's plane, along each axis of the screen, may
    /// be on it. Shadows then take it to be on the eye's side.
    double surface_error;
};

/// A mesh's place before a camera.
struct ScreenPlacement {
    ScreenPlacement(const Camera& camera, const FrameMesh& mesh, const Pose& pose);

    /// The columns are the corners of `bounds`, in another space.
    [[nodiscard]] Eigen::Matrix<double, 4, 8> corners_in(const Eigen::Matrix4d& from_anchor) const;
    /// The rectangle on screen that the bounds cover; all of it if they reach behind the eye.
    [[nodiscard]] Eigen::AlignedBox2d screen_rectangle() const;

    /// Whether the eye is within the bounds.
    [[nodiscard]] bool surrounds_eye(const Camera& camera) const {
        return camera.perspective && bounds.contains(anchor_from_screen.col(2).hnormalized());
    }
    /// Whether a pixel's ray may pass through the occluder's triangles on its way to a surface,
    /// other than those that the near plane cuts away.
    [[nodiscard]] bool is_seen_through(const Camera& camera, const FrameOccluder& occluder,
                                       const FrameMesh& mesh) const;

    Eigen::Matrix4d eye_from_points;
    /// The point of the bounds nearest the eye. Floats are measured from it, so that they stay
    /// exact near the eye however large the mesh.
    Eigen::Vector3f anchor;
    Eigen::AlignedBox3d bounds; ///< From the anchor, and padded for rounding.
    Eigen::Matrix4d screen_from_anchor;
    Eigen::Matrix4d anchor_from_screen;
};

/// Copies a matrix to a kernel's array, row by row.
template <class Scalar, class Matrix>
void copy_rows(const Matrix& matrix, Scalar* to) {
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
        for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
            *to++ = static_cast<Scalar>(matrix(row, column));
        }
    }
}

} // namespace shadowvol::detail::sensing
