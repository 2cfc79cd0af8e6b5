#include "sunlight/csv_output.hpp"

#include "common/program.hpp"
#include "common/text.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace sunlight {
namespace {

bool stays_text(const std::string& name) {
    const std::string lower = demo::lower_case(name);
    const std::string word = lower.substr(0, lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    if (word.empty()) {
        // In UTF-8, these three bytes begin the signs, the currencies and the full-width digits.
        return name[0] == '_' || (static_cast<unsigned char>(name[0]) > 0x7f &&
                                  name.find_first_of("\xc2\xe2\xef") != 0);
    }
    constexpr std::array<std::string_view, 12> months{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    const bool date =
        word.size() >= 3 && word.size() < lower.size() &&
        lower.find_first_not_of("0123456789 -/.,", word.size()) == std::string::npos &&
        std::any_of(months.begin(), months.end(),
                    [&](std::string_view month) { return month.starts_with(word); });
    return !date && lower != "true" && lower != "false";
}

} // namespace

CsvOutput::CsvOutput(std::string path, const std::string& header)
    : path_(std::move(path)), row_(header + '\n') {}

template <class Number>
CsvOutput& CsvOutput::add(Number number) {
    std::array<char, 32> digits{};
    row_.append(digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr) += ',';
    return *this;
}

CsvOutput& CsvOutput::operator<<(double number) {
    return add(number + 0.0); // Which drops the sign of a zero.
}

CsvOutput& CsvOutput::operator<<(float number) {
    return add(number);
}

CsvOutput& CsvOutput::operator<<(std::size_t number) {
    return add(number);
}

CsvOutput& CsvOutput::operator<<(const std::string& name) {
    const std::string text = (stays_text(name) ? "" : "'") + demo::printable(name);
    std::string quoted(2 * text.size() + 2, ' ');
    quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
    row_ += quoted + ',';
    return *this;
}

void CsvOutput::end_row() {
    if (!file_.is_open()) {
        file_.open(path_, std::ios::binary);
    }
    row_.back() = '\n';
    file_ << row_;
    row_.clear();
    check();
}

void CsvOutput::close() {
    file_.close();
    check();
}

void CsvOutput::check() const {
    if (!file_) {
        throw std::runtime_error(path_ + ": cannot write it: " + std::strerror(errno));
    }
}

} // namespace sunlight
