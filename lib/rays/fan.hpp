#pragma once

// A fan is a run of rays from one origin in nearly one direction, or a lone ray. These are its
// tests against boxes and triangles in floats, which only cull. Everything has internal linkage, so
// that no wide copy is shared.

#include "bvh/traversal.hpp"
#include "rays/cast_kernels.hpp"
#include "support/rounding.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace { // NOLINT(*-build-namespaces, *-anonymous-namespace-in-header, cert-dcl59-cpp)
namespace fan {

using namespace wide;

constexpr std::size_t most_rays = 32;
/// Sixteen roundings of a float, as a share of the magnitudes that go into a test.
constexpr float float_error = 0x1p-20F;
/// A ray is given at least this slope along each axis, so that none divides by zero.
constexpr float least_slope = 1e-15F;
/// From more than this many radii away, floats cull poorly. Each ray then starts nearer, alone.
constexpr double far_radii = 256.0;

/// In the world.
struct WorldFan {
    double origin[3];
    alignas(64) double directions[3][most_rays];
    alignas(64) double limits[most_rays]; ///< Nothing further matters. Negative once a ray is done.
    std::size_t count;
};

/// In the space of one tree. Floats measure a ray by the axis that it follows most closely.
class Fan { // NOLINT(*-member-init)
public:
    Fan(const WorldFan& world, const CastSpace& space) // NOLINT(*-member-init)
        : world_(world), space_(space) {
        double distance = 0.0;
        for (int axis = 0; axis < 3; ++axis) {
            double offset = 0.0;
            for (int k = 0; k < 3; ++k) {
                offset += space.to_tree[axis][k] * (world.origin[k] - space.centre[k]);
            }
            distance = max(distance, __builtin_fabs(offset));
            origin[axis] = space.tree_centre[axis] + offset;
        }
        is_far = distance > far_radii * space.radius;
    }

    /// Sets up every ray. Those outside `active` meet nothing.
    void enter_all(std::uint32_t active) {
        skipped_ = 0.0;
        set_anchor(origin);
        end_ = (world_.count + width - 1) / width * width;
        for (std::size_t first = 0; first < end_; first += width) {
            for (std::size_t i = first; i < first + width; ++i) {
                turn(i);
            }
            store(limits_ + first, mask_of(active >> first) ? load(limits_ + first) : all(-1.0F));
            for (int axis = 0; axis < 3; ++axis) {
                const Floats slope = load(slopes_[axis] + first);
                store(rates_[axis] + first,
                      1.0F / (abs(slope) > least_slope ? slope : all(least_slope)));
            }
        }
    }

    /// Sets up one ray, which replaces the others.
    void enter_one(std::size_t i) {
        skipped_ = 0.0;
        turn(i);
        double start[3] = {origin[0], origin[1], origin[2]};
        if (is_far) {
            // Until here, even the axis that it follows has not reached the ball.
            double along = 0.0;
            double square = 0.0;
            for (int axis = 0; axis < 3; ++axis) {
                const double slope = directions[axis][i] / scales_[i];
                along += (space_.tree_centre[axis] - origin[axis]) * slope;
                square += slope * slope;
            }
            skipped_ = max(along / square - 2.0 * space_.radius, 0.0) / scales_[i];
            for (int axis = 0; axis < 3; ++axis) {
                start[axis] += skipped_ * directions[axis][i];
            }
            update_limit(i);
        }
        set_anchor(start);
        for (int axis = 0; axis < 3; ++axis) {
            const float slope = slopes_[axis][i];
            rates_[axis][i] = 1.0F / (__builtin_fabsf(slope) > least_slope ? slope : least_slope);
        }
    }

    /// Takes a ray's new limit from the world.
    void update_limit(std::size_t i) {
        limits_[i] = static_cast<float>((world_.limits[i] - skipped_) * scales_[i]) *
                     (1.0F + 2.0F * float_error);
    }

    /// The greatest limit, after enter_all().
    [[nodiscard]] float furthest() const {
        Floats most = all(-1.0F);
        for (std::size_t first = 0; first < end_; first += width) {
            most = max(load(limits_ + first), most);
        }
        return highest(most);
    }

    /// A bit for each ray that meets one of a node's boxes, after enter_all().
    [[nodiscard]] std::uint32_t rays_in(const BvhNode& node, std::size_t box) const {
        float centre[3];
        for (int axis = 0; axis < 3; ++axis) {
            centre[axis] = node.centre[axis][box] - anchor_[axis];
        }
        std::uint32_t found = 0;
        for (std::size_t first = 0; first < end_; first += width) {
            Floats enter{};
            Floats leave = load(limits_ + first);
            for (int axis = 0; axis < 3; ++axis) {
                const Floats rate = load(rates_[axis] + first);
                const Floats middle = centre[axis] * rate;
                const Floats reach = node.half[axis][box] * abs(rate);
                enter = max(middle - reach, enter);
                leave = min(middle + reach, leave);
            }
            found |= at_most(enter, leave * (1.0F + float_error)) << first;
        }
        return found;
    }

    /// A bit for each of a register of boxes that one ray meets, and where it enters them.
    [[nodiscard]] std::uint32_t boxes_on(std::size_t i, const BvhNode& node, std::size_t lane,
                                         Floats& enter) const {
        enter = Floats{};
        Floats leave = all(limits_[i]);
        for (int axis = 0; axis < 3; ++axis) {
            const float rate = rates_[axis][i];
            const Floats middle = (load(node.centre[axis] + lane) - anchor_[axis]) * rate;
            const Floats reach = load(node.half[axis] + lane) * __builtin_fabsf(rate);
            // In this order, an unused lane's NaN comes through.
            enter = max(enter, middle - reach);
            leave = min(leave, middle + reach);
        }
        return at_most(enter, leave * (1.0F + float_error));
    }

    [[nodiscard]] bool reaches(std::size_t i, float distance) const {
        return distance <= limits_[i] * (1.0F + float_error);
    }

    class Frustum;
    class Leaf;

    double origin[3];
    alignas(64) double directions[3][most_rays];
    bool is_far;

private:
    void turn(std::size_t i) {
        double way[3];
        double longest = 0.0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            const double* row = space_.to_tree[axis];
            way[axis] = row[0] * world_.directions[0][i] + row[1] * world_.directions[1][i] +
                        row[2] * world_.directions[2][i];
            longest = max(longest, __builtin_fabs(way[axis]));
        }
        const double shrink = 1.0 / longest;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            directions[axis][i] = way[axis];
            slopes_[axis][i] = static_cast<float>(way[axis] * shrink);
        }
        scales_[i] = longest;
        update_limit(i);
    }

    void set_anchor(const double* start) {
        for (int axis = 0; axis < 3; ++axis) {
            anchor_[axis] = static_cast<float>(start[axis]);
        }
        keep_rounded(anchor_);
        for (int axis = 0; axis < 3; ++axis) {
            rest_[axis] = static_cast<float>(start[axis] - anchor_[axis]);
        }
    }

    const WorldFan& world_;
    const CastSpace& space_;
    double skipped_; ///< How far along its ray the floats start.
    /// Where they start is the sum of these. Boxes are padded by more than the second.
    float anchor_[3];
    float rest_[3];
    std::size_t end_; ///< Of the registers that hold rays.
    alignas(64) double scales_[most_rays];
    alignas(64) float slopes_[3][most_rays];
    alignas(64) float rates_[3][most_rays];
    alignas(64) float limits_[most_rays];
};

/// Holds all of a fan's active rays, so that one test passes the boxes that any may meet.
class Fan::Frustum {
public:
    explicit Frustum(const Fan& fan) : fan_(fan) { // NOLINT(*-member-init)
        for (int axis = 0; axis < 3; ++axis) {
            Floats lows = all(1.0F);
            Floats highs = all(-1.0F);
            for (std::size_t first = 0; first < fan.end_; first += width) {
                const Ints active = load(fan.limits_ + first) >= 0.0F;
                const Floats slope = load(fan.slopes_[axis] + first);
                lows = active ? min(slope, lows) : lows;
                highs = active ? max(slope, highs) : highs;
            }
            const float low = lowest(lows) - least_slope;
            const float high = highest(highs) + least_slope;
            const bool straddles = low <= 0.0F && high >= 0.0F;
            flip_[axis] = high < 0.0F ? sign_bit : 0;
            keep_[axis] = straddles ? ~sign_bit : -1;
            enter_rates_[axis] = 1.0F / max(-low, high);
            leave_rates_[axis] = straddles ? __builtin_inff() : 1.0F / max(low, -high);
        }
    }

    /// As Fan::boxes_on(), out to `limit`.
    [[nodiscard]] std::uint32_t boxes_in(const BvhNode& node, std::size_t lane, float limit,
                                         Floats& enter) const {
        enter = Floats{};
        Floats leave = all(limit);
        for (int axis = 0; axis < 3; ++axis) {
            const Ints offset = as_ints(load(node.centre[axis] + lane) - fan_.anchor_[axis]);
            const Floats ahead = as_floats((offset ^ flip_[axis]) & keep_[axis]);
            const Floats half = load(node.half[axis] + lane);
            enter = max(enter, (ahead - half) * enter_rates_[axis]);
            // In this order, zero times infinity is left out.
            leave = min((ahead + half) * leave_rates_[axis], leave);
        }
        return at_most(enter, leave * (1.0F + float_error));
    }

private:
    static constexpr std::int32_t sign_bit = -0x7fffffff - 1;

    const Fan& fan_;
    std::int32_t flip_[3], keep_[3]; ///< They measure an offset in the way that the rays go.
    float enter_rates_[3], leave_rates_[3];
};

/// A block's triangles as seen from a fan's origin: the planes through it and each edge.
class Fan::Leaf {
public:
    Leaf(const Fan& fan, const TriangleBlock& block) : fan_(fan) { // NOLINT(*-member-init)
        for (std::size_t part = 0; part < parts; ++part) {
            Floats corner[3];
            Floats first[3];
            Floats second[3];
            Floats size{};
            Floats distance{};
            for (int axis = 0; axis < 3; ++axis) {
                const Floats base = load(block.corner[0][axis] + part * width);
                corner[axis] = (base - fan.anchor_[axis]) - fan.rest_[axis];
                first[axis] = load(block.corner[1][axis] + part * width) - base;
                second[axis] = load(block.corner[2][axis] + part * width) - base;
                size += abs(first[axis]) + abs(second[axis]);
                distance += abs(corner[axis]);
            }
            auto& planes = planes_[part];
            for (int axis = 0; axis < 3; ++axis) {
                const int i = (axis + 1) % 3;
                const int j = (axis + 2) % 3;
                planes[0][axis] = corner[i] * first[j] - corner[j] * first[i];
                planes[1][axis] = second[i] * corner[j] - second[j] * corner[i];
                planes[2][axis] = first[i] * second[j] - first[j] * second[i];
            }
            errors_[part] = float_error * (distance + size) * size + 1e-37F;
            used_ |= below(Floats{}, size) << (part * width);
        }
    }

    /// A bit for each triangle that a ray's line may go through.
    [[nodiscard]] std::uint32_t on(std::size_t i) const {
        const float slope[3] = {fan_.slopes_[0][i], fan_.slopes_[1][i], fan_.slopes_[2][i]};
        std::uint32_t outside = 0;
        for (std::size_t part = 0; part < parts; ++part) {
            const Floats a = dot(slope, planes_[part][0]);
            const Floats b = dot(slope, planes_[part][1]);
            const Floats c = dot(slope, planes_[part][2]) - a - b;
            outside |= below(errors_[part], min(-min(min(a, b), c), max(max(a, b), c)))
                       << (part * width);
        }
        return used_ & ~outside;
    }

private:
    static constexpr std::size_t parts = lanes / width;

    const Fan& fan_;
    Floats planes_[parts][3][3]; ///< The third is the sum of all three.
    Floats errors_[parts];
    std::uint32_t used_ = 0;
};

} // namespace fan
} // namespace
} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
