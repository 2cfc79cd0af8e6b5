// One shadow ray against sixteen boxes or triangles at a time. The triangle test is that of Woop,
// Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). Floats only cull the
// triangles: they would lose the plane of a sliver, and the edges of a huge one.

#include "bvh/rays.hpp"
#include "bvh/traversal.hpp"
#include "simd/wide.hpp"
#include "support/rounding.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

using namespace wide;

// Error bounds, as shares of the magnitudes that go into a result.
constexpr float start_error = 0x1p-21F; ///< Eight roundings of a float, on a ray's way into a mesh.
constexpr float light_error = 0x1p-22F; ///< Four, for its light.
constexpr float test_error = 0x1p-20F;  ///< Sixteen, for a test of a box or a triangle in floats.
constexpr double plane_error = 0x1p-40; ///< For a sliver's plane, in doubles.
/// A ray is given at least this slope along each axis, so that none divides by zero.
constexpr float least_slope = 1e-15F;

class Ray {
public:
    Ray() = default; // NOLINT(*-member-init)

    Ray(const RaySource& source, const RayStart& start) : source_(&source), start_(start) {
        float step[3];
        for (int axis = 0; axis < 3; ++axis) {
            step[axis] = source.light[axis] - start.point[axis] * source.light[3];
            along_ = __builtin_fabsf(step[axis]) > __builtin_fabsf(step[along_]) ? axis : along_;
            anchor_[axis] = source.anchor[axis];
            pad_[axis] = start_error * __builtin_fabsf(start.point[axis]);
            from_anchor_ += __builtin_fabsf(start.point[axis]);
            for (const auto& vector : source.spread) {
                pad_[axis] += start.error * __builtin_fabsf(vector[axis]);
            }
        }
        first_ = (along_ + 1) % 3;
        second_ = (along_ + 2) % 3;
        // Distances are measured along the axis that the ray follows most closely.
        const float longest = __builtin_fabsf(step[along_]);
        length_ = source.light[3] == 0.0F ? __builtin_inff() : longest;
        for (int axis = 0; axis < 3; ++axis) {
            const float slope = step[axis] / longest;
            rate_[axis] = 1.0F / (__builtin_fabsf(slope) > least_slope ? slope : least_slope);
            shear_[axis] = step[axis] / step[along_];
        }
    }

    [[nodiscard]] std::uint32_t meets(const BvhNode& node) const {
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            Floats enter = all(0.0F);
            Floats leave = all(length_);
            for (int axis = 0; axis < 3; ++axis) {
                const Floats middle = offset(node.centre[axis] + lane, axis) * rate_[axis];
                const Floats reach =
                    (load(node.half[axis] + lane) + pad_[axis]) * __builtin_fabsf(rate_[axis]);
                enter = max(enter, middle - reach);
                leave = min(leave, middle + reach);
            }
            found |= at_most(enter, leave * (1.0F + test_error)) << lane;
        }
        return found;
    }

    /// Calls stop_at(lane) for each triangle that the ray's line goes through, until it returns
    /// true. Returns whether it stopped.
    template <class StopAt>
    bool for_each_pierced(const TriangleBlock& block, const StopAt& stop_at) const {
        for (std::size_t first = 0; first < lanes; first += width) {
            for (std::uint32_t left = may_pierce(block, first); left != 0;) {
                const std::size_t lane = first + pop(left);
                if (pierces(block, lane) && stop_at(lane)) {
                    return true;
                }
            }
        }
        return false;
    }

    [[nodiscard]] bool hits(const TriangleBlock& block) const {
        return for_each_pierced(block, [&](std::size_t lane) { return separates(block, lane); });
    }

    /// As pierces(), in floats. It passes all that rounding leaves in doubt.
    [[nodiscard]] std::uint32_t may_pierce(const TriangleBlock& block, std::size_t lane) const {
        Floats x[3];
        Floats y[3];
        Floats across{};
        Floats along{};
        for (int c = 0; c < 3; ++c) {
            const Floats z = offset(block.corner[c][along_] + lane, along_);
            x[c] = offset(block.corner[c][first_] + lane, first_) - z * shear_[first_];
            y[c] = offset(block.corner[c][second_] + lane, second_) - z * shear_[second_];
            across = max(across, abs(x[c]) + abs(y[c]));
            along = max(along, abs(z));
        }
        const Floats a = x[1] * y[2] - y[1] * x[2];
        const Floats b = x[2] * y[0] - y[2] * x[0];
        const Floats c = x[0] * y[1] - y[0] * x[1];
        const Floats error = test_error * (across + along + from_anchor_) * across + 1e-37F;
        std::uint32_t near = ~(below(min(min(a, b), c), -error) & below(error, max(max(a, b), c))) &
                             ((1U << width) - 1);
        if (near != 0) {
            Ints unused = all(-1);
            for (int axis = 0; axis < 3; ++axis) {
                unused &= load(block.corner[0][axis] + lane) == load(block.corner[1][axis] + lane);
            }
            near &= ~bits(unused);
        }
        return near;
    }

private:
    [[nodiscard]] Floats offset(const float* coordinates, int axis) const {
        return (load(coordinates) - anchor_[axis]) - start_.point[axis];
    }

    [[nodiscard]] double from_anchor(const TriangleBlock& block, std::size_t lane, int c,
                                     int axis) const {
        return double{block.corner[c][axis][lane]} - anchor_[axis];
    }

    /// Whether the ray's line goes through a triangle.
    [[nodiscard]] bool pierces(const TriangleBlock& block, std::size_t lane) const {
        double x[3];
        double y[3];
        for (int c = 0; c < 3; ++c) {
            const auto at = [&](int axis) {
                return from_anchor(block, lane, c, axis) - start_.point[axis];
            };
            x[c] = at(first_) - at(along_) * shear_[first_];
            y[c] = at(second_) - at(along_) * shear_[second_];
        }
        const double a = x[1] * y[2] - y[1] * x[2];
        const double b = x[2] * y[0] - y[2] * x[0];
        const double c = x[0] * y[1] - y[0] * x[1];
        return ((a >= 0.0) & (b >= 0.0) & (c >= 0.0)) != ((a <= 0.0) & (b <= 0.0) & (c <= 0.0));
    }

    /// Whether a triangle's plane has the point on one side and the light on the other.
    [[nodiscard]] bool separates(const TriangleBlock& block, std::size_t lane) const {
        const auto edge = [&](int c, int axis) {
            return double{block.corner[c][axis][lane]} - block.corner[0][axis][lane];
        };
        double point = 0.0;
        double light = 0.0;
        double eye = 0.0;
        double error = 0.0;
        double light_size = 0.0;
        double spread[3] = {};
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            const double normal = edge(1, i) * edge(2, j) - edge(1, j) * edge(2, i);
            const double corner = from_anchor(block, lane, 0, axis);
            const double to_point = normal * (start_.point[axis] - corner);
            const double to_light = normal * (source_->light[axis] - corner * source_->light[3]);
            point += to_point;
            light += to_light;
            eye += normal * (source_->eye[axis] - corner * source_->eye[3]);
            // The point and the light were rounded to floats.
            error += start_error * __builtin_fabs(normal * start_.point[axis]) +
                     plane_error * __builtin_fabs(to_point);
            light_size += __builtin_fabs(normal * source_->light[axis]) + __builtin_fabs(to_light);
            for (int k = 0; k < 3; ++k) {
                spread[k] += normal * source_->spread[k][axis];
            }
        }
        for (const double part : spread) {
            error += start_.error * __builtin_fabs(part);
        }
        const double side = __builtin_fabs(point) > error ? point : eye;
        const double least = light_error * light_size;
        return (side > 0.0 && light < -least) || (side < 0.0 && light > least);
    }

    const RaySource* source_;
    RayStart start_;
    float anchor_[3];
    int along_ = 0;
    int first_; ///< The other two axes.
    int second_;
    float from_anchor_ = 0.0F;
    float length_;
    float rate_[3];
    float shear_[3];
    float pad_[3];
};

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
