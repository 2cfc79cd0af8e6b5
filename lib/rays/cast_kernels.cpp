// Rays through a frame's instances. Floats cull, and doubles decide each triangle that is left, by
// the test of Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection" (1997). Every
// triangle is grown by that test's rounding error, so no ray slips between two. A result therefore
// does not depend on the fan that its ray travels in.

#include "rays/cast_kernels.hpp"

#include "rays/fan.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {
namespace fan {

/// Sixteen roundings of a double, as a share of the magnitudes that go into a test.
constexpr double double_error = 0x1p-49;
/// A ray joins a fan if the square of its cosine to the first is more than this: 20 degrees.
constexpr double least_square_cosine = 0.88;
/// This many rays are quicker alone than in a frustum.
constexpr std::size_t few_rays = 2;
/// A segment that is shorter is a point. Products of this with lengths stay within doubles.
constexpr double shortest = 1e-150;

struct Boxes {
    const BvhNode* node;
    float enter[lanes];
};

/// Calls visit(leaf) for the leaves below a node that one ray meets, from near to far.
template <class Tree, class Visit>
void walk_one(const Tree& tree, std::int32_t number, const Fan& fan, std::size_t ray,
              const Visit& visit) {
    traverse_nearest(
        tree, number,
        [&](const BvhNode& node, std::size_t lane, Floats& enter) {
            return fan.boxes_on(ray, node, lane, enter);
        },
        [&](float enter) { return fan.reaches(ray, enter); }, visit);
}

/// A visitor for traverse_near_first(). It calls visit(rays, leaf), with a bit for each ray.
template <class Tree, class Visit>
struct FanWalk {
    static constexpr std::size_t fetch_ahead = 1;
    using Boxes = fan::Boxes;

    std::uint32_t test(const BvhNode& node, std::size_t lane, Boxes& boxes, Floats& enter) const {
        const std::uint32_t met = frustum.boxes_in(node, lane, furthest, enter);
        boxes.node = &node;
        store(boxes.enter + lane, enter);
        return met;
    }

    [[nodiscard]] std::uint32_t rays_in(const Boxes& boxes, std::size_t i) const {
        return boxes.enter[i] <= furthest * (1.0F + float_error) ? fan.rays_in(*boxes.node, i) : 0;
    }

    bool enters(const Boxes& boxes, std::size_t i) {
        std::uint32_t rays = rays_in(boxes, i);
        if (count(rays) > few_rays) {
            return true;
        }
        while (rays != 0) {
            const std::uint32_t ray = pop(rays);
            walk_one(tree, boxes.node->child[i], fan, ray,
                     [&](std::size_t leaf) { on_leaf(1U << ray, leaf); });
        }
        return false;
    }

    void visit(const Boxes& boxes, std::size_t i, std::size_t leaf) {
        if (const std::uint32_t rays = rays_in(boxes, i); rays != 0) {
            on_leaf(rays, leaf);
            furthest = fan.furthest();
        }
    }

    const Tree& tree;
    const Fan& fan;
    const Visit& on_leaf;
    Fan::Frustum frustum{fan};
    float furthest = fan.furthest();
};

/// Takes some of a fan's rays through a tree.
template <class Tree, class Visit>
void walk(const Tree& tree, Fan& fan, std::uint32_t rays, const Visit& visit) {
    if (count(rays) > few_rays && !fan.is_far) {
        fan.enter_all(rays);
        FanWalk<Tree, Visit> visitor{tree, fan, visit};
        traverse_near_first(tree, visitor);
        return;
    }
    while (rays != 0) {
        const std::uint32_t ray = pop(rays);
        fan.enter_one(ray);
        walk_one(tree, 0, fan, ray, [&](std::size_t leaf) { visit(1U << ray, leaf); });
    }
}

/// Casts the rays of one call, fan by fan. `any` stops each at the first hit that is found.
template <bool any>
class Caster {
public:
    Caster(const CastScene& scene, const CastRays& rays) : scene_(scene), rays_(rays) {}

    void cast(CastHit* out) {
        for (std::size_t first = 0; first < rays_.count; first += world_.count) {
            hits_ = out + first;
            const std::uint32_t rays = gather(first);
            Fan fan(world_, scene_.space);
            walk(scene_.tree, fan, scene_.tree.node_count > 0 ? rays : 0,
                 [&](std::uint32_t some, std::size_t instance) {
                     cast_in(static_cast<std::uint32_t>(instance), some);
                     while (some != 0) {
                         fan.update_limit(pop(some));
                     }
                 });
        }
    }

private:
    /// Fills the world's fan from a ray on, and returns a bit for each that has a length.
    std::uint32_t gather(std::size_t first) {
        const double* origin = rays_.origins + first * rays_.origin_stride;
        std::uint32_t rays = 0;
        double lead[3] = {};
        std::size_t i = 0;
        for (const std::size_t most = min(most_rays, rays_.count - first); i < most; ++i) {
            const double* from = origin + i * rays_.origin_stride;
            if (from[0] != origin[0] || from[1] != origin[1] || from[2] != origin[2]) {
                break;
            }
            double way[3];
            double square = 0.0;
            double along = 0.0;
            for (int axis = 0; axis < 3; ++axis) {
                const double given = rays_.vectors[3 * (first + i) + axis];
                way[axis] = any ? given - origin[axis] : given;
                square += way[axis] * way[axis];
                along += way[axis] * lead[axis];
            }
            if (i == 0) {
                const double shrink = 1.0 / __builtin_sqrt(square);
                for (int axis = 0; axis < 3; ++axis) {
                    lead[axis] = way[axis] * shrink;
                }
            } else if (!(along * __builtin_fabs(along) > least_square_cosine * square)) {
                break;
            }
            for (int axis = 0; axis < 3; ++axis) {
                world_.directions[axis][i] = way[axis];
            }
            world_.limits[i] = rays_.max_distance;
            hits_[i].instance = CastHit::none;
            rays |= static_cast<std::uint32_t>(square >= shortest * shortest) << i;
        }
        for (int axis = 0; axis < 3; ++axis) {
            world_.origin[axis] = origin[axis];
        }
        world_.count = i;
        return rays;
    }

    [[gnu::noinline, gnu::flatten]] void cast_in(std::uint32_t number, std::uint32_t rays) {
        CastInstance& instance = scene_.instances[number];
        if ((instance.layers & rays_.layers) == 0) {
            return;
        }
        const MeshBvh* tree = __atomic_load_n(&instance.tree, __ATOMIC_ACQUIRE);
        if (tree == nullptr) {
            tree = scene_.tree_of(scene_.context, number);
            __atomic_store_n(&instance.tree, tree, __ATOMIC_RELEASE);
        }
        Fan fan(world_, instance.space);
        walk(*tree, fan, rays, [&](std::uint32_t some, std::size_t leaf) {
            test_leaf(fan, some, number, *tree, leaf);
        });
    }

    [[gnu::noinline, gnu::flatten]] void test_leaf(Fan& fan, std::uint32_t rays,
                                                   std::uint32_t instance, const MeshBvh& tree,
                                                   std::size_t leaf) {
        const TriangleBlock& block = tree.blocks[leaf];
        const Fan::Leaf seen(fan, block);
        // They are listed first, so that no branch waits on a test.
        std::uint32_t triangles[most_rays];
        std::uint32_t near = 0;
        while (rays != 0) {
            const std::uint32_t ray = pop(rays);
            triangles[ray] = seen.on(ray);
            near |= static_cast<std::uint32_t>(triangles[ray] != 0) << ray;
        }
        while (near != 0) {
            const std::uint32_t ray = pop(near);
            for (std::uint32_t left = triangles[ray]; left != 0;) {
                const std::uint32_t lane = pop(left);
                CastHit hit; // NOLINT(*-member-init)
                hit.instance = instance;
                hit.place = static_cast<std::uint32_t>(leaf * lanes + lane);
                if (pierces(fan, ray, block, lane, hit) && take(ray, hit)) {
                    fan.update_limit(ray);
                }
            }
        }
    }

    /// Whether a ray's line goes through a triangle. If so, it fills in the hit.
    bool pierces(const Fan& fan, std::size_t ray, const TriangleBlock& block, std::size_t lane,
                 CastHit& hit) const {
        double corner[3];
        double first[3];
        double second[3];
        double way[3];
        double size = 0.0;
        double distance = 0.0;
        double length = 0.0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            const double base = block.corner[0][axis][lane];
            corner[axis] = base - fan.origin[axis];
            first[axis] = block.corner[1][axis][lane] - base;
            second[axis] = block.corner[2][axis][lane] - base;
            way[axis] = fan.directions[axis][ray];
            size += __builtin_fabs(first[axis]) + __builtin_fabs(second[axis]);
            distance += __builtin_fabs(corner[axis]);
            length += __builtin_fabs(way[axis]);
        }
        double u = 0.0;
        double v = 0.0;
        double rate = 0.0;
        double plane = 0.0;
        double normal_size = 0.0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            const double across = corner[i] * way[j] - corner[j] * way[i];
            const double normal = first[i] * second[j] - first[j] * second[i];
            hit.normal[axis] = normal;
            u += second[axis] * across;
            v -= first[axis] * across;
            rate += normal * way[axis];
            plane += normal * corner[axis];
            normal_size += __builtin_fabs(normal);
        }
        const double sign = __builtin_copysign(1.0, rate);
        const double error = double_error * size * length;
        u *= sign;
        v *= sign;
        hit.rate = __builtin_fabs(rate);
        // A ray that runs along a triangle's plane misses it.
        if (!(min(min(u, v), hit.rate - u - v) >= -error * (distance + size) &&
              hit.rate > error * size)) {
            return false;
        }
        const double inverse = 1.0 / hit.rate;
        hit.distance = plane / rate;
        hit.slant = normal_size * scene_.instances[hit.instance].stretch * inverse;
        hit.weights[0] = static_cast<float>(u * inverse);
        hit.weights[1] = static_cast<float>(v * inverse);
        return true;
    }

    /// Keeps a hit, if it is in range and before the ray's best.
    bool take(std::size_t ray, const CastHit& hit) {
        const double doubt = hit.slant * scene_.instances[hit.instance].tolerance;
        const auto is_at = [&](double steps) {
            return __builtin_fabs(steps) <= doubt && scene_.is_on_plane(scene_.context, hit, steps);
        };
        if (!(hit.distance >= rays_.min_distance && hit.distance <= rays_.max_distance) ||
            is_at(hit.distance) || (any && is_at(1.0 - hit.distance))) {
            return false;
        }
        CastHit& best = hits_[ray];
        if (!any && best.instance != CastHit::none) {
            const double gap = hit.distance - best.distance;
            const double both = doubt + hit.slant * scene_.instances[best.instance].tolerance;
            if (__builtin_fabs(gap) <= both ? !scene_.is_before(scene_.context, hit, best)
                                            : gap > 0.0) {
                return false;
            }
        }
        best = hit;
        // A face that coincides with this one is in a box that is padded for its own tolerance.
        world_.limits[ray] = any ? -1.0 : min(hit.distance + 2.0 * doubt, rays_.max_distance);
        return true;
    }

    const CastScene& scene_;
    const CastRays rays_;
    WorldFan world_{};
    CastHit* hits_ = nullptr; ///< The fan's.
};

template <bool any>
void cast(const CastScene& scene, const CastRays& rays, CastHit* out) {
    Caster<any>(scene, rays).cast(out);
}

} // namespace fan
} // namespace

extern const CastKernels SHADOWVOL_KERNELS(cast_kernels){fan::cast<false>, fan::cast<true>};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
