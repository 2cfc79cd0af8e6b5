#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace sunlight {

struct Options {
    std::string model;
    std::string out;
    std::vector<std::array<double, 3>> suns;
    std::string suns_file;
    int sweep = 0;
    double sun_radius_degrees = 0.0;
    std::string per = "model";
    std::string points_file;
    std::string plot;
    std::optional<int> up;
    int threads = 0;
};

/// Nothing if the user only asked for help. Throws on a bad flag.
std::optional<Options> parse_options(int argc, const char* const* argv);

} // namespace sunlight
