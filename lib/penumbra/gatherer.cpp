#include "penumbra/gatherer.hpp"

namespace shadowvol::detail::penumbra {

Gatherer::Gatherer(InstructionSet set)
    : kernels_(&SHADOWVOL_SELECT_KERNELS(set, beam_kernels)),
      umbra_kernels_(&SHADOWVOL_SELECT_KERNELS(set, umbra_kernels)), builder_(set) {}

void Gatherer::match(const Gatherer& other) {
    builder_.match(other.builder_);
    match_room(numbers_, other.numbers_);
    match_room(blocks_, other.blocks_);
    match_room(candidates_, other.candidates_);
}

void Gatherer::place(const BatchPoints& points, const Eigen::Matrix4f& map, Batch& batch) const {
    // NOLINTBEGIN(modernize-avoid-c-arrays)
    float rows[4][4];
    float box[2][3];
    // NOLINTEND(modernize-avoid-c-arrays)
    Eigen::Matrix<float, 4, 4, Eigen::RowMajor>::Map(rows[0]) = map;
    kernels_->place(points, batch.active, rows, batch.points, box);
    batch.box = {Eigen::Vector3f(box[0]), Eigen::Vector3f(box[1])};
}

bool Gatherer::aim_at_ball(const Casters& casters, const Batch& batch) {
    const Eigen::Vector3f centre = batch.box.center();
    const Sight sight = casters.sight_from(middle_);
    const Eigen::Matrix3f axes = axes_about(sight.axis).cast<float>();
    Eigen::Matrix<float, 3, 3, Eigen::RowMajor>::Map(beam_.axes[0]) = axes;
    const double size = 0.5 * batch.box.diagonal().cast<double>().norm();
    points_.slopes = &slopes_;
    if (size == 0.0) {
        beam_.spread = static_cast<float>(sight.tangent);
        beam_.length = static_cast<float>(sight.depth * 1.0001);
        slopes_ = {};
        return true;
    }
    const double distance = casters.light_from(middle_).norm();
    const double gap = distance - casters.radius() - size;
    if (!(gap > 4.0 * size)) {
        return false;
    }
    // No point's ray leans by more than a quarter, which widens its cone by under a twentieth.
    beam_.spread = static_cast<float>(1.05 * casters.radius() / gap);
    beam_.length = static_cast<float>(distance + casters.radius());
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

std::optional<std::span<const std::uint32_t>> Gatherer::aim(const Casters& casters,
                                                            const Batch& batch, float slack) {
    const Eigen::Vector3f centre = batch.box.center();
    const Eigen::Vector3f half = 0.5F * batch.box.sizes();
    middle_ = batch.origin + centre.cast<double>();
    points_ = {&batch.points, nullptr, {centre.x(), centre.y(), centre.z()}, batch.active};
    Eigen::Vector3f::Map(beam_.half) = half;
    beam_.parallel = casters.directional();
    if (beam_.parallel) {
        beam_.spread = static_cast<float>(casters.sight_from(middle_).tangent);
    } else if (!aim_at_ball(casters, batch)) {
        return std::nullopt;
    }
    const float pad =
        0x1p-20F * (centre.lpNorm<1>() + half.sum()) + static_cast<float>(deepest_surface) * slack;
    Eigen::Vector3f::Map(beam_.origin) = middle_.cast<float>();
    beam_.pad = pad + 0x1p-20F * static_cast<float>(middle_.lpNorm<1>());
    std::uint32_t* numbers = room_for(numbers_, casters.all().size());
    const std::size_t count = kernels_->walk(casters.tree(), beam_, numbers);
    beam_.pad = pad;
    return std::span(numbers, count);
}

Beam Gatherer::beam_for(const Caster& caster) const {
    Beam beam = beam_;
    const Eigen::Vector3f from = (middle_ - caster.centre).cast<float>();
    Eigen::Vector3f::Map(beam.origin) = from;
    beam.pad +=
        static_cast<float>((oblique_lift + 2.0) * caster.lift) + 0x1p-21F * from.lpNorm<1>();
    return beam;
}

bool Gatherer::may_soften(const Casters& casters, const Batch& batch, float slack) {
    const auto numbers = aim(casters, batch, slack);
    return !numbers || std::any_of(numbers->begin(), numbers->end(), [&](std::uint32_t number) {
        const Outline& outline = casters.outline(number, builder_);
        return !outline.touching.empty() ||
               kernels_->crossed(outline.tree.levels(), outline.blocks.data(),
                                 beam_for(casters.all()[number]));
    });
}

bool Gatherer::gather(const Casters& casters, const Batch& batch, const Surface& surface,
                      Gathered& out) {
    const auto numbers = aim(casters, batch, surface.slack);
    if (!numbers) {
        return false;
    }
    out.met.clear();
    reserve_spare(out.met, numbers->size());
    out.list.count = 0;
    out.list.shaded = 0;
    out.touching = 0;
    out.most_lift = 0.0F;
    out.eclipsed = casters.radius() > 0.0 ? eclipsed(casters, *numbers) : 0;
    points_.active &= ~out.eclipsed;
    if (points_.active == 0) {
        return true;
    }
    const Eigen::Vector3d half = (0.5F * batch.box.sizes().array() + beam_.pad).cast<double>();
    for (const std::uint32_t number : *numbers) {
        const Caster& caster = casters.all()[number];
        const Outline* outline =
            casters.radius() > 0.0 ? &casters.outline(number, builder_) : nullptr;
        out.met.push_back({&caster, outline, caster.lift_at(middle_, half, surface)});
        if (outline != nullptr) {
            out.touching += outline->touching.size();
            gather_edges(batch.origin, surface.slack, out);
        }
    }
    out.list.shaded |= out.touching > 0 ? batch.active : 0;
    return true;
}

std::uint64_t Gatherer::eclipsed(const Casters& casters, std::span<const std::uint32_t> numbers) {
    BeamPoints left = points_;
    for (const std::uint32_t number : numbers) {
        const Caster& caster = casters.all()[number];
        const Outline& outline = casters.outline(number, builder_);
        if (const SkylineTable* table = outline.skyline.table(); table != nullptr) {
            left.active &= ~umbra_kernels_->overtopped(*table, beam_for(caster), left);
        }
        if (const std::span umbras = outline.umbras; !umbras.empty()) {
            left.active &=
                ~umbra_kernels_->eclipsed(umbras.data(), umbras.size(), beam_for(caster), left);
        }
        if (left.active == 0) {
            break;
        }
    }
    return points_.active & ~left.active;
}

/// Of the last occluder that was met.
void Gatherer::gather_edges(const Eigen::Vector3d& origin, float slack, Gathered& out) {
    const Met& met = out.met.back();
    const Caster& caster = *met.caster;
    const Outline& outline = *met.outline;
    const Beam beam = beam_for(caster);
    std::uint32_t* blocks = room_for(blocks_, outline.blocks.size());
    const std::size_t count = kernels_->walk(outline.tree.levels(), beam, blocks);
    if (count == 0) {
        return;
    }
    Run run{};
    Eigen::Vector3f::Map(run.offset) = (origin - caster.centre).cast<float>();
    run.lift = static_cast<float>(met.lift);
    run.per_shift = static_cast<float>(1.0 / (met.lift + caster.least_lift + 4.0 * slack));
    run.number = static_cast<std::uint32_t>(out.met.size() - 1);
    run.blocks = outline.blocks.data();
    run.boxes = outline.tree.levels().level[outline.tree.levels().levels - 1];
    run.faces = outline.faces.data();
    const std::size_t before = out.list.count;
    out.list.blocks = room_for(candidates_, before / lanes + count + 1);
    kernels_->gather(run, blocks, count, beam, points_, out.list);
    if (out.list.count > before) {
        out.most_lift = std::max(out.most_lift, static_cast<float>(caster.lift));
    }
}

} // namespace shadowvol::detail::penumbra
