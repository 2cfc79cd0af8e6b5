#include "common/model.hpp"

#include "common/readers/assimp.hpp"
#include "common/readers/polygons.hpp"
#include "common/readers/tidy.hpp"

#include <filesystem>
#include <map>

namespace demo {
namespace {

/// `first_number` is what the format calls its first vertex.
void check_corners(const Polygons& polygons, const Polygons::Run& run, int first_number) {
    for (const std::int64_t corner : run.corners) {
        const auto uses = [&] {
            return "a face uses vertex " + std::to_string(corner + first_number);
        };
        if (corner < 0 || corner >= std::ssize(polygons.points)) {
            throw std::runtime_error(uses() + ", but there are " +
                                     std::to_string(polygons.points.size()) + ", numbered from " +
                                     std::to_string(first_number));
        }
        if (!(Eigen::Array3d::Map(polygons.points[corner].data()).abs() < not_finite / 2).all()) {
            throw std::runtime_error(uses() + ", which is nan or infinite");
        }
    }
}

/// A mesh for each run, with only the points that it uses.
Model from_polygons(const Polygons& polygons, int first_number = 0) {
    constexpr std::uint32_t unused = 0xffffffff;
    std::vector<std::uint32_t> renumbered(polygons.points.size(), unused);
    Model model;
    std::map<std::string, std::size_t> parts;
    std::size_t lines = 0;
    for (const Polygons::Run& run : polygons.runs) {
        check_corners(polygons, run, first_number);
        std::vector<std::int64_t> corners;
        std::size_t first = 0;
        for (const std::uint32_t size : run.sizes) {
            triangulate(polygons.points, std::span(run.corners).subspan(first, size), corners);
            first += size;
            lines += size < 3 ? 1 : 0;
        }
        Mesh mesh;
        for (const std::int64_t corner : corners) {
            if (renumbered[corner] == unused) {
                renumbered[corner] = static_cast<std::uint32_t>(mesh.points.size());
                mesh.points.emplace_back(polygons.points[corner].data());
            }
            mesh.indices.push_back(renumbered[corner]);
        }
        for (const std::int64_t corner : corners) {
            renumbered[corner] = unused;
        }
        if (mesh.triangles() > 0) {
            const auto [part, is_new] = parts.try_emplace(run.part, parts.size());
            if (is_new) {
                model.parts.push_back(run.part);
            }
            model.instances.push_back({model.meshes.size(), sv::Pose::Identity(), part->second});
            model.meshes.push_back(std::move(mesh));
            model.names.push_back(run.part);
        }
    }
    if (lines > 0) {
        model.warnings.push_back("faces left out for having fewer than 3 corners: " +
                                 std::to_string(lines));
    }
    return model;
}

Model read_by_extension(const std::string& path, Axes axes) {
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    if (extension == ".obj") {
        return from_polygons(read_obj(decoded(read_file(path))), 1);
    }
    if (extension == ".off") {
        return from_polygons(read_off(decoded(read_file(path))));
    }
    if (extension == ".ply") {
        return from_polygons(read_ply(decoded(read_file(path))));
    }
    if (extension == ".stl") {
        // Either kind may begin with "solid", but only a binary one has zeros in its count.
        const std::string bytes = read_file(path);
        const std::string text = decoded(bytes);
        const bool marked = text != bytes && lower_case(trimmed(text).substr(0, 5)) == "solid";
        const bool binary = !marked && bytes.find('\0') < 134;
        return binary ? read_binary_stl(bytes) : from_polygons(read_text_stl(text));
    }
    return read_with_assimp(path, extension, axes);
}

} // namespace

Mesh Model::flattened() const {
    Mesh all;
    for (const Instance& instance : instances) {
        all.append(meshes[instance.mesh], instance.pose);
    }
    return all;
}

Model load_model(const std::string& path, Axes axes, Detail detail) {
    Model model;
    try {
        model = read_by_extension(path, axes);
    } catch (const std::exception& error) {
        throw std::runtime_error(path + ": cannot read it: " + error.what());
    }
    if (model.instances.empty()) {
        throw std::runtime_error(path + ": it has no triangles");
    }
    model.looks.resize(detail == Detail::looks ? model.meshes.size() : 0);
    model.files.push_back(path);
    for (std::string& warning : model.warnings) {
        warning.insert(0, path + ": ");
    }
    return model;
}

sv::Pose upright(int up) {
    sv::Pose pose = sv::Pose::Identity();
    if (up == 0) {
        pose.linear() << 0, -1, 0, 1, 0, 0, 0, 0, 1;
    } else if (up == 2) {
        pose.linear() << 1, 0, 0, 0, 0, 1, 0, -1, 0;
    }
    return pose;
}

Eigen::AlignedBox3d bounds_of(const Mesh& mesh, const sv::Pose& pose) {
    Eigen::AlignedBox3d box;
    for (const std::uint32_t index : mesh.indices) {
        box.extend(pose * mesh.points[index]);
    }
    return box;
}

Mesh normalized(const Mesh& mesh) {
    const Eigen::AlignedBox3d box = bounds_of(mesh);
    const double size = box.sizes().maxCoeff();
    const double scale = size > 0.0 ? 2.0 / size : 1.0;
    Mesh result;
    result.append(mesh, place(-scale * box.center(), sv::Vector3d::Constant(scale)));
    return result;
}

} // namespace demo
