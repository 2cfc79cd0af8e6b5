#include "areas/swept_slice.hpp"

#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Where the pole is in a slice, whose ends and sides are at -1 and 1. It is off the middle, toward
/// which a model's edges may well all point.
constexpr Point2 pole_place{0.1732, 0.2718};
/// The share of a slice's width at the horizon, in which a shadow is marginal.
constexpr double margin_width = 0.02;

} // namespace

void SweptSlice::rebuild(const LitSlice& lit, std::span<const std::uint32_t> edges) {
    const auto row = [&](double place) { // A horizon is toward a lower place.
        return lit.disc.row_of(lit.slice, lit.slice.side * place);
    };
    const DiscRow middle = row(pole_place.x);
    pole_ = lit.disc.shift_along(middle, pole_place.y);
    count_ = 0;
    if (edges.empty()) {
        return;
    }
    const BarycentricMap& map = lit.receiver.receiving->maps[lit.target.face];
    Vec3::Map(side_.origin) = map.origin;
    Vec3::Map(side_.along_x) = map.along_x;
    Vec3::Map(side_.along_y) = map.along_y;
    Vec3::Map(side_.up) = lit.slice.side * map.normal;
    side_.corner = lit.part.origin;
    side_.zoom = 1.0 / lit.part.scale;
    for (std::size_t i = 0; i < 3; ++i) {
        Vec3::Map(side_.points[i]) =
            point_within_rim(*lit.receiver.mesh, lit.target.face, lit.part(face_corners[i]));
    }
    std::ranges::transform(lit.disc.rectangle(lit.slice), side_.lights,
                           [&](const Vec3& shift) { return lit.locate_light(shift); });
    side_.light_w = lit.receiver.instance->light.w;
    side_.shear = shear_of(lit.locate_light(pole_), side_.light_w);
    const std::array beside{lit.disc.shift_along(row(pole_place.x - 0.5), pole_place.y),
                            lit.disc.shift_along(middle, pole_place.y - 0.5)};
    for (std::size_t i = 0; i < 2; ++i) {
        const Homogeneous other = shear_of(lit.locate_light(beside[i]), side_.light_w);
        side_.spread[i] = {other.x - side_.shear.x, other.y - side_.shear.y};
    }
    count_ = sweep(lit, side_, edges, swept_);
}

std::span<const SweptEdge> SweptSlice::over_horizon(const LitSlice& lit) {
    if (count_ == 0 || !lit.disc.step) {
        return edges();
    }
    LitSide higher = side_;
    for (std::size_t i = 0; i < 4; ++i) {
        const FacePoint& low = side_.lights[i];
        if (const FacePoint& high = side_.lights[i ^ 2U]; low.height < high.height) {
            higher.lights[i] = {low.x + margin_width * (high.x - low.x),
                                low.y + margin_width * (high.y - low.y),
                                low.height + margin_width * (high.height - low.height)};
        }
    }
    numbers_.resize(count_);
    std::ranges::transform(edges(), numbers_.begin(), &SweptEdge::number);
    const std::size_t count = sweep(lit, higher, numbers_, higher_);
    return {higher_.data(), count};
}

std::size_t SweptSlice::sweep(const LitSlice& lit, const LitSide& side,
                              std::span<const std::uint32_t> edges, std::vector<SweptEdge>& found) {
    const Receiver& receiver = lit.receiver;
    ChosenEdges chosen{receiver.edges.data(), receiver.wedges.data(), edges.data(), nullptr,
                       edges.size()};
    if (!lit.target.rises.empty()) {
        offsets_.resize(edges.size());
        std::ranges::transform(edges, offsets_.begin(), [&](std::uint32_t edge) {
            return lit.target.offset(receiver.blockers[receiver.edges[edge].blocker],
                                     lit.slice.side);
        });
        chosen.offsets = offsets_.data();
    }
    return receiver.kernels.discs->sweep(side, chosen, room_for(found, edges.size() + 1));
}

} // namespace shadowvol::detail::areas
