#include "areas/shaded_face.hpp"

#include "areas/lamp_integral.hpp"
#include "areas/lit_bands.hpp"
#include "areas/oriented_bounds.hpp"
#include "support/assert.hpp"

namespace shadowvol::detail::areas {

double ShadedFace::offset(const Blocker& blocker, int side) const {
    auto link = std::ranges::lower_bound(rises, &blocker, std::greater(), &ContactLink::blocker);
    for (; link != rises.end() && (*link)->blocker == &blocker; ++link) {
        if ((*link)->contact->side == side) {
            return blocker.relation.offset + (*link)->contact->a.x;
        }
    }
    return blocker.relation.offset;
}

bool locate_edge(const Receiver& receiver, const ShadedFace& target, int side,
                 const SilhouetteEdge& edge, std::array<FacePoint, 2>& ends) {
    const BarycentricMap& map = receiver.receiving->maps[target.face];
    const double offset =
        target.rises.empty() ? edge.offset : target.offset(receiver.blockers[edge.blocker], side);
    const FacePoint a = map.locate(Vec3(edge.a), side, offset);
    const FacePoint b = map.locate(Vec3(edge.b), side, offset);
    if (a.height <= 0.0 && b.height <= 0.0) {
        return false;
    }
    ends = {a.height > 0.0 ? a : plane_crossing(a, b), b.height > 0.0 ? b : plane_crossing(b, a)};
    return true;
}

int count_by_ray(const Receiver& receiver, const ShadedFace& target, const Point2& at, int side,
                 const Vec3& shift) {
    const AreaMesh& mesh = *receiver.mesh;
    const Vec3 start = point_within_rim(mesh, target.face, at);
    const Float4 point = receiver.instance->to_cull_space(receiver.lighting->space, start);
    const CullBox box{point - receiver.instance->rounding, point + receiver.instance->rounding};
    int count = 0;
    for (const std::uint32_t index : target.blockers) {
        const Blocker& blocker = receiver.blockers[index];
        if (blocker.box.meets(box)) {
            const AreaMesh& other = *blocker.instance->mesh;
            const Vec3 from = blocker.relation.to_blocker(
                start + (side * target.offset(blocker, side)) * mesh.planes[target.face].normal);
            const LocalLight light = blocker.instance->light_at(shift);
            auto test = [&](std::uint32_t face) {
                count += blocker.facing[face] != 0 && other.blocks(face, from, light) ? 1 : 0;
                return false;
            };
            if (const auto* slanted = OrientedBounds::for_rays(*blocker.instance->placed->mesh)) {
                slanted->for_each_along(from, light, sink_for(test));
            } else {
                other.for_each_along(*receiver.kernels.rays, from, light, std::ref(test));
            }
        }
    }
    // Each cover adds its winding number round the point.
    for (const ContactLink* link = target.contacts; link != nullptr; link = link->next) {
        const Point2& a = link->contact->a;
        const Point2& b = link->contact->b;
        if (link->contact->kind == Contact::Kind::cover && (a.x <= at.x) != (b.x <= at.x) &&
            a.y + (b.y - a.y) * ((at.x - a.x) / (b.x - a.x)) < at.y) {
            count += a.x <= at.x ? 1 : -1;
        }
    }
    return count;
}

Exposure expose(const Receiver& receiver, std::uint32_t face, const Subtriangle& part,
                const Vec3& shift, std::span<const Segment> segments, int base,
                CellScratch& scratch) {
    if (segments.empty() && base > 0) {
        return {};
    }
    if (!receiver.lighting->space.directional()) {
        LampIntegral integral(receiver, face, shift, scratch.polygons);
        const CountedPolygon whole{face_corners, inner_sample,
                                   base + count_at(segments, inner_sample)};
        for_each_lit_cell(segments, whole, scratch, [&](const Polygon2& cell) {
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
        lit = sum_lit_bands(segments, base, scratch);
    }
    return under_sun(*receiver.instance, face, receiver.instance->light_at(shift), lit);
}

} // namespace shadowvol::detail::areas
