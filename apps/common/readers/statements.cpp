#include "common/readers/statements.hpp"

#include <algorithm>
#include <cmath>

namespace demo {
namespace {

std::string_view uncommented(std::string_view line) {
    return trimmed(line.substr(0, line.find('#')));
}

std::optional<double> listed_number(std::string_view word) {
    return to_number(word.substr(0, word.size() - (word.ends_with(',') ? 1 : 0)));
}

} // namespace

bool Statements::next() {
    while (const auto line = lines_.next()) {
        whole_ = *line;
        rest = uncommented(whole_);
        // A name may end in a backslash, so only vertices and faces are continued.
        if (rest.ends_with('\\') && (rest[0] == 'v' || rest[0] == 'f')) {
            for (joined_ = rest; joined_.ends_with('\\');) {
                joined_.back() = ' ';
                joined_ += uncommented(lines_.next().value_or(""));
            }
            rest = whole_ = joined_;
        }
        if (!rest.empty()) {
            return true;
        }
    }
    return false;
}

std::string Statements::keyword() {
    const std::string_view word = take_word(rest);
    if (std::ranges::any_of(word, [](unsigned char c) { return c > '~'; })) {
        // Such as a no-break space, which would hide the statement.
        throw error(excerpt(word) + " has a character that is not ASCII: retype it");
    }
    return lower_case(word);
}

double Statements::number() {
    const std::string_view word = take_word(rest);
    if (const std::optional<double> value = listed_number(word)) {
        return *value;
    }
    throw error(word.empty() ? "a number is missing" : excerpt(word) + " is not a number");
}

std::int64_t Statements::whole_number() {
    std::string_view before = rest;
    if (const std::optional<std::int64_t> value = to_whole(number())) {
        return *value;
    }
    throw error(excerpt(take_word(before)) + " is not a whole number");
}

Eigen::Vector3d Statements::point() {
    return {number(), number(), number()}; // Braces evaluate in order.
}

std::vector<double> Statements::numbers() {
    std::vector<double> values;
    for (std::string_view ahead = rest; const auto value = listed_number(take_word(ahead));) {
        values.push_back(*value);
        rest = ahead;
    }
    return values;
}

std::string_view Statements::name() const {
    const std::string_view tail = whole_.substr(rest.data() - whole_.data());
    return trimmed(tail.substr(0, tail.find(" # ")));
}

void Statements::expect(const std::string& kind, std::int64_t item, std::int64_t count) {
    if (!next()) {
        throw ends_early(kind, item, count);
    }
}

void Statements::expect_end() {
    if (next() && !numbers().empty()) {
        throw std::runtime_error("it has more rows than its header declares: correct the header");
    }
}

std::runtime_error ends_early(const std::string& kind, std::int64_t item, std::int64_t count) {
    return std::runtime_error("the file ends early, at " + kind + ' ' + std::to_string(item + 1) +
                              " of " + std::to_string(count));
}

std::optional<std::int64_t> to_whole(double number) {
    constexpr double exact = 0x1p53; // Doubles hold every whole number up to here.
    return std::abs(number) <= exact && number == std::trunc(number)
               ? std::optional(static_cast<std::int64_t>(number))
               : std::nullopt;
}

} // namespace demo
