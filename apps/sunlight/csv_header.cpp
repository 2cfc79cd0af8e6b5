#include "sunlight/csv_header.hpp"

#include "common/text.hpp"

#include <algorithm>
#include <utility>

namespace sunlight {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool in_brackets(std::string_view text) {
    return (text.starts_with('(') && text.ends_with(')')) ||
           (text.starts_with('[') && text.ends_with(']'));
}

/// The unit that some lower-case text is: anything in brackets, or a usual one without.
std::optional<std::string> to_unit(std::string_view text) {
    if (in_brackets(text)) {
        return std::string(demo::trimmed(text.substr(1, text.size() - 2)));
    }
    if (is_among(text, {"m", "mm", "cm", "dm", "km", "um", "\u00b5m", "in", "ft", "au", "inch",
                        "inches", "feet", "unit", "units", "unitless", "dimensionless"}) ||
        std::ranges::any_of(std::array{"meter", "meters", "metre", "metres"},
                            [&](const char* end) { return text.ends_with(end); })) {
        return std::string(text);
    }
    return std::nullopt;
}

/// A column's heading in lower case, as in "x (m)".
struct Heading {
    explicit Heading(const std::string& cell) : name(demo::lower_case(cell)) {
        std::size_t at = name.find_first_of("([");
        const bool bracket = at != std::string::npos;
        at = bracket ? at : name.find_last_of("_/ ");
        if (at == std::string::npos) {
            return;
        }
        if (const auto found = to_unit(std::string_view(name).substr(bracket ? at : at + 1))) {
            unit = *found;
            name.erase(at);
            name.erase(name.find_last_not_of("_/, ") + 1);
        }
    }

    std::string name;
    std::string unit;
};

bool names_axis(const std::string& name, char axis) {
    return name.size() == 1 && name[0] == axis;
}

/// Such as nx, n_x, "Normal X", surface_normal_x or x_normal.
bool names_normal(const std::string& name, char axis) {
    std::string letters = name;
    std::erase_if(letters, [](char c) { return std::string_view("_-.:/ ").find(c) < 6; });
    const auto is_normal = [](const std::string& stem) {
        return is_among(stem, {"nor", "norm", "nrm"}) || stem.ends_with("normal") ||
               stem.ends_with("normals");
    };
    if (letters.size() < 2) {
        return false;
    }
    const std::string stem = letters.substr(0, letters.size() - 1);
    const char index = static_cast<char>(axis - 'x' + '0'); // ParaView writes Normals:0.
    return (letters.back() == axis && (stem == "n" || is_normal(stem))) ||
           (letters.back() == index && stem == "normals") ||
           (letters.front() == axis && is_among(letters.substr(1), {"norm", "normal"}));
}

/// The columns that could be each axis. A heading such as x or nx leaves no room for others.
using Candidates = std::array<std::vector<std::size_t>, 3>;
Candidates candidates(const Cells& row, const std::string& plain_prefix,
                      bool (*names)(const std::string&, char)) {
    Candidates plain;
    Candidates others;
    for (std::size_t column = 0; column < row.size(); ++column) {
        const Heading heading(row[column]);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (names(heading.name, "xyz"[axis])) {
                const bool is_plain = demo::lower_case(row[column]) == plain_prefix + "xyz"[axis];
                (is_plain ? plain : others)[axis].push_back(column);
            }
        }
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        plain[axis] = plain[axis].empty() ? others[axis] : plain[axis];
    }
    return plain;
}

std::optional<Triple> choose(const Candidates& found, const std::string& prefix) {
    if (std::ranges::any_of(found, [](const auto& columns) { return columns.empty(); })) {
        return std::nullopt;
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (found[axis].size() > 1) {
            throw std::runtime_error("two columns are named " + prefix + "xyz"[axis] +
                                     ": rename one");
        }
    }
    return Triple{found[0][0], found[1][0], found[2][0]};
}

/// An empty unit is one that is not given.
void check_alike(const std::array<std::string, 3>& units) {
    const std::string& one = *std::ranges::max_element(units);
    for (const std::string& other : units) {
        if (!other.empty() && other != one) {
            throw std::runtime_error("x, y and z are in both " + demo::excerpt(one) + " and " +
                                     demo::excerpt(other) + ": give all three in the model's unit");
        }
    }
}

} // namespace

std::optional<Columns> find_columns(const Cells& row) {
    const std::optional<Triple> vector = choose(candidates(row, "", names_axis), "");
    if (!vector) {
        return std::nullopt;
    }
    const auto unit = [&](int axis) { return Heading(row[(*vector)[axis]]).unit; };
    check_alike({unit(0), unit(1), unit(2)});
    if (std::ranges::any_of(row, [](auto& cell) { return demo::lower_case(cell) == "sun_x"; })) {
        throw std::runtime_error("this is a sweep's output, whose x, y and z are centroids: keep "
                                 "only its sun_x, sun_y and sun_z, and rename them x, y and z");
    }
    const Candidates normals = candidates(row, "n", names_normal);
    const Columns columns{*vector, choose(normals, "n")};
    for (const std::vector<std::size_t>& found : normals) {
        if (!columns.normal && !found.empty()) {
            throw std::runtime_error("a column is named " + row[found[0]] +
                                     ": give all of nx, ny and nz, or none");
        }
    }
    return columns;
}

std::optional<std::size_t> find_weights(const Cells& row) {
    std::optional<std::size_t> found;
    // A plain heading leaves no room for one such as weight_kwh.
    for (const std::string_view word_ends : {"", "_/ "}) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string name = Heading(row[column]).name;
            if (is_among(name.substr(0, name.find_first_of(word_ends)), {"weight", "weights"}) &&
                std::exchange(found, column)) {
                throw std::runtime_error("two columns are named weight: rename one");
            }
        }
        if (found) {
            break;
        }
    }
    return found;
}

bool is_row_of_units(const Cells& row, const Columns& columns) {
    std::array<std::string, 3> units;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t column = columns.vector[axis];
        const std::string cell = column < row.size() ? demo::lower_case(row[column]) : "";
        const std::optional<std::string> unit = cell == "-" ? cell : to_unit(cell);
        // Accountants put a negative number in round brackets.
        if (!unit || (cell[0] == '(' && demo::to_number(*unit))) {
            return false;
        }
        units[axis] = *unit;
    }
    check_alike(units);
    return true;
}

void join_units(Cells& row) {
    Cells joined;
    for (std::string& cell : row) {
        if (in_brackets(cell) && !joined.empty() && !in_brackets(joined.back())) {
            joined.back() += cell;
        } else if (!cell.empty()) {
            joined.push_back(std::move(cell));
        }
    }
    row = std::move(joined);
}

bool is_summary(std::string_view cell) {
    const std::string label = demo::lower_case(cell.substr(0, cell.find(':')));
    return is_among(label, {"total", "totals", "subtotal", "sum", "average", "avg", "mean", "summe",
                            "gesamt", "ergebnis", "somme", "totale", "totaal", "suma"}) ||
           label.ends_with(" total") || label.starts_with("total ");
}

} // namespace sunlight
