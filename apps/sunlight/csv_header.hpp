#pragma once

// What the words in a CSV file mean: the names of columns, units, and the labels of totals.

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace sunlight {

using Cells = std::vector<std::string>;
/// The columns of x, y and z.
using Triple = std::array<std::size_t, 3>;

struct Columns {
    Triple vector{};
    std::optional<Triple> normal{};
};

/// None if the row does not name x, y and z. Throws if it does, but leaves a doubt.
std::optional<Columns> find_columns(const Cells& row);

/// The column of the suns' weights, if there is one. Throws if there are two.
std::optional<std::size_t> find_weights(const Cells& row);

/// Whether the row gives the columns' units. Throws if those of x, y and z differ.
bool is_row_of_units(const Cells& row, const Columns& columns);

/// For a row that was split at each space: drops the empty cells, and joins a unit in brackets to
/// the name before it.
void join_units(Cells& row);

/// Whether the cell is a label such as "Total".
bool is_summary(std::string_view cell);

} // namespace sunlight
