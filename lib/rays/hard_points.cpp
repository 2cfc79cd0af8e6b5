#include "rays/hard_points.hpp"

#include "bvh/mesh_bvh.hpp"
#include "support/cancel.hpp"
#include "support/rounding.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {
namespace {

/// Fewer points than this are not worth a grid.
constexpr std::size_t least_gridded = 128;
/// Products of three lengths must fit a float.
constexpr double longest_gridded = 1e11;
constexpr double shortest_gridded = 1e-6;

double cosine_of(const PointSurface& surface, const Eigen::Vector3d& direction) {
    return surface.is_normal ? surface.up.cast<double>().dot(direction) : 1.0;
}

} // namespace

/// One grid of points, and the instances that may shade them.
class HardPoints::Grid {
public:
    Grid(const HardPoints& owner, std::span<const SurfacePoint> points, Scratch& scratch)
        : owner_(owner), points_(points), scratch_(scratch),
          way_(owner.way_from(Eigen::Vector3d::Zero())),
          origin_(points[points.size() / 2].position) {
        axes_ = owner.space_->axes();
        axes_.row(2) *= -1.0; // A grid's z grows away from the light.
        auto& found = scratch.grid->found;
        for (std::size_t i = 0; i < points.size(); ++i) {
            const Eigen::Vector3f at = (axes_ * (points[i].position - origin_)).cast<float>();
            const double cosine = cosine_of(points[i].surface, way_.direction);
            for (int k = 0; k < 3; ++k) {
                found[k][count_] = at[k];
            }
            found[3][count_] = static_cast<float>(cosine);
            found[4][count_] = static_cast<float>(i);
            if (cosine > 0.0) {
                box_.extend(at);
                fits_ = fits_ && at.cwiseAbs().maxCoeff() < longest_gridded && !at.hasNaN();
                ++count_;
            }
        }
        if (count_ > 0 && fits_) {
            list_instances();
        }
    }

    /// Returns false if rays must do it.
    bool shade(std::span<bool> lit) {
        const PointClient client{
            [](void* self, PointPass& pass) { return static_cast<Grid*>(self)->next(pass); },
            [](void* self, std::uint32_t place, std::uint32_t point) {
                return static_cast<Grid*>(self)->shades(place, point);
            },
            this, static_cast<float>(owner_.nearby())};
        std::array<bool, points_per_grid> dark; // NOLINT(*-member-init)
        if (!fits_ ||
            (count_ > 0 && !owner_.kernels_->shade(*scratch_.grid, count_, client, dark.data()))) {
            return false;
        }
        std::ranges::fill(lit, false);
        for (std::size_t k = 0; k < count_; ++k) {
            const auto i = static_cast<std::size_t>(scratch_.grid->found[4][k]);
            lit[i] =
                !dark[k] && (!blocked_nearby_[i] || owner_.is_lit_on_surface(points_[i], way_));
        }
        return true;
    }

private:
    /// Those over the points' box, nearest the light first.
    void list_instances() {
        const Instances& instances = *owner_.instances_;
        const Eigen::Vector3d middle = box_.center().cast<double>();
        const Eigen::Vector3d half = 0.5 * box_.sizes().cast<double>();
        scratch_.instances.clear();
        instances.for_each_along(
            *owner_.rays_,
            {origin_ + axes_.transpose() * middle, axes_.transpose().cwiseAbs() * half,
             way_.direction, 0.0, way_.length},
            [&](const Instance& instance) {
                const Eigen::Vector3d centre = axes_ * (instance.centre - origin_) - middle;
                const Eigen::Vector3d reach =
                    ((axes_ * instance.from_mesh).cwiseAbs() * instance.mesh_half + half).array() +
                    pad_for(instance);
                if ((instance.occluder->layers & owner_.light_->layers) != 0 &&
                    !(std::abs(centre.x()) > reach.x() || std::abs(centre.y()) > reach.y() ||
                      centre.z() > reach.z())) {
                    fits_ = fits_ && centre.norm() + reach.norm() < longest_gridded &&
                            instance.mesh_half.norm() < longest_gridded &&
                            instance.radius > shortest_gridded;
                    reserve_spare(scratch_.instances, scratch_.instances.size() + 1);
                    scratch_.instances.emplace_back(centre.z() - reach.z(),
                                                    &instance - instances.all().data());
                }
                return !fits_;
            });
        if (fits_) {
            std::ranges::sort(scratch_.instances);
        }
    }

    /// Covers the rounding of an instance and of the points on their way to the grid, and the
    /// offset of their rays. The grid's floats keep 24 bits, of which four are left for sums.
    [[nodiscard]] double pad_for(const Instance& instance) const {
        const double furthest = box_.max().cwiseMax(-box_.min()).cast<double>().norm();
        return 0x1p-20 * (furthest + (instance.centre - origin_).norm() + 2.0 * instance.radius) +
               (oblique_offset * most_ray_offset + 1.0) * instance.rounding;
    }

    bool next(PointPass& pass) {
        if (next_ == scratch_.instances.size()) {
            return false;
        }
        check_cancelled();
        instance_ = &owner_.instances_->all()[scratch_.instances[next_++].second];
        pass.tree = tree_ = &bvh_of(*instance_->mesh);
        Eigen::Vector3f::Map(pass.projection.anchor) = instance_->mesh_centre.cast<float>();
        auto rows = Eigen::Matrix<float, 4, 4, Eigen::RowMajor>::Map(pass.projection.rows[0]);
        rows.topLeftCorner<3, 3>() = (axes_ * instance_->from_mesh).cast<float>();
        rows.col(3).head<3>() = (axes_ * (instance_->centre - origin_)).cast<float>();
        rows.row(3) = Eigen::RowVector4f::UnitW();
        pass.projection.pad = static_cast<float>(pad_for(*instance_));
        light_in_mesh_ = instance_->to_mesh * way_.direction;
        offset_bounds_ = instance_->mesh_half + 0.5 * most_ray_offset * instance_->rounding *
                                                    instance_->to_mesh.cwiseAbs().rowwise().sum();
        return true;
    }

    /// Most points meet only their own triangle. This passes over it sooner than a ray can, by a
    /// margin that leaves the ray no other answer.
    [[nodiscard]] bool is_behind(std::uint32_t place, const SurfacePoint& point) const {
        // Eight roundings of a float, as the ray's start and direction are.
        constexpr double ray_rounding = 0x1p-21;
        const Instance& instance = *instance_;
        const Eigen::Vector3d at = instance.to_mesh * (point.position - instance.centre);
        const Eigen::Vector3d first = corner_at(*tree_, place, 0);
        const Eigen::Vector3d from = at + instance.mesh_centre - first;
        const Eigen::Vector3d ab = corner_at(*tree_, place, 1) - first;
        const Eigen::Vector3d ac = corner_at(*tree_, place, 2) - first;
        const Eigen::Vector3d normal = ab.cross(ac);
        const Eigen::Vector3d up =
            instance.to_mesh * point.surface.offset_direction(way_.direction);
        const double light = normal.dot(light_in_mesh_);
        const double side = std::copysign(1.0, light);
        const double error = ray_rounding * ab.lpNorm<1>() * ac.lpNorm<1>();
        const double rise = side * normal.dot(up) - error * up.lpNorm<1>();
        return (at.cwiseAbs() - offset_bounds_).maxCoeff() <= 0.0 && rise > 0.0 &&
               side * light > error * light_in_mesh_.lpNorm<1>() &&
               side * normal.dot(from) + instance.rounding * rise > error * from.lpNorm<1>();
    }

    /// The last word is the rays' own triangle test, so the result is that of is_lit().
    bool shades(std::uint32_t place, std::uint32_t number) {
        const SurfacePoint& point = points_[number];
        if (tree_->triangles[place] == no_item || is_behind(place, point)) {
            return false;
        }
        const ShadowRay ray = owner_.ray_in(*instance_, point, way_);
        const Blocked blocked = owner_.rays_->blocked_by(*tree_, place, ray.source, ray.start);
        blocked_nearby_[number] = blocked_nearby_[number] || blocked == Blocked::nearby;
        return blocked == Blocked::yes;
    }

    const HardPoints& owner_;
    std::span<const SurfacePoint> points_;
    Scratch& scratch_;
    Way way_;
    Eigen::Vector3d origin_;
    Eigen::Matrix3d axes_;
    Eigen::AlignedBox3f box_; ///< Around the points that face the light.
    std::size_t count_ = 0;   ///< Of those.
    bool fits_ = true;        ///< Whether floats can hold them and their instances.
    std::array<bool, points_per_grid> blocked_nearby_{};

    // The instance that is passing over the grid.
    std::size_t next_ = 0;
    const Instance* instance_ = nullptr;
    const MeshBvh* tree_ = nullptr;
    Eigen::Vector3d light_in_mesh_ = Eigen::Vector3d::Zero();
    /// Within this of its mesh's centre, a point's ray is surely offset.
    Eigen::Vector3d offset_bounds_ = Eigen::Vector3d::Zero();
};

HardPoints::Way HardPoints::way_from(const Eigen::Vector3d& point) const {
    constexpr double endless = std::numeric_limits<double>::infinity();
    if (space_->directional()) {
        return {light_->position.head<3>(), endless};
    }
    const Eigen::Vector3d way = light_->position.head<3>() - point;
    const double length = way.norm() < endless ? way.norm() : way.stableNorm();
    return {length > 0.0 ? Eigen::Vector3d(way / length) : Eigen::Vector3d::UnitZ(), length};
}

ShadowRay HardPoints::ray_in(const Instance& instance, const SurfacePoint& point,
                             const Way& way) const {
    const double offset =
        ray_offset(instance, point.position, Eigen::Vector3d::Zero(), point.surface);
    ShadowRay ray(instance, point.position, offset * point.surface.offset_direction(way.direction),
                  way.direction, way.length, point.surface);
    ray.set_nearby(nearby(), nearby() / cosine_of(point.surface, way.direction));
    return ray;
}

Blocked HardPoints::cast(const SurfacePoint& point, const Way& way) const {
    Blocked found = Blocked::no;
    instances_->for_each_along(
        *rays_, {point.position, Eigen::Vector3d::Zero(), way.direction, 0.0, way.length},
        [&](const Instance& instance) {
            if ((instance.occluder->layers & light_->layers) != 0) {
                const ShadowRay ray = ray_in(instance, point, way);
                std::uint32_t no_hint = 0;
                if (!ray.leaves_behind(instance.mesh->bounds)) {
                    found = std::max(found, rays_->blocked(bvh_of(*instance.mesh), ray.source,
                                                           ray.start, no_hint));
                }
            }
            return found == Blocked::yes;
        });
    return found;
}

bool HardPoints::is_lit_on_surface(const SurfacePoint& point, const Way& way) const {
    const std::optional<Standing> standing =
        point.surface.is_normal ? surfaces_->under(point.position, point.surface.up.cast<double>())
                                : surfaces_->through(point.position, way.direction);
    if (!standing || standing->rise.isZero(0.0)) {
        return false;
    }
    const SurfacePoint raised{point.position + standing->rise, point.surface};
    return cast(raised, way_from(raised.position)) == Blocked::no;
}

bool HardPoints::is_lit(const SurfacePoint& point) const {
    const Way way = way_from(point.position);
    if (!space_->reaches(space_->from_world(point.position)) ||
        !(cosine_of(point.surface, way.direction) > 0.0)) {
        return false;
    }
    const Blocked blocked = way.length > 0.0 ? cast(point, way) : Blocked::no;
    return blocked == Blocked::no || (blocked == Blocked::nearby && is_lit_on_surface(point, way));
}

void HardPoints::shade(std::span<const SurfacePoint> points, Scratch& scratch,
                       std::span<bool> lit) const {
    if (space_->directional() && points.size() >= least_gridded &&
        Grid(*this, points, scratch).shade(lit)) {
        return;
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (i % 64 == 0) {
            check_cancelled();
        }
        lit[i] = is_lit(points[i]);
    }
}

} // namespace shadowvol::detail
