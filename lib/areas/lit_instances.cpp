#include "areas/lit_instances.hpp"

#include "bvh/coincidence.hpp"
#include "rays/light_space.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A lamp's nudge, as a share of the distance to the far side of the nearest instance. It is well
/// over the receivers' offset, and well under their rim.
constexpr double relative_nudge = 0x1p-35;
/// Error bounds for the cull space, as shares of what is rounded: some roundings of a float, and of
/// a double.
constexpr double float_error = 1e-6;
constexpr double double_error = 1e-14;
/// A bound on the angle, in radians, between a light's direction in two instances' spaces.
constexpr double direction_error = 1e-9;

/// What a matrix multiplies every length by, or 0 if that depends on the direction.
double even_stretch(const Mat3& m) {
    const double square = dot(m.col(0), m.col(0));
    double uneven = 0.0;
    for (int i = 0; i < 3; ++i) {
        uneven += std::abs(dot(m.col(i), m.col(i)) - square) +
                  std::abs(dot(m.col(i), m.col((i + 1) % 3)));
    }
    return uneven < double_error * square ? std::sqrt(square) : 0.0;
}

/// A box round an instance's bounds, before any allowance for rounding.
CullBox box_of(const LitInstance& lit, const CullSpace& space) {
    const Vec3& half = lit.placed->mesh_half;
    if (space.directional()) {
        const Float4 reach = narrowed(lit.axes[0].abs() * half.x() + lit.axes[1].abs() * half.y() +
                                      lit.axes[2].abs() * half.z());
        return {-reach, reach};
    }
    CullBox box;
    for (int i = 0; i < 8; ++i) {
        const auto corner = static_cast<Eigen::AlignedBox3f::CornerType>(i);
        const Float4 point =
            lit.to_cull_space(space, lit.placed->mesh->bounds.corner(corner).cast<double>());
        box.extend({point, point});
    }
    return space.hull(box, lit.base[3]);
}

/// Fills what no light changes.
void place(const Instance& instance, LitInstance& lit) {
    lit.placed = &instance;
    lit.position = instance.occluder->pose.translation();
    lit.origin = instance.mesh->edge_set.origin();
    lit.volume = std::abs(instance.from_mesh.determinant());
    lit.even_stretch = even_stretch(instance.to_mesh);
    lit.inverse_stretch =
        lit.even_stretch > 0.0 ? lit.even_stretch : most_stretch(instance.to_mesh);
    lit.stretch =
        lit.even_stretch > 0.0 ? 1.0 / lit.even_stretch : most_stretch(instance.from_mesh);
    lit.pose_error = pose_error(instance);
    const Vec3 farthest = instance.mesh_centre.cwiseAbs() + instance.mesh_half;
    lit.reach = length(farthest);
    lit.point_error = point_error(*instance.mesh, farthest).sum();
}

void find_box(const Lighting& lighting, LitInstance& lit) {
    const Instance& instance = *lit.placed;
    const Light& light = lighting.light;
    const CullSpace& space = lighting.space;
    lit.casts = (instance.occluder->layers & light.layers) != 0;
    const Vec3 position =
        lit.position - light.position.w() * light.position.head<3>() - lighting.nudge;
    const Vec3 arm = times(instance.from_mesh, lit.origin + instance.mesh_centre);
    lit.anchor = position + arm;
    lit.light = space.directional()
                    ? LocalLight{times(instance.to_mesh, space.toward()), 0.0}
                    : LocalLight{-times(instance.to_mesh, position) - lit.origin, 1.0};
    lit.blur = lighting.blur * lit.inverse_stretch;
    lit.base = space.to_cull_space(lit.anchor);
    for (int axis = 0; axis < 3 && space.directional(); ++axis) {
        lit.axes[axis] = space.to_cull_space(instance.from_mesh.col(axis));
    }

    const CullBox box = box_of(lit, space);
    const Float4 size = box.high - box.low;
    const double across = float_error * std::max({size[0], size[1], size[2]});
    const double noise = double_error * (position.cwiseAbs() + arm.cwiseAbs()).sum();
    const double sideways =
        across + (space.directional()
                      ? noise + direction_error * size[3]
                      : noise / std::max(-lit.base[3], noise + std::numeric_limits<double>::min()));
    lit.rounding = narrowed({sideways, sideways, sideways, float_error * size[3] + across + noise});
    const double error = lit.stretch * lit.point_error + lit.pose_error.sum();
    lit.input_error = space.spread_of(error, lit.base[3] + box.high[3]);
    lit.box = {box.low - lit.rounding - lit.input_error, box.high + lit.rounding + lit.input_error};
}

void find_facing(LitInstance& lit) {
    lit.mesh = &AreaMesh::of(*lit.placed->mesh);
    lit.facing.resize(lit.mesh->planes.size());
    const LocalLight light = lit.light;
    const double blur = lit.blur;
    std::transform(lit.mesh->planes.begin(), lit.mesh->planes.end(), lit.facing.begin(),
                   [=](const Plane& plane) {
                       const double height = plane.height(light);
                       return static_cast<std::int8_t>(
                           either_side + (1 - either_side) * static_cast<int>(height > blur) -
                           (1 + either_side) * static_cast<int>(height <= -blur));
                   });
}

void outline(const CullSpace& space, LitInstance& lit) {
    const AreaMesh& mesh = *lit.mesh;
    find_silhouette(mesh, lit.facing.data(), lit.silhouette);
    auto box = lit.silhouette_boxes.reset(lit.silhouette.size()).begin();
    for (const std::uint32_t i : lit.silhouette) {
        const Float4 a = lit.to_cull_space(space, mesh.points[mesh.edges[i].a]);
        const Float4 b = lit.to_cull_space(space, mesh.points[mesh.edges[i].b]);
        *box++ = lit.around(space, {lesser(a, b), greater(a, b)});
    }
    lit.silhouette_boxes.group();
}

} // namespace

void find_silhouette(const AreaMesh& mesh, const std::int8_t* facing,
                     std::vector<std::uint32_t>& silhouette) {
    silhouette.clear();
    std::array<std::uint32_t, 256> found;
    for (std::size_t first = 0; first < mesh.edges.size(); first += found.size()) {
        const std::size_t end = std::min(mesh.edges.size(), first + found.size());
        std::size_t count = 0;
        for (std::size_t i = first; i < end; ++i) {
            const Edge& edge = mesh.edges[i];
            found[count] = static_cast<std::uint32_t>(i);
            count += (weight_of(edge, facing) |
                      static_cast<int>(facing[edge.faces[0]] == either_side)) != 0
                         ? 1
                         : 0;
        }
        silhouette.insert(silhouette.end(), found.begin(), found.begin() + count);
    }
}

Lighting::Lighting(const Light& source, const Instances& all, std::uint64_t key)
    : instances(&all), frame_key(key), light(source), space(source), soft(has_disc(source)),
      blur(source.radius + 2.0 * std::sin(0.5 * source.angular_radius)),
      cone_sine(std::sin(source.half_angle)), cone_cosine(std::cos(source.half_angle)) {
    if (!space.directional() && !all.all().empty()) {
        double nearest = std::numeric_limits<double>::infinity();
        for (const Instance& instance : all.all()) {
            nearest = std::min(nearest, length(instance.centre - light.position.head<3>()) +
                                            instance.radius);
        }
        nudge = relative_nudge * nearest * Vec3(0.5772, 0.6931, 0.4343); // Along nothing modelled.
    }
}

void LitInstances::rebuild(const Lighting& lighting) {
    const std::size_t count = lighting.instances->all().size();
    if (slots_.size() < count) {
        slots_ = std::vector<LazyInstance>(count + count / 4);
    }
    epoch_ += static_cast<std::uint64_t>(Detail::silhouette);
    if (frame_epoch_ == 0 || lighting.frame_key != lighting_.frame_key ||
        lighting.instances != lighting_.instances) {
        frame_epoch_ = epoch_;
        bounded_.reset();
    }
    lighting_ = lighting;
}

void LitInstances::fill(const Instance& instance, Detail detail) const {
    LazyInstance& slot = slot_of(instance);
    const std::lock_guard lock(slot.filling);
    const auto step = [&](Detail reached, const auto& work) {
        if (reached <= detail && !has(instance, reached)) {
            work();
            slot.done.store(epoch_ + static_cast<std::uint64_t>(reached),
                            std::memory_order_release);
        }
    };
    step(Detail::box, [&] {
        if (slot.done.load(std::memory_order_relaxed) <= frame_epoch_) {
            place(instance, slot.lit);
        }
        find_box(lighting_, slot.lit);
    });
    step(Detail::facing, [&] { find_facing(slot.lit); });
    step(Detail::silhouette, [&] { outline(lighting_.space, slot.lit); });
}

} // namespace shadowvol::detail::areas
