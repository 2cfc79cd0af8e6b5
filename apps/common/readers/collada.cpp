#include "common/readers/readers.hpp"
#include "common/readers/xml.hpp"
#include "common/text.hpp"

#include <sstream>

namespace demo {
namespace {

/// Assimp refuses a <ph>, a polygon with holes. This makes it a <p>, which goes round each ring and
/// back to its first corner.
void join_holes(pugi::xml_node face) {
    unsigned last = 0; // Of a corner's indices.
    for (const pugi::xml_node input : face.parent().children("input")) {
        last = std::max(last, input.attribute("offset").as_uint());
    }
    const auto first_corner = [&](pugi::xml_node ring) {
        const std::string_view indices = ring.child_value();
        std::string_view rest = indices;
        for (unsigned i = 0; i <= last && !rest.empty(); ++i) {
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

} // namespace

void read_collada(std::string bytes, ModelBuilder& builder) {
    if (!bytes.starts_with("PK")) { // Assimp opens an archive itself.
        const pugi::xml_document document = parse_xml(bytes);
        for (const pugi::xpath_node& found : document.select_nodes("//mesh/polygons/ph")) {
            join_holes(found.node());
        }
        std::ostringstream stream;
        document.save(stream, "", pugi::format_raw);
        bytes = std::move(stream).str();
    }
    read_with_assimp(std::move(bytes), builder);
}

} // namespace demo
