#include "common/readers/readers.hpp"
#include "common/readers/statements.hpp"

#include <cstring>
#include <numeric>

namespace demo {
namespace {

constexpr std::size_t stl_header = 84; // A title, and the number of facets.
constexpr std::size_t stl_facet = 50;  // A normal, three points and two spare bytes.

Polygons read_binary_stl(std::string_view bytes) {
    if (bytes.size() < stl_header) {
        throw std::runtime_error("the file ends early, in its header");
    }
    std::uint32_t declared = 0;
    std::memcpy(&declared, &bytes[stl_header - sizeof declared], sizeof declared);
    const std::size_t held = (bytes.size() - stl_header) / stl_facet;
    const std::size_t length = stl_header + declared * stl_facet;
    const std::string counts =
        "it declares " + std::to_string(declared) + " triangles, but has " + std::to_string(held);
    if (held < declared) {
        throw std::runtime_error("the file ends early: " + counts);
    }
    // Padding may follow the facets, but not more of them.
    if ((bytes.size() - length) % stl_facet == 0 &&
        bytes.find_first_not_of(bytes.back(), length) != std::string_view::npos) {
        throw std::runtime_error(counts);
    }
    Polygons result{.runs = {{}}};
    for (std::size_t at = stl_header; at < length; at += stl_facet) {
        std::array<float, 12> numbers{};
        std::memcpy(numbers.data(), &bytes[at], sizeof numbers);
        for (std::size_t i = 3; i < numbers.size(); i += 3) {
            result.points.emplace_back(numbers[i], numbers[i + 1], numbers[i + 2]);
        }
    }
    result.runs[0].sizes.assign(declared, 3);
    result.runs[0].corners.resize(result.points.size());
    std::iota(result.runs[0].corners.begin(), result.runs[0].corners.end(), 0);
    return result;
}

Polygons read_text_stl(std::string_view contents) {
    Statements text(contents);
    Polygons result;
    bool open = false;
    bool in_facet = false;
    int corners = 0;
    while (text.more() || text.next()) {
        const std::string word = text.keyword();
        if (result.runs.empty() && word != "solid") {
            throw std::runtime_error("it does not begin with \"solid\", and is not binary");
        }
        if (word == "vertex") {
            result.runs.back().corners.push_back(std::ssize(result.points));
            result.points.emplace_back(text.point());
            in_facet = open = true;
            ++corners;
        } else if (word == "facet" || word == "endfacet" || word == "solid" || word == "endsolid") {
            if (in_facet && corners != 3) {
                throw text.error("a facet does not have 3 vertices");
            }
            if (in_facet) {
                result.runs.back().sizes.push_back(3);
            }
            in_facet = word == "facet";
            corners = 0;
            open = word != "endsolid";
        }
        if (word == "solid") {
            // A name may hold any word, and the first facet may be on its line.
            const std::size_t facet = lower_case(text.rest).find("facet normal");
            const std::string_view name =
                facet == std::string::npos ? text.name() : trimmed(text.rest.substr(0, facet));
            result.runs.push_back({.name = std::string(name)});
            text.rest.remove_prefix(std::min(facet, text.rest.size()));
        } else if (word == "endsolid" || word == "comment") {
            text.rest = {};
        }
    }
    if (open) {
        throw std::runtime_error("the file ends early, before endsolid");
    }
    return result;
}

} // namespace

void read_stl(std::string bytes, ModelBuilder& builder) {
    // Either kind may begin with "solid", but only a binary one has a zero by its first facet's
    // end.
    const bool has_zero = bytes.find('\0') < stl_header + stl_facet;
    const std::string start = bytes.substr(0, stl_header);
    const std::string title = decoded(start);
    const bool marked = title != start && lower_case(trimmed(title)).starts_with("solid");
    if (has_zero && !marked) {
        builder.add_parts(read_binary_stl(bytes));
        builder.check_rounding(false);
    } else {
        builder.add_parts(read_text_stl(decoded(std::move(bytes))));
    }
}

} // namespace demo
