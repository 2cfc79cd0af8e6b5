#include "penumbra/skyline.hpp"

#include "penumbra/casters.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// A relief and the sun's rays, among the mesh's points. Places are measured from its centre.
struct Landscape {
    Landscape(const Casters& casters, const Caster& given)
        : caster(given), relief(given.tree->relief), sun(given.to_mesh.col(2)),
          stretch(std::sqrt(
              (given.to_mesh.transpose() * given.to_mesh).cwiseAbs().rowwise().sum().maxCoeff())),
          spread(stretch * casters.sight_from(given.centre).tangent),
          up(Eigen::Vector3d::Unit(relief.up) * (sun[relief.up] < 0.0 ? -1.0 : 1.0)),
          rise(sun.dot(up)), run((sun - rise * up).norm()), ahead((sun - rise * up) / run),
          climb((rise + spread * std::hypot(1.0, relief.slope)) / run) {}

    /// The form `way` . p + `offset`, for a p that is given in light space.
    [[nodiscard]] Eigen::Vector4f form(const Eigen::Vector3d& way, double offset) const {
        return (Eigen::Vector4d() << caster.to_mesh.transpose() * way, offset)
            .finished()
            .cast<float>();
    }

    /// The same, scaled so that a small move changes it by no more than its size.
    [[nodiscard]] Eigen::Vector4f plane(const Eigen::Vector3d& way, double offset) const {
        const double size = std::max((caster.to_mesh.transpose() * way).lpNorm<1>(), 1e-300);
        return form(way / size, offset / size);
    }

    const Caster& caster;
    const Relief& relief;
    Eigen::Vector3d sun;
    double stretch; ///< No unit of light space is longer.
    double spread;  ///< Every ray is within this of `sun`.
    Eigen::Vector3d up;
    double rise, run; ///< The parts of `sun` along `up`, and along `ahead`.
    Eigen::Vector3d ahead;
    double climb; ///< Where a line this steep is under the ground, so is every ray from its start.
};

/// One of a relief's four sides.
struct Side {
    Side(const Landscape& land, int number)
        : out(Eigen::Vector3d::Unit((land.relief.up + 1 + number / 2) % 3) *
              (number % 2 == 0 ? -1.0 : 1.0)) {
        const Eigen::AlignedBox3d bounds = land.caster.mesh->bounds.cast<double>();
        reach = out.dot((number % 2 == 0 ? bounds.min() : bounds.max()) - land.caster.mesh_centre);
        top = (land.up.sum() > 0.0 ? land.relief.high[number] : -land.relief.low[number]) -
              land.up.dot(land.caster.mesh_centre);
    }

    Eigen::Vector3d out;
    double reach;
    double top; ///< No part of its border is higher.
};

/// Whether a relief has an onlooker, who is not under it.
bool is_overlooked(const RayKernels& rays, const Landscape& land) {
    const Caster& caster = land.caster;
    if (caster.onlooker.w() == 0.0) {
        return !caster.onlooker.isZero(0.0);
    }
    const Eigen::Vector3d up = caster.from_mesh * land.up;
    // An eye that may be on the ground is taken to be under it.
    const auto [source, start] =
        caster.ray(caster.onlooker.hnormalized(), Eigen::Vector3d::Zero(), up,
                   std::numeric_limits<double>::infinity(), {.up = -up.normalized().cast<float>()});
    std::uint32_t no_hint = 0;
    return !rays.blocked(*caster.tree, source, start, no_hint);
}

/// A point must be within each side, and its rays must be over the ground somewhere. They are if
/// they leave over the border. They also are if its line of sight does, or ends over the ground.
void set_fences(const Landscape& land, bool overlooked, SkylineTable& table) {
    const Caster& caster = land.caster;
    const double weight = overlooked ? caster.onlooker.w() : 0.0;
    const Eigen::Vector3d goal =
        overlooked ? caster.to_mesh * (caster.onlooker.head<3>() - caster.centre * weight)
                   : land.sun;
    const double spread = overlooked ? 0.0 : land.spread;
    for (int number = 0; number < 4; ++number) {
        const auto [out, reach, top] = Side(land, number);
        // The goal, from the top of this side.
        const double beyond = out.dot(goal) + spread - reach * weight;
        const double above = land.up.dot(goal) - spread - top * weight;
        const bool may_leave = beyond >= -caster.lift * land.stretch * weight;
        Eigen::Vector4f::Map(table.fence[number][0]) = land.plane(-out, reach);
        Eigen::Vector4f::Map(table.fence[number][1]) =
            may_leave ? land.plane(beyond * land.up - above * out, above * reach - beyond * top)
                      : land.plane(-out, reach);
    }
}

/// Sets all but the fences and the heights. Returns how far a ray may pass from the point of a
/// ridge that it was compared with.
double lay_out(const Landscape& land, SkylineTable& table) {
    // A column is about a third of a triangle wide, and the table has a cell to four triangles.
    const std::size_t triangles = land.caster.mesh->edge_set.triangles().size() / 3;
    const double root = std::sqrt(static_cast<double>(triangles));
    table.columns = 2 + static_cast<std::int32_t>(2.0 * root);
    table.rows = 2 + static_cast<std::int32_t>(root / 8.0);
    const Eigen::Vector3d across = land.up.cross(land.ahead);
    const double breadth = 2.0 * across.cwiseAbs().dot(land.caster.mesh_half);
    const double length = 2.0 * land.ahead.cwiseAbs().dot(land.caster.mesh_half);
    const double column = breadth / (table.columns - 1);
    const double row = length / (table.rows - 1);
    Eigen::Vector4f::Map(table.column) = land.form(across / column, 0.5 * breadth / column);
    Eigen::Vector4f::Map(table.row) = land.form(land.ahead / row, 0.5 * length / row);
    Eigen::Vector4f::Map(table.height) = land.form(land.up - land.climb * land.ahead, 0.0);
    table.step = static_cast<float>(land.relief.slope * column);
    table.rate = static_cast<float>(land.stretch * (1.0 + 3.0 * land.relief.slope));
    return column + land.spread * length / land.run;
}

/// Notes an edge's heights in the last row that is wholly behind it. An end is its column, its row
/// and its height.
void add_ridge(const Eigen::Vector4f& from, const Eigen::Vector4f& to,
               Eigen::Map<Eigen::ArrayXXf>& heights) {
    const auto whole = [](float place, Eigen::Index cells) {
        return static_cast<Eigen::Index>(std::clamp(place, 0.0F, static_cast<float>(cells - 1)));
    };
    const Eigen::Index row = whole(std::min(from[1], to[1]), heights.cols()) - 1;
    const Eigen::Index first = whole(std::min(from[0], to[0]), heights.rows()) + 1;
    // Any part of an edge will do, and this bounds the time for a mesh of long slivers.
    const Eigen::Index last = std::min(whole(std::max(from[0], to[0]), heights.rows()), first + 63);
    const float slope = (to[2] - from[2]) / (to[0] - from[0]);
    for (Eigen::Index column = first; column <= last && row >= 0; ++column) {
        float& height = heights(column, row);
        height = std::max(height, from[2] + (static_cast<float>(column) - from[0]) * slope);
    }
}

} // namespace

void Skyline::build(const RayKernels& rays, const Casters& casters, const Caster& caster,
                    std::span<const LooseEdge> edges) {
    found_ = false;
    if (!casters.directional() || !(caster.tree->relief.slope > 0.0F)) {
        return;
    }
    const Landscape land(casters, caster);
    if (!(land.rise > land.spread && land.climb < land.relief.slope)) {
        return;
    }
    const double aside = lay_out(land, table_);
    set_fences(land, is_overlooked(rays, land), table_);

    // A ray may pass beside a ridge that is near the border.
    Eigen::Matrix4f to_inland;
    for (int number = 0; number < 4; ++number) {
        const Side side(land, number);
        to_inland.row(number) = land.form(-side.out, side.reach - aside);
    }
    Eigen::Matrix4f to_table = Eigen::Matrix4f::Zero();
    to_table.row(0) = Eigen::Vector4f(table_.column);
    to_table.row(1) = Eigen::Vector4f(table_.row);
    to_table.row(2) = Eigen::Vector4f(table_.height);

    heights_.assign(static_cast<std::size_t>(table_.columns) * table_.rows,
                    -std::numeric_limits<float>::infinity());
    auto heights = Eigen::ArrayXXf::Map(heights_.data(), table_.columns, table_.rows);
    for (const LooseEdge& edge : edges) {
        const Eigen::Vector4f from(edge.from[0], edge.from[1], edge.from[2], 1.0F);
        const Eigen::Vector4f to(edge.to[0], edge.to[1], edge.to[2], 1.0F);
        if ((to_inland * from).cwiseMin(to_inland * to).minCoeff() > 0.0F) {
            add_ridge(to_table * from, to_table * to, heights);
        }
    }
    for (Eigen::Index row = table_.rows - 1; row > 0; --row) {
        heights.col(row - 1) = heights.col(row - 1).max(heights.col(row));
    }
    table_.heights = heights_.data();
    found_ = true;
}

} // namespace shadowvol::detail::penumbra
