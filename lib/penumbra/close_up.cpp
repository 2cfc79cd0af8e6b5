#include "penumbra/close_up.hpp"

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

/// Floats would lose the line of a long edge that passes close by, so only its middle is added.
void add_clipped(const Eigen::Vector3d& from, const Eigen::Vector3d& to, int layers,
                 const Pyramid& pyramid, SeenEdges& seen) {
    const auto inside = [&](const Eigen::Vector3d& end) -> Eigen::Array4d {
        const Eigen::Vector3d at = pyramid.axes * end;
        return 1.5 * pyramid.tangent * at.z() + Eigen::Array4d(at.x(), -at.x(), at.y(), -at.y());
    };
    const std::array<Eigen::Array4d, 2> depths{inside(from), inside(to)};
    if (depths[0].max(depths[1]).minCoeff() <= 0.0) {
        return;
    }
    // How much of it is outside, at either end.
    const Eigen::Array4d rates = 1.0 / (depths[0] - depths[1]).abs().max(1e-300);
    const std::array cuts{(-depths[0].min(0.0) * rates).maxCoeff(),
                          (-depths[1].min(0.0) * rates).maxCoeff()};
    if (cuts[0] + cuts[1] < 1.0) {
        add_edge(from + cuts[0] * (to - from), to - cuts[1] * (to - from), seen, layers);
    }
}

} // namespace

Footing footing_at(const Caster& caster, const Landing& landing, const Eigen::Vector3d& point,
                   const Eigen::Vector3d& up) {
    const auto corner = [&](int c) {
        const auto& rows = caster.tree->clusters[landing.place / lanes].corner[c];
        const std::size_t lane = landing.place % lanes;
        return Eigen::Vector3d(rows[0][lane], rows[1][lane], rows[2][lane]);
    };
    const Eigen::Vector3d ab = corner(1) - corner(0);
    const Eigen::Vector3d ac = corner(2) - corner(0);
    const Eigen::Vector3d normal = ab.cross(ac);
    const Eigen::Vector3d turned = caster.to_mesh.transpose() * normal;
    const double scale = 1.0 / turned.norm();
    // Rounding tilts a plane, and more so the thinner its triangle is.
    const double size = std::max(ab.lpNorm<1>(), ac.lpNorm<1>());
    return {.height = landing.height,
            .normal = turned * std::copysign(scale, normal.dot(up)),
            .clearance =
                std::min(0x1p-44 * (size + point.lpNorm<1>()) * size * size * scale, caster.lift)};
}

std::array<std::uint32_t, 2> triangles_at(const Outline& outline, std::uint32_t edge) {
    const EdgeBlock& block = outline.blocks[edge / lanes];
    const std::uint32_t own = block.sides[edge % lanes] >> side_triangle_shift;
    const std::uint32_t pair = block.marks[edge % lanes] / mark_faces;
    const std::int32_t far = pair == 0 ? 0 : outline.faces[pair - 1].triangle[1];
    return {own, far == 0 ? own : static_cast<std::uint32_t>(std::abs(far) - 1)};
}

[[gnu::flatten]] void add_close_edge(const Caster& caster, const Outline& outline,
                                     std::uint32_t edge, const Eigen::Vector3d& eye,
                                     const Pyramid& pyramid, SeenEdges& seen) {
    const EdgeBlock& block = outline.blocks[edge / lanes];
    const std::size_t lane = edge % lanes;
    int layers = static_cast<int>(block.marks[lane] % mark_faces) - mark_layers;
    const Corners own = corners_from(caster, block.sides[lane] >> side_triangle_shift, eye);
    if (const std::uint32_t pair = block.marks[lane] / mark_faces; pair != 0) {
        const auto [near, far] = outline.faces[pair - 1].triangle;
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
    const std::array<Eigen::Vector3d, 2> ends{caster.from_mesh * own[first],
                                              caster.from_mesh * own[(first + 1) % 3]};
    add_clipped(ends[layers < 0 ? 1 : 0], ends[layers < 0 ? 0 : 1], std::abs(layers), pyramid,
                seen);
}

void add_touching(const Caster& caster, std::uint32_t triangle, const Eigen::Vector3d& eye,
                  const Pyramid& pyramid, SeenEdges& seen) {
    Corners corners = corners_from(caster, triangle, eye);
    const int side = side_of(caster, corners);
    if (side == 0) {
        return;
    }
    if (side < 0) {
        std::swap(corners[0], corners[1]);
    }
    std::array<Eigen::Vector3d, 4> clipped;
    std::size_t size = 0;
    for (std::size_t c = 0; c < 3; ++c) {
        const Eigen::Vector3d a = caster.from_mesh * corners[c];
        const Eigen::Vector3d b = caster.from_mesh * corners[(c + 1) % 3];
        const double a_past = pyramid.axes.row(2).dot(a) - pyramid.depth;
        const double b_past = pyramid.axes.row(2).dot(b) - pyramid.depth;
        if (a_past < 0.0) {
            clipped[size++] = a;
        }
        if ((a_past < 0.0) != (b_past < 0.0)) {
            clipped[size++] = (b * a_past - a * b_past) / (a_past - b_past);
        }
    }
    // At half the distance it looks the same, and is clearly in front of the disc.
    for (std::size_t c = 0; c < size; ++c) {
        add_clipped(0.5 * clipped[c], 0.5 * clipped[(c + 1) % size], 1, pyramid, seen);
    }
}

} // namespace shadowvol::detail::penumbra
