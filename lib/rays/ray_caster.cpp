#include "rays/ray_caster.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "frame/frame_data.hpp"
#include "support/cancel.hpp"
#include "support/float_mode.hpp"

namespace shadowvol::detail {
namespace {

using RowMajor = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

CastSpace cast_space(const Eigen::Matrix3d& to_tree, const Eigen::Vector3d& centre,
                     const Eigen::Vector3d& tree_centre, const Eigen::Vector3d& half) {
    CastSpace space{{}, {}, {}, half.norm(), half.norm() + tree_centre.lpNorm<1>()};
    RowMajor::Map(space.to_tree[0]) = to_tree;
    Eigen::Vector3d::Map(space.centre) = centre;
    Eigen::Vector3d::Map(space.tree_centre) = tree_centre;
    return space;
}

CastInstance cast_instance(const Instance& instance) {
    CastInstance result{
        cast_space(instance.to_mesh, instance.centre, instance.mesh_centre, instance.mesh_half),
        {},
        {},
        instance.to_mesh.norm(),
        instance.occluder->layers,
        nullptr};
    const Eigen::Vector3d posed = instance.to_mesh.cwiseAbs() * pose_error(instance);
    const Eigen::Vector3d reach = instance.mesh_centre.cwiseAbs() + instance.mesh_half;
    Eigen::Vector3d::Map(result.error) =
        point_error(*instance.mesh, Eigen::Vector3d::Zero()) + posed;
    Eigen::Matrix3d::Map(result.world_errors[0]) =
        instance.from_mesh * (point_error(*instance.mesh, reach) + posed).asDiagonal();
    return result;
}

/// Calls cast(packet, the number of its first ray, how many it has) for all the rays.
template <bool to_ends, class Cast>
void for_each_packet(const CastRays& rays, const Cast& cast) {
    RayPacket packet; // NOLINT(*-member-init)
    std::ranges::fill(packet.lengths, rays.max_distance);
    for (std::size_t first = 0; first < rays.count; first += RayPacket::most) {
        const std::size_t count = std::min(RayPacket::most, rays.count - first);
        packet.rays = ~0U >> (RayPacket::most - count);
        // The last packet's other lanes keep the rays of the one before.
        const std::size_t filled = first == 0 ? RayPacket::most : count;
        for (std::size_t i = 0; i < filled && (first == 0 || rays.origin_stride != 0); ++i) {
            const double* origin =
                rays.origins + (first + std::min(i, count - 1)) * rays.origin_stride;
            for (int axis = 0; axis < 3; ++axis) {
                packet.origins[axis][i] = origin[axis];
            }
        }
        for (std::size_t i = 0; i < count; ++i) {
            for (int axis = 0; axis < 3; ++axis) {
                packet.directions[axis][i] = rays.vectors[3 * (first + i) + axis] -
                                             (to_ends ? packet.origins[axis][i] : 0.0);
            }
        }
        for (int axis = 0; axis < 3; ++axis) {
            std::fill(packet.directions[axis] + count, packet.directions[axis] + filled, 1.0);
        }
        check_cancelled();
        cast(packet, first, count);
    }
}

} // namespace

/// A frame's instances as the kernels take them. It is kept in the frame's cache.
class RayCaster::Scene {
public:
    explicit Scene(const Frame* frame) { rebuild(frame); }
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;

    void rebuild(const Frame* frame) {
        const DefaultFloatMode float_mode;
        const Instances& instances = Instances::of(*frame);
        instances_ = instances.all();
        cast_instances_.resize(instances_.size());
        std::ranges::transform(instances_, cast_instances_.begin(), cast_instance);
        const Eigen::Vector3d half = (instances.bounds().max() - instances.origin())
                                         .cwiseMax(instances.origin() - instances.bounds().min());
        view = {cast_space(Eigen::Matrix3d::Identity(), instances.origin(), Eigen::Vector3d::Zero(),
                           half),
                instances.tree(),
                cast_instances_.data(),
                cast_instances_.size(),
                this,
                [](const void* self, std::uint32_t i) {
                    return &bvh_of(*static_cast<const Scene*>(self)->instances_[i].mesh);
                },
                [](const void* self, const CastHit& a, const CastHit& b) {
                    return static_cast<const Scene*>(self)->is_before(a, b);
                }};
    }

    /// What all hits on one triangle share.
    struct Face {
        std::uint32_t instance = no_item;
        std::uint32_t place = 0;
        RayHit hit{};
        std::array<std::uint8_t, 3> corners{}; ///< Which of the source triangle's each is.
    };

    [[nodiscard]] Face face_of(const CastHit& hit) const {
        const Instance& instance = instances_[hit.instance];
        const MeshData& mesh = Access::data(instance.mesh->edge_set);
        const std::uint32_t triangle = tree_of(hit).triangles[hit.place];
        const Eigen::Vector3d normal = normal_of(hit);
        Face face{hit.instance, hit.place};
        face.hit.occluder = instance.occluder->id;
        face.hit.triangle = tree_of(hit).source_triangles[hit.place];
        face.hit.normal = (mesh.is_reversed(triangle) ? -normal : normal).cast<float>();
        for (std::size_t c = 0; c < 3; ++c) {
            face.corners[c] = static_cast<std::uint8_t>(mesh.source_corner(triangle, c));
        }
        return face;
    }

    CastScene view{};

private:
    [[nodiscard]] const MeshBvh& tree_of(const CastHit& hit) const {
        return *__atomic_load_n(&cast_instances_[hit.instance].tree, __ATOMIC_ACQUIRE);
    }

    /// In the world, of unit length.
    [[nodiscard]] Eigen::Vector3d normal_of(const CastHit& hit) const {
        const auto corner = [&](std::size_t c) { return corner_at(tree_of(hit), hit.place, c); };
        const Eigen::Vector3d normal = instances_[hit.instance].to_mesh.transpose() *
                                       (corner(1) - corner(0)).cross(corner(2) - corner(0));
        return normal * (1.0 / normal.norm());
    }

    [[nodiscard]] bool is_before(const CastHit& a, const CastHit& b) const {
        // Faces at a crease or a crossing are close together too, but do not coincide.
        constexpr double least_parallel_cosine = 0.9999;
        if (std::abs(normal_of(a).dot(normal_of(b))) >= least_parallel_cosine) {
            const Precedence one(instances_[a.instance], tree_of(a).triangles[a.place]);
            const Precedence other(instances_[b.instance], tree_of(b).triangles[b.place]);
            if (one.is_above(other) || other.is_above(one)) {
                return one.is_above(other);
            }
        }
        const auto rank = [&](const CastHit& hit) {
            return std::tuple(hit.distance, instances_[hit.instance].occluder->serial,
                              tree_of(hit).source_triangles[hit.place]);
        };
        return rank(a) < rank(b);
    }

    std::span<const Instance> instances_;
    std::vector<CastInstance> cast_instances_;
};

RayCaster::RayCaster(const Frame& frame, const CastKernels& kernels, double reach)
    : scene_(&FrameAccess::data(frame).cache.get<Scene>(&frame)), kernels_(&kernels),
      reach_(reach) {}

[[gnu::flatten]] void RayCaster::first_hits(const CastRays& rays, RayHit* out) const {
    Scene::Face face;
    for_each_packet<false>(rays, [&](RayPacket& packet, std::size_t first, std::size_t count) {
        kernels_->first_hits(scene_->view, {rays.layers, rays.min_distance, reach_}, packet);
        for (std::size_t i = 0; i < count; ++i) {
            RayHit& result = out[first + i];
            if ((packet.hit >> i & 1U) == 0) {
                result = {};
                continue;
            }
            const auto [instance, place] = packet.hits.faces[i];
            if (instance != face.instance || place != face.place) {
                face = scene_->face_of({0.0, instance, place});
            }
            result = face.hit;
            result.distance = packet.hits.distances[i];
            const auto weight = [&](int k, float most) {
                return wide::min(wide::max(static_cast<float>(packet.hits.weights[k][i]), 0.0F),
                                 most);
            };
            const float second = weight(0, 1.0F);
            const float third = weight(1, 1.0F - second);
            result.barycentrics[face.corners[0]] = 1.0F - second - third;
            result.barycentrics[face.corners[1]] = second;
            result.barycentrics[face.corners[2]] = third;
        }
    });
}

void RayCaster::any_hits(const CastRays& rays, std::uint8_t* out) const {
    for_each_packet<true>(rays, [&](RayPacket& packet, std::size_t first, std::size_t count) {
        any_hits({rays.layers, 0.0, reach_}, packet);
        for (std::size_t i = 0; i < count; ++i) {
            out[first + i] = packet.hit >> i & 1U;
        }
    });
}

void RayCaster::first_hits(const CastTerms& terms, RayPacket& packet) const {
    kernels_->first_hits(scene_->view, terms, packet);
}

void RayCaster::any_hits(const CastTerms& terms, RayPacket& packet) const {
    kernels_->any_hits(scene_->view, terms, packet);
}

} // namespace shadowvol::detail
