#include "sunlight/csv_input.hpp"

#include "common/text.hpp"

#include <csv.h>

#include <algorithm>
#include <cmath>

namespace sunlight {
namespace {

using Cells = std::vector<std::string>;

/// libcsv, a row at a time.
class Rows {
public:
    Rows(std::string_view text, char separator) : lines_(text) {
        csv_init(&parser_, 0);
        csv_set_delim(&parser_, separator);
        csv_set_space_func(&parser_, [](unsigned char c) { return static_cast<int>(c == ' '); });
    }
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows() { csv_free(&parser_); }

    /// Moves to the next row that holds anything. False at the end.
    bool next() {
        const auto add_cell = [](void* text, std::size_t size, void* rows) {
            static_cast<Rows*>(rows)->cells.emplace_back(
                demo::trimmed({static_cast<const char*>(text), size}));
        };
        const auto end_row = [](int /*how*/, void* rows) {
            static_cast<Rows*>(rows)->ended_ = true;
        };
        cells.clear();
        ended_ = true;
        while (const auto text = lines_.next()) {
            if (ended_ && (demo::trimmed(*text).empty() || text->starts_with("# "))) {
                continue;
            }
            line = ended_ ? lines_.number() : line;
            ended_ = false;
            const std::string whole = std::string(*text) + '\n';
            if (csv_parse(&parser_, whole.data(), whole.size(), add_cell, end_row, this) !=
                whole.size()) {
                throw error(csv_strerror(csv_error(&parser_)));
            }
            while (ended_ && !cells.empty() && cells.back().empty()) {
                cells.pop_back();
            }
            if (ended_ && !cells.empty()) {
                return true;
            }
        }
        return false;
    }

    /// Whether the text ended inside quotes.
    [[nodiscard]] bool unclosed() const { return !ended_; }
    [[nodiscard]] std::runtime_error error(const std::string& cause) const {
        return std::runtime_error("line " + std::to_string(line) + ": " + cause);
    }

    Cells cells;          ///< Less the empty ones at its end.
    std::size_t line = 0; ///< Where it starts.

private:
    demo::Lines lines_;
    csv_parser parser_{};
    bool ended_ = true;
};

using Columns = std::array<std::size_t, 3>;

/// Where the row names x, y and z, each after `prefix`.
std::optional<Columns> find_columns(const Rows& rows, const std::string& prefix) {
    Columns columns{};
    std::string repeated;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::string name = prefix + "xyz"[axis];
        const auto is_named = [&](const std::string& cell) {
            return demo::lower_case(cell) == name;
        };
        const auto found = std::find_if(rows.cells.begin(), rows.cells.end(), is_named);
        if (found == rows.cells.end()) {
            return std::nullopt;
        }
        if (std::any_of(found + 1, rows.cells.end(), is_named)) {
            repeated = name;
        }
        columns[axis] = found - rows.cells.begin();
    }
    if (!repeated.empty()) {
        throw rows.error("two columns are named " + repeated + ": rename one");
    }
    return columns;
}

/// Reads numbers, and refuses those whose commas or points might group thousands.
class Numbers {
public:
    explicit Numbers(char separator) : separator_(separator) {}

    double read(const Rows& rows, std::size_t column, const std::string& name) {
        const std::string cell = column < rows.cells.size() ? rows.cells[column] : "";
        const auto fault = [&](const std::string& cause) {
            return rows.error(name + " is " + demo::excerpt(cell) + ", which " + cause);
        };
        if (cell.empty()) {
            throw rows.error(name + " is empty: fill it in, or delete the row");
        }
        const std::optional<double> value = demo::to_number(cell);
        if (!value || !std::isfinite(*value)) {
            throw fault("is not a finite number: write it plainly, as in -1234.5");
        }
        const std::size_t at = cell.find_first_of(".,");
        if (at == std::string::npos) {
            return *value;
        }
        if (mark_ != 0 && mark_ != cell[at]) {
            throw fault(std::string("follows numbers with a decimal ") +
                        (mark_ == ',' ? "comma" : "point") + ": use one kind, and group no digits");
        }
        mark_ = cell[at];
        // Spreadsheets separate with semicolons where the comma is decimal.
        const bool usual = (mark_ == ',') == (separator_ == ';');
        const bool may_group =
            cell.size() - at == 4 && std::abs(*value) >= 1 && std::abs(*value) < 1000;
        certain_ = certain_ || usual || !may_group;
        if (!certain_ && !doubt_) {
            doubt_ = fault("may be a fraction or thousands: save it with no grouped digits, and "
                           "with decimal points between commas");
        }
        return *value;
    }

    /// Throws unless some number has shown what the mark in the doubtful ones means.
    void finish() const {
        if (doubt_ && !certain_) {
            throw std::runtime_error(*doubt_);
        }
    }

private:
    char separator_;
    char mark_ = 0;
    bool certain_ = false;
    std::optional<std::runtime_error> doubt_;
};

/// Reads what follows the header, at which `rows` is.
VectorTable read_body(Rows& rows, const Columns& columns, char separator) {
    const std::optional<Columns> normal_columns = find_columns(rows, "n");
    const Cells header = rows.cells;
    for (const std::string& cell : header) {
        const std::string name = demo::lower_case(cell);
        if (name == "sun_x") {
            throw rows.error("this is a sweep's output, whose x, y and z are centroids: keep only "
                             "its sun_x, sun_y and sun_z, and rename them x, y and z");
        }
        if (!normal_columns && (name == "nx" || name == "ny" || name == "nz")) {
            throw rows.error("a column is named " + name + ": give all of nx, ny and nz, or none");
        }
    }
    Numbers numbers(separator);
    const auto triple = [&](const Columns& from) {
        std::array<double, 3> values{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            values[axis] = numbers.read(rows, from[axis], header[from[axis]]);
        }
        return values;
    };
    VectorTable table;
    while (rows.next()) {
        if (rows.cells.size() > header.size()) {
            throw rows.error("it has " + std::to_string(rows.cells.size()) + " cells, but " +
                             std::to_string(header.size()) +
                             " columns are named: name them all, and quote any decimal commas");
        }
        table.vectors.push_back(triple(columns));
        if (normal_columns) {
            table.normals.push_back(triple(*normal_columns));
        }
        table.lines.push_back(rows.line);
    }
    if (rows.unclosed()) {
        throw rows.error("a quote is never closed");
    }
    if (table.vectors.empty()) {
        throw rows.error("no rows follow the header");
    }
    numbers.finish();
    return table;
}

VectorTable read_table(std::string_view text) {
    if (text.starts_with("PK\3\4") || text.starts_with("\xd0\xcf\x11\xe0")) {
        throw std::runtime_error("it is a workbook: save it as CSV");
    }
    for (const char separator : {',', ';', '\t'}) {
        for (Rows rows(text, separator); rows.next();) {
            if (const auto columns = find_columns(rows, "")) {
                return read_body(rows, *columns, separator);
            }
        }
    }
    throw std::runtime_error("no line names the columns x, y and z, between commas, semicolons or "
                             "tabs; line 1 is " +
                             demo::excerpt(demo::Lines(text).next().value_or("")));
}

} // namespace

VectorTable read_vectors(const std::string& path) {
    try {
        return read_table(demo::decoded(demo::read_file(path)));
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(path + ": " + error.what());
    }
}

} // namespace sunlight
