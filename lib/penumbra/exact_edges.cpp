#include "penumbra/exact_edges.hpp"

#include "support/bits.hpp"
#include "support/prefetch.hpp"

namespace shadowvol::detail::penumbra {
namespace {

using Corners = std::array<Eigen::Vector3d, 3>;

Corners corners_from(const Caster& caster, std::size_t triangle, const Eigen::Vector3d& eye) {
    const auto corner = [&](std::size_t c) -> Eigen::Vector3d {
        return caster.mesh->points[caster.triangles[3 * triangle + c]].cast<double>() - eye;
    };
    return {corner(0), corner(1), corner(2)};
}

/// 1 if the eye sees a triangle to the left of its edges, -1 if to the right, and 0 if edge on.
int side_of(const Caster& caster, const Corners& corners) {
    const auto& [a, b, c] = corners;
    const double volume = a.dot((b - a).cross(c - a));
    const int sign = static_cast<int>(volume > 0.0) - static_cast<int>(volume < 0.0);
    return caster.mirrored ? -sign : sign;
}

/// The numbers of the one or two triangles that add_exact_edge() reads.
std::array<std::uint32_t, 2> triangles_at(const DiscSilhouette& silhouette, std::uint32_t edge) {
    const EdgeBlock& block = silhouette.blocks[edge / lanes];
    const std::uint32_t own = block.sides[edge % lanes] >> side_triangle_shift;
    const std::uint32_t pair = block.marks[edge % lanes] / mark_faces;
    const std::int32_t far = pair == 0 ? 0 : silhouette.faces[pair - 1].triangle[1];
    return {own, far == 0 ? own : static_cast<std::uint32_t>(std::abs(far) - 1)};
}

/// Adds one of a silhouette's edges, if it is on the silhouette from `eye` and in the pyramid. The
/// eye is among the mesh's points, and `edge` counts the lanes of the blocks.
[[gnu::flatten]] void add_exact_edge(const Caster& caster, const DiscSilhouette& silhouette,
                                     std::uint32_t edge, const Eigen::Vector3d& eye,
                                     const Pyramid& pyramid, SeenEdges& seen) {
    const EdgeBlock& block = silhouette.blocks[edge / lanes];
    const std::size_t lane = edge % lanes;
    int layers = static_cast<int>(block.marks[lane] % mark_faces) - mark_layers;
    const Corners own = corners_from(caster, block.sides[lane] >> side_triangle_shift, eye);
    if (const std::uint32_t pair = block.marks[lane] / mark_faces; pair != 0) {
        const auto [near, far] = silhouette.faces[pair - 1].triangle;
        layers += near != 0 ? side_of(caster, own) : 0;
        if (far != 0) {
            const int side = side_of(caster, corners_from(caster, std::abs(far) - 1, eye));
            layers += far < 0 ? -side : side;
        }
    }
    if (layers == 0) {
        return;
    }
    const std::uint32_t first = block.sides[lane] >> side_corner_shift & 3U;
    add_clipped(caster.from_mesh * own[first], caster.from_mesh * own[(first + 1) % 3], layers,
                pyramid, seen);
}

/// Calls visit(run, edge) for each candidate that may shade any of some points.
template <class Visit>
void for_each_over(const CandidateList& list, std::uint64_t points, const Visit& visit) {
    const auto low = static_cast<std::int32_t>(points);
    const auto high = static_cast<std::int32_t>(points >> 32U);
    for (const Candidates& edges : std::span(list.blocks, divide_up(list.count, lanes))) {
        std::uint32_t found = 0;
        for (std::uint32_t lane = 0; lane < lanes; ++lane) {
            const std::int32_t shaded =
                (edges.points[0][lane] & low) | (edges.points[1][lane] & high);
            found |= static_cast<std::uint32_t>(shaded != 0) << lane;
        }
        for_each_bit(found, [&](std::size_t lane) { visit(edges.run[lane], edges.edge[lane]); });
    }
}

} // namespace

// Each corner is two cache misses away, so all the triangles are asked for before any of their
// points.
void fetch_exact_edges(const Gathered& gathered, std::uint64_t points) {
    struct Triangle {
        const Vector3f* points;
        const std::uint32_t* corners;
    };
    std::array<Triangle, 128> wanted; // NOLINT(*-member-init)
    std::size_t count = 0;
    for_each_over(gathered.list, points, [&](std::uint32_t run, std::uint32_t edge) {
        const BeamCaster& met = gathered.met[run];
        for (const std::size_t number : triangles_at(*met.silhouette, edge)) {
            Triangle& triangle = wanted[count++ % wanted.size()];
            triangle = {met.caster->mesh->points.data(), met.caster->triangles + 3 * number};
            prefetch(triangle.corners);
        }
    });
    for (const Triangle& triangle : std::span(wanted).first(std::min(count, wanted.size()))) {
        for (std::size_t c = 0; c < 3; ++c) {
            prefetch(triangle.points + triangle.corners[c]);
        }
    }
}

void add_exact_edges(const Gathered& gathered, const ShadingPoint& point, SeenEdges& seen) {
    const Pyramid pyramid(*gathered.space, point.cone);
    const BeamCaster* met = nullptr;
    Eigen::Vector3d eye = Eigen::Vector3d::Zero();
    for_each_over(gathered.list, std::uint64_t{1} << point.number,
                  [&](std::uint32_t run, std::uint32_t edge) {
                      if (&gathered.met[run] != met) {
                          met = &gathered.met[run];
                          eye = met->eye_at(point.position);
                      }
                      add_exact_edge(*met->caster, *met->silhouette, edge, eye, pyramid, seen);
                  });
}

void add_clipped(const Eigen::Vector3d& from, const Eigen::Vector3d& to, int layers,
                 const Pyramid& pyramid, SeenEdges& seen) {
    constexpr double margin = 1.5; // So that no cut end comes near the disc's rim.
    const auto inside = [&](const Eigen::Vector3d& end) -> Eigen::Array4d {
        const Eigen::Vector3d at = pyramid.axes * end;
        return margin * pyramid.tangent * at.z() + Eigen::Array4d(at.x(), -at.x(), at.y(), -at.y());
    };
    const std::array<Eigen::Array4d, 2> depths{inside(from), inside(to)};
    if (depths[0].max(depths[1]).minCoeff() <= 0.0) {
        return;
    }
    // How much of it is outside, at either end.
    const Eigen::Array4d rates =
        1.0 / (depths[0] - depths[1]).abs().max(std::numeric_limits<double>::min());
    const std::array cuts{(-depths[0].min(0.0) * rates).maxCoeff(),
                          (-depths[1].min(0.0) * rates).maxCoeff()};
    if (cuts[0] + cuts[1] < 1.0) {
        const std::array<Eigen::Vector3d, 2> ends{from + cuts[0] * (to - from),
                                                  to - cuts[1] * (to - from)};
        add_edge(ends[layers < 0 ? 1 : 0], ends[layers < 0 ? 0 : 1], seen, std::abs(layers));
    }
}

} // namespace shadowvol::detail::penumbra
