#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace sunlight {

struct Options {
    [[nodiscard]] bool has_suns() const { return !suns.empty() || !suns_file.empty() || sweep > 0; }
    [[nodiscard]] bool has_row_for_each_sun() const { return has_suns() && !sum; }

    std::string model;
    std::string out;
    std::vector<std::array<double, 3>> suns;
    std::string suns_file;
    int sweep = 0;
    double sun_radius_degrees = 0.0;
    std::string per = "model";
    std::string points_file;
    bool sum = false;
    double tolerance = 0.001;
    bool sky = false;
    std::string plot;
    std::string picture;
    std::optional<std::array<double, 3>> seen_from;
    std::string ply;
    std::optional<int> up;
    int threads = 0;
};

/// Nothing if the user only asked for help. Throws on a bad flag.
std::optional<Options> parse_options(int argc, const char* const* argv);

} // namespace sunlight
