#pragma once

#include "common/text.hpp"

namespace demo {

/// Stands for a NaN, an infinity or a mistyped number, none of which the libraries can read. It is
/// harmless in a normal, and refused in a vertex that a face uses.
inline constexpr double not_finite = 1e300;

/// A model's text as the libraries need it: one statement a line, with no comment, indent or empty
/// line, in lower case but for names, and with numbers as C writes them. They would read a mistyped
/// number as zero, so it notes those.
struct Tidy {
    /// Takes all the lines, or those up to and with the keyword `last`.
    explicit Tidy(Lines& lines, std::string_view last = {});

    /// Throws if a number was mistyped or missing, naming the first such line.
    void check() const;

    std::string text;
    std::optional<std::runtime_error> fault;
};

} // namespace demo
