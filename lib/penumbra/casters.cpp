#include "penumbra/casters.hpp"

#include "scene/placement.hpp"
#include "support/rounding.hpp"

namespace shadowvol::detail::penumbra {

double Caster::lift_at(const Eigen::Vector3d& middle, const Eigen::Vector3d& half,
                       const Surface& surface) const {
    const Eigen::Vector3d reach = mesh_half + to_mesh.cwiseAbs() * (half.array() + lift).matrix();
    if (!((to_mesh * (middle - centre)).cwiseAbs().array() <= reach.array()).all()) {
        return 0.0;
    }
    if (!surface.is_normal) {
        return lift;
    }
    // Under a low sun any lift shifts a penumbra, and flat ground needs less than the most. Points
    // are rounded along the mesh's axes, and then outlines along the light's.
    const Eigen::Vector3d normal = surface.up.cast<double>();
    const double rounded =
        (from_mesh.transpose() * normal).cwiseAbs().dot(mesh_centre.cwiseAbs() + mesh_half) +
        normal.cwiseAbs().dot(from_mesh.cwiseAbs() * mesh_half);
    return std::min(least_lift + 0x1p-23 * rounded, lift);
}

[[gnu::flatten]] std::pair<RaySource, RayStart>
Caster::ray(const Eigen::Vector3d& point, const Eigen::Vector3d& step, const Eigen::Vector3d& way,
            double length, const Surface& surface) const {
    const Eigen::Vector3d start = in_mesh(point + step);
    const Eigen::Vector3d along = to_mesh * way;
    const double scale = 1.0 / along.cwiseAbs().maxCoeff();
    const bool ends = length < 1e30 * scale;
    const Eigen::Vector3d end =
        ends ? Eigen::Vector3d(start + along * length - to_mesh * step) : along * scale;
    const Eigen::Vector3d up = to_mesh * surface.up.cast<double>();
    std::pair<RaySource, RayStart> result;
    auto& [source, from] = result;
    Eigen::Vector3f::Map(source.anchor) = start.cast<float>();
    keep_rounded(source.anchor);
    for (int axis = 0; axis < 3; ++axis) {
        // What rounding takes from the anchor is kept in the point.
        const float anchor = source.anchor[axis];
        from.point[axis] = static_cast<float>(start[axis] - anchor);
        source.light[axis] = static_cast<float>(ends ? end[axis] - anchor : end[axis]);
        source.eye[axis] = static_cast<float>(up[axis] * scale);
    }
    source.light[3] = ends ? 1.0F : 0.0F;
    Eigen::Matrix3f::Map(source.spread[0]) = to_mesh.cast<float>();
    from.slack = surface.slack;
    return result;
}

Eigen::Matrix3d axes_about(const Eigen::Vector3d& z) {
    Eigen::Vector3d x(0.8, 0.6, 0.0);
    if (z.z() != 1.0) {
        x = (std::abs(z.dot(x)) < 0.9 ? x : Eigen::Vector3d(0.6, 0.0, -0.8)).cross(z).normalized();
    }
    Eigen::Matrix3d axes;
    axes.row(0) = x;
    axes.row(1) = z.cross(x);
    axes.row(2) = z;
    return axes;
}

void Casters::set(const Frame& frame, const Light& light, std::uint32_t layers, FrameTrees& trees) {
    light_ = light;
    radius_ = directional() ? std::sin(light.angular_radius) : light.radius;
    while (has_disc(light) && slots_.size() < frame.occluders().size()) {
        slots_.emplace_back();
    }
    find(frame, layers, trees);
    choose_space();
    arrange(frame);
    from_afar_ = find_sight(Eigen::Vector3d::Zero());
}

/// Lists the casters, as yet in the world.
void Casters::find(const Frame& frame, std::uint32_t layers, FrameTrees& trees) {
    const std::span occluders = frame.occluders();
    found_.clear();
    found_.reserve(occluders.size());
    casters_.reserve(occluders.size());
    slot_of_.reserve(occluders.size());
    for (const FrameOccluder& occluder : occluders) {
        const FrameMesh& mesh = frame.mesh(occluder.mesh);
        const Eigen::Matrix3d linear = occluder.pose.linear();
        if ((occluder.layers & layers) == 0 || (occluder.layers & light_.layers) == 0 ||
            mesh.edge_set.triangles().empty() || is_flat(linear)) {
            continue;
        }
        // Planes are measured from this centre, rounded as it is here.
        const Eigen::Vector3d middle = mesh.bounds.center().cast<double>();
        const Eigen::AlignedBox3d bounds = mesh.bounds.cast<double>();
        const Eigen::Vector3d half = (bounds.max() - middle).cwiseMax(middle - bounds.min());
        const Eigen::Vector3d centre = occluder.pose * (mesh.edge_set.origin() + middle);
        const double radius = (linear.cwiseAbs() * half).norm();
        const double distance = (centre - light_.position.head<3>()).norm();
        if (!directional() && distance > light_.range + radius + radius_) {
            continue;
        }
        trees.want(mesh);
        const double floats = (linear.cwiseAbs() * (middle.cwiseAbs() + half)).norm();
        const double doubles = centre.norm() + occluder.pose.translation().norm();
        found_.push_back({.occluder = &occluder,
                          .mesh = &mesh,
                          .triangles = mesh.edge_set.triangles().data(),
                          .tree = &trees.tree(mesh),
                          .centre = centre,
                          .mesh_centre = middle,
                          .mesh_half = half,
                          .from_mesh = linear,
                          .to_mesh = Eigen::Matrix3d::Zero(),
                          .radius = radius,
                          .lift = 0x1p-21 * floats + 0x1p-50 * doubles,
                          .least_lift = 0x1p-23 * floats + 0x1p-50 * doubles,
                          .mirrored = linear.determinant() < 0.0});
    }
}

void Casters::choose_space() {
    // The smallest occluder has most to lose by rounding.
    const auto smallest = std::min_element(found_.begin(), found_.end(),
                                           [](auto& a, auto& b) { return a.radius < b.radius; });
    origin_ = found_.empty() ? Eigen::Vector3d::Zero() : smallest->centre;
    const Eigen::Vector3d way = light_.position.head<3>() - origin_ * light_.position.w();
    const Eigen::Vector3d z = way.isZero(0.0) ? Eigen::Vector3d::UnitZ() : way.stableNormalized();

    // With x along the ground, boxes fit it closely. A world is thinnest the way that is up.
    Eigen::AlignedBox3d bounds(origin_);
    for (const Caster& caster : found_) {
        const Eigen::Vector3d half = caster.from_mesh.cwiseAbs() * caster.mesh_half;
        bounds.extend(caster.centre - half).extend(caster.centre + half);
    }
    Eigen::Index up = 0;
    bounds.sizes().minCoeff(&up);
    const Eigen::Vector3d x = std::abs(z[up]) < 0.99
                                  ? Eigen::Vector3d::Unit(up).cross(z).normalized()
                                  : z.unitOrthogonal();
    axes_ << x.transpose(), z.cross(x).transpose(), z.transpose();
    position_ = axes_ * way;
    cone_axis_ = axes_ * light_.axis;
    cone_cosine_ = std::cos(light_.half_angle);
}

/// Moves the casters to light space, and builds their tree.
void Casters::arrange(const Frame& frame) {
    Eigen::AlignedBox3f bounds;
    for (Caster& caster : found_) {
        caster.centre = from_world(caster.centre);
        caster.to_mesh = caster.from_mesh.inverse() * axes_.transpose();
        caster.from_mesh = axes_ * caster.from_mesh;
        bounds.extend(caster.centre.cast<float>());
    }
    order_.sort(found_.size(), bounds, depth_weight(),
                [&](std::size_t i) { return padded(found_[i].centre.cast<float>()); });
    casters_.clear();
    slot_of_.clear();
    tree_.begin(found_.size());
    for (std::size_t place = 0; place < found_.size(); ++place) {
        const Caster& caster = found_[order_[place]];
        casters_.push_back(caster);
        if (has_disc(light_)) {
            // Relaxed: no other thread runs until the team's next loop, which synchronises.
            slot_of_.emplace_back(&slots_[caster.occluder - frame.occluders().data()])
                ->ready.store(false, std::memory_order_relaxed);
        }
        const Eigen::Vector3d half =
            (caster.from_mesh.cwiseAbs() * caster.mesh_half).array() + 8.0 * caster.lift;
        tree_.set(place,
                  Eigen::AlignedBox3d(caster.centre - half, caster.centre + half).cast<float>());
    }
    tree_.finish();
}

Sight Casters::find_sight(const Eigen::Vector3d& point) const {
    constexpr double endless = std::numeric_limits<double>::infinity();
    Sight sight{Eigen::Vector3d::UnitZ(), radius(), 0.0, endless};
    if (!directional()) {
        const Eigen::Vector3d way = light_from(point);
        sight.depth = way.norm() < endless ? way.norm() : way.stableNorm();
        sight.axis = sight.depth > 0.0 ? Eigen::Vector3d(way / sight.depth) : sight.axis;
        sight.sine = sight.depth > 1.0001 * sight.sine ? sight.sine / sight.depth : 0.0;
        sight.depth *= 1.0 - sight.sine * sight.sine;
    }
    if (sight.sine > 0.0) {
        // Floats could tell no narrower disc from a point, nor a wider one from half the sky.
        const double cosine = std::sqrt(1.0 - sight.sine * sight.sine);
        sight.tangent = std::max(sight.sine, 1e-7) / std::max(cosine, 1e-3);
    }
    return sight;
}

bool Casters::reaches(const Eigen::Vector3d& point) const {
    if (directional()) {
        return true;
    }
    const Eigen::Vector3d way = point - position_;
    const double distance = way.norm();
    return distance <= light_.range &&
           (cone_cosine_ == -1.0 || way.dot(cone_axis_) >= cone_cosine_ * distance);
}

void Casters::outline_largest(OutlineBuilder& builder) const {
    const auto is_large = [](const Caster& caster) {
        return caster.mesh->edge_set.triangles().size() / 3 >= 200'000;
    };
    if (radius_ == 0.0 ||
        static_cast<std::size_t>(std::ranges::count_if(casters_, is_large)) >= builder.threads()) {
        return;
    }
    for (std::size_t i = 0; i < casters_.size(); ++i) {
        if (is_large(casters_[i])) {
            static_cast<void>(outline(i, builder));
        }
    }
}

const Outline& Casters::outline(std::size_t caster, OutlineBuilder& builder) const {
    Slot& slot = *slot_of_[caster];
    // Acquire pairs with the release below, for threads that never take the mutex.
    if (!slot.ready.load(std::memory_order_acquire)) {
        const std::lock_guard lock(slot.mutex);
        if (!slot.ready.load(std::memory_order_relaxed)) {
            builder.build(*this, casters_[caster], slot.outline);
            slot.ready.store(true, std::memory_order_release);
        }
    }
    return slot.outline;
}

} // namespace shadowvol::detail::penumbra
