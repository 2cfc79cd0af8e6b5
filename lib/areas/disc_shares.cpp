#include "areas/disc_shares.hpp"

#include "support/rounding.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A disc with a smaller sine is lost in the rounding of its directions.
constexpr double least_fan_sine = 1e-8;

/// From a subtriangle's coordinates to the receiver's space, without the shift.
Mat3 part_axes(const LitSlice& lit) {
    const AreaMesh& mesh = *lit.receiver.mesh;
    const std::uint32_t face = lit.target.face;
    const double scale = lit.part.scale * (1.0 - rim_x - rim_y - rim_far);
    Mat3 axes;
    axes << scale * (mesh.corner(face, 1) - mesh.corner(face, 0)),
        scale * (mesh.corner(face, 2) - mesh.corner(face, 0)),
        lit.slice.side * mesh.planes[face].normal;
    return axes;
}

/// How fast w falls along a vector in the world. It is zero at a lamp's circle.
double nearing(const DiscView& disc, const Vec3& step) {
    return disc.distance > 0.0
               ? dot(disc.toward, step) / (disc.distance * (1.0 - disc.sine * disc.sine))
               : 0.0;
}

} // namespace

bool DiscShares::suits(const LitSlice& lit) {
    const Mat3 axes = part_axes(lit);
    const auto nearing_along = [&](int axis) {
        return std::abs(nearing(lit.disc, times(lit.receiver.instance->linear(), axes.col(axis))));
    };
    return lit.disc.sine > least_fan_sine && nearing_along(0) + nearing_along(1) < 1.0;
}

/// Fills fan_ and map_.
void DiscShares::aim(const LitSlice& lit, const Vec3& pole) {
    const DiscView& disc = lit.disc;
    const auto [low, high] = lit.slice.angles;
    Mat3 axes;
    axes.row(2) = ((disc.distance > 0.0 ? disc.distance : 1.0) * disc.toward + pole).normalized();
    axes.row(0) = disc.up.cross(axes.row(2).transpose()).normalized();
    axes.row(1) = axes.row(2).cross(axes.row(0));
    const auto narrow = [](const Vec3& v, float* to) {
        Eigen::Vector3f::Map(to) = v.cast<float>();
    };

    const Vec3 axis = times(axes, disc.toward);
    const double room = disc.sine * disc.sine - (axis.x() * axis.x() + axis.y() * axis.y());
    fan_.scale[0] = static_cast<float>(std::sin(0.5 * (high - low)));
    fan_.scale[1] = static_cast<float>(disc.row_of(lit.slice, 0.0).half_chord);
    keep_rounded(fan_.scale);
    narrow({axis.x() / room, axis.y() / room, axis.z()}, fan_.axis);
    fan_.cosine = static_cast<float>(1.0 - disc.fall);
    fan_.per_room = static_cast<float>(1.0 / room);
    fan_.has_plane = disc.step.has_value();
    if (disc.step) {
        const double end = std::abs(low - *disc.step) < std::abs(high - *disc.step) ? low : high;
        const Vec3 plane = times(axes, std::cos(end) * disc.across - std::sin(end) * disc.toward);
        fan_.plane[0] = static_cast<float>(plane.x() / plane.z());
        fan_.plane[1] = static_cast<float>(plane.y() / plane.z());
    }
    const LitInstance& instance = *lit.receiver.instance;
    narrow(times(axes, lit.slice.side * world_normal(instance, lit.target.face).normalized()),
           fan_.normal);

    // Lengths are in the subtriangle's own, so that floats hold them in a world of any size.
    const Mat3 steps = part_axes(lit);
    const double size = length(times(instance.linear(), steps.col(0)));
    const Vec3 unit(size * fan_.scale[0], size * fan_.scale[1], size);
    Mat3 to_fan;
    for (int i = 0; i < 3; ++i) {
        const Vec3 step = times(instance.linear(), steps.col(i));
        to_fan.col(i) = times(axes, step).cwiseQuotient(unit);
        for (int row = 0; row < 3; ++row) {
            map_.to_fan[row][i] = to_fan(row, i);
        }
        map_.to_fan[3][i] = -nearing(disc, step);
    }
    Vec3::Map(map_.on_face[0]) =
        point_within_rim(*lit.receiver.mesh, lit.target.face, lit.part(face_centre));
    Vec3::Map(map_.on_face[1]) = steps.col(0);
    Vec3::Map(map_.on_face[2]) = steps.col(1);
    map_.side = dot(to_fan.col(0).cross(to_fan.col(1)), to_fan.col(2)) > 0.0 ? lit.slice.side
                                                                             : -lit.slice.side;
}

/// A face that passes through a lamp's circle stops hiding it there.
void DiscShares::add_lamp_cut(const LitSlice& lit) {
    chosen_.clear();
    wedges_.clear();
    for (const auto& [blocker, face] : lit.receiver.lamp_cut.faces) {
        std::array<Vec3, 3> corners;
        std::array<double, 3> w{};
        for (std::size_t i = 0; i < 3; ++i) {
            corners[i] = blocker->relation.to_receiver(blocker->instance->mesh->corner(face, i));
            w[i] = 1.0 - nearing(lit.disc, times(lit.receiver.instance->linear(),
                                                 corners[i] - lit.disc.viewpoint));
        }
        SweptEdge cut{};
        bool crosses = false;
        for (std::size_t i = 0; i < 3; ++i) {
            if (const std::size_t j = (i + 1) % 3; (w[i] > 0.0) != (w[j] > 0.0)) {
                const Vec3 at = corners[i] + (corners[j] - corners[i]) * (w[i] / (w[i] - w[j]));
                cut.ends[w[i] > 0.0 ? 0 : 1] = lit.locate({at, 1.0});
                crosses = true;
            }
        }
        if (crosses) {
            cut.number = static_cast<std::uint32_t>(wedges_.size());
            chosen_.push_back(cut);
            wedges_.push_back(wedge_of(*blocker, {0, 0, {face, face}, 0}));
        }
    }
    add_edges(chosen_, wedges_, true);
}

void DiscShares::add_edges(std::span<const SweptEdge> edges, std::span<const Wedge> wedges,
                           bool at_lamp) {
    const std::size_t first = fan_.block_count;
    fan_.block_count += divide_up(edges.size(), FanEdges::size);
    fan_.blocks = room_for(blocks_, fan_.block_count);
    kernels_->place_edges(map_, edges.data(), edges.size(), wedges.data(), at_lamp,
                          blocks_.data() + first);
}

void DiscShares::rebuild(const LitSlice& lit, const SweptSlice& swept, SideShadows& shadows) {
    kernels_ = lit.receiver.kernels.fans;
    aim(lit, swept.pole());
    fan_.block_count = 0;
    add_edges(swept.edges(), lit.receiver.wedges, false);
    add_lamp_cut(lit);

    chosen_.clear();
    std::ranges::copy_if(swept.edges(), std::back_inserter(chosen_), &SweptEdge::falls);
    shadows.rebuild(lit, chosen_);
    const std::span segments = shadows.project(swept.pole());
    pole_shadow_.assign(segments.begin(), segments.end());
    pole_base_ = count_by_ray(lit.receiver, lit.target, lit.part(inner_sample), lit.slice.side,
                              swept.pole()) -
                 count_at(pole_shadow_, inner_sample);
}

SeenShare DiscShares::seen_from(const Point2& point, std::size_t spokes, double turn) {
    ++evaluations_;
    const Point2 at{point.x - face_centre.x, point.y - face_centre.y};
    const auto in_fan = [&](int row) {
        return map_.to_fan[row][0] * at.x + map_.to_fan[row][1] * at.y;
    };
    const double w = 1.0 + in_fan(3);
    const FanEye eye{{static_cast<float>(at.x), static_cast<float>(at.y)},
                     {static_cast<float>(in_fan(0) / w), static_cast<float>(in_fan(1) / w)},
                     pole_base_ + count_at(pole_shadow_, point),
                     spokes,
                     static_cast<float>(turn)};
    FanSums sums;
    for (std::size_t depth = 1, room = 0; depth > room;) {
        std::int32_t* rows = room_for(crossings_, depth * spokes);
        room = crossings_.size() / spokes;
        depth = kernels_->cast_fan(fan_, eye, {rows, room}, sums);
    }
    const auto total = [](const float* parts, std::size_t step) {
        float sum = 0.0F;
        for (std::size_t i = 0; i < fewest_spokes; i += step) {
            sum += parts[i];
        }
        return double{sum};
    };
    const auto share = [&](std::size_t field, std::size_t step) {
        const double whole = total(sums.whole[field], step);
        return whole > 0.0 ? total(sums.lit[field], step) / whole : 0.0;
    };
    return {{share(0, 1), share(1, 1)}, share(0, 2) - share(0, 1)};
}

} // namespace shadowvol::detail::areas
