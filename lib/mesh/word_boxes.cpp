#include "mesh/build_steps.hpp"
#include "mesh/plane_box.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {

void build_word_boxes(MeshData& mesh) {
    std::vector<PlaneBox> boxes(divide_up(mesh.triangle_count(), facing_word_bits));
    // The padding after the last triangle is included: it keeps those bits clear.
    for (std::size_t t = 0; t < boxes.size() * facing_word_bits; ++t) {
        boxes[t / facing_word_bits].extend(unit_plane(plane_of(mesh.rest, t)));
    }
    mesh.word_boxes.reserve(divide_up(boxes.size(), lanes));
    add_nodes(boxes, mesh.word_boxes);
}

} // namespace shadowvol::detail
