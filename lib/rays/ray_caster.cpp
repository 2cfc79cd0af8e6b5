#include "rays/ray_caster.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "mesh/mesh_data.hpp"
#include "support/assert.hpp"

namespace shadowvol::detail {
namespace {

CastSpace cast_space(const Eigen::Matrix3d& to_tree, const Eigen::Vector3d& centre,
                     const Eigen::Vector3d& tree_centre, const Eigen::Vector3d& half) {
    CastSpace space{{}, {}, {}, half.norm()};
    Eigen::Matrix<double, 3, 3, Eigen::RowMajor>::Map(space.to_tree[0]) = to_tree;
    Eigen::Vector3d::Map(space.centre) = centre;
    Eigen::Vector3d::Map(space.tree_centre) = tree_centre;
    return space;
}

const RayCaster& caster_at(const void* context) {
    return *static_cast<const RayCaster*>(context);
}

} // namespace

void RayCaster::reset(const Frame& frame, const CastKernels& kernels, double reach) {
    const Instances& instances = Instances::of(frame);
    kernels_ = &kernels;
    reach_ = reach;
    instances_ = instances.all();
    cast_instances_.clear();
    cast_instances_.reserve(instances_.size());
    for (const Instance& instance : instances_) {
        cast_instances_.push_back({cast_space(instance.to_mesh, instance.centre,
                                              instance.mesh_centre, instance.mesh_half),
                                   std::max(reach, 2.0 * most_plane_tolerance(instance)),
                                   instance.to_mesh.norm(), instance.occluder->layers, nullptr});
    }
    // Rays are measured from the tree's own origin, which keeps small things exact in a huge world.
    const Eigen::Vector3d half = (instances.bounds().max() - instances.origin())
                                     .cwiseMax(instances.origin() - instances.bounds().min());
    scene_ = {
        cast_space(Eigen::Matrix3d::Identity(), instances.origin(), Eigen::Vector3d::Zero(), half),
        instances.tree(),
        cast_instances_.data(),
        this,
        [](const void* self, std::uint32_t i) {
            return &bvh_of(*caster_at(self).instances_[i].mesh);
        },
        [](const void* self, const CastHit& hit, double steps) {
            return caster_at(self).is_on_plane(hit, steps);
        },
        [](const void* self, const CastHit& a, const CastHit& b) {
            return caster_at(self).is_before(a, b);
        }};
}

double RayCaster::tolerance_of(const CastHit& hit) const {
    const MeshBvh& tree = tree_of(hit);
    return plane_tolerance(instance_of(hit),
                           {corner_at(tree, hit.place, 0), corner_at(tree, hit.place, 1),
                            corner_at(tree, hit.place, 2)});
}

bool RayCaster::is_on_plane(const CastHit& hit, double steps) const {
    const double distance = std::abs(steps) * hit.rate / normal_of(hit).norm();
    // The point may have been rounded as the face was.
    return distance <= reach_ || distance <= 2.0 * tolerance_of(hit);
}

bool RayCaster::is_before(const CastHit& a, const CastHit& b) const {
    // Faces at a crease or a crossing are close together too, but do not coincide.
    constexpr double least_parallel_cosine = 0.9999;
    const Eigen::Vector3d first = normal_of(a);
    const Eigen::Vector3d second = normal_of(b);
    const double gap = std::abs(a.distance - b.distance) * a.rate / first.norm();
    if (std::abs(first.dot(second)) >= least_parallel_cosine * first.norm() * second.norm() &&
        gap <= tolerance_of(a) + tolerance_of(b)) {
        const Precedence one(instance_of(a), tree_of(a).triangles[a.place]);
        const Precedence other(instance_of(b), tree_of(b).triangles[b.place]);
        if (one.is_above(other) || other.is_above(one)) {
            return one.is_above(other);
        }
    }
    const auto rank = [&](const CastHit& hit) {
        return std::tuple(hit.distance, instance_of(hit).occluder->serial,
                          tree_of(hit).source_triangles[hit.place]);
    };
    return rank(a) < rank(b);
}

RayHit RayCaster::describe(const CastHit& hit) const {
    const Instance& instance = instance_of(hit);
    const MeshBvh& tree = tree_of(hit);
    const MeshData& mesh = Access::data(instance.mesh->edge_set);
    const std::uint32_t triangle = tree.triangles[hit.place];
    const Eigen::Vector3d normal = normal_of(hit);
    const double side = mesh.is_reversed(triangle) ? -1.0 : 1.0;
    RayHit result{hit.distance,
                  instance.occluder->id,
                  tree.source_triangles[hit.place],
                  {},
                  (normal * (side / normal.norm())).cast<float>()};
    const float second = std::clamp(hit.weights[0], 0.0F, 1.0F);
    const float third = std::clamp(hit.weights[1], 0.0F, 1.0F - second);
    result.barycentrics[mesh.source_corner(triangle, 0)] = 1.0F - second - third;
    result.barycentrics[mesh.source_corner(triangle, 1)] = second;
    result.barycentrics[mesh.source_corner(triangle, 2)] = third;
    return result;
}

[[gnu::flatten]] void RayCaster::first_hits(const CastRays& rays, RayHit* out) const {
    SHADOWVOL_ASSERT(rays.count <= most_rays);
    std::array<CastHit, most_rays> hits; // NOLINT(*-member-init)
    kernels_->first_hits(scene_, rays, hits.data());
    for (std::size_t i = 0; i < rays.count; ++i) {
        out[i] = hits[i].instance == CastHit::none ? RayHit{} : describe(hits[i]);
    }
}

void RayCaster::any_hits(const CastRays& rays, std::uint8_t* out) const {
    SHADOWVOL_ASSERT(rays.count <= most_rays);
    std::array<CastHit, most_rays> hits; // NOLINT(*-member-init)
    kernels_->any_hits(scene_, rays, hits.data());
    for (std::size_t i = 0; i < rays.count; ++i) {
        out[i] = hits[i].instance == CastHit::none ? 0 : 1;
    }
}

} // namespace shadowvol::detail
