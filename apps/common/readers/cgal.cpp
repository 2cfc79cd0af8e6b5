// CGAL's read_OFF(), read_PLY() and read_STL() allocate whatever a header claims, take only 32-bit
// indices and merge solids. So this calls the scanners beneath them.

#include "common/readers/polygons.hpp"
#include "common/readers/tidy.hpp"

#include <CGAL/IO/OFF/File_scanner_OFF.h>
#include <CGAL/IO/PLY/PLY_reader.h>
#include <CGAL/IO/STL/STL_reader.h>

#include <sstream>

namespace demo {
namespace {

namespace io = CGAL::IO::internal;

std::string checked_text(Lines& lines, std::string_view last = {}) {
    Tidy tidy(lines, last);
    tidy.check();
    return std::move(tidy.text);
}

std::size_t occurrences(std::string_view word, std::string_view text) {
    std::size_t count = 0;
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
        ++count;
    }
    return count;
}

std::runtime_error bad_item(bool at_end, const std::string& kind, std::size_t item,
                            std::size_t count) {
    const std::string which =
        kind + ' ' + std::to_string(item + 1) + " of " + std::to_string(count);
    return std::runtime_error(at_end ? "the file ends early, at " + which
                                     : which + " lacks a number, or has one out of range");
}

bool at_end(std::istream& stream) {
    return stream.rdbuf()->sgetc() == std::istream::traits_type::eof();
}

void check_no_rows_follow(std::istream& stream) {
    if (double number = 0.0; stream >> number) {
        throw std::runtime_error("it has more rows than its header declares: correct the header");
    }
}

/// Appends what a property last read, be it one number or a list, if its type is among these.
template <class Type, class... Others>
void append_values(const io::PLY_read_number* property, std::vector<double>& values) {
    if (const auto* one = dynamic_cast<const io::PLY_read_typed_number<Type>*>(property)) {
        values.push_back(one->buffer());
    } else if (const auto* list = dynamic_cast<const io::PLY_read_typed_list<Type>*>(property)) {
        values.insert(values.end(), list->buffer().begin(), list->buffer().end());
    } else if constexpr (sizeof...(Others) > 0) {
        append_values<Others...>(property, values);
    }
}

/// Adds the item that a PLY element last read.
void add_item(io::PLY_element& element, Polygons& result) {
    std::vector<double> values;
    const auto take = [&](std::string_view name, std::string_view other_name) {
        for (std::size_t i = 0; i < element.number_of_properties(); ++i) {
            if (element.property(i)->name() == name || element.property(i)->name() == other_name) {
                return append_values<double, float, std::int32_t, std::uint32_t, std::int16_t,
                                     std::uint16_t, std::int8_t, std::uint8_t>(element.property(i),
                                                                               values);
            }
        }
        throw std::runtime_error("its " + element.name() + " has no property " + std::string(name));
    };
    const auto add_face = [&run = result.runs[0]](std::span<const double> corners) {
        run.sizes.push_back(static_cast<std::uint32_t>(corners.size()));
        for (const double corner : corners) {
            run.corners.push_back(std::abs(corner) < 1e18 ? static_cast<std::int64_t>(corner) : -1);
        }
    };
    if (element.name() == "vertex") {
        for (const char* axis : {"x", "y", "z"}) {
            take(axis, axis);
        }
        result.points.push_back({values.at(0), values.at(1), values.at(2)});
    } else if (element.name() == "face") {
        take("vertex_indices", "vertex_index");
        add_face(values);
    } else if (element.name() == "tristrips") {
        take("vertex_indices", "vertex_index");
        for (std::size_t i = 2; i < values.size(); ++i) {
            if (std::min({values[i - 2], values[i - 1], values[i]}) >= 0) { // -1 ends a strip.
                add_face(std::span(values).subspan(i - 2, 3));
            }
        }
    }
}

/// Has CGAL read a PLY's header, and says whether the rest is text.
bool read_header(std::string header, io::PLY_reader& reader) {
    if (!header.starts_with("ply")) {
        throw std::runtime_error("it does not begin with \"ply\"");
    }
    if (!header.ends_with("end_header\n")) {
        throw std::runtime_error("the file ends early, before end_header");
    }
    const bool is_text = header.find("ascii") < header.find("\nelement");
    // Text keeps all its digits, whatever type it declares.
    for (std::size_t at = 0; is_text && (at = header.find("float", at)) != std::string::npos;) {
        header.replace(at, header.find_first_of(" \t\n", at) - at, "double");
    }
    std::istringstream stream(header);
    std::size_t known = 0;
    if (header.find("\nelement") < header.find("\nproperty") && reader.init(stream)) {
        for (std::size_t i = 0; i < reader.number_of_elements(); ++i) {
            known += reader.element(i).number_of_properties();
        }
    }
    if (known == 0 || known != occurrences("\nproperty", header)) {
        throw std::runtime_error("a format, element or property line of its header is malformed");
    }
    return is_text;
}

} // namespace

Polygons read_ply(std::string_view bytes) {
    Lines lines(bytes);
    io::PLY_reader reader(false);
    const bool is_text = read_header(Tidy(lines, "end_header").text, reader);
    std::istringstream body(is_text ? checked_text(lines) : std::string(lines.rest()));
    // Text is read a row at a time, so that a short or long row cannot shift those after it.
    std::istringstream row;
    std::istream& stream = is_text ? row : body;

    Polygons result{.runs = {{}}};
    for (std::size_t e = 0; e < reader.number_of_elements(); ++e) {
        io::PLY_element& element = reader.element(e);
        const std::size_t count =
            element.number_of_properties() > 0 ? element.number_of_items() : 0;
        for (std::size_t item = 0; item < count; ++item) {
            if (std::string line; is_text) {
                std::getline(body, line);
                row.str(line);
            }
            for (std::size_t i = 0; stream && i < element.number_of_properties(); ++i) {
                // CGAL would take the length of a list from bytes that it failed to read.
                if ((is_text ? stream >> std::ws : stream).peek() != EOF) {
                    element.property(i)->get(stream);
                } else {
                    stream.setstate(std::ios::failbit);
                }
            }
            if (!stream) {
                throw bad_item(at_end(body), element.name(), item, count);
            }
            add_item(element, result);
        }
    }
    if (is_text) {
        check_no_rows_follow(body);
    }
    return result;
}

Polygons read_off(std::string_view text) {
    Lines lines(text);
    std::string tidy = checked_text(lines);
    // CGAL needs the keyword, which is optional, in capitals. ModelNet leaves no space after it.
    const std::size_t at = tidy.substr(0, tidy.find('\n')).find("off");
    const std::size_t length = at == std::string::npos ? 0 : at + 3;
    const bool has_weights = tidy.substr(0, length).find('4') != std::string::npos;
    const bool has_dimension = text.find("nOFF") < text.find("OFF");
    tidy.replace(0, length,
                 std::string(has_weights ? "4" : "") + (has_dimension ? "nOFF " : "OFF "));
    std::istringstream stream(std::move(tidy));
    CGAL::File_scanner_OFF scanner(stream);
    if (!stream) {
        throw std::runtime_error(at_end(stream) ? "the file ends early, in its header"
                                                : "it must begin with OFF and the numbers of "
                                                  "vertices, faces and edges");
    }

    Polygons result{.runs = {{}}};
    for (std::size_t i = 0; i < scanner.size_of_vertices(); ++i) {
        Point& point = result.points.emplace_back();
        scanner.scan_vertex(point[0], point[1], point[2]);
        if (!stream) {
            throw bad_item(at_end(stream), "vertex", i, scanner.size_of_vertices());
        }
    }
    for (std::size_t i = 0; i < scanner.size_of_facets(); ++i) {
        std::size_t size = 0;
        scanner.scan_facet(size, i);
        for (std::size_t corner = 1, index = 0; stream && corner <= size; ++corner) {
            scanner.scan_facet_vertex_index(index, corner, i);
            result.runs[0].corners.push_back(static_cast<std::int64_t>(index));
        }
        if (!stream) {
            const bool in_range = result.runs[0].corners.empty() ||
                                  result.runs[0].corners.back() < std::ssize(result.points);
            throw bad_item(at_end(stream) && in_range, "face", i, scanner.size_of_facets());
        }
        result.runs[0].sizes.push_back(static_cast<std::uint32_t>(size));
    }
    check_no_rows_follow(stream);
    return result;
}

Polygons read_text_stl(std::string_view text) {
    Lines lines(text);
    const std::string tidy = checked_text(lines);
    Polygons result;
    for (std::string_view rest = tidy; !rest.empty();) {
        std::string_view solid = rest.substr(0, rest.find("\nsolid "));
        rest.remove_prefix(std::min(solid.size() + 1, rest.size()));
        if (take_word(solid) != "solid") {
            throw std::runtime_error("it does not begin with \"solid\", and is not binary");
        }
        // A name may hold any word, so CGAL gets only the facets.
        const std::string_view name =
            solid.substr(0, std::min(solid.find('\n'), solid.find("facet normal")));
        solid.remove_prefix(name.size());
        const std::size_t end = solid.rfind("endsolid");
        if (end == std::string_view::npos && rest.empty()) {
            throw std::runtime_error("the file ends early, before endsolid");
        }
        const std::string_view facets = solid.substr(0, end);
        std::istringstream stream("solid " + std::string(facets) + " endsolid");
        std::vector<Point> points;
        std::vector<std::array<int, 3>> triangles;
        if (!io::parse_ASCII_STL(stream, points, triangles) ||
            occurrences("vertex", facets) != 3 * triangles.size()) {
            throw std::runtime_error("in solid " + excerpt(trimmed(name)) +
                                     ", a facet does not have 3 vertices");
        }
        Polygons::Run& run = result.runs.emplace_back();
        run.part = trimmed(name);
        run.sizes.assign(triangles.size(), 3);
        for (const std::array<int, 3>& triangle : triangles) {
            for (const int corner : triangle) {
                run.corners.push_back(std::ssize(result.points) + corner);
            }
        }
        result.points.insert(result.points.end(), points.begin(), points.end());
    }
    return result;
}

} // namespace demo
