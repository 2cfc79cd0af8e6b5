// One shadow ray against sixteen boxes or triangles at a time. The triangle test is that of Woop,
// Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). Floats only sift the
// triangles: they would lose the plane of a sliver, and the edges of a huge one.

#include "bvh/descend.hpp"
#include "bvh/rays.hpp"
#include "simd/wide.hpp"
#include "support/rounding.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

using namespace wide;

class Ray {
public:
    Ray() = default; // NOLINT(*-member-init)

    Ray(const RaySource& source, const RayStart& start) : source_(&source), start_(start) {
        float step[3];
        for (int axis = 0; axis < 3; ++axis) {
            step[axis] = source.light[axis] - start.point[axis] * source.light[3];
            along_ = __builtin_fabsf(step[axis]) > __builtin_fabsf(step[along_]) ? axis : along_;
            anchor_[axis] = source.anchor[axis];
            pad_[axis] = 0x1p-21F * __builtin_fabsf(start.point[axis]);
            from_anchor_ += __builtin_fabsf(start.point[axis]);
            for (const auto& vector : source.spread) {
                pad_[axis] += start.slack * __builtin_fabsf(vector[axis]);
            }
        }
        first_ = (along_ + 1) % 3;
        second_ = (along_ + 2) % 3;
        // Distances are measured along the axis that the ray follows most closely.
        const float longest = __builtin_fabsf(step[along_]);
        length_ = source.light[3] == 0.0F ? __builtin_inff() : longest;
        for (int axis = 0; axis < 3; ++axis) {
            const float slope = step[axis] / longest;
            rate_[axis] = 1.0F / (__builtin_fabsf(slope) > 1e-15F ? slope : 1e-15F);
            shear_[axis] = step[axis] / step[along_];
        }
    }

    [[nodiscard]] std::uint32_t meets(const BoxNode& node) const {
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
            found |= at_most(enter, leave * (1.0F + 0x1p-20F)) << lane;
        }
        return found;
    }

    /// Calls stop_at(lane) for each of the first `used` triangles that the ray's line goes through,
    /// until it returns true. Returns whether it stopped.
    template <class StopAt>
    bool for_each_pierced(const Cluster& cluster, std::size_t used, const StopAt& stop_at) const {
        for (std::size_t first = 0; first < used; first += width) {
            const std::uint32_t wanted = ((1U << used) - 1) >> first;
            for (std::uint32_t left = wanted & may_pierce(cluster, first); left != 0;) {
                const std::size_t lane = first + pop(left);
                if (pierces(cluster, lane) && stop_at(lane)) {
                    return true;
                }
            }
        }
        return false;
    }

    /// Whether it hits any of the first `used` lanes.
    [[nodiscard]] bool hits(const Cluster& cluster, std::size_t used = lanes) const {
        return for_each_pierced(cluster, used,
                                [&](std::size_t lane) { return separates(cluster, lane); });
    }

private:
    [[nodiscard]] Floats offset(const float* coordinates, int axis) const {
        return (load(coordinates) - anchor_[axis]) - start_.point[axis];
    }

    /// As pierces(), in floats. It passes all that rounding leaves in doubt.
    [[nodiscard]] std::uint32_t may_pierce(const Cluster& cluster, std::size_t lane) const {
        Floats x[3];
        Floats y[3];
        Floats across{};
        Floats along{};
        for (int c = 0; c < 3; ++c) {
            const Floats z = offset(cluster.corner[c][along_] + lane, along_);
            x[c] = offset(cluster.corner[c][first_] + lane, first_) - z * shear_[first_];
            y[c] = offset(cluster.corner[c][second_] + lane, second_) - z * shear_[second_];
            across = max(across, abs(x[c]) + abs(y[c]));
            along = max(along, abs(z));
        }
        const Floats a = x[1] * y[2] - y[1] * x[2];
        const Floats b = x[2] * y[0] - y[2] * x[0];
        const Floats c = x[0] * y[1] - y[0] * x[1];
        const Floats doubt = 0x1p-20F * (across + along + from_anchor_) * across + 1e-37F;
        std::uint32_t near = ~(below(min(min(a, b), c), -doubt) & below(doubt, max(max(a, b), c))) &
                             ((1U << width) - 1);
        if (near != 0) {
            Ints unused = all(-1);
            for (int axis = 0; axis < 3; ++axis) {
                unused &=
                    load(cluster.corner[0][axis] + lane) == load(cluster.corner[1][axis] + lane);
            }
            near &= ~bits(unused);
        }
        return near;
    }

    [[nodiscard]] double from_anchor(const Cluster& cluster, std::size_t lane, int c,
                                     int axis) const {
        return double{cluster.corner[c][axis][lane]} - anchor_[axis];
    }

    /// Whether the ray's line goes through a triangle.
    [[nodiscard]] bool pierces(const Cluster& cluster, std::size_t lane) const {
        double x[3];
        double y[3];
        for (int c = 0; c < 3; ++c) {
            const auto at = [&](int axis) {
                return from_anchor(cluster, lane, c, axis) - start_.point[axis];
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
    [[nodiscard]] bool separates(const Cluster& cluster, std::size_t lane) const {
        const auto edge = [&](int c, int axis) {
            return double{cluster.corner[c][axis][lane]} - cluster.corner[0][axis][lane];
        };
        double point = 0.0;
        double light = 0.0;
        double eye = 0.0;
        double doubt = 0.0;
        double light_error = 0.0;
        double spread[3] = {};
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            const double normal = edge(1, i) * edge(2, j) - edge(1, j) * edge(2, i);
            const double corner = from_anchor(cluster, lane, 0, axis);
            const double to_point = normal * (start_.point[axis] - corner);
            const double to_light = normal * (source_->light[axis] - corner * source_->light[3]);
            point += to_point;
            light += to_light;
            eye += normal * (source_->eye[axis] - corner * source_->eye[3]);
            // The point and the light were rounded to floats.
            doubt += 0x1p-21 * __builtin_fabs(normal * start_.point[axis]) +
                     0x1p-40 * __builtin_fabs(to_point);
            light_error += __builtin_fabs(normal * source_->light[axis]) + __builtin_fabs(to_light);
            for (int k = 0; k < 3; ++k) {
                spread[k] += normal * source_->spread[k][axis];
            }
        }
        for (const double part : spread) {
            doubt += start_.slack * __builtin_fabs(part);
        }
        const double side = __builtin_fabs(point) > doubt ? point : eye;
        const double least = 0x1p-22 * light_error;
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

[[gnu::flatten]] bool blocked(const ClusterTree& tree, const RaySource& source,
                              const RayStart& start, std::uint32_t& hint) {
    const Ray ray(source, start);
    // The hint is one more than the number of a node in the last level.
    const std::uint32_t tried = hint;
    for (std::uint32_t left = tried == 0 ? 0 : ray.meets(tree.level[tree.levels - 1][tried - 1]);
         left != 0;) {
        if (ray.hits(tree.clusters[(tried - 1) * lanes + pop(left)])) {
            return true;
        }
    }
    hint = 0;
    return descend(
        tree, [&](const BoxNode& node) { return ray.meets(node); },
        [&](std::uint32_t cluster) {
            const std::uint32_t node = cluster / lanes + 1;
            hint = node != tried && ray.hits(tree.clusters[cluster]) ? node : 0;
            return hint != 0;
        });
}

/// Where the line from `point` along `up` meets a triangle's plane.
double height_of(const Cluster& cluster, std::size_t lane, const double* point, const double* up) {
    const auto edge = [&](int c, int axis) {
        return double{cluster.corner[c][axis][lane]} - cluster.corner[0][axis][lane];
    };
    double distance = 0.0;
    double rate = 0.0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
        const int i = (axis + 1) % 3;
        const int j = (axis + 2) % 3;
        const double normal = edge(1, i) * edge(2, j) - edge(1, j) * edge(2, i);
        distance += normal * (cluster.corner[0][axis][lane] - point[axis]);
        rate += normal * up[axis];
    }
    return distance / rate;
}

[[gnu::flatten]] void plumb(const ClusterTree& tree, const Plumbs& lines, Landing* out) {
    // Each is a ray down from its top. What rounding takes from the anchor is kept in the point.
    RaySource sources[Plumbs::most];
    Ray rays[Plumbs::most];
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
        out[i] = {lines.low, Landing::none};
    }
    // A mesh has fewer than 2^25 clusters, which leaves room for the tags.
    descend_all<6>(
        tree, lines.count,
        [&](std::uint32_t i, const BoxNode& node) { return rays[i].meets(node); },
        [&](std::uint32_t i, std::uint32_t number) {
            const Cluster& cluster = tree.clusters[number];
            return rays[i].for_each_pierced(cluster, lanes, [&](std::size_t lane) {
                const double height = height_of(cluster, lane, lines.points[i], lines.up[i]);
                if (height >= out[i].height && height <= lines.high) {
                    out[i] = {height, number * lanes + static_cast<std::uint32_t>(lane)};
                }
                return false;
            });
        });
}

[[gnu::flatten]] bool meets_triangle(const float* points, const std::uint32_t* corners,
                                     const RaySource& source, const RayStart& start) {
    Cluster cluster; // NOLINT(*-member-init)
    for (std::size_t c = 0; c < 3; ++c) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            store(cluster.corner[c][axis], all(points[3 * std::size_t{corners[c]} + axis]));
        }
    }
    return Ray(source, start).hits(cluster, 1);
}

} // namespace

const RayKernels SHADOWVOL_KERNELS(ray_kernels){blocked, plumb, meets_triangle};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
