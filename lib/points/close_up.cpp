#include "points/close_up.hpp"

namespace shadowvol::detail::points {

std::optional<Footing> find_footing(const RayKernels& kernels, const Caster& caster,
                                    const Eigen::Vector3d& point, const Eigen::Vector3d& up,
                                    double above, double below) {
    const auto [source, start] = caster.ray(point, up * above, -up, below, {});
    Pierced pierced; // NOLINT(*-member-init)
    kernels.pierce(*caster.tree, source, start, pierced);
    const Eigen::Vector3d from = caster.in_mesh(point);
    const Eigen::Vector3d way = caster.to_mesh * up;
    std::optional<Footing> top;
    for (const std::uint32_t place : std::span(pierced.places, pierced.count)) {
        const auto corner = [&](int c) {
            const auto& rows = caster.tree->clusters[place / lanes].corner[c];
            return Eigen::Vector3d(rows[0][place % lanes], rows[1][place % lanes],
                                   rows[2][place % lanes]);
        };
        const Eigen::Vector3d ab = corner(1) - corner(0);
        const Eigen::Vector3d ac = corner(2) - corner(0);
        const Eigen::Vector3d normal = ab.cross(ac);
        const double rate = normal.dot(way);
        const double height = normal.dot(corner(0) - from) / rate;
        if (!(height <= above && height >= (top ? top->height : -below))) {
            continue;
        }
        const Eigen::Vector3d turned = caster.to_mesh.transpose() * normal;
        const double scale = 1.0 / turned.norm();
        // Rounding tilts a plane, and more so the thinner its triangle is.
        const double size = std::max(ab.lpNorm<1>(), ac.lpNorm<1>());
        const double spread = size * size * scale;
        top = {.height = height,
               .normal = turned * std::copysign(scale, rate),
               .doubt = std::min(0x1p-22 * size * spread, caster.lift),
               .clearance = std::min(0x1p-44 * (size + from.lpNorm<1>()) * spread, caster.lift)};
    }
    return top;
}

void add_close_edge(const Caster& caster, const Outline& outline, std::uint32_t edge,
                    const Eigen::Vector3d& eye, const Pyramid& pyramid, SeenEdges& seen) {
    const Vector3f* points = caster.mesh->points.data();
    const auto corner = [&](std::size_t triangle, std::size_t c) -> Eigen::Vector3d {
        return points[caster.triangles[3 * triangle + c]].cast<double>() - eye;
    };
    const EdgeBlock& block = outline.blocks[edge / lanes];
    const std::size_t lane = edge % lanes;
    int layers = block.layers[lane]; // NOLINT(bugprone-signed-char-misuse)
    if (block.faces[lane] != 0) {
        for (const std::int32_t face : outline.faces[block.faces[lane] - 1].triangle) {
            if (face != 0) {
                const auto t = static_cast<std::size_t>(std::abs(face) - 1);
                const Eigen::Vector3d a = corner(t, 0);
                const double side = a.dot((corner(t, 1) - a).cross(corner(t, 2) - a));
                const int sign = static_cast<int>(side > 0.0) - static_cast<int>(side < 0.0);
                layers += (face < 0) == caster.mirrored ? sign : -sign;
            }
        }
    }
    if (layers == 0) {
        return;
    }
    const std::uint32_t own = block.sides[lane] >> side_triangle_shift;
    const std::uint32_t first = block.sides[lane] >> side_corner_shift & 3U;
    std::array<Eigen::Vector3d, 2> ends{caster.from_mesh * corner(own, first),
                                        caster.from_mesh * corner(own, (first + 1) % 3)};
    // Floats would lose the line of a long edge that passes close by, so only its middle is kept.
    const auto inside = [&](const Eigen::Vector3d& end) -> Eigen::Array4d {
        const Eigen::Vector3d at = pyramid.axes * end;
        return 1.5 * pyramid.tangent * at.z() + Eigen::Array4d(at.x(), -at.x(), at.y(), -at.y());
    };
    const std::array<Eigen::Array4d, 2> depths{inside(ends[0]), inside(ends[1])};
    if (depths[0].max(depths[1]).minCoeff() <= 0.0) {
        return;
    }
    // How much of it is outside, at either end.
    const Eigen::Array4d rates = 1.0 / (depths[0] - depths[1]).abs().max(1e-300);
    const std::array cuts{(-depths[0].min(0.0) * rates).maxCoeff(),
                          (-depths[1].min(0.0) * rates).maxCoeff()};
    if (cuts[0] + cuts[1] < 1.0) {
        const Eigen::Vector3d along = ends[1] - ends[0];
        ends = {ends[0] + cuts[0] * along, ends[1] - cuts[1] * along};
        add_edge(ends[layers < 0 ? 1 : 0], ends[layers < 0 ? 0 : 1], seen, std::abs(layers));
    }
}

} // namespace shadowvol::detail::points
