#pragma once

#include <optional>
#include <string>

namespace sandbox {

struct Flags {
    std::string model;
    std::optional<int> bodies;
};

/// Nothing if the user only asked for help. Throws on a bad flag.
std::optional<Flags> parse_flags(int argc, const char* const* argv);

} // namespace sandbox
