#include "volume/deform.hpp"

#include "jobs/team.hpp"
#include "mesh/build_steps.hpp"
#include "mesh/source_reader.hpp"
#include "support/big_vector.hpp"
#include "support/float_mode.hpp"
#include "support/keys.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {
namespace {

/// Welded vertices may drift by the weld distance, and by the rounding of the host's skinning.
void check_still_welded(const MeshData& mesh, const Vector3d& origin, std::size_t vertex,
                        const Vector3f& position, const Vector3f& point) {
    const double gap = (position - point).cast<double>().norm();
    const double rounding = 1e-6 * (point.cast<double>().norm() + origin.norm() +
                                    mesh.rest.bounds.diagonal().cast<double>().norm());
    if (gap > 2.0 * mesh.weld_distance + rounding) {
        reject("positions[", vertex, "] has moved ", gap, " from a vertex that it was welded to",
               ": build the edge set with MeshSource.weld = false");
    }
}

void convert(const MeshData& mesh, const Positions& positions, const Vector3d& origin,
             std::span<Vector3f> points) {
    // Points are numbered in the order of their first vertices.
    std::uint32_t next = 0;
    for_each_used_position(
        positions, mesh.vertex_points, [&](std::size_t vertex, const Eigen::Vector3d& given) {
            const std::uint32_t point = mesh.vertex_points[vertex];
            const Vector3f position = (given - origin).cast<float>();
            if (point == next) {
                points[next++] = position;
            } else if (position != points[point]) {
                check_still_welded(mesh, origin, vertex, position, points[point]);
            }
        });
}

/// Finds the bounds, four points at a time. Returns whether every coordinate is within the limit.
bool measure(std::span<const Vector3f> points, Eigen::AlignedBox3f& bounds) {
    using Four = Eigen::Array<float, 12, 1>;
    Four low = Four::Constant(std::numeric_limits<float>::max());
    Four high = -low;
    Four poison = Four::Zero(); // Minimum and maximum may drop a NaN. A sum keeps it.
    for (; points.size() >= 4; points = points.subspan(4)) {
        const Four values = Four::Map(points.data()->data());
        low = low.min(values);
        high = high.max(values);
        poison += values;
    }
    bounds = {low.reshaped(3, 4).rowwise().minCoeff().matrix(),
              high.reshaped(3, 4).rowwise().maxCoeff().matrix()};
    for (const Vector3f& point : points) {
        bounds.extend(point);
        poison.head<3>() += point.array();
    }
    return poison.allFinite() &&
           std::max(-bounds.min().minCoeff(), bounds.max().maxCoeff()) <= max_coordinate;
}

/// Whether a shape lies so far from its origin that floats have lost much of its detail. Hosts may
/// rely on the rest pose's origin, so this allows far more than building a mesh does.
bool is_too_far(const Eigen::AlignedBox3f& bounds) {
    constexpr double most_diagonals = 1024.0;
    return bounds.center().cast<double>().norm() >
           most_diagonals * bounds.diagonal().cast<double>().norm();
}

/// The origin that a mesh built from these positions would have.
Vector3d origin_for(const MeshData& mesh, const Positions& positions) {
    Eigen::AlignedBox3d box;
    for_each_used_position(
        positions, mesh.vertex_points,
        [&](std::size_t, const Eigen::Vector3d& position) { box.extend(position); });
    return box.center().norm() > 4.0 * box.diagonal().norm() ? Vector3d(box.center())
                                                             : Vector3d::Zero();
}

} // namespace

Vector3d read_deformation(const MeshData& mesh, const Positions& positions, Shape& shape) {
    const DefaultFloatMode float_mode;
    check_positions(positions);
    if (positions.size() != mesh.vertex_points.size()) {
        reject("positions holds ", positions.size(), " vertices: give the ",
               mesh.vertex_points.size(), " that the mesh was built with, or build a new edge set");
    }
    // The kernels load points four floats at a time.
    shape.points.resize(mesh.rest.points.size() + 1, Vector3f::Zero());
    shape.planes.resize(mesh.rest.planes.size());
    const std::span points(shape.points.data(), mesh.rest.points.size());

    const bool as_stored = points.size() == positions.size() && mesh.origin.isZero(0.0) &&
                           !positions.is_double() && positions.stride() == sizeof(Vector3f);
    if (as_stored) {
        std::copy_n(static_cast<const float*>(positions.data()), 3 * points.size(),
                    points.data()->data());
    }
    // Converting is also what names a bad coordinate.
    if (!as_stored || !measure(points, shape.bounds)) {
        convert(mesh, positions, mesh.origin, points);
        measure(points, shape.bounds);
    }
    Vector3d origin = mesh.origin;
    // Floats that were measured from zero have no more detail to give.
    const bool exact = !positions.is_double() && origin.isZero(0.0);
    if (!exact && !points.empty() && is_too_far(shape.bounds)) {
        origin = origin_for(mesh, positions);
        convert(mesh, positions, origin, points);
        measure(points, shape.bounds);
    }
    shape.key = new_keys();
    shape.deformed = true;
    shape.planes_pending = true;
    shape.past_rounding = find_past_rounding(positions, mesh.vertex_points, points.size());
    shape.cache.expire();
    return origin;
}

bool is_at_rest(const MeshData& mesh, const Deformation& deformation) {
    return deformation.origin == mesh.origin &&
           std::equal(mesh.rest.points.begin(), mesh.rest.points.end(),
                      deformation.shape.points.begin());
}

namespace {

PlaneSource plane_source(const MeshData& mesh, const Shape& shape) {
    const Eigen::Vector3f centre = shape.bounds.center();
    const float size = std::max(shape.bounds.sizes().maxCoeff(), std::numeric_limits<float>::min());
    return {.points = shape.points.data()->data(),
            .triangles = mesh.triangles.data(),
            .centre_x = centre.x(),
            .centre_y = centre.y(),
            .centre_z = centre.z(),
            // A power of two, so that scaling rounds nothing.
            .scale = std::ldexp(1.0F, -std::ilogb(size))};
}

struct SettledMesh {
    SettledMesh(const MeshData* mesh, const Shape* shape) {
        settled.rest.points.assign(shape->points.begin(), shape->points.end() - 1);
        settled.rest.bounds = shape->bounds;
        settled.triangles = mesh->triangles;
        settled.open_triangles = mesh->open_triangles;
        settled.link_sides = mesh->link_sides;
        settled.link_others = mesh->link_others;
        settled.deformed_sections = mesh->deformed_sections;
        std::copy_if(mesh->rigid_sections.begin(), mesh->rigid_sections.end(),
                     std::back_inserter(settled.rigid_sections),
                     [](const Section& section) { return section.kind == EdgeKind::border; });
        // Without mates, a triangle with no area faces as it likes. Its sides then cancel.
        compute_planes(std::vector<std::uint32_t>(mesh->triangles.size(), no_mate), settled);
        build_word_boxes(settled);
        build_trees(settled);
        free_all(settled.link_sides, settled.link_others);
    }

    MeshData settled;
};

struct DeformedPlanes {
    DeformedPlanes(const MeshData* mesh, const Shape* shape, const Kernels* kernels, Team* team) {
        rebuild(mesh, shape, kernels, team);
    }

    void rebuild(const MeshData* mesh, const Shape* shape, const Kernels* kernels, Team* team) {
        constexpr std::size_t triangles_per_job = 16'384;
        const PlaneSource source = plane_source(*mesh, *shape);
        blocks.resize(mesh->rest.planes.size());
        run_on(team, divide_up(mesh->triangle_count(), triangles_per_job), [&](std::size_t job) {
            const std::size_t first = job * triangles_per_job;
            kernels->planes(source, first,
                            std::min(triangles_per_job, mesh->triangle_count() - first),
                            blocks.data());
        });
    }

    std::vector<PlaneBlock> blocks;
};

} // namespace

const MeshData& settle(const MeshData& mesh, const Shape& shape) {
    return shape.cache.get<SettledMesh>(&mesh, &shape).settled;
}

const PlaneBlock* planes_of(const MeshData& mesh, const Shape& shape, const Kernels& kernels,
                            Team* team) {
    return shape.deformed
               ? shape.cache.get<DeformedPlanes>(&mesh, &shape, &kernels, team).blocks.data()
               : shape.planes.data();
}

void compute_deformed_planes(const MeshData& mesh, const Kernels& kernels, WordRange words,
                             Shape& shape) {
    const std::size_t first = words.first * facing_word_bits;
    kernels.planes(plane_source(mesh, shape), first,
                   std::min(words.count * facing_word_bits, mesh.triangle_count() - first),
                   shape.planes.data());
}

} // namespace shadowvol::detail
