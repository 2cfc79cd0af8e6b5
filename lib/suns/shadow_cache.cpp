#include "suns/shadow_cache.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "support/assert.hpp"

#include <bit>

namespace shadowvol::detail::suns {
namespace {

/// A triangle that hides fewer of one fan's rays would save less than it costs.
constexpr int least_cached_rays = 6;
/// A point that has found this many more small triangles than large ones stops looking.
constexpr std::size_t most_refused = 8;
/// A ray's offset from its surface and a triangle's own rounding are together well within this many
/// times most_plane_tolerance().
constexpr double cache_tolerances = 16.0;
/// Some roundings of a float, in the product of two unit vectors.
constexpr double cache_rounding = 1e-6;

} // namespace

std::uint32_t ShadowCache::behind(std::size_t triangle, const Fan& fan) const {
    std::uint32_t flags = 0;
    for (std::size_t lane = 0; lane < RayPacket::most; lane += wide::width) {
        const auto inside = [&](std::size_t edge) {
            const auto term = [&](std::size_t axis) {
                return normals_[edge][axis][triangle] *
                       wide::load(fan.directions[axis].data() + lane);
            };
            return term(0) + term(1) + term(2);
        };
        flags |= wide::below(wide::all(margins_[triangle]),
                             wide::min(wide::min(inside(0), inside(1)), inside(2)))
                 << lane;
    }
    return flags;
}

std::uint32_t ShadowCache::hidden(const Fan& fan, std::uint32_t rays) const {
    std::uint32_t found = 0;
    for (std::size_t first = 0; first < size_; first += wide::width) {
        const auto inside = [&](std::size_t edge) {
            const auto term = [&](std::size_t axis) {
                return wide::load(&normals_[edge][axis][first]) * fan.centre.data()[axis];
            };
            return term(0) + term(1) + term(2);
        };
        const wide::Floats depths =
            wide::min(wide::min(inside(0), inside(1)), inside(2)) - wide::load(&margins_[first]);
        if (wide::below(wide::all(fan.radius), depths) != 0) {
            return rays;
        }
        for (std::uint32_t near =
                 wide::below(wide::all(-fan.radius), depths) & wide::first_flags(size_ - first);
             near != 0;) {
            found |= rays & behind(first + wide::pop(near), fan);
        }
        if (found == rays) {
            break;
        }
    }
    return found;
}

bool ShadowCache::wants_blocker_of(std::uint32_t rays) const {
    return size_ < most && refused_ < size_ + most_refused &&
           std::popcount(rays) >= least_cached_rays;
}

void ShadowCache::offer(const Instance& instance, std::size_t place, const Fan& fan,
                        std::uint32_t rays) {
    SHADOWVOL_ASSERT(size_ < most);
    const Eigen::Vector3d eye = instance.in_mesh(origin_);
    std::array<Eigen::Vector3d, 3> corners;
    for (std::size_t i = 0; i < 3; ++i) {
        corners[i] = instance.from_mesh * (corner_at(bvh_of(*instance.mesh), place, i) - eye);
    }
    const double height =
        (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalized().dot(corners[0]);
    // To move the origin by a length turns an edge's plane by no more than that over the height.
    const double margin = cache_tolerances * most_plane_tolerance(instance) / std::abs(height);
    if (margin < 1.0) {
        margins_[size_] = static_cast<float>(margin + cache_rounding);
        for (std::size_t edge = 0; edge < 3; ++edge) {
            const Eigen::Vector3d inward =
                std::copysign(1.0, height) *
                corners[edge].cross(corners[(edge + 1) % 3]).normalized();
            for (std::size_t axis = 0; axis < 3; ++axis) {
                normals_[edge][axis][size_] = static_cast<float>(inward.data()[axis]);
            }
        }
    }
    const bool pays = margin < 1.0 && std::popcount(rays & behind(size_, fan)) >= least_cached_rays;
    ++(pays ? size_ : refused_);
}

} // namespace shadowvol::detail::suns
