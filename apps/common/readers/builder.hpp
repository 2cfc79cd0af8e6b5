#pragma once

#include "common/model.hpp"

#include <map>
#include <span>

namespace demo {

/// Points and faces as a file lists them, not yet checked.
struct Polygons {
    /// A corner's indices into `normals`, `texcoords` and `colours`. One out of range is none.
    using Attributes = std::array<std::int64_t, 3>;

    /// Faces of one part and one material.
    struct Run {
        std::string name{};
        Material material{};
        std::vector<std::uint32_t> sizes{};   ///< How many corners each face has.
        std::vector<std::int64_t> corners{};  ///< Indices into `points`.
        std::vector<Attributes> attributes{}; ///< For each corner. If empty, they are `corners`.
    };

    /// Moves a point and its normal by the weighted sum of its joints' poses, or if that is zero by
    /// `unbound`.
    void skin(std::size_t point, const Eigen::Matrix4d& blend, const sv::Pose& unbound);

    std::vector<sv::Vector3d> points{};
    std::vector<Eigen::Vector3f> normals{};
    std::vector<Eigen::Vector2f> texcoords{}; ///< As in Look.
    std::vector<Eigen::Vector4f> colours{};   ///< As in Look.
    std::vector<Run> runs{};
    int first_number = 0; ///< What the format calls its first point.
};

/// The linear RGBA of an sRGB colour whose numbers are from 0 to 1.
Eigen::Vector4f from_srgb(double red, double green, double blue, double alpha = 1.0);

/// Makes a Model of what a reader finds in a file.
class ModelBuilder {
public:
    /// A part that is listed when something is first placed in it.
    struct Part {
        std::string name{}; ///< If empty, that of its first mesh.
        std::optional<std::size_t> number{};
    };

    ModelBuilder(const std::string& path, Detail detail);

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] bool wants_looks() const { return detail_ == Detail::looks; }

    /// Checks and triangulates each run, and returns the meshes of those that have triangles.
    std::vector<std::size_t> add_meshes(const Polygons& polygons);
    /// Adds an instance of each mesh.
    void place(const std::vector<std::size_t>& meshes, const sv::Pose& pose, Part& part);
    /// For a format with no nodes: places each run where it is, in the part of its name.
    void add_parts(const Polygons& polygons);

    /// The bytes of a file that the model names, from the model's folder. Throws with its name.
    std::string read_beside(const std::string& name);
    /// Decodes an image once for each name. It is null, with a warning, if that fails. Without
    /// `bytes`, the name is a file's.
    std::shared_ptr<const Texture> texture(const std::string& name,
                                           const std::function<std::string()>& bytes = {});
    /// Warns if the model is too far from the origin for floats. `posed` is for float poses.
    void check_rounding(bool posed);

    /// Takes the model.
    Model finish();

    Model model;

private:
    void add_mesh(const Polygons& polygons, const Polygons::Run& run,
                  std::vector<std::uint32_t>& renumbered);

    std::string path_;
    Detail detail_;
    std::size_t short_faces_ = 0;
    std::size_t tangled_faces_ = 0;
    std::map<std::string, std::shared_ptr<const Texture>> textures_;
};

} // namespace demo
