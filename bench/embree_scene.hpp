#pragma once

#include "embree.hpp"
#include "scenes.hpp"

namespace bench {

/// A Scene as Embree traces it best: a high-quality tree for each mesh, built beforehand, under a
/// tree of instances. A scene of one instance, which must then be still, is not instanced.
class EmbreeScene {
public:
    /// `set` holds Embree to an instruction set. Trees of `deforming` meshes are made to be refit.
    EmbreeScene(const Scene& scene, int threads,
                sv::InstructionSet set = sv::InstructionSet::automatic, bool deforming = false);
    EmbreeScene(const EmbreeScene&) = delete;
    EmbreeScene& operator=(const EmbreeScene&) = delete;
    ~EmbreeScene();

    /// Refits one mesh's tree. Call set_poses() afterwards.
    void deform(std::size_t mesh, std::span<const sv::Vector3f> points);
    /// Moves the instances, and rebuilds the tree over them.
    void set_poses(std::span<const sv::Pose> poses);

    [[nodiscard]] RTCScene get() const { return instances_.empty() ? meshes_[0] : top_; }
    /// Takes a hit's normal to the world. `instance` is the hit's instID.
    [[nodiscard]] const Eigen::Matrix3f& normal_matrix(unsigned instance) const {
        return normal_matrices_[instances_.empty() ? 0 : instance];
    }

private:
    RTCDevice device_;
    RTCScene top_;
    std::vector<RTCScene> meshes_;
    std::vector<RTCGeometry> instances_;
    std::vector<Eigen::Matrix3f> normal_matrices_;
};

} // namespace bench
