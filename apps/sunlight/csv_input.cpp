#include "sunlight/csv_input.hpp"

#include "common/text.hpp"
#include "sunlight/csv_header.hpp"

#include <csv.h>

#include <algorithm>
#include <cmath>

namespace sunlight {
namespace {

/// A cell less the blanks around it, among which are the no-break spaces of a pasted web page.
std::string_view bare(std::string_view cell) {
    constexpr std::string_view no_break = "\u00a0";
    for (cell = demo::trimmed(cell); cell.starts_with(no_break) || cell.ends_with(no_break);) {
        cell = demo::trimmed(cell.substr(cell.starts_with(no_break) ? no_break.size() : 0,
                                         cell.size() - no_break.size()));
    }
    return cell;
}

/// libcsv, a row at a time.
class Rows {
public:
    Rows(std::string_view text, char separator) : lines_(text), separator_(separator) {
        csv_init(&parser_, 0);
        csv_set_delim(&parser_, separator);
        csv_set_space_func(&parser_, [](unsigned char c) { return static_cast<int>(c == ' '); });
    }
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows() { csv_free(&parser_); }

    /// Moves to the next row that holds anything. False at the end. With `in_comment`, a comment
    /// is a row too, less its mark.
    bool next(bool in_comment = false) {
        const auto add_cell = [](void* text, std::size_t size, void* rows) {
            static_cast<Rows*>(rows)->cells.emplace_back(
                bare({static_cast<const char*>(text), size}));
        };
        const auto end_row = [](int /*how*/, void* rows) {
            static_cast<Rows*>(rows)->ended_ = true;
        };
        cells.clear();
        ended_ = true;
        while (auto text = lines_.next()) {
            if (ended_ && in_comment) {
                text->remove_prefix(std::min(text->find_first_not_of("#/% "), text->size()));
            }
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
            if (ended_ && separator_ == ' ') {
                join_units(cells);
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

    /// Whether nothing but separators and blanks follows the row.
    [[nodiscard]] bool is_last() const {
        return lines_.rest().find_first_not_of(",;\t \r\n\x1a") == std::string_view::npos;
    }
    /// Whether the text ended inside quotes.
    [[nodiscard]] bool unclosed() const { return !ended_; }
    [[nodiscard]] std::runtime_error error(const std::string& cause) const {
        return std::runtime_error("line " + std::to_string(line) + ": " + cause);
    }
    /// Calls `read`, and puts the row's line before any error of its.
    template <class Read>
    [[nodiscard]] auto located(Read read) const {
        try {
            return read();
        } catch (const std::runtime_error& cause) {
            throw error(cause.what());
        }
    }

    Cells cells;          ///< Less the empty ones at its end.
    std::size_t line = 0; ///< Where it starts.

private:
    demo::Lines lines_;
    char separator_;
    csv_parser parser_{};
    bool ended_ = true;
};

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

/// Throws if the row is one that a spreadsheet adds, such as a total. Its label is its first cell,
/// or in the last row any.
void refuse_summary(const Rows& rows, bool is_last) {
    for (const std::string& cell : rows.cells) {
        if (is_summary(cell)) {
            throw rows.error(demo::excerpt(cell) + " marks a row that sums up others: delete the "
                                                   "row, or rename it if it is data");
        }
        if (!cell.empty() && !is_last) {
            return;
        }
    }
}

/// Reads what follows the header, at which `rows` is.
VectorTable read_body(Rows& rows, const Columns& columns, char separator, bool with_weights) {
    const Cells header = rows.cells;
    const std::size_t no_column = header.size();
    const std::size_t weights = rows.located(
        [&] { return with_weights ? find_weights(header).value_or(no_column) : no_column; });
    Numbers numbers(separator);
    const auto triple = [&](const Triple& from) {
        std::array<double, 3> values{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            values[axis] = numbers.read(rows, from[axis], header[from[axis]]);
        }
        return values;
    };
    VectorTable table;
    bool more = rows.next();
    if (more && rows.located([&] { return is_row_of_units(rows.cells, columns); })) {
        more = rows.next();
    }
    for (; more; more = rows.next()) {
        if (!table.vectors.empty()) {
            refuse_summary(rows, rows.is_last());
        }
        // Spaces cannot mark an empty cell, so a short row would shift its columns.
        if (separator == ' ' ? rows.cells.size() != header.size()
                             : rows.cells.size() > header.size()) {
            throw rows.error("it has " + std::to_string(rows.cells.size()) + " cells, but " +
                             std::to_string(header.size()) +
                             " columns are named: name them all, and quote any decimal commas");
        }
        table.vectors.push_back(triple(columns.vector));
        if (columns.normal) {
            table.normals.push_back(triple(*columns.normal));
        }
        if (weights != no_column &&
            table.weights.emplace_back(numbers.read(rows, weights, header[weights])) < 0) {
            throw rows.error(header[weights] + " is " + demo::excerpt(rows.cells[weights]) +
                             ", which is negative: give 0 for a sun that does not count");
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

VectorTable read_table(std::string_view text, bool with_weights) {
    if (text.starts_with("PK\3\4") || text.starts_with("\xd0\xcf\x11\xe0")) {
        throw std::runtime_error("it is a workbook: save it as CSV");
    }
    // NumPy and CloudCompare write the header as a comment. A plain one wins over that.
    for (const bool in_comment : {false, true}) {
        for (const char separator : {',', ';', '\t', ' '}) {
            for (Rows rows(text, separator); rows.next(in_comment);) {
                if (const auto columns = rows.located([&] { return find_columns(rows.cells); })) {
                    return read_body(rows, *columns, separator, with_weights);
                }
            }
        }
    }
    throw std::runtime_error("no line names the columns x, y and z, between commas, semicolons, "
                             "tabs or spaces; line 1 is " +
                             demo::excerpt(demo::Lines(text).next().value_or("")));
}

} // namespace

VectorTable read_vectors(const std::string& path, bool with_weights) {
    try {
        return read_table(demo::decoded(demo::read_file(path)), with_weights);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(path + ": " + error.what());
    }
}

void refuse_zero(const std::string& path, const std::vector<std::array<double, 3>>& vectors,
                 const std::vector<std::size_t>& lines, const std::string& what) {
    const auto zero = std::ranges::find(vectors, std::array<double, 3>{});
    if (zero != vectors.end()) {
        throw std::runtime_error(path + ": line " + std::to_string(lines[zero - vectors.begin()]) +
                                 ": give " + what + " that is not zero");
    }
}

} // namespace sunlight
