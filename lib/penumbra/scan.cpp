#include "penumbra/scan.hpp"

#include "support/large_arrays.hpp"

#include <numeric>

namespace shadowvol::detail::penumbra {
namespace {

constexpr std::size_t least_scanned = 512;
/// A ray takes about as long as this many triangles do.
constexpr std::size_t triangles_per_ray = 16;
/// And as this much of the kernel's work. Crowded cells or long slivers can take more.
constexpr std::size_t tests_per_ray = 96;
constexpr std::size_t scan_batch = 8192;
/// Products of two lengths must fit a float.
constexpr double longest_scanned = 1e15;

std::size_t triangles_of(const Caster& caster) {
    return caster.mesh->edge_set.triangles().size() / 3;
}

/// Most points meet only their own triangle. This passes over it sooner than a ray can, by a margin
/// that leaves the ray no other answer.
class OwnTriangle {
public:
    explicit OwnTriangle(const Caster& caster)
        : to_mesh_(caster.to_mesh), centre_(caster.centre), mesh_centre_(caster.mesh_centre),
          reach_(caster.mesh_half + 0.5 * caster.lift * to_mesh_.cwiseAbs().rowwise().sum()),
          points_(caster.mesh->points.data()), lift_(caster.least_lift) {}

    [[nodiscard]] bool is_behind(const std::uint32_t* corners, const Sample& sample) const {
        const auto corner = [&](int c) { return points_[corners[c]].cast<double>(); };
        const Eigen::Vector3d at = to_mesh_ * (sample.point - centre_);
        const Eigen::Vector3d from = at + mesh_centre_ - corner(0);
        const Eigen::Vector3d ab = corner(1) - corner(0);
        const Eigen::Vector3d ac = corner(2) - corner(0);
        const Eigen::Vector3d normal = ab.cross(ac);
        const Eigen::Vector3d up = to_mesh_ * sample.surface.lifting(Eigen::Vector3d::UnitZ());
        const double light = normal.dot(to_mesh_.col(2));
        const double side = std::copysign(1.0, light);
        const double doubt = 0x1p-21 * ab.lpNorm<1>() * ac.lpNorm<1>();
        const double rise = side * normal.dot(up) - doubt * up.lpNorm<1>();
        return (at.cwiseAbs() - reach_).maxCoeff() <= 0.0 && rise > 0.0 &&
               side * light > doubt * to_mesh_.col(2).lpNorm<1>() &&
               side * normal.dot(from) + lift_ * rise > doubt * from.lpNorm<1>();
    }

private:
    Eigen::Matrix3d to_mesh_;
    Eigen::Vector3d centre_;
    Eigen::Vector3d mesh_centre_;
    Eigen::Vector3d reach_; ///< Within this, a point is surely lifted.
    const Vector3f* points_;
    double lift_;
};

} // namespace

Scan::Scan(InstructionSet set)
    : kernels_(&SHADOWVOL_SELECT_KERNELS(set, grid_kernels)),
      ray_kernels_(&SHADOWVOL_SELECT_KERNELS(set, ray_kernels)) {}

bool Scan::shade(const Casters& casters, const Samples& samples, Team& team) {
    const std::size_t count = samples.shares.size();
    std::size_t triangles = 0;
    for (const Caster& caster : casters.all()) {
        triangles += triangles_of(caster);
    }
    // A few large triangles have a shallow tree, and would make too few jobs.
    if (!casters.directional() || casters.radius() > 0.0 || count < least_scanned ||
        triangles < count / 2 || triangles > triangles_per_ray * count) {
        return false;
    }
    const Eigen::AlignedBox3f box = place_points(casters, samples, team);
    if (box.isEmpty()) {
        return true;
    }
    if (!plan(casters, box)) {
        return false;
    }
    const PointGrid grid = sort_points(samples.shares, box);
    // Relaxed: it only decides when to give up, and the loop's end synchronises.
    std::atomic<std::size_t> work = 0;
    const std::size_t most_work = tests_per_ray * count;
    team.run(jobs_.size(), [&](std::size_t job, std::size_t) {
        if (const std::size_t done = work.load(std::memory_order_relaxed); done <= most_work) {
            work.fetch_add(pass(jobs_[job], grid, samples.shares, most_work - done),
                           std::memory_order_relaxed);
        }
    });
    return work <= most_work;
}

/// Starts each share at 1 unless its surface is turned away. Returns the box around the lit ones.
Eigen::AlignedBox3f Scan::place_points(const Casters& casters, const Samples& samples, Team& team) {
    const std::size_t count = samples.shares.size();
    resize_large(samples_, std::max(count, samples_.size()));
    resize_spare(positions_, count);
    Eigen::AlignedBox3f box;
    std::mutex mutex;
    team.run(divide_up(count, scan_batch), [&](std::size_t job, std::size_t) {
        Eigen::AlignedBox3f own;
        for (std::size_t i = job * scan_batch; i < std::min(count, (job + 1) * scan_batch); ++i) {
            const Sample& sample = samples_[i] = {casters, samples.point(i), samples.normal(i)};
            const bool away = sample.surface.is_normal && sample.surface.up.z() <= 0.0F;
            samples.shares[i] = away ? 0.0F : 1.0F;
            // Only an overflow gives NaN. Like a point beyond floats, it leaves the rest to rays.
            positions_[i] = sample.point.hasNaN() ? Eigen::Vector3f::Constant(INFINITY)
                                                  : Eigen::Vector3f(sample.point.cast<float>());
            if (!away) {
                own.extend(positions_[i]);
            }
        }
        const std::lock_guard lock(mutex);
        box.extend(own);
    });
    return box;
}

/// Lists the runs of triangles. Returns false if floats cannot hold the scene.
bool Scan::plan(const Casters& casters, const Eigen::AlignedBox3f& box) {
    const Eigen::Vector3d furthest = box.max().cwiseMax(-box.min()).cast<double>();
    jobs_.clear();
    for (const Caster& caster : casters.all()) {
        const Eigen::Vector3d reach =
            caster.from_mesh.cwiseAbs() *
            (caster.to_mesh.cwiseAbs() * (furthest + caster.centre.cwiseAbs()) +
             caster.mesh_centre.cwiseAbs() + caster.mesh_half);
        if (!(reach.sum() < longest_scanned && caster.mesh_half.sum() < longest_scanned)) {
            return false;
        }
        TriangleRun run{};
        run.points = caster.mesh->points.data()->data();
        run.pad = static_cast<float>(0x1p-20 * reach.norm() + caster.lift);
        Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(run.map[0])
            << caster.from_mesh.cast<float>(),
            (caster.centre - caster.from_mesh * caster.mesh_centre).cast<float>();
        const std::size_t count = triangles_of(caster);
        reserve_spare(jobs_, jobs_.size() + divide_up(count, scan_batch));
        for (std::size_t first = 0; first < count; first += scan_batch) {
            run.triangles = &caster.mesh->edge_set.triangles()[3 * first];
            run.count = std::min(scan_batch, count - first);
            jobs_.push_back({&caster, run});
        }
    }
    return true;
}

PointGrid Scan::sort_points(std::span<const float> shares, const Eigen::AlignedBox3f& box) {
    PointGrid grid{};
    Eigen::Vector3f::Map(grid.low) = box.min();
    Eigen::Vector3f::Map(grid.high) = box.max();
    // A triangle pays for each row that it meets, but takes a row's columns at once.
    const double side = std::sqrt(static_cast<double>(shares.size()));
    const Eigen::Array2i cells(static_cast<int>(4.0 * side), static_cast<int>(0.4 * side));
    Eigen::Array2i::Map(grid.cells) = cells;
    Eigen::Array2f::Map(grid.scale) =
        cells.cast<float>() / box.sizes().head<2>().array().max(1e-15F);
    const auto cell_of = [&](std::size_t i) {
        const auto along = [&](int axis) {
            const float place = (positions_[i][axis] - grid.low[axis]) * grid.scale[axis];
            return std::min(static_cast<int>(place), cells[axis] - 1);
        };
        return along(1) * cells[0] + along(0);
    };

    resize_spare(numbers_, 2 * shares.size());
    std::uint32_t* lit = &numbers_[shares.size()];
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < shares.size(); ++i) {
        lit[count] = i;
        count += shares[i] > 0.0F ? 1 : 0;
    }
    resize_spare(starts_, static_cast<std::size_t>(cells.prod()) + 1);
    std::fill(starts_.begin(), starts_.end(), 0);
    for (const std::uint32_t i : std::span(lit, count)) {
        ++starts_[cell_of(i)];
    }
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    const std::size_t stride = shares.size() + lanes;
    resize_spare(sorted_, 3 * stride);
    for (const std::uint32_t i : std::span(lit, count)) {
        const auto place = static_cast<std::size_t>(--starts_[cell_of(i)]);
        numbers_[place] = i;
        for (int axis = 0; axis < 3; ++axis) {
            sorted_[axis * stride + place] = positions_[i][axis];
        }
    }
    grid.starts = starts_.data();
    for (int axis = 0; axis < 3; ++axis) {
        grid.position[axis] = &sorted_[axis * stride];
    }
    return grid;
}

void Scan::judge(const Job& job, std::span<const GridPair> pairs, std::span<float> shares) const {
    for (const GridPair& pair : pairs) {
        __builtin_prefetch(&samples_[numbers_[pair.place]].point);
        __builtin_prefetch(&samples_[numbers_[pair.place]].surface.slack);
    }
    const OwnTriangle own(*job.caster);
    const Eigen::Vector3d way = Eigen::Vector3d::UnitZ();
    for (const auto& [triangle, place] : pairs) {
        const std::uint32_t* corners = job.run.triangles + std::size_t{3} * triangle;
        const Sample& sample = samples_[numbers_[place]];
        // Relaxed: jobs only ever write zero.
        const std::atomic_ref share(shares[numbers_[place]]);
        if (own.is_behind(corners, sample) || share.load(std::memory_order_relaxed) == 0.0F) {
            continue;
        }
        const auto& [point, surface] = sample;
        const double lift = job.caster->lift_at(point, Eigen::Vector3d::Zero(), surface);
        const auto [source, start] =
            job.caster->ray(point, surface.lifting(way) * lift, way, INFINITY, surface);
        if (ray_kernels_->meets(job.run.points, corners, source, start)) {
            share.store(0.0F, std::memory_order_relaxed);
        }
    }
}

std::size_t Scan::pass(const Job& job, const PointGrid& grid, std::span<float> shares,
                       std::size_t most_work) const {
    const auto take = [&](std::span<const GridPair> pairs) { judge(job, pairs, shares); };
    const auto call = [](const void* context, const GridPair* pairs, std::size_t count) {
        (*static_cast<decltype(take)*>(context))({pairs, count});
    };
    TriangleRun run = job.run;
    run.work = most_work;
    return kernels_->pass(run, grid, {call, &take});
}

} // namespace shadowvol::detail::penumbra
