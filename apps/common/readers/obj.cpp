#include "common/readers/readers.hpp"
#include "common/readers/statements.hpp"

#define TINYOBJLOADER_USE_DOUBLE
#include <tiny_obj_loader.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

namespace demo {
namespace {

class ObjReader {
public:
    ObjReader(std::string_view text, ModelBuilder& builder) : text_(text), builder_(&builder) {}

    Polygons read() {
        for (bool after_list = false; text_.next();) {
            const std::string keyword = text_.keyword();
            // To pass over a broken line would lose a corner, or renumber all later vertices.
            const bool is_list = keyword == "v" || keyword == "f" || keyword == "fo";
            if (!is_list && (keyword[0] == 'v' || keyword[0] == 'f'
                                 ? to_number(keyword.substr(1, keyword.find('/') - 1)).has_value()
                                 : after_list && to_number(keyword.substr(0, keyword.find('/'))))) {
                throw text_.error(excerpt(keyword) + " is no keyword: a space or a line's end is "
                                                     "missing or extra");
            }
            read_statement(keyword);
            after_list = is_list;
        }
        // A mistyped vertex matters only if a face uses it.
        for (const Polygons::Run& run : result_.runs) {
            for (const std::int64_t corner : run.corners) {
                if (const auto fault = faults_.find(corner); fault != faults_.end()) {
                    throw std::runtime_error(fault->second);
                }
            }
        }
        if (result_.runs.empty() && !faults_.empty()) {
            throw std::runtime_error(faults_.begin()->second);
        }
        dress_runs();
        return std::move(result_);
    }

private:
    void read_statement(const std::string& keyword) {
        if (keyword == "v") {
            read_vertex();
        } else if (keyword == "f" || keyword == "fo") {
            read_face();
        } else if (keyword == "o") {
            object_ = part_ = text_.name();
        } else if (keyword == "g") {
            std::string group;
            for (std::string_view words = text_.name(); !words.empty();) {
                group.append(group.empty() ? "" : " ").append(take_word(words));
            }
            const bool both = !object_.empty() && !group.empty() && object_ != group;
            part_ = both ? object_ + '/' + group : std::max(object_, group);
        } else if (keyword == "surf" || keyword == "bsp" || keyword == "bzp" || keyword == "cdp") {
            throw text_.error(excerpt(keyword) + (part_.empty() ? "" : " in " + excerpt(part_)) +
                              " is a free-form surface, which is not read: export it as polygons");
        } else if (builder_->wants_looks()) {
            read_look(keyword);
        }
    }

    void read_vertex() {
        sv::Vector3d& point = result_.points.emplace_back(sv::Vector3d::Zero());
        try {
            point = text_.point();
        } catch (const std::runtime_error& fault) {
            faults_.emplace(std::ssize(result_.points) - 1, fault.what());
        }
        // One more number is a spline's weight, which faces ignore. Three are a colour.
        if (const auto rgb = builder_->wants_looks() ? text_.numbers() : std::vector<double>();
            rgb.size() >= 3) {
            const double most = std::max({rgb[0], rgb[1], rgb[2]}) > 1.0 ? 255.0 : 1.0;
            result_.colours.resize(result_.points.size(), Eigen::Vector4f::Ones());
            result_.colours.back() = from_srgb(rgb[0] / most, rgb[1] / most, rgb[2] / most);
        }
    }

    /// Takes a number from v/vt/vn. They count from 1, or back from the last of `count` so far.
    std::int64_t take_index(std::string_view& word, std::size_t count) const {
        const std::string_view digits = word.substr(0, word.find('/'));
        word.remove_prefix(std::min(digits.size() + 1, word.size()));
        const std::optional<double> number = digits.empty() ? 0.0 : to_number(digits);
        const std::optional<std::int64_t> index = number ? to_whole(*number) : std::nullopt;
        if (!index) {
            throw text_.error(excerpt(digits) + " is in a face, which must list whole numbers");
        }
        return *index < 0 ? static_cast<std::int64_t>(count) + *index : *index - 1;
    }

    void read_face() {
        if (result_.runs.empty() || result_.runs.back().name != part_ ||
            materials_.back() != material_) {
            result_.runs.push_back({.name = part_});
            materials_.push_back(material_);
        }
        Polygons::Run& run = result_.runs.back();
        std::uint32_t& size = run.sizes.emplace_back(0);
        for (; text_.more(); ++size) {
            std::string_view word = take_word(text_.rest);
            run.corners.push_back(take_index(word, result_.points.size()));
            const std::int64_t texcoord = take_index(word, result_.texcoords.size());
            const std::int64_t normal = take_index(word, result_.normals.size());
            if (builder_->wants_looks()) {
                run.attributes.push_back({normal, texcoord, run.corners.back()});
            }
        }
        if (size < 3 && text_.lines().unfinished()) {
            throw text_.error("the last face has fewer than 3 corners");
        }
    }

    /// No fault in these stops the shape from being read.
    void read_look(const std::string& keyword) {
        if (keyword == "vn" || keyword == "vt") {
            std::vector<double> values = text_.numbers();
            values.resize(3);
            if (keyword == "vn") {
                result_.normals.emplace_back(values[0], values[1], values[2]);
            } else {
                result_.texcoords.emplace_back(values[0], 1.0 - values[1]);
            }
        } else if (keyword == "usemtl") {
            material_ = text_.name();
        } else if (keyword == "mtllib") {
            // One name with spaces in it, or several that each end in .mtl.
            for (std::string_view names = text_.name(); !names.empty();) {
                const std::size_t end = std::min(lower_case(names).find(".mtl "), names.size()) + 4;
                read_library(std::string(names.substr(0, end)));
                names = trimmed(names.substr(std::min(end, names.size())));
            }
        }
    }

    void read_library(const std::string& name) {
        try {
            std::istringstream stream(decoded(builder_->read_beside(name)));
            const std::size_t first = library_.size();
            std::string ignored;
            tinyobj::LoadMtl(&library_index_, &library_, &stream, &ignored, &ignored);
            for (tinyobj::material_t& material : std::span(library_).subspan(first)) {
                if (std::string& image = material.diffuse_texname; !image.empty()) {
                    image = std::filesystem::path(name).parent_path() / trimmed(image);
                }
            }
        } catch (const std::runtime_error& error) {
            builder_->model.warnings.push_back(std::string("its materials are left out: ") +
                                               error.what());
        }
    }

    void dress_runs() {
        for (std::size_t i = 0; i < result_.runs.size(); ++i) {
            const auto found = library_index_.find(materials_[i]);
            if (found == library_index_.end() || found->first.empty()) {
                continue;
            }
            const tinyobj::material_t& source = library_[found->second];
            Material& material = result_.runs[i].material;
            if (!source.diffuse_texname.empty()) {
                material.texture = builder_->texture(source.diffuse_texname);
            }
            // Exporters mean a texture to replace the colour, which they often leave black.
            if (!material.texture) {
                material.colour = Eigen::Vector4d(source.diffuse[0], source.diffuse[1],
                                                  source.diffuse[2], source.dissolve)
                                      .cast<float>();
            }
        }
    }

    Statements text_;
    ModelBuilder* builder_;
    Polygons result_{.first_number = 1};
    std::map<std::int64_t, std::string> faults_; ///< What is wrong with each mistyped vertex.
    std::string object_;
    std::string part_;
    std::string material_;
    std::vector<std::string> materials_; ///< The name of each run's.
    std::vector<tinyobj::material_t> library_;
    std::map<std::string, int> library_index_;
};

} // namespace

void read_obj(std::string bytes, ModelBuilder& builder) {
    builder.add_parts(ObjReader(decoded(std::move(bytes)), builder).read());
}

} // namespace demo
