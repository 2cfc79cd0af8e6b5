#include "areas/incidence.hpp"

#include "areas/lamp_integral.hpp"
#include "support/assert.hpp"

namespace shadowvol::detail::areas {

Exposure expose(const Receiver& receiver, std::uint32_t face, const Subtriangle& part,
                const Vec3& shift, std::span<const Segment> segments, int base,
                CellScratch& scratch) {
    if (segments.empty() && base > 0) {
        return {};
    }
    const auto whole = [&] {
        return CountedPolygon{face_corners, inner_sample, base + count_at(segments, inner_sample)};
    };
    if (!receiver.lighting->space.directional()) {
        LampIntegral integral(receiver, face, shift, scratch.polygons);
        for_each_lit_cell(segments, whole(), scratch, [&](const Polygon2& cell) {
            std::ranges::transform(scratch.polygons[cell], scratch.polygons[cell].begin(),
                                   std::cref(part));
            integral.add(cell);
        });
        return integral.sum();
    }

    SHADOWVOL_ASSERT(part.scale == 1.0);
    Moments lit = whole_face;
    if (!segments.empty() &&
        !receiver.kernels.areas->trace(segments.data(), segments.size(), base, lit)) {
        lit = {};
        for_each_lit_cell(segments, whole(), scratch, [&](const Polygon2& cell) {
            add_to(lit, moments_of(scratch.polygons[cell]), 1.0);
        });
    }
    return under_sun(*receiver.instance, face, receiver.instance->light_at(shift), lit);
}

} // namespace shadowvol::detail::areas
