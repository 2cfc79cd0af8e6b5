#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace render {

struct Options {
    std::vector<std::string> models;
    std::string out;
    std::string mask;
    std::vector<std::array<double, 4>> lights;
    std::optional<std::array<double, 3>> eye;
    std::optional<std::array<double, 3>> target;
    double fov_degrees = 40.0;
    std::optional<double> z_near;
    int width = 1280;
    int height = 720;
    bool no_ground = false;
    std::string method = "auto";
    int threads = 0;
    std::set<std::string> debug;
    std::string backend; ///< "gl", "cpu", or empty to choose.
    std::optional<int> up;
    double sun_radius_degrees = 0.0;
};

/// Nothing if the user only asked for help. Throws on a bad flag.
std::optional<Options> parse_options(int argc, const char* const* argv);

} // namespace render
