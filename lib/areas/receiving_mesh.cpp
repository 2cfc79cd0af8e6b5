#include "areas/receiving_mesh.hpp"

#include "mesh/mesh_data.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Two faces whose normals' cosine is below this may be folded flat, with no inside between them.
constexpr double folded = -0.999;
/// Two whose cosine is above this were modelled in one plane, and neither shades the other.
constexpr double flush = 1.0 - 1e-12;
/// Every point is tried against every face, so no larger mesh is tested for being convex.
constexpr std::size_t most_convex_faces = 64;

/// Labels each face that is a `member` with the first that it can reach through edges that `join`.
template <class Member, class Join>
std::vector<std::uint32_t> components(const AreaMesh& mesh, const Member& member,
                                      const Join& join) {
    std::vector<std::uint32_t> labels(mesh.faces.size(), none);
    std::vector<std::uint32_t> stack;
    for (std::uint32_t first = 0; first < labels.size(); ++first) {
        if (labels[first] != none || !member(first)) {
            continue;
        }
        labels[first] = first;
        for (stack.push_back(first); !stack.empty();) {
            const std::uint32_t face = stack.back();
            stack.pop_back();
            check_cancelled_at(face);
            for (const Neighbour& next : mesh.neighbours[face]) {
                if (labels[next.face] == none && member(next.face) && join(face, next.face)) {
                    labels[next.face] = first;
                    stack.push_back(next.face);
                }
            }
        }
    }
    return labels;
}

/// A closed part may pass through itself, or be flat, so a ray must find whether it winds around a
/// face's back. One ray serves all the neighbours that nothing of the same part touches.
std::vector<std::uint8_t> find_enclosed(const AreaMesh& mesh, std::span<const Contact> contacts,
                                        const RayKernels& kernels) {
    const std::vector<std::uint32_t> parts = components(
        mesh, [&](std::uint32_t face) { return mesh.faces[face].closed; },
        [](std::uint32_t, std::uint32_t) { return true; });
    std::vector<bool> touched(parts.size());
    std::vector<bool> open_behind(parts.size());
    for (const Contact& contact : contacts) {
        if (parts[contact.other] == parts[contact.face]) {
            touched[contact.face] = touched[contact.other] = true;
            // A face that coincides with another leaves no inside between them.
            const bool opens =
                contact.kind == Contact::Kind::cut || contact.kind == Contact::Kind::rise;
            open_behind[contact.face] = open_behind[contact.face] || (opens && contact.side < 0);
        }
    }
    const std::vector<std::uint32_t> regions = components(
        mesh,
        [&](std::uint32_t face) {
            return parts[face] != none && mesh.faces[face].area > 0.0 && !open_behind[face];
        },
        [&](std::uint32_t a, std::uint32_t b) {
            return !touched[a] && !touched[b] &&
                   dot(mesh.planes[a].normal, mesh.planes[b].normal) > folded;
        });

    std::vector<std::uint8_t> enclosed(parts.size());
    for (std::uint32_t face = 0; face < parts.size(); ++face) {
        if (regions[face] != face) {
            enclosed[face] = regions[face] != none ? enclosed[regions[face]] : 0;
            continue;
        }
        check_cancelled();
        const LocalLight behind{-mesh.planes[face].normal, 0.0};
        const Vec3 start =
            mesh.point_at(face, inner_sample) + relative_offset * mesh.reach * behind.xyz;
        int winding = 0;
        mesh.for_each_along(kernels, start, behind, [&](std::uint32_t other) {
            if (parts[other] == parts[face] && mesh.blocks(other, start, behind)) {
                winding += mesh.planes[other].facing(behind);
            }
        });
        enclosed[face] = winding != 0 ? 1 : 0;
    }
    return enclosed;
}

/// Whether no point is above a side of a face that light can reach.
bool is_convex(const AreaMesh& mesh, std::span<const std::uint8_t> enclosed) {
    for (std::uint32_t face = 0; face < mesh.faces.size(); ++face) {
        const Plane& plane = mesh.planes[face];
        for (std::uint32_t point = 0; point < mesh.points.size(); ++point) {
            const auto is_flush_with = [&](const Neighbour& next) {
                return next.face != none &&
                       mesh.faces[next.face].corners[(next.corner + 2) % 3] == point &&
                       -next.sign * dot(plane.normal, mesh.planes[next.face].normal) > flush;
            };
            const double height = plane.height({mesh.points[point], 1.0});
            if ((enclosed[face] != 0 ? height : std::abs(height)) > relative_offset * mesh.reach &&
                std::ranges::none_of(mesh.neighbours[face], is_flush_with)) {
                return false;
            }
        }
    }
    return true;
}

} // namespace

const ReceivingMesh& ReceivingMesh::of(const FrameMesh& mesh, const RayKernels& kernels,
                                       Team* team) {
    return Access::shape(mesh.edge_set).cache.get<ReceivingMesh>(&mesh, &kernels, team);
}

ReceivingMesh::ReceivingMesh(const FrameMesh* source, const RayKernels* kernels, Team* team) {
    const AreaMesh& mesh = AreaMesh::of(*source);
    maps.reserve(mesh.faces.size());
    steepness.reserve(mesh.faces.size());
    for (std::uint32_t face = 0; face < mesh.faces.size(); ++face) {
        check_cancelled_at(face);
        const BarycentricMap& map = maps.emplace_back(mesh, face);
        steepness.push_back(length(map.along_x) + length(map.along_y));
    }
    const ContactMesh own{source, &mesh, nullptr};
    contacts = find_contacts(own, maps, own, Relation::within(mesh), Mat3::Zero(), team);
    enclosed = find_enclosed(mesh, contacts, *kernels);
    convex = mesh.faces.size() <= most_convex_faces &&
             std::ranges::all_of(
                 contacts, [](const Contact& c) { return c.kind == Contact::Kind::sample; }) &&
             is_convex(mesh, enclosed);
}

std::size_t ReceivingMesh::bytes() const {
    return std::span(maps).size_bytes() + std::span(steepness).size_bytes() +
           std::span(contacts).size_bytes() + enclosed.size();
}

} // namespace shadowvol::detail::areas
