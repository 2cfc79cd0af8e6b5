#include "penumbra/umbras.hpp"

#include "penumbra/casters.hpp"

#include <optional>

namespace shadowvol::detail::penumbra {
namespace {

using Planes = Eigen::Matrix<double, 4, umbra_planes>; ///< One to a column.

/// `spread` is the tangent of the disc's angular radius. A triangle that is nearly edge on has
/// none.
std::optional<Planes> umbra_of(const Caster& caster, std::size_t triangle, double spread) {
    std::array<Eigen::Vector3d, 3> at;
    for (std::size_t c = 0; c < 3; ++c) {
        const Vector3f& point = caster.mesh->points[caster.triangles[3 * triangle + c]];
        at[c] = caster.from_mesh * (point.cast<double>() - caster.mesh_centre);
    }
    Eigen::Vector3d normal = (at[1] - at[0]).cross(at[2] - at[0]);
    if (!(std::abs(normal.z()) > 0.01 * normal.norm())) {
        return std::nullopt;
    }
    if (normal.z() < 0.0) {
        std::swap(at[1], at[2]);
        normal = -normal;
    }
    Planes planes;
    const auto set = [&](int side, const Eigen::Vector3d& inward, const Eigen::Vector3d& on) {
        planes.col(side) << inward, -inward.dot(on);
        planes.col(side) /= inward.lpNorm<1>();
    };
    // A point's cone must stay within the triangle's sides until it has passed the highest corner.
    const double top = std::max({at[0].z(), at[1].z(), at[2].z()});
    for (int c = 0; c < 3; ++c) {
        const Eigen::Vector2d along = (at[(c + 1) % 3] - at[c]).head<2>();
        set(c, {-along.y(), along.x(), spread * along.norm()}, {at[c].x(), at[c].y(), top});
    }
    set(3, -Eigen::Vector3d::UnitZ(), {0.0, 0.0, top});
    set(4, -normal, at[0]);
    return planes;
}

} // namespace

void find_umbras(const Casters& casters, const Caster& caster, std::vector<UmbraBlock>& out) {
    out.clear();
    if (!casters.directional()) {
        return;
    }
    const std::span large(caster.tree->large, caster.tree->large_count);
    out.reserve(divide_up(large.size(), lanes));
    const double spread = casters.sight_from(caster.centre).tangent;
    Eigen::Index lane = lanes;
    for (const std::uint32_t triangle : large) {
        const std::optional<Planes> planes = umbra_of(caster, triangle, spread);
        if (!planes) {
            continue;
        }
        using Block = Eigen::Array<float, lanes, 4 * umbra_planes>;
        if (lane == lanes) {
            Block::Map(out.emplace_back().plane[0][0]).fill(std::nanf(""));
            lane = 0;
        }
        Block::Map(out.back().plane[0][0]).row(lane++) =
            planes->reshaped().transpose().cast<float>();
    }
}

} // namespace shadowvol::detail::penumbra
