#pragma once

#include <shadowvol/frame.hpp>

#include <array>

namespace shadowvol::detail::suns {

/// A triangle in the world.
struct WorldTriangle {
    [[nodiscard]] double area() const { return 0.5 * normal.norm(); }

    const FrameOccluder* occluder;
    std::uint32_t triangle; ///< Its number in EdgeSet::triangles().
    std::size_t place;      ///< Among the source triangles of all the receivers.
    Eigen::Vector3d corner;
    std::array<Eigen::Vector3d, 2> edges; ///< From that corner.
    Eigen::Vector3d normal;               ///< On its front, and twice as long as its area.
};

/// The occluders that a call measures, and where their triangles go in its results.
class Receivers {
public:
    /// No ids means all the frame's. Throws Error on one that it does not hold.
    Receivers(const Frame& frame, std::span<const OccluderId> ids);

    [[nodiscard]] std::size_t size() const { return occluders_.size(); }
    [[nodiscard]] OccluderId id(std::size_t receiver) const { return occluders_[receiver]->id; }
    [[nodiscard]] std::size_t place_in_frame(std::size_t receiver) const {
        return static_cast<std::size_t>(occluders_[receiver] - frame_->occluders().data());
    }
    /// The numbers of them all.
    [[nodiscard]] std::vector<std::uint32_t> all() const;
    /// As SceneAreas::starts.
    [[nodiscard]] const std::vector<std::size_t>& starts() const { return starts_; }
    [[nodiscard]] std::size_t triangles() const { return starts_.back(); }

    /// How many of a receiver's triangles have a surface: none, if its pose flattens it.
    [[nodiscard]] std::size_t faces(std::size_t receiver) const;
    /// One of those, in the frame's pose.
    [[nodiscard]] WorldTriangle face(std::size_t receiver, std::size_t number) const;

private:
    const Frame* frame_;
    std::vector<const FrameOccluder*> occluders_;
    std::vector<std::size_t> starts_{0};
};

} // namespace shadowvol::detail::suns
