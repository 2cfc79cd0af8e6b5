#include "rays/surface_finder.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"
#include "mesh/mesh_data.hpp"

namespace shadowvol::detail {
namespace {

/// The reach if none is given: a few millimetres, if the unit is a metre. It is held to this share
/// of an occluder's diagonal, so that it also suits a world of small things.
constexpr double default_reach = 0.005;
constexpr double default_share = 0.01;
/// A face faces a point's way if the cosine between their normals is at least this. A smooth normal
/// at the corner of a box, 55 degrees from each face, is within that.
constexpr double least_facing = 0.5;

/// The distance from zero to a triangle.
double distance_to(const std::array<Eigen::Vector3d, 3>& corners, const Eigen::Vector3d& normal) {
    double outside = std::numeric_limits<double>::infinity();
    for (std::size_t c = 0; c < 3; ++c) {
        const Eigen::Vector3d edge = corners[(c + 1) % 3] - corners[c];
        if (corners[c].cross(edge).dot(normal) < 0.0) {
            const double part = std::clamp(-corners[c].dot(edge) / edge.squaredNorm(), 0.0, 1.0);
            outside = std::min(outside, (corners[c] + part * edge).norm());
        }
    }
    return std::isinf(outside) ? std::abs(corners[0].dot(normal)) : outside;
}

/// A bit for each of a block's triangles whose bounds meet a box.
std::uint32_t triangles_in(const TriangleBlock& block, const float* low, const float* high) {
    using namespace wide;
    std::uint32_t found = 0;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        Ints inside = all(-1);
        for (int axis = 0; axis < 3; ++axis) {
            const auto at = [&](int c) { return load(block.corner[c][axis] + lane); };
            inside &= (min(min(at(0), at(1)), at(2)) <= high[axis]) &
                      (max(max(at(0), at(1)), at(2)) >= low[axis]);
        }
        found |= bits(inside) << lane;
    }
    return found;
}

} // namespace

/// A triangle near a point.
struct SurfaceFinder::Face {
    [[nodiscard]] double tolerance() const { return plane_tolerance(*instance, corners); }
    /// Where the line from the point along `up` meets its plane.
    [[nodiscard]] double height(const Eigen::Vector3d& up) const { return plane / normal.dot(up); }

    const Instance* instance;
    std::array<Eigen::Vector3d, 3> corners; ///< Among the mesh's points.
    Eigen::Vector3d normal;                 ///< As in Standing.
    double plane;                           ///< How far along the normal its plane is.
    double distance;
    bool closed;
};

SurfaceFinder::SurfaceFinder(const Instances& instances, double reach)
    : instances_(&instances), reach_(reach) {
    for (const Instance& instance : instances.all()) {
        most_reach_ = std::max(most_reach_, reach_on(instance));
        most_tolerance_ = std::max(most_tolerance_, 2.0 * most_plane_tolerance(instance));
    }
}

double SurfaceFinder::reach_on(const Instance& instance) const {
    return reach_ > 0.0 ? reach_ : std::min(default_reach, default_share * 2.0 * instance.radius);
}

template <class Visit>
void SurfaceFinder::for_each_face(const Eigen::Vector3d& point, double distance,
                                  const Visit& visit) const {
    instances_->for_each_near(point, distance, [&](const Instance& instance) {
        const Eigen::Vector3d local = instance.in_mesh(point);
        const Eigen::Vector3d half = distance * instance.to_mesh.rowwise().norm() +
                                     std::numeric_limits<float>::epsilon() * local.cwiseAbs();
        const Eigen::Vector3f low = (local - half).cast<float>();
        const Eigen::Vector3f high = (local + half).cast<float>();
        const MeshBvh& tree = bvh_of(*instance.mesh);
        const std::uint32_t open_triangles = Access::data(instance.mesh->edge_set).open_triangles;
        const auto consider = [&](std::size_t place) {
            Face face{&instance, {}, {}, 0.0, 0.0, tree.triangles[place] >= open_triangles};
            std::array<Eigen::Vector3d, 3> around;
            for (std::size_t c = 0; c < 3; ++c) {
                face.corners[c] = corner_at(tree, place, c);
                around[c] = instance.from_mesh * (face.corners[c] - local);
            }
            const Eigen::Vector3d across = (around[1] - around[0]).cross(around[2] - around[0]);
            const Eigen::Vector3d normal = across / across.norm();
            face.normal = instance.mirrored ? -normal : normal;
            face.plane = face.normal.dot(around[0]);
            // A triangle with no area, as an unused lane has, fails these on its NaN.
            if (std::abs(face.plane) <= distance) {
                face.distance = distance_to(around, normal);
                if (face.distance <= distance) {
                    visit(face);
                }
            }
        };
        for_each_overlap(tree, low.data(), high.data(), [&](std::size_t leaf) {
            for (std::uint32_t left = triangles_in(tree.blocks[leaf], low.data(), high.data());
                 left != 0;) {
                consider(leaf * lanes + wide::pop(left));
            }
        });
    });
}

Standing SurfaceFinder::stand_on(const Face& face, const Eigen::Vector3d& point,
                                 const Eigen::Vector3d& up) const {
    const double height = face.height(up);
    const double slant = 1.0 / std::abs(face.normal.dot(up));
    double rise = 0.0;
    if (height + slant * most_tolerance_ > 0.0) {
        const double own = face.tolerance();
        for_each_face(point, face.distance + most_tolerance_, [&](const Face& other) {
            const double top = other.height(up);
            if (std::abs(other.normal.dot(up)) >= least_facing && top > 0.0 &&
                std::abs(top - height) <= slant * (own + other.tolerance())) {
                rise = std::max(rise, top);
            }
        });
    }
    return {rise * up, face.normal, face.closed, face.instance->rounding};
}

std::optional<Standing> SurfaceFinder::under(const Eigen::Vector3d& point,
                                             const Eigen::Vector3d& normal) const {
    std::optional<Face> nearest;
    std::optional<Face> inside; // Of the faces that it would be on the inner side of.
    for_each_face(point, most_rise(), [&](const Face& face) {
        const double facing = face.normal.dot(normal);
        std::optional<Face>& best = face.closed && facing < 0.0 ? inside : nearest;
        if (std::abs(facing) >= least_facing && (!best || face.distance < best->distance) &&
            (face.distance <= reach_on(*face.instance) || face.distance <= face.tolerance())) {
            best = face;
        }
    });
    // The floor of a closed room is such a face. So is the underside of a thin slab, but then the
    // slab's top is within reach too.
    if (inside && (!nearest || (nearest->instance != inside->instance &&
                                inside->distance < nearest->distance))) {
        nearest = inside;
    }
    return nearest ? std::optional(stand_on(*nearest, point, normal)) : std::nullopt;
}

std::optional<Standing> SurfaceFinder::through(const Eigen::Vector3d& point,
                                               const Eigen::Vector3d& toward) const {
    std::optional<Face> nearest;
    for_each_face(point, most_tolerance_, [&](const Face& face) {
        if ((!nearest || face.distance < nearest->distance) && face.distance <= face.tolerance()) {
            nearest = face;
        }
    });
    if (!nearest) {
        return std::nullopt;
    }
    return stand_on(*nearest, point,
                    std::copysign(1.0, nearest->normal.dot(toward)) * nearest->normal);
}

} // namespace shadowvol::detail
