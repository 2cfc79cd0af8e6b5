#include "common/readers/readers.hpp"
#include "common/readers/xml.hpp"
#include "common/text.hpp"

#include <set>
#include <sstream>

namespace demo {
namespace {

std::size_t indices_per_corner(pugi::xml_node faces) {
    unsigned last = 0;
    for (const pugi::xml_node input : faces.children("input")) {
        last = std::max(last, input.attribute("offset").as_uint());
    }
    return std::size_t{last} + 1;
}

/// Assimp refuses a <ph>, a polygon with holes. This makes it a <p>, which goes round each ring and
/// back to its first corner.
void join_holes(pugi::xml_node face) {
    const std::size_t width = indices_per_corner(face.parent());
    const auto first_corner = [&](pugi::xml_node ring) {
        const std::string_view indices = ring.child_value();
        std::string_view rest = indices;
        for (std::size_t i = 0; i < width && !rest.empty(); ++i) {
            take_word(rest);
        }
        return ' ' + std::string(indices.begin(), rest.begin()) + ' ';
    };
    const std::string home = first_corner(face.child("p"));
    std::string path = face.child_value("p");
    for (const pugi::xml_node hole : face.children("h")) {
        path.append(home).append(hole.child_value()).append(first_corner(hole));
    }
    face.remove_children();
    face.set_name("p");
    face.text() = path.c_str();
}

/// Assimp passes over a node's geometry if it is missing, and takes a negative index for 0.
void check_references(const pugi::xml_document& document, ModelBuilder& builder) {
    std::set<std::string> known;
    for (const pugi::xpath_node& id : document.select_nodes("//geometry/@id | //controller/@id")) {
        known.insert('#' + std::string(id.attribute().value()));
    }
    for (const pugi::xpath_node& url :
         document.select_nodes("//instance_geometry/@url | //instance_controller/@url")) {
        if (!known.contains(url.attribute().value())) {
            builder.model.warnings.push_back("the geometry " + excerpt(url.attribute().value()) +
                                             " is left out, as it is not in the file");
        }
    }
    // Some exporters write -1 for a texture coordinate that a corner lacks.
    for (const pugi::xpath_node& found : document.select_nodes("//mesh/*/p[contains(., '-')]")) {
        const pugi::xml_node faces = found.node().parent();
        const unsigned place =
            faces.find_child_by_attribute("semantic", "VERTEX").attribute("offset").as_uint();
        const std::size_t width = indices_per_corner(faces);
        std::string_view rest = trimmed(found.node().child_value());
        for (std::size_t i = 0; !rest.empty(); ++i) {
            if (const std::string_view index = take_word(rest);
                i % width == place && index.starts_with('-')) {
                throw std::runtime_error("a face has the vertex " + excerpt(index));
            }
        }
    }
}

} // namespace

void read_collada(std::string bytes, ModelBuilder& builder) {
    if (!bytes.starts_with("PK")) { // Assimp opens an archive itself.
        const pugi::xml_document document = parse_xml(bytes);
        for (const pugi::xpath_node& found : document.select_nodes("//mesh/polygons/ph")) {
            join_holes(found.node());
        }
        check_references(document, builder);
        std::ostringstream stream;
        document.save(stream, "", pugi::format_raw);
        bytes = std::move(stream).str();
    }
    read_with_assimp(std::move(bytes), builder);
}

} // namespace demo
