#include "common/readers/readers.hpp"
#include "common/readers/triangulate.hpp"
#include "common/readers/xml.hpp"
#include "common/text.hpp"

#include <sstream>
#include <utility>

namespace demo {
namespace {

std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    for (text = trimmed(text); !text.empty();) {
        words.push_back(take_word(text));
    }
    return words;
}

/// The positions that a <polygons> element indexes.
std::vector<sv::Vector3d> positions_of(pugi::xml_node polygons) {
    const pugi::xml_node mesh = polygons.parent();
    const std::string_view url = mesh.child("vertices")
                                     .find_child_by_attribute("input", "semantic", "POSITION")
                                     .attribute("source")
                                     .value();
    const pugi::xml_node source = mesh.find_child_by_attribute(
        "source", "id", std::string(url.substr(url.find('#') + 1)).c_str());
    const pugi::xml_node accessor = source.child("technique_common").child("accessor");
    const std::size_t stride = std::max(accessor.attribute("stride").as_uint(), 3U);
    const std::vector<std::string_view> words = words_of(source.child_value("float_array"));
    const auto number = [&](std::size_t i) { return to_number(words[i]).value_or(NAN); };
    std::vector<sv::Vector3d> positions;
    for (std::size_t i = accessor.attribute("offset").as_uint(); i + 2 < words.size();
         i += stride) {
        positions.emplace_back(number(i), number(i + 1), number(i + 2));
    }
    return positions;
}

/// Replaces each <ph>, a polygon with holes, by a <p> for each of its triangles.
void triangulate_holes(pugi::xml_node polygons, const std::vector<sv::Vector3d>& positions) {
    std::size_t stride = 1; // How many indices a corner has.
    for (const pugi::xml_node input : polygons.children("input")) {
        stride = std::max<std::size_t>(stride, input.attribute("offset").as_uint() + 1);
    }
    const std::size_t offset = polygons.find_child_by_attribute("input", "semantic", "VERTEX")
                                   .attribute("offset")
                                   .as_uint();
    for (pugi::xml_node face = polygons.child("ph"); !face.empty();) {
        std::vector<std::string> indices; // Each corner's, as text.
        std::vector<sv::Vector3d> corners;
        std::vector<std::size_t> rings;
        for (const pugi::xml_node ring : face.children()) {
            rings.push_back(corners.size());
            const std::vector<std::string_view> words = words_of(ring.child_value());
            for (std::size_t i = 0; i + stride <= words.size(); i += stride) {
                const double index = to_number(words[i + offset]).value_or(-1);
                if (!(index >= 0 && index < static_cast<double>(positions.size())) ||
                    !positions[static_cast<std::size_t>(index)].allFinite()) {
                    throw std::runtime_error("a polygon with holes uses vertex " +
                                             excerpt(words[i + offset]) + ", which it lacks");
                }
                corners.push_back(positions[static_cast<std::size_t>(index)]);
                indices.emplace_back(words[i].begin(), words[i + stride - 1].end());
            }
        }
        std::vector<std::size_t> triangles;
        triangulate(corners, std::span(rings).subspan(rings.empty() ? 0 : 1), triangles);
        for (std::size_t i = 0; i < triangles.size(); i += 3) {
            polygons.insert_child_before("p", face).text() =
                (indices[triangles[i]] + ' ' + indices[triangles[i + 1]] + ' ' +
                 indices[triangles[i + 2]])
                    .c_str();
        }
        polygons.remove_child(std::exchange(face, face.next_sibling("ph")));
    }
    const auto faces = polygons.children("p");
    polygons.attribute("count") = std::distance(faces.begin(), faces.end());
}

} // namespace

void read_collada(std::string bytes, ModelBuilder& builder) {
    if (!bytes.starts_with("PK")) { // Assimp opens an archive itself.
        const pugi::xml_document document = parse_xml(bytes);
        for (const pugi::xpath_node& found : document.select_nodes("//mesh/polygons[ph]")) {
            triangulate_holes(found.node(), positions_of(found.node()));
        }
        std::ostringstream stream;
        document.save(stream, "", pugi::format_raw);
        bytes = std::move(stream).str();
    }
    read_with_assimp(std::move(bytes), builder);
}

} // namespace demo
