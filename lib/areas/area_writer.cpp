#include "areas/area_writer.hpp"

#include "support/prefetch.hpp"

namespace shadowvol::detail::areas {
namespace {

void add_sides(LitSides& sum, const LitSides& other) {
    sum.front_lit_area += other.front_lit_area;
    sum.back_lit_area += other.back_lit_area;
    sum.front_projected_area += other.front_projected_area;
    sum.back_projected_area += other.back_projected_area;
}

} // namespace

void AreaSum::add(const AreaSum& other) {
    area += other.area;
    lit += other.lit;
    projected += other.projected;
    lit_moment += other.lit_moment;
    projected_moment += other.projected_moment;
    add_sides(sides, other.sides);
}

LitArea AreaSum::in_world(const LitInstance& instance) const {
    LitArea result{.area = area, .lit_area = lit, .projected_area = projected};
    if (lit > 0.0) {
        result.lit_centroid = instance.to_world(lit_moment / lit);
    }
    if (projected > 0.0) {
        result.projected_centroid = instance.to_world(projected_moment / projected);
    }
    return result;
}

AreaWriter::AreaWriter(const LitInstance& instance, FaceRange range, const TriangleResults& results)
    : instance_(instance), results_(results) {
    const Facet* faces = instance.mesh->faces.data();
    double total = 0.0;
    for (std::uint32_t face = range.first; face < range.end; ++face) {
        const std::uint32_t ahead = faces[std::min(face + 16, range.end - 1)].source;
        prefetch(&results.areas[ahead]);
        prefetch(&results.sides[ahead]);
        const double area = faces[face].area * instance.volume * normal_stretch(instance, face);
        results.areas[faces[face].source] = {.area = area};
        results.sides[faces[face].source] = {};
        total += area;
    }
    sum_.area = total;
}

void AreaWriter::record(std::uint32_t face, const Exposure& exposure) {
    const Moments& lit = exposure.lit;
    const Moments& projected = exposure.projected;
    if (!(lit.sum > 0.0)) {
        return;
    }
    const AreaMesh& mesh = *instance_.mesh;
    const Facet& facet = mesh.faces[face];
    LitArea& result = results_.areas[facet.source];
    result.lit_area = std::min(lit.sum, 1.0) * result.area;
    result.projected_area = std::min(projected.sum * result.area, result.lit_area);
    Vec3 centroid = mesh.point_at(face, {lit.x / lit.sum, lit.y / lit.sum});
    result.lit_centroid = instance_.to_world(centroid);
    sum_.lit += result.lit_area;
    sum_.lit_moment += result.lit_area * centroid;
    if (exposure.is_even) {
        result.projected_centroid = result.lit_centroid;
    } else if (projected.sum > 0.0) {
        centroid = mesh.point_at(face, {projected.x / projected.sum, projected.y / projected.sum});
        result.projected_centroid = instance_.to_world(centroid);
    }
    sum_.projected += result.projected_area;
    sum_.projected_moment += result.projected_area * centroid;

    const auto split = [&](double area, double whole, double behind, double& front, double& back) {
        const double part = behind > 0.0 ? (behind < whole ? area * (behind / whole) : area) : 0.0;
        back = facet.reversed ? area - part : part;
        front = facet.reversed ? part : area - part;
    };
    LitSides& sides = results_.sides[facet.source];
    split(result.lit_area, lit.sum, exposure.lit_behind, sides.front_lit_area, sides.back_lit_area);
    split(result.projected_area, projected.sum, exposure.projected_behind,
          sides.front_projected_area, sides.back_projected_area);
    add_sides(sum_.sides, sides);
}

} // namespace shadowvol::detail::areas
