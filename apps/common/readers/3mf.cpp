// 3MF is XML in a zip archive. lib3mf 1.8 refuses a file for one triangle that repeats a corner, as
// in Cura's cr-x.3mf, or for a missing thumbnail. Assimp 5.2 aborts on thumbnails.

#include "common/readers/readers.hpp"
#include "common/readers/statements.hpp"
#include "common/readers/xml.hpp"

#include <zip.h>

#include <algorithm>
#include <set>

namespace demo {
namespace {

/// A name less its namespace's prefix, which each file chooses for itself.
std::string_view local_name(std::string_view name) {
    return name.substr(name.find(':') + 1);
}

pugi::xml_node local_child(pugi::xml_node node, std::string_view name) {
    return node.find_child([&](pugi::xml_node child) { return local_name(child.name()) == name; });
}

pugi::xml_attribute local_attribute(pugi::xml_node node, std::string_view name) {
    return node.find_attribute([&](auto found) { return local_name(found.name()) == name; });
}

/// The items of a list such as <vertices>, in which an extension may put elements of its own.
auto items_of(pugi::xml_node parent, std::string_view list, std::string_view item) {
    std::vector<pugi::xml_node> items;
    for (const pugi::xml_node child : local_child(parent, list)) {
        if (local_name(child.name()) == item) {
            items.push_back(child);
        }
    }
    return items;
}

double number_at(pugi::xml_node node, const char* name) {
    const std::string_view text = trimmed(node.attribute(name).value());
    if (const std::optional<double> value = to_number(text)) {
        return *value;
    }
    throw std::runtime_error(std::string("a ") + node.name() + "'s " + name + " is " +
                             excerpt(text) + ", which is not a number");
}

sv::Pose transform_at(pugi::xml_node node) {
    sv::Pose pose = sv::Pose::Identity();
    const std::string_view text = node.attribute("transform").value();
    Statements words("");
    words.rest = text;
    if (const std::vector<double> values = words.numbers(); values.size() == 12 && !words.more()) {
        pose.affine() = Eigen::Matrix<double, 3, 4>::Map(values.data());
    } else if (!trimmed(text).empty()) {
        throw std::runtime_error("a transform is " + excerpt(text) + ", which is not 12 numbers");
    }
    return pose;
}

class ThreeMfReader {
public:
    ThreeMfReader(std::string_view bytes, ModelBuilder& builder) : builder_(&builder) {
        zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
        archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
        if (!archive_) {
            zip_source_free(source);
            throw std::runtime_error("it is not a whole zip archive, as a 3MF file is");
        }
    }

    void read() {
        const pugi::xml_document links = parse_xml(entry("_rels/.rels"));
        const std::string root =
            links.document_element()
                .find_child([](pugi::xml_node link) {
                    return std::string_view(link.attribute("Type").value()).ends_with("/3dmodel");
                })
                .attribute("Target")
                .as_string("3D/3dmodel.model");
        for (const auto item : items_of(file(root).xml.document_element(), "build", "item")) {
            place(item, root, sv::Pose::Identity(), "");
        }
    }

private:
    /// One of the archive's models. Slicers give each object its own.
    struct File {
        pugi::xml_document xml;
        std::map<std::string, pugi::xml_node> resources; ///< By id.
    };

    std::string entry(const std::string& name) {
        const char* inside = name.c_str() + (name.starts_with('/') ? 1 : 0);
        const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
            zip_fopen(archive_.get(), inside, ZIP_FL_NOCASE), zip_fclose);
        if (!stream) {
            throw std::runtime_error(name + ": " + zip_strerror(archive_.get()));
        }
        std::string bytes;
        std::array<char, 65'536> block{};
        while (const zip_int64_t size = zip_fread(stream.get(), block.data(), block.size())) {
            if (size < 0) {
                throw std::runtime_error(name + ": " + zip_file_strerror(stream.get()));
            }
            bytes.append(block.data(), size);
        }
        return bytes;
    }

    const File& file(const std::string& name) {
        const auto [found, is_new] = files_.try_emplace(name);
        File& result = found->second;
        if (!is_new) {
            return result;
        }
        result.xml = parse_xml(entry(name));
        const pugi::xml_node model = result.xml.document_element();
        for (std::string_view left = trimmed(model.attribute("requiredextensions").value());
             !left.empty();) {
            const std::string prefix(take_word(left));
            const std::string uri = model.attribute(("xmlns:" + prefix).c_str()).value();
            // The last two are dealt with where an object depends on them.
            if (std::ranges::none_of(
                    std::array{"/production/", "/material/", "/beamlattice/", "/slice/"},
                    [&](const char* known) { return uri.find(known) != std::string::npos; })) {
                throw std::runtime_error("it requires the extension " +
                                         (uri.empty() ? prefix : uri) +
                                         ", which is not read: export it as a plain mesh");
            }
        }
        for (const pugi::xml_node resource : local_child(model, "resources")) {
            result.resources.emplace(resource.attribute("id").value(), resource);
        }
        return result;
    }

    /// `use` is an item of the build or a component. An object with no name takes its user's.
    void place(pugi::xml_node use, std::string path, sv::Pose pose, std::string name) {
        path = local_attribute(use, "path").as_string(path.c_str());
        pose = pose * transform_at(use);
        const File& source = file(path);
        const std::string id = use.attribute("objectid").value();
        if (!source.resources.contains(id)) {
            throw std::runtime_error("it uses object " + excerpt(id) + ", which it lacks");
        }
        const pugi::xml_node object = source.resources.at(id);
        if (std::string_view(object.attribute("type").value()) == "other") {
            builder_->model.warnings.push_back("object " + excerpt(id) +
                                               " is left out, as it is "
                                               "a slicer's modifier or negative part");
            return;
        }
        if (!open_.insert(object).second) {
            throw std::runtime_error("object " + excerpt(id) + " is a component of itself");
        }
        name = object.attribute("name").as_string(name.c_str());
        ModelBuilder::Part part{name.empty() ? "Object_" + id : name};
        const auto [meshes, is_new] = meshes_.try_emplace(object);
        if (is_new) {
            meshes->second = builder_->add_meshes(polygons_at(source, object, part.name));
        }
        builder_->place(meshes->second, pose, part);
        for (const pugi::xml_node component : items_of(object, "components", "component")) {
            place(component, path, pose, name);
        }
        open_.erase(object);
    }

    [[nodiscard]] Polygons polygons_at(const File& source, pugi::xml_node object,
                                       const std::string& name) const {
        const pugi::xml_node mesh = local_child(object, "mesh");
        if (!local_child(mesh, "beamlattice").empty()) {
            throw std::runtime_error(name + " has a beam lattice, which is not read: export it as "
                                            "a plain mesh");
        }
        if (std::string_view(local_attribute(object, "meshresolution").value()) == "lowres") {
            builder_->model.warnings.push_back(
                name + " is only a coarse stand-in for its slices, which are not read");
        }
        Polygons result{.runs = {{.name = name}}};
        for (const pugi::xml_node vertex : items_of(mesh, "vertices", "vertex")) {
            result.points.emplace_back(number_at(vertex, "x"), number_at(vertex, "y"),
                                       number_at(vertex, "z"));
        }
        Polygons::Run& run = result.runs[0];
        std::map<std::string, std::int64_t> groups; // Where each one's colours begin.
        for (const pugi::xml_node triangle : items_of(mesh, "triangles", "triangle")) {
            run.sizes.push_back(3);
            for (const char* corner : {"v1", "v2", "v3"}) {
                run.corners.push_back(to_whole(number_at(triangle, corner)).value_or(-1));
            }
            const std::string id =
                triangle.attribute("pid").as_string(object.attribute("pid").value());
            if (!builder_->wants_looks() || !source.resources.contains(id)) {
                continue;
            }
            const auto [group, is_new] = groups.try_emplace(id, std::ssize(result.colours));
            if (is_new) {
                add_colours(source.resources.at(id), result.colours);
            }
            const int first = triangle.attribute("p1").as_int(object.attribute("pindex").as_int());
            run.attributes.resize(run.corners.size() - 3, {-1, -1, -1});
            for (const char* corner : {"p1", "p2", "p3"}) {
                run.attributes.push_back(
                    {-1, -1, group->second + triangle.attribute(corner).as_int(first)});
            }
        }
        run.attributes.resize(run.attributes.empty() ? 0 : run.corners.size(), {-1, -1, -1});
        return result;
    }

    /// A property that is no colour, such as a texture's coordinate, is white.
    static void add_colours(pugi::xml_node group, std::vector<Eigen::Vector4f>& colours) {
        for (const pugi::xml_node property : group) {
            std::string hex =
                property.attribute("color").as_string(property.attribute("displaycolor").value());
            hex.resize(sizeof "#RRGGBBAA" - 1, 'F');
            const unsigned long rgba = std::strtoul(&hex[1], nullptr, 16);
            const auto byte = [&](unsigned shift) { return ((rgba >> shift) & 255U) / 255.0; };
            colours.push_back(from_srgb(byte(24), byte(16), byte(8), byte(0)));
        }
    }

    std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
    ModelBuilder* builder_;
    std::map<std::string, File> files_;
    std::map<pugi::xml_node, std::vector<std::size_t>> meshes_;
    std::set<pugi::xml_node> open_; ///< The objects that are being placed.
};

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): all readers have one signature.
void read_3mf(std::string bytes, ModelBuilder& builder) {
    ThreeMfReader(bytes, builder).read();
}

} // namespace demo
