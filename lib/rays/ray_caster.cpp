#include "rays/ray_caster.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "frame/frame_data.hpp"
#include "support/assert.hpp"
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

/// Calls cast(packet, the numbers of its rays) for all the rays.
template <bool to_ends, class Cast>
void for_each_packet(const CastRays& rays, const Cast& cast) {
    RayPacket packet; // NOLINT(*-member-init)
    std::ranges::fill(packet.lengths, rays.max_distance);
    SHADOWVOL_ASSERT(rays.count <= RayCaster::most_rays);
    std::array<std::size_t, RayCaster::most_rays> all; // NOLINT(*-member-init)
    rays.order.list(rays.first, std::span(all).first(rays.count));
    // The CPU cannot guess a tile's rays.
    for (const std::size_t number : std::span(all).first(rays.count)) {
        __builtin_prefetch(rays.vectors + 3 * number + 2);
    }
    for (std::size_t first = 0; first < rays.count; first += RayPacket::most) {
        const std::size_t count = std::min(RayPacket::most, rays.count - first);
        const std::span<const std::size_t> numbers = std::span(all).subspan(first, count);
        packet.rays = ~0U >> (RayPacket::most - count);
        // The last packet's other lanes keep the rays of the one before.
        const std::size_t filled = first == 0 ? RayPacket::most : count;
        for (std::size_t i = 0; i < filled && (first == 0 || rays.origin_stride != 0); ++i) {
            const double* origin =
                rays.origins + numbers[std::min(i, count - 1)] * rays.origin_stride;
            for (int axis = 0; axis < 3; ++axis) {
                packet.origins[axis][i] = origin[axis];
            }
        }
        for (std::size_t i = 0; i < count; ++i) {
            for (int axis = 0; axis < 3; ++axis) {
                packet.directions[axis][i] =
                    rays.vectors[3 * numbers[i] + axis] - (to_ends ? packet.origins[axis][i] : 0.0);
            }
        }
        for (double* row : packet.directions) {
            std::fill(row + count, row + filled, 1.0);
        }
        check_cancelled();
        cast(packet, numbers);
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
        std::uint32_t instance, place;
        std::uint32_t triangle, source_triangle;
        std::array<std::uint8_t, 3> corners; ///< Which of the source triangle's each is.
        bool reversed;
        OccluderId occluder;
        std::array<float, 3> normal;
    };

    /// Fills in faces whose instance and place are set. Each step has a loop of its own, so that
    /// its cache misses overlap.
    void describe(std::span<Face> faces) const {
        for (Face& face : faces) {
            const MeshBvh& tree = tree_of({0.0, face.instance, face.place});
            face.triangle = tree.triangles[face.place];
            face.source_triangle = tree.source_triangles[face.place];
        }
        for (Face& face : faces) {
            const MeshData& mesh = Access::data(instances_[face.instance].mesh->edge_set);
            face.reversed = mesh.is_reversed(face.triangle);
            for (std::size_t c = 0; c < 3; ++c) {
                face.corners[c] = static_cast<std::uint8_t>(mesh.source_corner(face.triangle, c));
            }
        }
        for (Face& face : faces) {
            face.occluder = instances_[face.instance].occluder->id;
            Eigen::Vector3f::Map(face.normal.data()) =
                (normal_of({0.0, face.instance, face.place}) * (face.reversed ? -1.0 : 1.0))
                    .cast<float>();
        }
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

TileOrder RayCaster::order_for(const CastRays& rays, bool to_ends) const {
    // A guess at how far a ray goes, which weighs its origin against its direction.
    const double length = scene_->view.instance_count > 0 ? scene_->view.space.radius / 8.0 : 0.0;
    return {rays.count, RayPacket::most, [&](std::size_t i) {
                const Eigen::Vector3d origin(rays.origins + i * rays.origin_stride);
                const Eigen::Vector3d vector(rays.vectors + 3 * i);
                const Eigen::Vector3d way = to_ends ? Eigen::Vector3d(vector - origin) : vector;
                TileOrder::Key key;
                key << origin, way.normalized() * length;
                return key;
            }};
}

[[gnu::flatten]] void RayCaster::first_hits(const CastRays& rays, RayHit* out) const {
    std::array<Scene::Face, RayPacket::most + 1> faces; // NOLINT(*-member-init)
    for_each_packet<false>(rays, [&](RayPacket& packet, std::span<const std::size_t> numbers) {
        for (const std::size_t number : numbers) {
            __builtin_prefetch(&out[number].normal, 1);
        }
        kernels_->first_hits(scene_->view, {rays.layers, rays.min_distance, reach_}, packet);
        // Neighbours that hit one triangle share a face. The first is no ray's.
        std::array<std::uint8_t, RayPacket::most> face_of{};
        std::size_t last = 0;
        std::uint64_t before = ~std::uint64_t{0};
        for (std::uint32_t left = packet.hit; left != 0;) {
            const std::uint32_t i = wide::pop(left);
            const auto both = std::bit_cast<std::uint64_t>(packet.hits.faces[i]);
            last += static_cast<std::size_t>(both != std::exchange(before, both));
            faces[last].instance = packet.hits.faces[i].instance;
            faces[last].place = packet.hits.faces[i].place;
            face_of[i] = static_cast<std::uint8_t>(last);
        }
        scene_->describe(std::span(faces).subspan(1, last));
        for (std::uint32_t left = packet.rays & ~packet.hit; left != 0;) {
            out[numbers[wide::pop(left)]] = {};
        }
        for (std::uint32_t left = packet.hit; left != 0;) {
            const std::uint32_t i = wide::pop(left);
            const Scene::Face& face = faces[face_of[i]];
            RayHit& result = out[numbers[i]];
            result.distance = packet.hits.distances[i];
            result.occluder = face.occluder;
            result.triangle = face.source_triangle;
            result.normal = Vector3f(face.normal.data());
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
    for_each_packet<true>(rays, [&](RayPacket& packet, std::span<const std::size_t> numbers) {
        any_hits({rays.layers, 0.0, reach_}, packet);
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            out[numbers[i]] = packet.hit >> i & 1U;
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
