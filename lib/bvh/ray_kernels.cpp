// Single rays, cones and probes through a BVH.

#include "bvh/ray.hpp"
#include "bvh/traversal.hpp"
#include "support/rounding.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

[[gnu::flatten]] bool blocked(const MeshBvh& tree, const RaySource& source, const RayStart& start,
                              std::uint32_t& hint) {
    const Ray ray(source, start);
    // The hint is one more than the number of the node above the last hit.
    const std::uint32_t tried = hint;
    if (tried != 0) {
        const BvhNode& node = tree.nodes[tried - 1];
        for (std::uint32_t left = ray.meets(node); left != 0;) {
            if (const std::int32_t child = node.child[pop(left)];
                child < 0 && ray.hits(tree.blocks[~child])) {
                return true;
            }
        }
    }
    hint = 0;
    traverse(
        tree, [&](const BvhNode& node) { return ray.meets(node); },
        [&](std::uint32_t leaf) {
            if ((tried == 0 || tree.leaf_nodes[leaf] + 1 != tried) && ray.hits(tree.blocks[leaf])) {
                hint = tree.leaf_nodes[leaf] + 1;
            }
            return hint != 0;
        });
    return hint != 0;
}

/// A slab test, with each box grown by the cone's width at its far end.
[[gnu::flatten]] void list_in_cone(const BvhView& tree, const RayCone& given, const Sink& sink) {
    const RayCone cone = given;
    float rate[3];
    float size[3];
    for (int axis = 0; axis < 3; ++axis) {
        size[axis] = __builtin_fabsf(cone.axis[axis]);
        rate[axis] = 1.0F / (size[axis] > least_slope ? cone.axis[axis] : least_slope);
    }
    const auto meets = [&](const BvhNode& node) {
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            Floats centre[3];
            Floats half[3];
            for (int axis = 0; axis < 3; ++axis) {
                centre[axis] = load(node.centre[axis] + lane) - cone.origin[axis];
                half[axis] = load(node.half[axis] + lane) + cone.half[axis];
            }
            const Floats wider = max(dot(cone.axis, centre) + dot(size, half), Floats{}) *
                                 (cone.spread + test_error);
            Floats enter{};
            Floats leave = all(cone.length);
            for (int axis = 0; axis < 3; ++axis) {
                const Floats middle = centre[axis] * rate[axis];
                const Floats reach = (half[axis] + wider) * __builtin_fabsf(rate[axis]);
                // In this order, an overflow leaves an axis out.
                enter = max(middle - reach, enter);
                leave = min(middle + reach, leave);
            }
            found |= (at_most(enter, leave) & at_most(centre[0], centre[0])) << lane;
        }
        return found;
    };
    traverse(tree, meets, [&](std::uint32_t leaf) { return sink.take(sink.context, leaf); });
}

[[gnu::flatten]] void list_near(const MeshBvh& tree, const RaySource& source, const RayStart& start,
                                const Sink& sink) {
    const Ray ray(source, start);
    traverse(
        tree, [&](const BvhNode& node) { return ray.meets(node); },
        [&](std::uint32_t leaf) {
            std::uint32_t near = 0;
            for (std::size_t lane = 0; lane < lanes; lane += width) {
                near |= ray.may_pierce(tree.blocks[leaf], lane) << lane;
            }
            while (near != 0) {
                if (sink.take(sink.context, leaf * lanes + pop(near))) {
                    return true;
                }
            }
            return false;
        });
}

/// Where the line from `point` along `up` meets a triangle's plane.
double height_of(const TriangleBlock& block, std::size_t lane, const double* point,
                 const double* up) {
    const auto edge = [&](int c, int axis) {
        return double{block.corner[c][axis][lane]} - block.corner[0][axis][lane];
    };
    double distance = 0.0;
    double rate = 0.0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
        const int i = (axis + 1) % 3;
        const int j = (axis + 2) % 3;
        const double normal = edge(1, i) * edge(2, j) - edge(1, j) * edge(2, i);
        distance += normal * (block.corner[0][axis][lane] - point[axis]);
        rate += normal * up[axis];
    }
    return distance / rate;
}

[[gnu::flatten]] void probe(const MeshBvh& tree, const ProbeRays& lines, ProbeHit* out) {
    // Each is a ray down from its top. What rounding takes from the anchor is kept in the point.
    RaySource sources[ProbeRays::most];
    Ray rays[ProbeRays::most];
    for (std::size_t i = 0; i < lines.count; ++i) {
        RaySource& down = sources[i] = {};
        RayStart start{};
        for (int axis = 0; axis < 3; ++axis) {
            const double top = lines.points[i][axis] + lines.up[i][axis] * lines.high;
            down.anchor[axis] = static_cast<float>(top);
            keep_rounded(down.anchor[axis]);
            const double rest = top - down.anchor[axis];
            start.point[axis] = static_cast<float>(rest);
            down.light[axis] =
                static_cast<float>(rest + lines.up[i][axis] * (lines.low - lines.high));
        }
        down.light[3] = 1.0F;
        rays[i] = Ray(down, start);
        out[i] = {lines.low, ProbeHit::none};
    }
    // A mesh has fewer than 2^25 leaves, which leaves room for the tags.
    traverse_all<6>(
        tree, lines.count,
        [&](std::uint32_t i, const BvhNode& node) { return rays[i].meets(node); },
        [&](std::uint32_t i, std::uint32_t number) {
            const TriangleBlock& block = tree.blocks[number];
            return rays[i].for_each_pierced(block, [&](std::size_t lane) {
                const double height = height_of(block, lane, lines.points[i], lines.up[i]);
                if (height >= out[i].height && height <= lines.high) {
                    out[i] = {height, number * lanes + static_cast<std::uint32_t>(lane)};
                }
                return false;
            });
        });
}

} // namespace

const RayKernels SHADOWVOL_KERNELS(ray_kernels){blocked, list_near, list_in_cone, probe};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
