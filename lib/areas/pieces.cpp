#include "areas/pieces.hpp"

#include "areas/lattice.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A smaller piece is a crack between two steps that only rounding has parted.
constexpr double least_piece = 1e-10;

/// A triangle as a quadrilateral. A sliver's samples then each have a place of their own along it.
std::array<Point2, 4> from_sharpest_corner(const LitSlice& lit, const std::array<Point2, 3>& p) {
    const auto opposite = [&](std::size_t i) {
        const auto at = [&](std::size_t c) {
            return lit.receiver.mesh->point_at(lit.target.face, p[c % 3]);
        };
        return length(at(i + 1) - at(i + 2));
    };
    const std::size_t i = std::ranges::min(std::array{0U, 1U, 2U}, {}, opposite);
    return {p[i], p[(i + 1) % 3], p[(i + 2) % 3], p[i]};
}

} // namespace

std::pair<Point2, double> Piece::place(const Point2& at) const {
    const auto& [a, b, c, d] = corners;
    // Its width grows evenly from one end to the other. Equal steps of u then hold equal areas.
    const double near = share_of(a, b, d) + share_of(a, c, d);
    const double far = 2.0 * area - near;
    const double u = smoothstep(at.x);
    const double width = std::sqrt(near * near + u * (far * far - near * near));
    if (!(width > 0.0)) {
        return {a, 0.0};
    }
    const double along = u * (near + far) / (near + width);
    const double across = smoothstep(at.y);
    const Point2 left = mix(a, b, along);
    const Point2 right = mix(d, c, along);
    const Point2 start = mix(a, d, across);
    const Point2 end = mix(b, c, across);
    const double stretch =
        (end.x - start.x) * (right.y - left.y) - (end.y - start.y) * (right.x - left.x);
    return {mix(left, right, across), at.x * (1.0 - at.x) * at.y * (1.0 - at.y) * stretch / width};
}

void Pieces::find_steps(const LitSlice& lit, const SweptSlice& swept, SideShadows& shadows) {
    shadows.rebuild(lit, {});
    steps_.clear();
    for (const Segment& contact : shadows.project(swept.pole())) {
        steps_.push_back({contact.a, contact.b, 0});
    }
    const Homogeneous shear =
        shear_of(lit.locate_light(swept.pole()), lit.receiver.instance->light.w);
    for (const SweptEdge& edge : swept.edges()) {
        if (edge.penumbra >= sharp_penumbra) {
            continue;
        }
        Homogeneous a = cast(edge.ends[0], shear);
        Homogeneous b = cast(edge.ends[1], shear);
        if (!edge.falls) { // What ends just beside a sliver shades all its width: take the whole
                           // line.
            const Homogeneous line = thick_line_through(a, b).line;
            const double out = 2.0 / (std::abs(line.x) + std::abs(line.y));
            const double foot = -line.w / (line.x * line.x + line.y * line.y);
            a = {foot * line.x - out * line.y, foot * line.y + out * line.x, 1.0};
            b = {foot * line.x + out * line.y, foot * line.y - out * line.x, 1.0};
        }
        add_segment(a, b, 0, {}, steps_);
    }
}

void Pieces::add(const LitSlice& lit, const std::array<Point2, 4>& corners) {
    if (const auto [area, x, y] = moments_of(corners); area > least_piece) {
        pieces_.push_back(
            {corners, {x / area, y / area}, area, scrambled_shift(lit.part, pieces_.size())});
    }
}

std::span<const Piece> Pieces::split(const LitSlice& lit, const SweptSlice& swept,
                                     SideShadows& shadows, CellScratch& cells) {
    find_steps(lit, swept, shadows);
    pieces_.clear();
    for_each_lit_cell(steps_, {face_corners, inner_sample, 0}, cells, [&](const Polygon2& cell) {
        const std::span p = cells.polygons[cell];
        for (std::size_t i = 1; i + 1 < p.size(); i += 2) {
            add(lit, i + 2 < p.size() ? std::array{p[0], p[i], p[i + 1], p[i + 2]}
                                      : from_sharpest_corner(lit, {p[0], p[i], p[i + 1]}));
        }
    });
    std::ranges::sort(pieces_, {}, [](const Piece& p) { return std::pair(p.area, p.shift.x); });
    return pieces_;
}

} // namespace shadowvol::detail::areas
