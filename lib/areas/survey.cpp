#include "areas/survey.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {

void add_screens(Setting& setting, const Caster& caster) {
    const Body& body = *caster.body;
    const Body& receiver = *setting.body;
    const Surface& surface = body.surface();
    // Only a face that is much larger than the receiver's is likely to hide many.
    const double scale = std::abs(receiver.determinant / body.determinant);
    const double least =
        32.0 * receiver.surface().median_area * (scale == 1.0 ? 1.0 : std::cbrt(scale * scale));
    for (const std::uint32_t face : surface.largest) {
        if (surface.faces[face].area < least) {
            break;
        }
        if (surface.faces[face].closed && body.facing[face] != 1) {
            continue;
        }
        Box box;
        std::array<Vec3, 3> corners;
        for (std::size_t i = 0; i < 3; ++i) {
            const Float4 spot = body.spot(setting.space, surface.corner(face, i));
            box.extend({spot, spot});
            corners[i] = caster.relation.to_receiver(surface.corner(face, i));
        }
        box = setting.as_received(body, setting.space.hull(box, body.base[3]));
        if (!box.meets(receiver.box)) {
            continue;
        }
        if (auto screen =
                Screen::make(corners, receiver.light, receiver.blur, receiver.surface().reach)) {
            screen->box = box;
            setting.screens.push_back(*screen);
        }
    }
}

void survey(Setting& setting, std::uint32_t first, std::uint32_t end) {
    const Body& body = *setting.body;
    const Surface& surface = body.surface();
    const std::uint8_t* enclosed = body.prepared->receptor->enclosed.data();
    const std::int8_t* given = body.facing.data();
    std::int8_t* facing = setting.facing.data();
    const bool seen_within = setting.seen_within;
    for (std::size_t face = first; face < end; ++face) {
        const bool shut_in = ((given[face] == -1) & (enclosed[face] != 0) & !seen_within) != 0;
        facing[face] = shut_in ? std::int8_t{0} : given[face];
    }
    std::array<std::uint32_t, survey_run> open;
    std::size_t count = 0;
    for (std::uint32_t face = first; face < end; ++face) {
        open[count] = face;
        count += facing[face] != 0 ? 1 : 0;
    }

    const Float4* spots = setting.spots.data();
    Box* boxes = setting.face_boxes.data();
    Box all;
    for (const std::uint32_t face : std::span(open).first(count)) {
        const auto [a, b, c] = surface.faces[face].corners;
        boxes[face] = body.around(setting.space, {lesser(lesser(spots[a], spots[b]), spots[c]),
                                                  greater(greater(spots[a], spots[b]), spots[c])});
        all.extend(boxes[face]);
    }

    for (const Screen& screen : setting.screens) {
        const Box shadow = screen.box;
        if (!shadow.meets(all)) {
            continue;
        }
        std::array<std::uint32_t, survey_run> within;
        std::size_t tried = 0;
        for (std::uint32_t i = 0; i < count; ++i) {
            within[tried] = i;
            tried += shadow.holds(boxes[open[i]]) ? 1 : 0;
        }
        while (tried > 0) {
            std::uint32_t& face = open[within[--tried]];
            if (screen.hides(surface, face)) {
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
