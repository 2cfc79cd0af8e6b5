// For the Python package alone: the work that is done for every geom of every picture of a MuJoCo
// model. In NumPy it takes longer than drawing a small picture. _mujoco_records.py calls this, and
// finds where the fields of MuJoCo's structs are, so nothing of MuJoCo's is needed to build it.

#include <shadowvol/shadowvol.h>

#include <Eigen/Geometry>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>

namespace shadowvol::mujoco {

using Eigen::Matrix3d;
using Eigen::Matrix4d;
using Eigen::Vector3d;

/// In bytes, the sizes of an mjvGeom and an mjvLight, and the offsets of their fields.
struct Layout {
    std::uint32_t geom_bytes, type, objtype, size, pos, mat;
    std::uint32_t light_bytes, light_pos, light_dir, castshadow;
    /// The four-byte words of each that decide its look, but for a geom's size.
    std::uint32_t geom_word_count, light_word_count;
    const std::uint32_t* geom_words;
    const std::uint32_t* light_words;
};

/// One occluder of a geom.
struct Part {
    /// Its scales along x, y and z, and its offset along z, are these rows times (size, 1).
    Eigen::Matrix<double, 4, 4, Eigen::RowMajor | Eigen::DontAlign> sizing;
    std::int64_t geom;
    /// 0 if `sizing` places it, -1 for the haze over a plane, or from 1 on a triangle of a line.
    std::int64_t overlay;
};

/// What the states of one batch share, and the batch's arrays, which are filled but for places.
struct Packing {
    const Part* parts;
    std::size_t part_count, light_count;
    double width, height, line_width, sky_share;
    sv_view* views;
    double* poses;
    sv_light* lights;
};

namespace {

// Some of mjtGeom and mjtObj.
enum Type : std::int32_t { plane = 0, sphere = 2, capsule = 3, ellipsoid = 4, sdf = 8, line = 103 };
enum Owner : std::int32_t { of_geom = 5, of_site = 6 };

/// llvmpipe snaps corners to 1/256 pixel, and a triangle owns the centres on its left and lower
/// edges. So an edge along a row of centres falls as it does there if they are moved by half that.
constexpr double fill_rule_pixels = 1.0 / 512;
/// Stands in for an infinite length or slope.
constexpr double endless = 1e30;

template <class Value>
Value read(const char* bytes) {
    Value value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

Vector3d vector_at(const char* bytes) {
    return {read<float>(bytes), read<float>(bytes + 4), read<float>(bytes + 8)};
}

struct Geom {
    Geom(const Layout& layout, const char* geoms, std::size_t number)
        : bytes(geoms + number * layout.geom_bytes), type(read<std::int32_t>(bytes + layout.type)),
          size(vector_at(bytes + layout.size)), position(vector_at(bytes + layout.pos)) {
        for (std::size_t row = 0; row < 3; ++row) {
            axes.row(static_cast<Eigen::Index>(row)) = vector_at(bytes + layout.mat + 12 * row);
        }
    }

    const char* bytes;
    std::int32_t type;
    Vector3d size, position;
    Matrix3d axes;
};

/// From Listing.camera().
struct Camera {
    Camera() = default;
    explicit Camera(const char* bytes) {
        std::memcpy(pose.data(), bytes, sizeof pose);
        std::memcpy(projection.data(), bytes + sizeof pose, sizeof projection);
        near = read<double>(bytes + 2 * sizeof pose);
        far = read<double>(bytes + 2 * sizeof pose + sizeof near);
    }

    [[nodiscard]] Vector3d eye() const { return pose.col(3).head<3>(); }

    Matrix4d pose = Matrix4d::Zero();
    Matrix4d projection = Matrix4d::Zero();
    double near = 0.0;
    double far = 0.0;
};

/// Whether a geom is behind the near plane of a light's shadow map, so that MuJoCo lets the light
/// by. It is wholly behind, as a lamp's bulb is; or has its centre behind and lies straight back
/// from the light, as a ceiling does.
bool is_behind(const Geom& geom, const Vector3d& light, const Vector3d& direction, double near) {
    const double clear = near - (geom.position - light).dot(direction);
    if (!(clear > 0.0) || geom.type > sdf) {
        return false;
    }
    Eigen::Array3d size = geom.size;
    if (geom.type == plane) {
        size = (size > 0.0).select(size, endless) * Eigen::Array3d(1, 1, 0);
    }
    Eigen::Array3d way = geom.axes.transpose() * direction;
    const Eigen::Array3d along = way.abs() * size;
    double reach = along.sum();
    if (geom.type == sphere || geom.type == ellipsoid) {
        reach = along.matrix().norm();
    } else if (geom.type == capsule) {
        reach = along.z() + size.x();
    }
    // The slab test, for the light's axis and the geom's box.
    way = (way.abs() > 1.0 / endless).select(way, 1.0 / endless);
    const Eigen::Array3d middles = (geom.axes.transpose() * (geom.position - light)).array() / way;
    const double enters = (middles - size / way.abs()).maxCoeff();
    const double leaves = (middles + size / way.abs()).minCoeff();
    return reach < clear || (enters <= leaves && leaves < 0.0);
}

Matrix4d pose_of(const Matrix3d& axes, const Vector3d& position) {
    Matrix4d pose = Matrix4d::Identity();
    pose.topRows<3>() << axes, position;
    return pose;
}

/// A ring about the eye, from a plane up to the eye's height.
Matrix4d haze_pose(const Geom& floor, const Camera& camera, double radius) {
    const Vector3d up = floor.axes.col(2);
    const double height = std::max((camera.eye() - floor.position).dot(up), 0.0);
    return pose_of(floor.axes * Vector3d(radius, radius, height).asDiagonal(),
                   camera.eye() - up * height);
}

/// In the world, a line or one of the twelve edges of a box of lines.
std::array<Vector3d, 2> ends_of(const Geom& geom, std::int64_t edge) {
    std::array<Vector3d, 2> ends{Vector3d::Zero(), Vector3d::UnitZ()};
    if (geom.type != line) {
        const std::int64_t axis = edge / 4;
        ends[0][(axis + 1) % 3] = edge % 2 == 0 ? -1.0 : 1.0;
        ends[0][(axis + 2) % 3] = edge % 4 < 2 ? -1.0 : 1.0;
        ends = {ends[0] - Vector3d::Unit(axis), ends[0] + Vector3d::Unit(axis)};
    }
    for (Vector3d& end : ends) {
        end = geom.position + geom.axes * end.cwiseProduct(geom.size);
    }
    return ends;
}

/// Half of a line: one whole end, and a corner of the other. As in OpenGL, its width is in pixels,
/// along a row or a column.
Matrix4d line_pose(const Geom& geom, std::int64_t triangle, const Camera& camera,
                   const Packing& packing) {
    constexpr double box_line_width = 1.5;
    const Matrix3d to_world = camera.pose.topLeftCorner<3, 3>();
    std::array<Vector3d, 2> ends = ends_of(geom, triangle / 2);
    for (Vector3d& end : ends) {
        end = to_world.transpose() * (end - camera.eye());
    }
    if (!(-std::min(ends[0].z(), ends[1].z()) > camera.near)) {
        return pose_of(Matrix3d::Zero(), geom.position);
    }
    std::array<Eigen::Array2d, 2> pixels_per_unit;
    for (std::size_t i = 0; i < 2; ++i) {
        if (const double cut = camera.near + ends[i].z(); cut > 0.0) {
            ends[i] += (ends[1 - i] - ends[i]) * (cut / (ends[i].z() - ends[1 - i].z()));
        }
        pixels_per_unit[i] = camera.projection.diagonal().head<2>().array() *
                             Eigen::Array2d(packing.width, packing.height) /
                             (2.0 * camera.projection.row(3).dot(ends[i].homogeneous()));
    }
    const Eigen::Array2d run = (ends[1].head<2>().array() * pixels_per_unit[1] -
                                ends[0].head<2>().array() * pixels_per_unit[0])
                                   .abs();
    const int across = run.y() > run.x() ? 0 : 1;
    const double width = std::max(
        std::rint(packing.line_width * (geom.type == line ? geom.size.x() : box_line_width)), 1.0);
    const auto own = static_cast<std::size_t>(triangle % 2);
    const auto aside = [&](std::size_t end) -> Vector3d {
        return Vector3d::Unit(across) * ((own == 0 ? 0.5 : -0.5) * width) /
               pixels_per_unit[end][across];
    };
    const Vector3d corner = ends[own] - aside(own);
    Matrix3d axes;
    axes.col(0) = 2.0 * aside(own);
    axes.col(1) = ends[1 - own] - aside(1 - own) - corner;
    axes.col(2) = axes.col(0).cross(axes.col(1)).normalized();
    return pose_of(to_world * axes, to_world * corner + camera.eye());
}

Matrix4d pose_of(const Part& part, const Geom& geom, const Camera& camera, const Packing& packing) {
    if (part.overlay < 0) {
        return haze_pose(geom, camera, packing.sky_share * camera.far);
    }
    if (part.overlay > 0) {
        return line_pose(geom, part.overlay - 1, camera, packing);
    }
    const Eigen::Vector4d local = part.sizing * geom.size.homogeneous();
    return pose_of(geom.axes * local.head<3>().asDiagonal(),
                   geom.position + geom.axes.col(2) * local.w());
}

std::uint32_t* copy_words(const char* bytes, std::span<const std::uint32_t> words,
                          std::uint32_t* out) {
    for (const std::size_t word : words) {
        *out++ = read<std::uint32_t>(bytes + 4 * word);
    }
    return out;
}

} // namespace

/// Writes all of a state that is not a place. For each geom that is its words; its size, if that
/// may decide its mesh; whether it is a plane that is seen from below; and a bit for each of the
/// first lights that casts shadows and lets it by. Then come each light's words. With a null
/// `camera` no geom is below or behind anything.
extern "C" void sv_python_mujoco_look(const Layout* layout, const char* geoms,
                                      std::size_t geom_count, const char* lights,
                                      std::size_t light_count, const char* camera,
                                      std::uint32_t* out) {
    const bool has_camera = camera != nullptr;
    const Camera seen = has_camera ? Camera(camera) : Camera();
    for (std::size_t number = 0; number < geom_count; ++number) {
        const Geom geom(*layout, geoms, number);
        out = copy_words(geom.bytes, {layout->geom_words, layout->geom_word_count}, out);
        const auto owner = read<std::int32_t>(geom.bytes + layout->objtype);
        const bool steady =
            geom.type == plane || (geom.type <= sdf && (owner == of_geom || owner == of_site));
        for (std::size_t axis = 0; axis < 3; ++axis) {
            *out++ = steady ? read<std::uint32_t>(geom.bytes + layout->size + 4 * axis) : 0;
        }
        const bool below = has_camera && geom.type == plane &&
                           (seen.eye() - geom.position).dot(geom.axes.col(2)) < 0.0;
        std::uint32_t behind = 0;
        for (std::size_t i = 0; has_camera && i < std::min<std::size_t>(light_count, 32); ++i) {
            const char* light = lights + i * layout->light_bytes;
            if (light[layout->castshadow] != 0 &&
                is_behind(geom, vector_at(light + layout->light_pos),
                          vector_at(light + layout->light_dir), seen.near)) {
                behind |= 1U << i;
            }
        }
        *out++ = below ? 1 : 0;
        *out++ = behind;
    }
    for (std::size_t i = 0; i < light_count; ++i) {
        out = copy_words(lights + i * layout->light_bytes,
                         {layout->light_words, layout->light_word_count}, out);
    }
}

/// Whether a light at `position` lets one of the geoms by.
extern "C" bool sv_python_mujoco_is_behind(const Layout* layout, const char* geoms,
                                           std::size_t number, const double* position,
                                           const double* direction, double near) {
    return is_behind(Geom(*layout, geoms, number), Vector3d(position), Vector3d(direction), near);
}

/// Writes the places of one state of a batch.
extern "C" void sv_python_mujoco_pack(const Layout* layout, const Packing* packing,
                                      std::size_t state, const char* geoms, const char* lights,
                                      const char* camera) {
    const Camera seen(camera);
    Matrix4d::Map(packing->views[state].pose) = seen.pose;
    auto projection = Matrix4d::Map(packing->views[state].projection);
    projection = seen.projection;
    projection.row(0) -= 2.0 * fill_rule_pixels / packing->width * projection.row(3);
    projection.row(1) -= 2.0 * fill_rule_pixels / packing->height * projection.row(3);

    for (std::size_t i = 0; i < packing->part_count; ++i) {
        const Part& part = packing->parts[i];
        const Geom geom(*layout, geoms, static_cast<std::size_t>(part.geom));
        Matrix4d::Map(packing->poses + 16 * (state * packing->part_count + i)) =
            pose_of(part, geom, seen, *packing);
    }
    for (std::size_t i = 0; i < packing->light_count; ++i) {
        const char* given = lights + i * layout->light_bytes;
        sv_light& light = packing->lights[state * packing->light_count + i];
        const Vector3d direction = vector_at(given + layout->light_dir);
        Vector3d::Map(light.axis) = direction;
        Vector3d::Map(light.position) =
            light.position[3] == 0.0 ? Vector3d(-direction) : vector_at(given + layout->light_pos);
    }
}

} // namespace shadowvol::mujoco
