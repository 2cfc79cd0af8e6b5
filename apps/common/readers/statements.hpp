#pragma once

#include "common/text.hpp"

#include <Eigen/Core>

namespace demo {

/// The lines of a model in text, a word at a time. Empty lines and `#` comments are passed over,
/// and a backslash joins a line to the next. Errors name the line.
class Statements {
public:
    explicit Statements(std::string_view text) : lines_(text) {}

    /// Moves to the next line. False at the end.
    bool next();
    /// Whether the line has words left.
    [[nodiscard]] bool more() const { return !trimmed(rest).empty(); }

    /// The next word in lower case, or empty.
    std::string keyword();
    /// The next word, which may be nan or inf, and may have a comma after it.
    double number();
    std::int64_t whole_number();
    Eigen::Vector3d point();
    /// The numbers that come next, however many.
    std::vector<double> numbers();
    /// The rest of the line, in which a `#` with no space around it is no comment.
    [[nodiscard]] std::string_view name() const;

    /// Moves to the line of an item, counted from 0, of the `count` that a header declares.
    void expect(const std::string& kind, std::int64_t item, std::int64_t count);
    /// Throws if a row of numbers follows.
    void expect_end();

    [[nodiscard]] const Lines& lines() const { return lines_; }
    [[nodiscard]] std::runtime_error error(const std::string& cause) const {
        return lines_.error(cause);
    }

    std::string_view rest; ///< What is left of the line.

private:
    Lines lines_;
    std::string_view whole_; ///< The line with its comment.
    std::string joined_;
};

/// The error for a file that stops at an item, counted from 0, of the `count` that it declares.
std::runtime_error ends_early(const std::string& kind, std::int64_t item, std::int64_t count);

/// The number, if it is a whole one.
std::optional<std::int64_t> to_whole(double number);

} // namespace demo
