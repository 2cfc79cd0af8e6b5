#pragma once

// Text files as people and their tools save them.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace demo {

/// A file's bytes. Throws with the system's reason.
std::string read_file(const std::string& path);

/// The bytes as UTF-8, less any byte-order mark. Without a mark they are left as they are.
std::string decoded(std::string bytes);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

/// Removes the first word from `text`, and returns it. It is empty if there is none.
std::string_view take_word(std::string_view& text);

/// The number that the whole word spells, with a decimal point or comma and any minus sign.
std::optional<double> to_number(std::string_view word);

/// The start of some text from a file, in quotes, for a message.
std::string excerpt(std::string_view text);

/// The lines of a text, whichever way they end.
class Lines {
public:
    explicit Lines(std::string_view text) : rest_(text) {}

    /// The next line, less its end.
    std::optional<std::string_view> next();
    /// What follows the last line returned.
    [[nodiscard]] std::string_view rest() const { return rest_; }
    /// The number of the last line returned, from 1.
    [[nodiscard]] std::size_t number() const { return number_; }
    /// Whether the text stops in the middle of that line.
    [[nodiscard]] bool unfinished() const { return unfinished_; }
    /// An error about that line. It says so if the line is unfinished.
    [[nodiscard]] std::runtime_error error(const std::string& cause) const;

private:
    std::string_view rest_;
    std::size_t number_ = 0;
    bool unfinished_ = false;
};

} // namespace demo
