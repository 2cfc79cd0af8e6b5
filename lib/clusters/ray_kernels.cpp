// One shadow ray against sixteen boxes or triangles at a time. The triangle test is that of Woop,
// Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).

#include "clusters/descend.hpp"
#include "clusters/rays.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

using namespace wide;

class Ray {
public:
    Ray(const RaySource& source, const RayStart& start) : source_(source), start_(start) {
        float step[3];
        for (int axis = 0; axis < 3; ++axis) {
            step[axis] = source.light[axis] - start.point[axis] * source.light[3];
            along_ = __builtin_fabsf(step[axis]) > __builtin_fabsf(step[along_]) ? axis : along_;
            pad_[axis] = 0x1p-21F * __builtin_fabsf(start.point[axis]);
            for (const auto& vector : source.spread) {
                pad_[axis] += start.slack * __builtin_fabsf(vector[axis]);
            }
        }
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
            found |= bits(enter <= leave * (1.0F + 0x1p-20F)) << lane;
        }
        return found;
    }

    /// Which of a register of triangles the ray's line goes through.
    [[nodiscard]] std::uint32_t pierces(const Cluster& cluster, std::size_t lane) const {
        const int first = (along_ + 1) % 3;
        const int second = (along_ + 2) % 3;
        Floats x[3];
        Floats y[3];
        for (int c = 0; c < 3; ++c) {
            const Floats z = offset(cluster.corner[c][along_] + lane, along_);
            x[c] = offset(cluster.corner[c][first] + lane, first) - z * shear_[first];
            y[c] = offset(cluster.corner[c][second] + lane, second) - z * shear_[second];
        }
        const Floats a = x[1] * y[2] - y[1] * x[2];
        const Floats b = x[2] * y[0] - y[2] * x[0];
        const Floats c = x[0] * y[1] - y[0] * x[1];
        return bits((min(min(a, b), c) >= 0.0F) ^ (max(max(a, b), c) <= 0.0F));
    }

    /// Whether it hits any of the first `used` lanes.
    [[nodiscard]] bool hits(const Cluster& cluster, std::size_t used = lanes) const {
        for (std::size_t lane = 0; lane < used; lane += width) {
            const std::uint32_t inside = pierces(cluster, lane);
            if (inside != 0 && (inside & bits(separates(cluster, lane))) != 0) {
                return true;
            }
        }
        return false;
    }

private:
    [[nodiscard]] Floats offset(const float* coordinates, int axis) const {
        return (load(coordinates) - source_.anchor[axis]) - start_.point[axis];
    }

    /// Which triangles' planes have the point on one side and the light on the other.
    [[nodiscard]] Ints separates(const Cluster& cluster, std::size_t lane) const {
        Floats edges[2][3];
        Floats size{};
        for (int axis = 0; axis < 3; ++axis) {
            for (int c = 0; c < 2; ++c) {
                edges[c][axis] =
                    load(cluster.corner[c + 1][axis] + lane) - load(cluster.corner[0][axis] + lane);
                size = max(size, abs(edges[c][axis]));
            }
        }
        const Floats scale = 1.0F / size; // Keeps the products in range.
        Floats point{};
        Floats light{};
        Floats eye{};
        Floats point_error{};
        Floats light_error{};
        Floats spread[3] = {};
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            const Floats normal = (edges[0][i] * scale) * (edges[1][j] * scale) -
                                  (edges[0][j] * scale) * (edges[1][i] * scale);
            const Floats corner = load(cluster.corner[0][axis] + lane) - source_.anchor[axis];
            const Floats to_point = normal * (start_.point[axis] - corner);
            const Floats to_light = normal * (source_.light[axis] - corner * source_.light[3]);
            point += to_point;
            light += to_light;
            eye += normal * (source_.eye[axis] - corner * source_.eye[3]);
            point_error += abs(to_point);
            light_error += abs(to_light) + abs(normal * source_.light[axis]);
            for (int k = 0; k < 3; ++k) {
                spread[k] += normal * source_.spread[k][axis];
            }
        }
        const Floats doubt = 0x1p-21F * point_error +
                             start_.slack * (abs(spread[0]) + abs(spread[1]) + abs(spread[2]));
        const Floats side = abs(point) > doubt ? point : eye;
        const Floats least = 0x1p-22F * light_error;
        return ((side > 0.0F) & (light < -least)) | ((side < 0.0F) & (light > least));
    }

    const RaySource& source_;
    RayStart start_;
    int along_ = 0;
    float length_;
    float rate_[3];
    float shear_[3];
    float pad_[3];
};

[[gnu::flatten]] bool blocked(const ClusterTree& tree, const RaySource& source,
                              const RayStart& start) {
    const Ray ray(source, start);
    return descend(
        tree, [&](const BoxNode& node) { return ray.meets(node); },
        [&](std::uint32_t cluster) { return ray.hits(tree.clusters[cluster]); });
}

[[gnu::flatten]] bool blocked_like(const ClusterTree& tree, const RaySource& source,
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

[[gnu::flatten]] void pierce(const ClusterTree& tree, const RaySource& source,
                             const RayStart& start, Pierced& out) {
    const Ray ray(source, start);
    std::size_t size = 0;
    const bool too_many = descend(
        tree, [&](const BoxNode& node) { return ray.meets(node); },
        [&](std::uint32_t cluster) {
            if (size + lanes > Pierced::room) {
                return true;
            }
            for (std::uint32_t lane = 0; lane < lanes; lane += width) {
                for (std::uint32_t left = ray.pierces(tree.clusters[cluster], lane); left != 0;) {
                    out.places[size++] = cluster * lanes + lane + pop(left);
                }
            }
            return false;
        });
    out.count = too_many ? 0 : size;
}

[[gnu::flatten]] bool meets_triangle(const float* points, const std::uint32_t* corners,
                                     const RaySource& source, const RayStart& start) {
    Cluster cluster; // NOLINT(*-member-init)
    for (std::size_t c = 0; c < 3; ++c) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            store(cluster.corner[c][axis], all(points[3 * std::size_t{corners[c]} + axis]));
        }
    }
    return Ray(source, start).hits(cluster, width);
}

} // namespace

const RayKernels SHADOWVOL_KERNELS(ray_kernels){blocked, blocked_like, pierce, meets_triangle};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
