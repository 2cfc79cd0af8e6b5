#include "common/readers/builder.hpp"

#include "common/readers/triangulate.hpp"
#include "common/text.hpp"

#include <shadowvol/material.hpp>

#include <stb_image.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

namespace demo {
namespace {

constexpr std::uint32_t unnumbered = 0xffffffff;

const sv::Vector3d& checked_point(const Polygons& polygons, std::int64_t corner) {
    const bool exists = corner >= 0 && corner < std::ssize(polygons.points);
    if (exists && polygons.points[corner].allFinite()) {
        return polygons.points[corner];
    }
    throw std::runtime_error(
        "a face uses vertex " + std::to_string(corner + polygons.first_number) +
        (exists ? ", which is nan or infinite"
                : ", but there are " + std::to_string(polygons.points.size()) + ", numbered from " +
                      std::to_string(polygons.first_number)));
}

/// Whether the library takes these numbers. No fault in a look stops a model from being drawn.
template <class Vector>
bool is_usable(const Vector& numbers) {
    return (numbers.array().abs() < static_cast<float>(sv::max_coordinate)).all();
}

/// One attribute for each point of a mesh, or none if a point lacks it.
template <class Value>
std::vector<Value> gathered(const std::vector<Value>& values,
                            const std::vector<Polygons::Attributes>& points, int attribute) {
    std::vector<Value> result;
    for (const Polygons::Attributes& point : points) {
        const std::int64_t index = point[attribute];
        if (index < 0 || index >= std::ssize(values) || !is_usable(values[index])) {
            return {};
        }
        result.push_back(values[index]);
    }
    return result;
}

Look look_of(const Polygons& polygons, const Material& material,
             const std::vector<Polygons::Attributes>& points) {
    Look look{material, gathered(polygons.normals, points, 0),
              gathered(polygons.texcoords, points, 1), gathered(polygons.colours, points, 2)};
    if (look.texcoords.empty()) {
        look.material.texture = nullptr;
    }
    if (std::optional<Eigen::Vector4f>& colour = look.material.colour;
        colour && is_usable(*colour)) {
        *colour = colour->cwiseMax(0.0F).cwiseMin(1.0F);
        // Exporters disagree on which way transparency runs, and none means a mesh to be unseen.
        colour->w() = colour->w() > 0.0F ? colour->w() : 1.0F;
    } else {
        colour.reset();
    }
    for (Eigen::Vector3f& normal : look.normals) {
        normal /= normal.norm();
    }
    if (!std::ranges::all_of(look.normals, [](const auto& unit) { return unit.allFinite(); })) {
        look.normals.clear();
    }
    return look;
}

Texture decode_image(const std::string& bytes) {
    Texture image;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                              static_cast<int>(std::min<std::size_t>(bytes.size(), INT32_MAX)),
                              &image.width, &image.height, nullptr, 4),
        stbi_image_free);
    if (!pixels) {
        throw std::runtime_error("it is not a whole PNG, JPEG, BMP, TGA or GIF");
    }
    if (std::max(image.width, image.height) > sv::max_texture_size) {
        throw std::runtime_error("it is over " + std::to_string(sv::max_texture_size) +
                                 " pixels a side");
    }
    image.pixels.assign(pixels.get(), pixels.get() + std::size_t{4} * image.width * image.height);
    return image;
}

} // namespace

void Polygons::skin(std::size_t point, const Eigen::Matrix4d& blend, const sv::Pose& unbound) {
    sv::Pose pose = unbound;
    // The corner holds the weights' sum, which rounding takes off 1.
    if (const double sum = blend(3, 3); sum > 0.0) {
        pose.affine() = blend.topRows<3>() / sum;
    }
    points[point] = pose * points[point];
    if (!normals.empty()) {
        const Eigen::Matrix3d turn = pose.linear().inverse().transpose();
        normals[point] = (turn * normals[point].cast<double>()).cast<float>();
    }
}

Eigen::Vector4f from_srgb(double red, double green, double blue, double alpha) {
    const auto linear = [](double c) {
        return static_cast<float>(c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4));
    };
    return {linear(red), linear(green), linear(blue), static_cast<float>(alpha)};
}

ModelBuilder::ModelBuilder(const std::string& path, Detail detail) : path_(path), detail_(detail) {
    model.files.push_back(path);
}

/// The mesh has only the points that it uses. `renumbered` is scratch, and is left as it was found.
void ModelBuilder::add_mesh(const Polygons& polygons, const Polygons::Run& run,
                            std::vector<std::uint32_t>& renumbered) {
    Mesh mesh;
    std::vector<Polygons::Attributes> attributes; // For each of the mesh's points.
    std::map<std::pair<std::int64_t, Polygons::Attributes>, std::uint32_t> split;
    const auto add_corner = [&](std::size_t at) {
        const std::int64_t corner = run.corners[at];
        const bool own = !run.attributes.empty();
        std::uint32_t& number =
            own ? split.try_emplace({corner, run.attributes[at]}, unnumbered).first->second
                : renumbered[corner];
        if (number == unnumbered) {
            number = static_cast<std::uint32_t>(mesh.points.size());
            mesh.points.push_back(polygons.points[corner]);
            if (wants_looks()) {
                attributes.push_back(own ? run.attributes[at]
                                         : Polygons::Attributes{corner, corner, corner});
            }
        }
        mesh.indices.push_back(number);
    };
    std::vector<sv::Vector3d> face;
    std::vector<std::size_t> triangles;
    std::size_t first = 0;
    for (const std::uint32_t size : run.sizes) {
        face.clear();
        for (std::size_t i = first; i < first + size; ++i) {
            face.push_back(checked_point(polygons, run.corners[i]));
        }
        tangled_faces_ += triangulate(face, triangles) ? 0 : 1;
        for (const std::size_t corner : triangles) {
            add_corner(first + corner);
        }
        first += size;
        short_faces_ += size < 3 ? 1 : 0;
    }
    for (const std::int64_t corner : run.corners) {
        renumbered[corner] = unnumbered;
    }
    if (mesh.triangles() > 0) {
        model.meshes.push_back(std::move(mesh));
        model.names.push_back(run.name);
        if (wants_looks()) {
            model.looks.push_back(look_of(polygons, run.material, attributes));
        }
    }
}

std::vector<std::size_t> ModelBuilder::add_meshes(const Polygons& polygons) {
    std::vector<std::uint32_t> renumbered(polygons.points.size(), unnumbered);
    std::vector<std::size_t> added;
    for (const Polygons::Run& run : polygons.runs) {
        const std::size_t next = model.meshes.size();
        add_mesh(polygons, run, renumbered);
        if (model.meshes.size() > next) {
            added.push_back(next);
        }
    }
    return added;
}

void ModelBuilder::place(const std::vector<std::size_t>& meshes, const sv::Pose& pose, Part& part) {
    for (const std::size_t mesh : meshes) {
        if (!part.number) {
            part.number = model.parts.size();
            model.parts.push_back(part.name.empty() ? model.names[mesh] : part.name);
        }
        model.instances.push_back({mesh, pose, *part.number});
    }
}

void ModelBuilder::add_parts(const Polygons& polygons) {
    std::map<std::string, Part> parts;
    for (const std::size_t mesh : add_meshes(polygons)) {
        place({mesh}, sv::Pose::Identity(), parts[model.names[mesh]]);
    }
}

std::string ModelBuilder::read_beside(const std::string& name) {
    namespace fs = std::filesystem;
    const fs::path folder = fs::path(path_).parent_path();
    std::string plain = name;
    std::replace(plain.begin(), plain.end(), '\\', '/');
    // Exporters write the paths of their own machine, and the files then travel with the model.
    std::error_code ignored;
    const fs::path file =
        folder /
        (fs::exists(folder / plain, ignored) ? fs::path(plain) : fs::path(plain).filename());
    try {
        std::string bytes = read_file(file);
        model.files.push_back(file);
        return bytes;
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(name + ": " + error.what());
    }
}

std::shared_ptr<const Texture> ModelBuilder::texture(const std::string& name,
                                                     const std::function<std::string()>& bytes) {
    const auto [entry, is_new] = textures_.try_emplace(name);
    try {
        if (is_new) {
            entry->second =
                std::make_shared<Texture>(decode_image(bytes ? bytes() : read_beside(name)));
        }
    } catch (const std::runtime_error& error) {
        const std::string cause = error.what();
        model.warnings.push_back("a texture is left out: " +
                                 (cause.starts_with(name) ? cause : name + ": " + cause));
    }
    return entry->second;
}

void ModelBuilder::check_rounding(bool posed) {
    constexpr double harmless = 1e-5; // Of the model's size: a tenth of a millimetre in a house.
    Eigen::AlignedBox3d box;
    for (const Model::Instance& instance : model.instances) {
        const Mesh& mesh = model.meshes[instance.mesh];
        box.extend(posed ? bounds_of(mesh, instance.pose) : bounds_of(mesh));
    }
    const double reach = box.min().cwiseAbs().cwiseMax(box.max().cwiseAbs()).maxCoeff();
    const double step = reach * std::numeric_limits<float>::epsilon();
    if (!box.isEmpty() && step > harmless * box.diagonal().norm()) {
        std::ostringstream warning;
        warning << "this format is read as floats, and " << reach
                << " from the origin they are up to " << step
                << " apart: move the model nearer, or export it as OBJ or PLY";
        model.warnings.push_back(warning.str());
    }
}

Model ModelBuilder::finish() {
    if (short_faces_ > 0) {
        model.warnings.push_back("faces left out for having fewer than 3 corners: " +
                                 std::to_string(short_faces_));
    }
    if (tangled_faces_ > 0) {
        model.warnings.push_back("faces that cross themselves, and are filled only roughly: " +
                                 std::to_string(tangled_faces_));
    }
    return std::move(model);
}

} // namespace demo
