#include "penumbra/edge_gatherer.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// Sixteen roundings of a float, as a share of the coordinates of a batch's points.
constexpr float point_error = 0x1p-20F;
/// A beam reaches past a ball's disc by this much, so that no rounding cuts it short.
constexpr double overshoot = 1.0001;

} // namespace

EdgeGatherer::EdgeGatherer(InstructionSet set)
    : kernels_(&SHADOWVOL_SELECT_KERNELS(set, beam_kernels)),
      ray_kernels_(&SHADOWVOL_SELECT_KERNELS(set, ray_kernels)),
      umbra_kernels_(&SHADOWVOL_SELECT_KERNELS(set, umbra_kernels)), builder_(set) {}

void EdgeGatherer::match(const EdgeGatherer& other) {
    builder_.match(other.builder_);
    listed_.reserve(other.listed_.capacity());
    match_room(blocks_, other.blocks_);
    match_room(candidates_, other.candidates_);
}

void EdgeGatherer::place(const BatchPoints& points, const Eigen::Matrix4f& map,
                         Batch& batch) const {
    // NOLINTBEGIN(modernize-avoid-c-arrays)
    float rows[4][4];
    float box[2][3];
    // NOLINTEND(modernize-avoid-c-arrays)
    Eigen::Matrix<float, 4, 4, Eigen::RowMajor>::Map(rows[0]) = map;
    kernels_->place(points, batch.active, rows, batch.points, box);
    batch.box = {Eigen::Vector3f(box[0]), Eigen::Vector3f(box[1])};
}

bool EdgeGatherer::aim_at_ball(const LightSpace& space, const Batch& batch) {
    const Eigen::Vector3f centre = batch.box.center();
    const LightCone cone = space.cone_from(middle_);
    const Eigen::Matrix3f axes = space.disc_axes(cone).cast<float>();
    Eigen::Matrix<float, 3, 3, Eigen::RowMajor>::Map(beam_.axes[0]) = axes;
    const double size = 0.5 * batch.box.diagonal().cast<double>().norm();
    points_.slopes = &slopes_;
    if (size == 0.0) {
        beam_.spread = static_cast<float>(cone.tangent);
        beam_.length = static_cast<float>(cone.depth * overshoot);
        slopes_ = {};
        return true;
    }
    const double distance = space.light_from(middle_).norm();
    const double gap = distance - space.radius() - size;
    if (!(gap > 4.0 * size)) {
        return false;
    }
    // No point's ray leans by more than a quarter, which widens its cone by under a twentieth.
    beam_.spread = static_cast<float>(1.05 * space.radius() / gap);
    beam_.length = static_cast<float>(distance + space.radius());
    Eigen::Matrix4f map = Eigen::Matrix4f::Identity();
    map.topLeftCorner<3, 3>() = axes;
    map.col(3).head<3>() = -(axes * centre);
    turned_.active = batch.active;
    place(batch.points, map, turned_);
    Eigen::Vector3f::Map(beam_.half) = turned_.box.max().cwiseMax(-turned_.box.min());
    const auto& at = turned_.points.position;
    for (std::size_t i = 0; i < batch_size; ++i) {
        const float rate = 1.0F / (at[2][i] - static_cast<float>(distance));
        slopes_.position[0][i] = at[0][i] * rate;
        slopes_.position[1][i] = at[1][i] * rate;
    }
    points_.points = &turned_.points;
    Eigen::Vector3f::Map(points_.centre).setZero();
    return true;
}

bool EdgeGatherer::aim(const Shadowing& shadowing, const Batch& batch, float error) {
    const LightSpace& space = shadowing.casters->space();
    const Eigen::Vector3f centre = batch.box.center();
    const Eigen::Vector3f half = 0.5F * batch.box.sizes();
    middle_ = batch.origin + centre.cast<double>();
    points_ = {&batch.points, nullptr, {centre.x(), centre.y(), centre.z()}, batch.active};
    Eigen::Vector3f::Map(beam_.half) = half;
    beam_.parallel = space.directional();
    if (beam_.parallel) {
        beam_.spread = static_cast<float>(space.cone_from(middle_).tangent);
    } else if (!aim_at_ball(space, batch)) {
        return false;
    }
    beam_.pad = point_error * (centre.lpNorm<1>() + half.sum()) +
                static_cast<float>(deepest_surface) * error;
    list_casters(shadowing, half.cast<double>());
    return true;
}

/// The frame's BVH is on the world's axes, so what it finds is tested again on the light's.
void EdgeGatherer::list_casters(const Shadowing& shadowing, const Eigen::Vector3d& half) {
    const Casters& casters = *shadowing.casters;
    const Eigen::Matrix3d to_world = casters.space().axes().transpose();
    const WorldCone cone{.origin = casters.space().origin() + to_world * middle_,
                         .half = (to_world.cwiseAbs() * half).array() + 2.0 * beam_.pad,
                         .axis = beam_.parallel
                                     ? Eigen::Vector3d(to_world.col(2))
                                     : to_world * Eigen::Vector3f(beam_.axes[2]).cast<double>(),
                         .spread = beam_.spread,
                         .length = beam_.parallel ? std::numeric_limits<double>::infinity()
                                                  : beam_.length + half.norm()};
    listed_.clear();
    casters.instances().for_each_along(*ray_kernels_, cone, [&](const Instance& instance) {
        Casters::Entry* entry =
            (instance.occluder->layers & shadowing.layers) != 0 ? casters.find(instance) : nullptr;
        if (entry != nullptr &&
            kernels_->meets_box(beam_for(entry->caster()), entry->caster().half.data())) {
            reserve_spare(listed_, listed_.size() + 1);
            listed_.push_back(entry);
        }
        return false;
    });
}

Beam EdgeGatherer::beam_for(const Caster& caster) const {
    Beam beam = beam_;
    const Eigen::Vector3f from = (middle_ - caster.centre).cast<float>();
    Eigen::Vector3f::Map(beam.origin) = from;
    beam.pad += static_cast<float>((oblique_offset + 2.0) * caster.most_offset()) +
                0.5F * point_error * from.lpNorm<1>();
    return beam;
}

bool EdgeGatherer::may_soften(const Shadowing& shadowing, const Batch& batch, float error) {
    return !aim(shadowing, batch, error) ||
           std::ranges::any_of(listed_, [&](Casters::Entry* entry) {
               const DiscSilhouette& silhouette =
                   entry->silhouette(shadowing.casters->space(), builder_);
               return silhouette.touching.size() > 0 ||
                      kernels_->crossed(silhouette.tree.view(), silhouette.blocks.data(),
                                        beam_for(entry->caster()));
           });
}

bool EdgeGatherer::gather(const Shadowing& shadowing, const Batch& batch,
                          const PointSurface& surface, Gathered& out) {
    if (!aim(shadowing, batch, surface.error)) {
        return false;
    }
    const LightSpace& space = shadowing.casters->space();
    out.space = &space;
    out.error = surface.error;
    out.met.clear();
    reserve_spare(out.met, listed_.size());
    out.list.count = 0;
    out.list.shaded = 0;
    out.is_ball_cut = false;
    out.touching.clear();
    out.most_ray_offset = 0.0F;
    out.blocker = 0;
    out.probed = 0;
    out.eclipsed = eclipsed(space);
    points_.active &= ~out.eclipsed;
    if (points_.active == 0) {
        return true;
    }
    const Eigen::Vector3d half = (0.5F * batch.box.sizes().array() + beam_.pad).cast<double>();
    for (Casters::Entry* entry : listed_) {
        const DiscSilhouette& silhouette = entry->silhouette(space, builder_);
        out.met.push_back(
            {&entry->caster(), &silhouette, ray_offset(entry->caster(), middle_, half, surface)});
        if (silhouette.touching.size() > 0) {
            out.is_ball_cut = true;
            const double offset = 2.0 * beam_for(entry->caster()).pad;
            silhouette.touching.select(space, middle_, half.norm() + offset, offset, out.touching);
        }
        out.met.back().touching_end = out.touching.size();
        gather_edges(batch.origin, surface.error, out);
    }
    out.list.shaded |= out.is_ball_cut ? batch.active : 0;
    return true;
}

std::uint64_t EdgeGatherer::eclipsed(const LightSpace& space) {
    BeamPoints left = points_;
    for (std::size_t i = 0; i < listed_.size() && left.active != 0; ++i) {
        if (const std::span umbras = listed_[i]->silhouette(space, builder_).umbras;
            !umbras.empty()) {
            left.active &= ~umbra_kernels_->eclipsed(umbras.data(), umbras.size(),
                                                     beam_for(listed_[i]->caster()), left);
        }
    }
    return points_.active & ~left.active;
}

/// Of the last occluder that was met.
void EdgeGatherer::gather_edges(const Eigen::Vector3d& origin, float error, Gathered& out) {
    const BeamCaster& met = out.met.back();
    const Caster& caster = *met.caster;
    const DiscSilhouette& silhouette = *met.silhouette;
    const Beam beam = beam_for(caster);
    std::uint32_t* blocks = room_for(blocks_, silhouette.blocks.size());
    const std::size_t count = kernels_->walk(silhouette.tree.view(), beam, blocks);
    if (count == 0) {
        return;
    }
    CasterEdges run{};
    Eigen::Vector3f::Map(run.offset) = (origin - caster.centre).cast<float>();
    run.ray_offset = static_cast<float>(met.ray_offset);
    run.per_shift = static_cast<float>(1.0 / (met.ray_offset + caster.rounding + 4.0 * error));
    run.number = static_cast<std::uint32_t>(out.met.size() - 1);
    run.blocks = silhouette.blocks.data();
    run.boxes = silhouette.tree.packed_leaves();
    run.faces = silhouette.faces.data();
    const std::size_t before = out.list.count;
    out.list.blocks = room_for(candidates_, before / lanes + count + 1);
    kernels_->gather(run, blocks, count, beam, points_, out.list);
    if (out.list.count > before) {
        out.most_ray_offset =
            std::max(out.most_ray_offset, static_cast<float>(caster.most_offset()));
    }
}

} // namespace shadowvol::detail::penumbra
