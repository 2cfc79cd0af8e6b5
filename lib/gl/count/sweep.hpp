#pragma once

#include "gl/device/target.hpp"

namespace shadowvol::gl::detail {

/// The corners of a mesh's bounds and the rays of their shadows, whose hull holds its volume. They
/// are in the world's axes, measured from the view's position, and so are the boxes given to it.
class Sweep {
public:
    Sweep(const Frame& frame, const View& view, const FrameVolume& volume);

    /// The box in normalized device coordinates in which the volume can shadow `receivers`.
    [[nodiscard]] DrawList extent(const Eigen::Matrix4d& clip_from_eye,
                                  const Eigen::AlignedBox3d& receivers) const;
    /// A plane in the mesh's space, positive all over `box`, that every ray heads out through.
    [[nodiscard]] std::optional<Eigen::Vector4f> exit_plane(const Eigen::AlignedBox3d& box) const;

private:
    /// Where `sign` times coordinate `axis` is `offset`.
    struct BoxFace {
        int axis;
        double sign;
        double offset;
    };

    [[nodiscard]] std::optional<BoxFace> first_exit(const Eigen::AlignedBox3d& box,
                                                    double margin) const;

    Eigen::Matrix<double, 3, 4> from_points_;
    Eigen::Matrix<double, 3, 8> starts_;
    Eigen::Matrix<double, 3, 8> rays_;
};

} // namespace shadowvol::gl::detail
