#pragma once

#include "bvh/coincidence.hpp"
#include "clipper_referee.hpp"

namespace clipping {

/// The referee's facets, with the library's tolerances and its order for faces that coincide. Those
/// are part of the question, and coincidence_test.cpp checks them.
inline std::vector<Facet> ranked_facets(const sv::Frame& frame) {
    namespace detail = sv::detail;
    std::vector<Facet> facets = facets_of(frame);
    const detail::Instances& instances = detail::Instances::of(frame);
    for (Facet& facet : facets) {
        const detail::Instance* instance = instances.find(frame.occluders()[facet.occluder]);
        if (instance == nullptr) {
            continue;
        }
        const sv::FrameMesh& mesh = *instance->mesh;
        Eigen::AlignedBox3d box;
        for (const std::uint32_t point :
             mesh.edge_set.triangles().subspan(3 * std::size_t{facet.triangle}, 3)) {
            box.extend(mesh.points[point].cast<double>());
        }
        const sv::Vector3d error =
            detail::point_error(mesh, box.min().cwiseAbs().cwiseMax(box.max().cwiseAbs()));
        for (int axis = 0; axis < 3; ++axis) {
            facet.point_error[axis] = exact(instance->from_mesh.col(axis)) * error[axis];
        }
        facet.pose_error = exact(detail::pose_error(*instance));
        facet.is_above = [own = detail::Precedence(*instance, facet.triangle),
                          &frame](const Facet& other) {
            return own.is_above(
                {*detail::Instances::of(frame).find(frame.occluders()[other.occluder]),
                 other.triangle});
        };
    }
    return facets;
}

} // namespace clipping
