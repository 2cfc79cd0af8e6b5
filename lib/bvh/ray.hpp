#pragma once

// For kernels: one shadow ray against sixteen boxes or triangles at a time. The triangle test is
// that of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). Floats only cull
// the triangles: they would lose the plane of a sliver, and the edges of a huge one.

#include "bvh/rays.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

using namespace wide;

// Error bounds, as shares of the magnitudes that go into a result.
constexpr float start_error = 0x1p-21F; ///< Eight roundings of a float, on a ray's way into a mesh.
constexpr float light_error = 0x1p-22F; ///< Four, for its light.
constexpr float test_error = 0x1p-20F;  ///< Sixteen, for a test of a box or a triangle in floats.
constexpr float origin_error = 0x1p-22F; ///< Four, for adding the anchor to its start.
constexpr double plane_error = 0x1p-40;  ///< For a sliver's plane, in doubles.
/// Products that are smaller than this may have lost their digits.
constexpr float underflow_error = 1e-37F;
/// A ray is given at least this slope along each axis, so that none divides by zero.
constexpr float least_slope = 1e-15F;

class Ray {
public:
    Ray() = default; // NOLINT(*-member-init)

    // NOLINTNEXTLINE(*-member-init)
    Ray(const RaySource& source, const RayStart& start) { aim(source, start); }

    /// The source must outlive the ray.
    void aim(const RaySource& source, const RayStart& start) {
        // The fourth lanes mean nothing.
        const auto sizes = [](Float4 some) {
            return __builtin_bit_cast(Float4, __builtin_bit_cast(Int4, some) & 0x7fffffff);
        };
        const auto sum = [](Float4 some) { return some[0] + some[1] + some[2]; };
        const auto vector = [](const float(&from)[3]) { return Float4{from[0], from[1], from[2]}; };
        const Float4 point = vector(start.point);
        const Float4 step = load4(source.light) - point * source.light[3];
        const Float4 origin = vector(source.anchor) + point;
        const Float4 pad =
            start_error * sizes(point) + origin_error * sizes(origin) +
            start.error * (sizes(vector(source.spread[0])) + sizes(vector(source.spread[1])) +
                           sizes(vector(source.spread[2])));
        // Distances are measured along the axis that the ray follows most closely.
        const Float4 size = sizes(step);
        const float longest = max(max(size[0], size[1]), size[2]);
        const int along = size[0] == longest ? 0 : size[1] == longest ? 1 : 2;
        const Float4 slope = step / longest;
        const Float4 rate = 1.0F / (sizes(slope) > least_slope ? slope : Float4{} + least_slope);

        source_ = &source;
        start_ = start;
        length_ = source.light[3] == 0.0F ? __builtin_inff() : longest;
        offset_size_ = sum(sizes(point) + origin_error / test_error * sizes(origin));
        store4(origin_, origin);
        store4(pad_, pad);
        store4(rate_, rate);
        store4(rate_size_, sizes(rate));
        for (int k = 0; k < 3; ++k) {
            axes_[k] = 0x10210 >> 4 * (along + k) & 3; // That axis, the next, and the one after.
            turned_origin_[k] = origin_[axes_[k]];
        }
        for (int k = 0; k < 2; ++k) {
            shear_[k] = slope[axes_[k + 1]] * slope[along];
        }
    }

    [[nodiscard]] std::uint32_t meets(const BvhNode& node) const {
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            Floats enter = all(0.0F);
            Floats leave = all(length_);
            for (int axis = 0; axis < 3; ++axis) {
                const Floats middle =
                    (load(node.centre[axis] + lane) - origin_[axis]) * rate_[axis];
                const Floats reach = (load(node.half[axis] + lane) + pad_[axis]) * rate_size_[axis];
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
        std::uint32_t near = 0;
        for (std::size_t first = 0; first < lanes; first += width) {
            near |= may_pierce(block, first) << first;
        }
        while (near != 0) {
            if (const std::size_t lane = pop(near); pierces(block, lane) && stop_at(lane)) {
                return true;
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
        Floats z[3];
        for (int c = 0; c < 3; ++c) {
            const auto offset = [&](int k) {
                return load(block.corner[c][axes_[k]] + lane) - turned_origin_[k];
            };
            z[c] = offset(0);
            x[c] = offset(1) - z[c] * shear_[0];
            y[c] = offset(2) - z[c] * shear_[1];
        }
        const Floats across =
            max(max(abs(x[0]) + abs(y[0]), abs(x[1]) + abs(y[1])), abs(x[2]) + abs(y[2]));
        const Floats along = max(max(abs(z[0]), abs(z[1])), abs(z[2]));
        const Floats a = x[1] * y[2] - y[1] * x[2];
        const Floats b = x[2] * y[0] - y[2] * x[0];
        const Floats c = x[0] * y[1] - y[0] * x[1];
        const Floats error =
            test_error * (across + along + offset_size_) * across + underflow_error;
        Ints unused = all(-1);
        for (int axis = 0; axis < 3; ++axis) {
            unused &= load(block.corner[0][axis] + lane) == load(block.corner[1][axis] + lane);
        }
        return bits(~(unused | (error < min(-min(min(a, b), c), max(max(a, b), c)))));
    }

private:
    [[nodiscard]] double from_anchor(const TriangleBlock& block, std::size_t lane, int c,
                                     int axis) const {
        return double{block.corner[c][axis][lane]} - source_->anchor[axis];
    }

    /// Whether the ray's line goes through a triangle.
    [[nodiscard]] bool pierces(const TriangleBlock& block, std::size_t lane) const {
        double x[3];
        double y[3];
        for (int c = 0; c < 3; ++c) {
            const auto at = [&](int axis) {
                return from_anchor(block, lane, c, axis) - start_.point[axis];
            };
            x[c] = at(axes_[1]) - at(axes_[0]) * shear_[0];
            y[c] = at(axes_[2]) - at(axes_[0]) * shear_[1];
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
    float length_;
    float offset_size_; ///< What the start adds to the magnitudes in a triangle's test.
    float origin_[4];   ///< The start among the mesh's points, which only culling uses.
    float pad_[4];
    float rate_[4];
    float rate_size_[4];
    int axes_[3];            ///< The one that it follows most closely, and then the other two.
    float turned_origin_[3]; ///< In that order.
    float shear_[2];
};

} // namespace
} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
