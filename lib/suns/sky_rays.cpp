#include "suns/sky_rays.hpp"

#include "support/cancel.hpp"

#include <bit>

namespace shadowvol::detail::suns {
namespace {

/// As many rays as travel together.
constexpr std::size_t fan_size = 32;
/// Each point of a triangle casts this many directions: the fewest that make narrow enough fans.
constexpr std::size_t rays_per_origin = 2048;
/// A triangle that needs more points than this is not small.
constexpr std::size_t most_origins = 512;

/// Halves the rays along their widest axis, down to fans. The one nearest a fan's middle leads it.
template <class Ray>
void sort_into_fans(std::span<Ray> rays) {
    Eigen::AlignedBox3f box;
    for (const Ray& ray : rays) {
        box.extend(ray.direction);
    }
    if (rays.size() <= fan_size) {
        // In a set order, since sums follow it.
        std::ranges::sort(rays, {}, [&](const Ray& ray) {
            return std::pair((ray.direction - box.center()).squaredNorm(), ray.number);
        });
        return;
    }
    check_cancelled();
    Eigen::Index axis = 0;
    box.sizes().maxCoeff(&axis);
    const std::size_t half = rays.size() / 2;
    std::ranges::nth_element(
        rays, rays.begin() + static_cast<std::ptrdiff_t>(half), {},
        [&](const Ray& ray) { return std::pair(ray.direction[axis], ray.number); });
    sort_into_fans(rays.first(half));
    sort_into_fans(rays.subspan(half));
}

/// Takes the unit square onto a triangle, keeping areas and cutting it nowhere (Heitz, "A
/// Low-Distortion Map Between Triangle and Square", 2019).
Eigen::Vector3d point_on(const WorldTriangle& face, Eigen::Vector2d at) {
    const double shift = 0.5 * at.minCoeff();
    at.array() -= shift;
    return face.corner + at.x() * face.edges[0] + at.y() * face.edges[1];
}

} // namespace

SkyRays::SkyRays(const Frame& frame, const SkyLattice& lattice, const QueryConfig& config)
    : lattice_(&lattice), bounds_(Instances::of(frame).bounds()),
      surfaces_(Instances::of(frame), config.surface_reach),
      caster_(frame, SHADOWVOL_SELECT_KERNELS(config.instruction_set, cast_kernels), 0.0) {}

std::span<const SkyRays::Ray> SkyRays::fans(std::size_t first, std::size_t count) const {
    std::unique_lock lock(mutex_);
    Fans& found = fans_[{first, count}];
    lock.unlock();
    found.sorted([&] {
        found.rays.resize(count);
        for (std::size_t i = 0; i < count; ++i) {
            found.rays[i] = {lattice_->direction(first + i).cast<float>(),
                             static_cast<std::uint32_t>(first + i)};
        }
        sort_into_fans(std::span(found.rays));
    });
    return found.rays;
}

void SkyRays::cast(const Eigen::Vector3d& origin, const Eigen::Vector3d& normal,
                   std::span<const Ray> rays, int block_bits, BlockSums& seen,
                   BlockSums& open) const {
    // Segments, which stop at any hit. Each ends beyond everything.
    const double length = 2.0 * ((origin - bounds_.center()).norm() + bounds_.sizes().norm());
    std::array<double, 3 * fan_size> ends;      // NOLINT(*-member-init)
    std::array<double, fan_size> cosines;       // NOLINT(*-member-init)
    std::array<std::uint32_t, fan_size> blocks; // NOLINT(*-member-init)
    std::array<std::uint8_t, fan_size> blocked{};
    for (std::size_t first = 0; first < rays.size(); first += fan_size) {
        check_cancelled_at(first);
        std::size_t count = 0;
        for (const Ray& ray : rays.subspan(first, fan_size)) {
            const Eigen::Vector3d direction = ray.direction.cast<double>();
            Eigen::Vector3d::Map(&ends[3 * count]) = origin + length * direction;
            cosines[count] = normal.dot(direction);
            blocks[count] = ray.number >> block_bits;
            count += cosines[count] > 0.0 ? 1 : 0;
        }
        if (count > 0 && !bounds_.isEmpty()) {
            caster_.any_hits(
                {origin.data(), 0, ends.data(), count, 0.0, 1.0, lattice_->sky().layers},
                blocked.data());
        }
        for (std::size_t i = 0; i < count; ++i) {
            open.sums[blocks[i]] += cosines[i];
            seen.sums[blocks[i]] += cosines[i] * (1 - blocked[i]);
        }
    }
}

template <class CastRun>
Estimate SkyRays::converge(const Eigen::Vector3d& normal, std::size_t count, std::size_t most,
                           const CastRun& cast_run) const {
    BlockSums seen;
    BlockSums open;
    for (std::size_t first = 0;; first = count, count *= 2) {
        cast_run(first, count, std::countr_zero(count / BlockSums::blocks), seen, open);
        const Estimate found = estimate(*lattice_, normal, seen, open, count);
        if (found.error <= lattice_->sky().tolerance || count >= most) {
            if (getenv("DBG2"))
                fprintf(stderr, "N %zu\n", count);
            return found;
        }
        seen.halve();
        open.halve();
    }
}

double SkyRays::view_at(const Eigen::Vector3d& point, const Eigen::Vector3d& normal) const {
    const std::optional<Standing> standing = surfaces_.under(point, normal);
    const Eigen::Vector3d origin = standing ? Eigen::Vector3d(point + standing->rise) : point;
    const auto cast_run = [&](std::size_t first, std::size_t end, int bits, BlockSums& seen,
                              BlockSums& open) {
        cast(origin, normal, fans(first, end - first), bits, seen, open);
    };
    return converge(normal, 2 * lattice_->least_directions(), SkyLattice::most_directions, cast_run)
        .view;
}

Estimate SkyRays::view_from(const WorldTriangle& face, const Eigen::Vector3d& normal) const {
    // Each block has points of its own, so the blocks' spread shows the error of those too.
    const std::size_t each = std::min(rays_per_origin, lattice_->least_directions());
    const auto cast_run = [&](std::size_t first, std::size_t end, int bits, BlockSums& seen,
                              BlockSums& open) {
        for (; first < end; first += each) {
            cast(point_on(face, lattice_point(first / each)), normal, fans(first, each), bits, seen,
                 open);
        }
    };
    return converge(normal, BlockSums::blocks * each, most_origins * each, cast_run);
}

} // namespace shadowvol::detail::suns
