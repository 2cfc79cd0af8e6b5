#include "areas/dark_faces.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {

void add_screens(Receiver& receiver, const Blocker& blocker) {
    const LitInstance& instance = *blocker.instance;
    const LitInstance& target = *receiver.instance;
    const AreaMesh& mesh = instance.mesh();
    // Only a face that is much larger than the receiver's is likely to hide many.
    const double scale = std::abs(target.determinant / instance.determinant);
    const double least =
        32.0 * target.mesh().median_area * (scale == 1.0 ? 1.0 : std::cbrt(scale * scale));
    for (const std::uint32_t face : mesh.largest) {
        if (mesh.faces[face].area < least) {
            break;
        }
        if (mesh.faces[face].closed && instance.facing[face] != 1) {
            continue;
        }
        CullBox box;
        std::array<Vec3, 3> corners;
        for (std::size_t i = 0; i < 3; ++i) {
            const Float4 to_cull_space =
                instance.to_cull_space(receiver.space, mesh.corner(face, i));
            box.extend({to_cull_space, to_cull_space});
            corners[i] = blocker.relation.to_receiver(mesh.corner(face, i));
        }
        box = receiver.as_received(instance, receiver.space.hull(box, instance.base[3]));
        if (!box.meets(target.box)) {
            continue;
        }
        if (auto screen = Screen::make(corners, target.light, target.blur, target.mesh().reach)) {
            screen->box = box;
            receiver.screens.push_back(*screen);
        }
    }
}

void drop_dark_faces(Receiver& receiver, std::uint32_t first, std::uint32_t end) {
    const LitInstance& instance = *receiver.instance;
    const AreaMesh& mesh = instance.mesh();
    const std::uint8_t* enclosed = instance.prepared->receiving->enclosed.data();
    const std::int8_t* given = instance.facing.data();
    std::int8_t* facing = receiver.facing.data();
    const bool seen_within = receiver.seen_within;
    for (std::size_t face = first; face < end; ++face) {
        const bool shut_in = ((given[face] == -1) & (enclosed[face] != 0) & !seen_within) != 0;
        facing[face] = shut_in ? std::int8_t{0} : given[face];
    }
    std::array<std::uint32_t, dark_run> open;
    std::size_t count = 0;
    for (std::uint32_t face = first; face < end; ++face) {
        open[count] = face;
        count += facing[face] != 0 ? 1 : 0;
    }

    const Float4* cull_points = receiver.cull_points.data();
    CullBox* boxes = receiver.face_boxes.data();
    CullBox all;
    for (const std::uint32_t face : std::span(open).first(count)) {
        const auto [a, b, c] = mesh.faces[face].corners;
        boxes[face] = instance.around(
            receiver.space, {lesser(lesser(cull_points[a], cull_points[b]), cull_points[c]),
                             greater(greater(cull_points[a], cull_points[b]), cull_points[c])});
        all.extend(boxes[face]);
    }

    for (const Screen& screen : receiver.screens) {
        const CullBox shadow = screen.box;
        if (!shadow.meets(all)) {
            continue;
        }
        std::array<std::uint32_t, dark_run> within;
        std::size_t tried = 0;
        for (std::uint32_t i = 0; i < count; ++i) {
            within[tried] = i;
            tried += shadow.holds(boxes[open[i]]) ? 1 : 0;
        }
        while (tried > 0) {
            std::uint32_t& face = open[within[--tried]];
            if (screen.hides(mesh, face)) {
                facing[face] = 0;
                face = open[--count];
            }
        }
        if (count == 0) {
            break;
        }
    }
}

} // namespace shadowvol::detail::areas
