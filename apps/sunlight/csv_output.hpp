#pragma once

#include <fstream>
#include <string>

namespace sunlight {

/// Writes a table, a cell at a time. An older file stands until the first row ends. It throws,
/// naming the file, once it cannot write.
class CsvOutput {
public:
    CsvOutput(std::string path, const std::string& header);

    /// With the fewest digits that read back as the same number.
    CsvOutput& operator<<(double number);
    CsvOutput& operator<<(float number);
    CsvOutput& operator<<(std::size_t number);
    /// A name that a spreadsheet would take for a formula, a number or a date gets an apostrophe.
    CsvOutput& operator<<(const std::string& name);
    void end_row();
    void close();

private:
    template <class Number>
    CsvOutput& add(Number number);
    void check() const;

    std::string path_;
    std::ofstream file_;
    std::string row_;
};

} // namespace sunlight
