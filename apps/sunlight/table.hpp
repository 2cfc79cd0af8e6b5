#pragma once

#include "sunlight/csv_output.hpp"
#include "sunlight/survey.hpp"

namespace sunlight {

/// The columns of the table. The options, the model, the suns and the summary must outlive it.
class Table {
public:
    Table(const Options& options, const demo::Model& model, const VectorTable& suns,
          const Summary& summary);

    /// One sun's rows.
    void write(std::size_t sun, std::span<const Areas> rows);
    void write(std::size_t sun, std::span<const float> shares);
    /// Or all the rows, if they are not for each sun.
    void write_summary();
    void close() { out_.close(); }

private:
    void add_name(std::size_t row);
    /// `sun` is null in a sum, here and in the next.
    void add_areas(const Areas& areas, const std::size_t* sun);
    void add_direction(const std::size_t* sun);
    /// Adds the sky's columns, if there are any.
    void end_row(std::size_t row);

    const Options* options_;
    const demo::Model* model_;
    const VectorTable* suns_;
    const Summary* summary_;
    CsvOutput out_;
};

} // namespace sunlight
