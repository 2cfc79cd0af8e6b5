#pragma once

// For kernels: a packet's rays in the space of one BVH, and their tests against its boxes and
// triangles. These are in floats, and only cull.

#include "bvh/traversal.hpp"
#include "rays/cast_kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.
namespace cast {

using namespace wide;

constexpr std::size_t most_rays = RayPacket::most;
/// Sixteen roundings of a float, as a share of the magnitudes that go into a test.
constexpr float float_error = 0x1p-20F;
/// A ray is given at least this slope along each axis, so that none divides by zero.
constexpr float least_slope = 1e-15F;
/// From more than this many radii away, floats would cull poorly. They start nearer instead.
constexpr double far_radii = 256.0;

/// Calls visit(first ray) for each register of `size` lanes that holds any of `rays`.
template <std::size_t size, class Visit>
[[gnu::always_inline]] inline void for_each_register(std::uint32_t rays, const Visit& visit) {
    for (std::uint32_t left = rays; left != 0;) {
        const std::size_t first = __builtin_ctz(left) / size * size;
        left &= ~(((1U << size) - 1) << first);
        visit(first);
    }
}

/// Floats measure a ray along the axis that it follows most closely.
struct TreeRays {
    /// Sets up rays, and perhaps their neighbours. `lifter` moves them off their surfaces. Unless
    /// `turned`, the space has the world's axes.
    template <bool turned>
    void enter(const RayPacket& packet, const double* world_limits, const CastSpace& space,
               const CastInstance* lifter, std::uint32_t rays) {
        if (&space != space_) {
            space_ = &space;
            entered_ = 0;
        }
        Heading shared; // NOLINT(*-member-init)
        if (packet.parallel) {
            shared = heading_of<turned>({load(packet.directions[0]), load(packet.directions[1]),
                                         load(packet.directions[2])});
        }
        for_each_register<double_width>(rays, [&](std::size_t first) {
            if ((entered_ >> first & 1U) == 0) {
                packet.parallel ? enter_register<turned>(packet, lifter, first, &shared)
                                : enter_register<turned>(packet, lifter, first, nullptr);
                entered_ |= 1U << first;
            }
            set_limits(world_limits, first);
        });
    }

    /// Takes one register's limits from the world's.
    void set_limits(const double* world, std::size_t first) {
        store(limits + first, (load(world + first) - load(skipped_ + first)) *
                                  load(scales + first) * (1.0 + 2.0 * float_error));
    }

    /// A bit for each of `rays` that meets one of a node's boxes.
    [[nodiscard]] std::uint32_t rays_in(const BvhNode& node, std::size_t box,
                                        std::uint32_t rays) const {
        std::uint32_t found = 0;
        for_each_register<width>(rays, [&](std::size_t first) {
            Floats enter{};
            Floats leave = load(limits + first);
            for (int axis = 0; axis < 3; ++axis) {
                const Floats rate = load(rates[axis] + first);
                const Floats middle = (node.centre[axis][box] - load(starts[axis] + first)) * rate;
                const Floats reach = node.half[axis][box] * abs(rate);
                enter = max(middle - reach, enter);
                leave = min(middle + reach, leave);
            }
            found |= at_most(enter, leave * (1.0F + float_error)) << first;
        });
        return found & rays;
    }

    /// A bit for each of a register of boxes that one ray meets, and where it enters them.
    [[nodiscard]] std::uint32_t boxes_on(std::size_t ray, const BvhNode& node, std::size_t lane,
                                         Floats& enter) const {
        enter = Floats{};
        Floats leave = all(limits[ray]);
        for (int axis = 0; axis < 3; ++axis) {
            const Floats rate = all(rates[axis][ray]);
            const Floats middle = (load(node.centre[axis] + lane) - starts[axis][ray]) * rate;
            const Floats reach = load(node.half[axis] + lane) * abs(rate);
            // In this order, an unused lane's NaN comes through.
            enter = max(enter, middle - reach);
            leave = min(leave, middle + reach);
        }
        return at_most(enter, leave * (1.0F + float_error));
    }

    alignas(64) double origins[3][most_rays];
    alignas(64) double directions[3][most_rays];
    alignas(64) double scales[most_rays];  ///< Each direction's longest component.
    alignas(64) double reaches[most_rays]; ///< No corner is further from each origin.
    alignas(64) float starts[3][most_rays];
    alignas(64) float slopes[3][most_rays];
    alignas(64) float rates[3][most_rays];
    alignas(64) float limits[most_rays];
    alignas(64) float pads[most_rays]; ///< How far floats may misplace a ray against a corner.

private:
    /// A register of directions in the space.
    struct Heading {
        Doubles way[3];
        Doubles longest, shrink; ///< Each one's longest component, and one over that.
        HalfFloats slopes[3], rates[3];
    };

    template <bool turned>
    [[gnu::always_inline]] Heading heading_of(const Doubles (&way)[3]) const {
        Heading result; // NOLINT(*-member-init)
        result.longest = Doubles{};
        for (int axis = 0; axis < 3; ++axis) {
            result.way[axis] = turned ? dot(space_->to_tree[axis], way) : way[axis];
            result.longest = max(result.longest, abs(result.way[axis]));
        }
        result.shrink = 1.0 / result.longest;
        for (int axis = 0; axis < 3; ++axis) {
            const Doubles slope = result.way[axis] * result.shrink;
            result.slopes[axis] =
                narrow(abs(slope) > double{least_slope} ? slope : all(double{least_slope}));
            result.rates[axis] = 1.0F / result.slopes[axis];
        }
        return result;
    }

    template <bool turned>
    [[gnu::always_inline]] void enter_register(const RayPacket& packet, const CastInstance* lifter,
                                               std::size_t first, const Heading* shared) {
        const CastSpace& space = *space_;
        Doubles from[3];
        Doubles way[3];
        for (int axis = 0; axis < 3; ++axis) {
            from[axis] = load(packet.origins[axis] + first) - space.centre[axis];
            way[axis] = load(packet.directions[axis] + first);
        }
        if (lifter != nullptr) {
            lift(packet, *lifter, first, from, way);
        }
        const Heading heading = shared != nullptr ? *shared : heading_of<turned>(way);
        Doubles offset[3];
        Doubles distance{};
        for (int axis = 0; axis < 3; ++axis) {
            offset[axis] = turned ? dot(space.to_tree[axis], from) : from[axis];
            if constexpr (turned) {
                store(origins[axis] + first, offset[axis] + space.tree_centre[axis]);
                store(directions[axis] + first, heading.way[axis]);
            }
            distance += abs(offset[axis]);
        }
        store(reaches + first, distance + 4.0 * space.radius);
        Doubles skipped{};
        if (const Doubles beyond = distance - far_radii * space.radius; positive(beyond) != 0) {
            const Doubles slope[3] = {heading.way[0] * heading.shrink,
                                      heading.way[1] * heading.shrink,
                                      heading.way[2] * heading.shrink};
            skipped = -dot(offset, slope) / dot(slope, slope) - 2.0 * space.radius;
            skipped = beyond > 0.0 ? max(skipped, Doubles{}) : Doubles{};
            distance = Doubles{};
            for (int axis = 0; axis < 3; ++axis) {
                offset[axis] += skipped * slope[axis];
                distance += abs(offset[axis]);
            }
        }
        for (int axis = 0; axis < 3; ++axis) {
            store(starts[axis] + first, offset[axis] + space.tree_centre[axis]);
            store(slopes[axis] + first, heading.slopes[axis]);
            store(rates[axis] + first, heading.rates[axis]);
        }
        store(pads + first, (distance + space.extent) * double{float_error});
        store(skipped_ + first, skipped * heading.shrink);
        store(scales + first, heading.longest);
    }

    /// A point and its surface may each be out by the instance's rounding. The ray's end stays.
    [[gnu::always_inline]] static void lift(const RayPacket& packet, const CastInstance& instance,
                                            std::size_t first, Doubles (&from)[3],
                                            Doubles (&way)[3]) {
        const Doubles up[3] = {load(packet.ups[0] + first), load(packet.ups[1] + first),
                               load(packet.ups[2] + first)};
        Doubles height{};
        for (const auto& error : instance.world_errors) {
            height += 2.0 * abs(dot(error, up));
        }
        const Doubles turn = height / load(packet.lengths + first);
        for (int axis = 0; axis < 3; ++axis) {
            from[axis] += height * up[axis];
            way[axis] -= turn * up[axis];
        }
    }

    alignas(64) double skipped_[most_rays]; ///< How far along its ray the floats start.
    const CastSpace* space_ = nullptr;
    std::uint32_t entered_ = 0; ///< A bit for the first ray of each register that is in it.
};

/// The least and greatest of one number over some rays.
struct Interval {
    void add(std::uint32_t flags, Floats low, Floats high) {
        // The other lanes become NaN, which these leave out.
        const Ints others = mask_of(~flags);
        lows = min(as_floats(as_ints(low) | others), lows);
        highs = max(as_floats(as_ints(high) | others), highs);
    }

    Floats lows = all(__builtin_inff());
    Floats highs = all(-__builtin_inff());
};

/// Holds some rays, so that one test passes all the boxes that any of them meets.
class Frustum {
public:
    Frustum(const TreeRays& in, std::uint32_t rays) { // NOLINT(*-member-init)
        Interval starts[3];
        Interval slopes[3];
        for_each_register<width>(rays, [&](std::size_t first) {
            for (int axis = 0; axis < 3; ++axis) {
                const Floats start = load(in.starts[axis] + first);
                const Floats slope = load(in.slopes[axis] + first);
                starts[axis].add(rays >> first, start, start);
                slopes[axis].add(rays >> first, slope, slope);
            }
        });
        for (int axis = 0; axis < 3; ++axis) {
            const float first = 0.5F * lowest(starts[axis].lows);
            const float last = 0.5F * highest(starts[axis].highs);
            centre_[axis] = first + last;
            half_[axis] = (last - first) * (1.0F + float_error);
            const float low = lowest(slopes[axis].lows);
            const float high = highest(slopes[axis].highs);
            const bool straddles = low <= 0.0F && high >= 0.0F;
            flip_[axis] = high < 0.0F ? sign_bit : 0;
            keep_[axis] = straddles ? ~sign_bit : -1;
            enter_rates_[axis] = 1.0F / max(-low, high);
            leave_rates_[axis] = straddles ? __builtin_inff() : 1.0F / max(low, -high);
            spread = half_[axis] < __builtin_inff() ? max(high - low, spread) : __builtin_inff();
        }
    }

    /// As TreeRays::boxes_on(), out to `limit`.
    [[nodiscard]] std::uint32_t boxes_in(const BvhNode& node, std::size_t lane, float limit,
                                         Floats& enter) const {
        enter = Floats{};
        Floats leave = all(limit);
        for (int axis = 0; axis < 3; ++axis) {
            const Ints offset = as_ints(load(node.centre[axis] + lane) - centre_[axis]);
            const Floats ahead = as_floats((offset ^ flip_[axis]) & keep_[axis]);
            const Floats half = load(node.half[axis] + lane) + half_[axis];
            enter = max(enter, (ahead - half) * enter_rates_[axis]);
            // In this order, zero times infinity is left out.
            leave = min((ahead + half) * leave_rates_[axis], leave);
        }
        return at_most(enter, leave * (1.0F + float_error));
    }

    float spread = 0.0F; ///< The most by which two of their slopes differ.

private:
    static constexpr std::int32_t sign_bit = -0x7fffffff - 1;

    float centre_[3], half_[3];      ///< Of the box round their starts.
    std::int32_t flip_[3], keep_[3]; ///< They measure an offset in the way that the rays go.
    float enter_rates_[3], leave_rates_[3];
};

} // namespace cast
} // namespace
} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
