#include "suns/covers.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "support/cancel.hpp"

namespace shadowvol::detail::suns {
namespace {

/// Faces at a crease or a crossing are close together too, but do not coincide.
constexpr double least_parallel_cosine = 0.9999;
/// A neighbour that reaches less than this share of the way into a face hides too little to count.
constexpr double least_overlap = 1e-5;

/// Whether a triangle is wholly beyond one edge of the face whose coordinates it is in.
bool is_beside(const Eigen::Matrix3d& corners) {
    return corners.row(0).maxCoeff() < least_overlap || corners.row(1).maxCoeff() < least_overlap ||
           (corners.row(0) + corners.row(1)).minCoeff() > 1.0 - least_overlap;
}

bool is_within(const Eigen::Matrix3d& corners, double height) {
    return corners.row(2).minCoeff() <= height && corners.row(2).maxCoeff() >= -height;
}

Eigen::AlignedBox3d box_round(const std::array<Eigen::Vector3d, 3>& corners,
                              const Eigen::Vector3d& margin) {
    return {corners[0].cwiseMin(corners[1]).cwiseMin(corners[2]) - margin,
            corners[0].cwiseMax(corners[1]).cwiseMax(corners[2]) + margin};
}

std::array<Eigen::Vector3d, 3> corners_in(const Instance& instance, const WorldTriangle& face) {
    const Eigen::Vector3d first = instance.in_mesh(face.corner);
    return {first, first + instance.to_mesh * face.edges[0],
            first + instance.to_mesh * face.edges[1]};
}

} // namespace

Covers::Covers(const Instances& instances, const WorldTriangle& face, std::uint32_t layers) {
    const Instance& own = *instances.find(*face.occluder);
    const double tolerance = plane_tolerance(own, corners_in(own, face));
    const double margin = tolerance + most_guessed_error(instances, face.corner);
    instances.for_each_in(
        box_round({face.corner, face.corner + face.edges[0], face.corner + face.edges[1]},
                  Eigen::Vector3d::Constant(margin)),
        [&](const Instance& other) {
            if ((other.occluder->layers & layers) != 0) {
                add_from(other, own, face, tolerance);
            }
        });
    if (covers_.empty()) {
        return;
    }
    std::vector<Eigen::AlignedBox3f> boxes;
    for (const Eigen::Matrix3d& cover : covers_) {
        const Eigen::Matrix3f clipped = cover.cwiseMax(-1.0).cwiseMin(1.0).cast<float>();
        Eigen::AlignedBox3f& box =
            boxes.emplace_back(Eigen::Vector3f(clipped.rowwise().minCoeff()),
                               Eigen::Vector3f(clipped.rowwise().maxCoeff()));
        box.min().z() = box.max().z() = 0.0F;
    }
    SahBuilder().build(boxes, tree_);
}

void Covers::add_from(const Instance& other, const Instance& own, const WorldTriangle& face,
                      double own_tolerance) {
    const Eigen::Vector3d normal = face.normal.stableNormalized();
    Eigen::Matrix3d from_face;
    from_face << face.edges[0], face.edges[1], normal;
    const Eigen::Matrix3d to_face = from_face.inverse() * other.from_mesh;
    const std::array<Eigen::Vector3d, 3> there = corners_in(other, face);
    const double most_apart = own_tolerance + most_plane_tolerance(other);
    const MeshBvh& tree = bvh_of(*other.mesh);

    const auto consider = [&](std::size_t place) {
        const std::array corners{corner_at(tree, place, 0), corner_at(tree, place, 1),
                                 corner_at(tree, place, 2)};
        Eigen::Matrix3d cover;
        cover << to_face * (corners[0] - there[0]), to_face * (corners[1] - there[0]),
            to_face * (corners[2] - there[0]);
        if (!is_within(cover, most_apart) || is_beside(cover) ||
            (&other == &own && tree.triangles[place] == face.triangle)) {
            return;
        }
        const Eigen::Vector3d across =
            other.to_mesh.transpose() * (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        const double apart = own_tolerance + plane_tolerance(other, corners);
        if (std::abs(across.dot(normal)) <= least_parallel_cosine * across.norm() ||
            !is_within(cover, apart)) {
            return;
        }
        if (Precedence(other, tree.triangles[place]).is_above(Precedence(own, face.triangle))) {
            cover.row(2) /= apart;
            covers_.push_back(cover);
        } else {
            ray_offset_ = own_tolerance; // A ray allows for the other's by itself.
        }
    };
    // The margin is more than the rounding of the box to floats.
    const Eigen::AlignedBox3f box =
        box_round(there, 2.0 * most_apart * other.to_mesh.rowwise().norm()).cast<float>();
    for_each_overlap(tree, box.min().data(), box.max().data(), [&](std::size_t leaf) {
        check_cancelled_at(leaf);
        for (std::size_t place = leaf * lanes;
             place < (leaf + 1) * lanes && tree.triangles[place] != no_item; ++place) {
            consider(place);
        }
    });
}

bool Covers::hide(const Eigen::Vector2f& at) const {
    bool hidden = false;
    const Eigen::Vector3f point(at.x(), at.y(), 0.0F);
    for_each_overlap(tree_.view(), point.data(), point.data(), [&](std::size_t i) {
        const Eigen::Vector3d across = covers_[i].row(0).array() - double{at.x()};
        const Eigen::Vector3d along = covers_[i].row(1).array() - double{at.y()};
        Eigen::Vector3d barycentrics = across.cross(along);
        barycentrics /= barycentrics.sum();
        hidden |=
            barycentrics.minCoeff() >= 0.0 && std::abs(covers_[i].row(2).dot(barycentrics)) <= 1.0;
    });
    return hidden;
}

} // namespace shadowvol::detail::suns
