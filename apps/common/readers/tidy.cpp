#include "common/readers/tidy.hpp"

#include <algorithm>
#include <cmath>

namespace demo {
namespace {

/// The numbers in `words`, made up to `least`. Says in `fault` what is wrong with them.
std::string tidy_numbers(std::string_view words, int least, std::string& fault) {
    std::string row;
    for (int count = 0; count < least || !trimmed(words).empty(); ++count) {
        std::string_view word = take_word(words);
        word.remove_suffix(word.ends_with(',') ? 1 : 0);
        const std::optional<double> value = to_number(word);
        if (!value && fault.empty()) {
            fault = word.empty() ? "a number is missing" : excerpt(word) + " is not a number";
        }
        row.append(value && std::isfinite(*value) ? word : "1e300") += ' ';
    }
    std::replace(row.begin(), row.end(), ',', '.');
    return row;
}

std::string_view uncommented(std::string_view line) {
    return trimmed(line.substr(0, line.find('#')));
}

} // namespace

Tidy::Tidy(Lines& lines, std::string_view last) {
    while (const auto first = lines.next()) {
        std::string line(uncommented(*first));
        while (line.ends_with('\\') && (line[0] == 'v' || line[0] == 'f')) {
            line.back() = ' ';
            line += uncommented(lines.next().value_or(""));
        }
        std::string_view rest = line;
        const std::string keyword = lower_case(take_word(rest));
        if (keyword.empty() || keyword == "comment" || keyword == "obj_info") {
            continue;
        }
        if (std::ranges::any_of(keyword, [](unsigned char c) { return c > '~'; })) {
            // Such as a no-break space. The libraries would pass over the line.
            throw lines.error(excerpt(keyword) + " has a character that is not ASCII: retype it");
        }
        std::string cause;
        if (keyword == "v" || keyword == "vertex") {
            // Of four numbers the last is a weight. More are a colour, which would pass for one.
            const std::string numbers = tidy_numbers(rest, 3, cause);
            rest = numbers;
            text += keyword;
            for (int i = std::ranges::count(numbers, ' ') == 4 ? 4 : 3; i > 0; --i) {
                (text += ' ') += take_word(rest);
            }
        } else if ((keyword.find_first_of("0123456789+-.") == 0 && !keyword.ends_with("off")) ||
                   to_number(keyword)) {
            text += tidy_numbers(line, 0, cause);
        } else if (keyword == "o" || keyword == "g" || keyword == "solid") {
            std::string_view name = first->substr(0, first->find(" # ")); // It may hold a #.
            take_word(name);
            text.append(keyword + ' ').append(trimmed(name));
        } else {
            if (keyword == "f" && rest.find_first_not_of("0123456789+-/ \t") != std::string::npos) {
                throw lines.error(excerpt(trimmed(rest)) + " is not a list of whole numbers");
            }
            text += lower_case(line);
        }
        text += '\n';
        if (!cause.empty() && !fault) {
            fault = lines.error(cause);
        }
        if (keyword == last) {
            return;
        }
    }
}

void Tidy::check() const {
    if (fault) {
        throw std::runtime_error(*fault);
    }
}

} // namespace demo
