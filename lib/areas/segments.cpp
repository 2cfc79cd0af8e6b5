#include "areas/segments.hpp"

namespace shadowvol::detail::areas {

BarycentricMap::BarycentricMap(const AreaMesh& mesh, std::uint32_t face)
    : origin(mesh.corner(face, 0)), normal(mesh.planes[face].normal) {
    const double area = mesh.faces[face].area;
    const double scale = area > 0.0 ? 0.5 / (area * (1.0 - rim_x - rim_y - rim_far)) : 0.0;
    along_x = scale * (mesh.corner(face, 2) - origin).cross(normal);
    along_y = scale * normal.cross(mesh.corner(face, 1) - origin);
}

unsigned add_segment(Homogeneous a, Homogeneous b, int weight, const EdgeSamples& samples,
                     std::vector<Segment>& segments) {
    if (!(overlap(thick_line_through(a, b)) > 0.0)) {
        return 0;
    }
    unsigned spoiled = 0;
    for (unsigned i = 0; i < 3; ++i) {
        spoiled |= spoils(a, b, samples[i]) ? 1U << i : 0;
    }
    if (trim(a, b) > 0.0) {
        segments.push_back({{a.x / a.w, a.y / a.w}, {b.x / b.w, b.y / b.w}, weight});
    }
    return spoiled;
}

} // namespace shadowvol::detail::areas
