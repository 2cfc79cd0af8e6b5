#include "render/options.hpp"

#include <CLI/CLI.hpp>

#include <cmath>

namespace render {
namespace {

/// Adds a flag whose every occurrence is exactly `Count` finite numbers.
template <std::size_t Count, class Store>
CLI::Option* add_numbers(CLI::App& app, const std::string& flag, const std::string& form,
                         Store store, const std::string& help) {
    const auto parse = [=](const std::string& text) {
        const std::vector<std::string> parts = CLI::detail::split(text, form[1]);
        std::array<double, Count> numbers{};
        bool valid = parts.size() == Count;
        for (std::size_t i = 0; valid && i < Count; ++i) {
            valid = CLI::detail::lexical_cast(parts[i], numbers[i]) && std::isfinite(numbers[i]);
        }
        if (!valid) {
            throw CLI::ValidationError("\"" + text + "\" is not " + form + " in finite numbers");
        }
        store(numbers);
    };
    return app.add_option(flag)->description(help)->type_name(form)->each(parse);
}

/// Accepts numbers strictly between the two.
CLI::Validator between(double low, double high, const std::string& wanted) {
    return {[=](const std::string& text) {
                double value = 0.0;
                const bool valid =
                    CLI::detail::lexical_cast(text, value) && value > low && value < high;
                return valid ? std::string() : "\"" + text + "\" is not " + wanted;
            },
            ""};
}

} // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
    Options options;
    CLI::App app("Draws models with stencil shadows, with no display. Coordinates are the file's "
                 "own, and +Y is up.",
                 "shadowvol-render");
    app.add_option("MODEL", options.models,
                   "Any files that Assimp reads; none for a built-in scene");
    app.add_option("--out", options.out, "The picture to write, as PNG")->required();
    app.add_option("--mask", options.mask, "The first light's stencil: 255 lit, 0 shadowed");
    add_numbers<4>(
        app, "--light", "X,Y,Z,W",
        [&](const std::array<double, 4>& light) {
            if (light[3] < 0.0 || light == std::array<double, 4>{}) {
                throw CLI::ValidationError("give a position with W = 1, or a direction that is not "
                                           "zero with W = 0");
            }
            options.lights.push_back(light);
        },
        "A light, repeatable: W = 1 is a position, W = 0 the direction toward it")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    add_numbers<3>(
        app, "--eye", "X,Y,Z", [&](const auto& eye) { options.eye = eye; },
        "The camera's position");
    add_numbers<3>(
        app, "--target", "X,Y,Z", [&](const auto& target) { options.target = target; },
        "What it looks at");
    app.add_option("--fov", options.fov_degrees, "The vertical field of view (default 40)")
        ->type_name("DEGREES")
        ->check(between(0.0, 180.0, "between 0 and 180"));
    app.add_option("--near", options.z_near, "The distance to the near plane")
        ->check(between(0.0, HUGE_VAL, "a positive distance"));
    add_numbers<2>(
        app, "--size", "WxH",
        [&](const std::array<double, 2>& size) {
            for (const double pixels : size) {
                if (pixels < 1 || pixels > 8192 || pixels != std::floor(pixels)) {
                    throw CLI::ValidationError("give whole numbers from 1 to 8192");
                }
            }
            options.width = static_cast<int>(size[0]);
            options.height = static_cast<int>(size[1]);
        },
        "In pixels (default 1280x720)");
    app.add_flag("--no-ground", options.no_ground, "Add no ground plane");
    app.add_option("--method", options.method, "zpass is wrong while the camera is in shadow")
        ->check(CLI::IsMember({"auto", "zpass", "zfail"}));
    app.add_option("--threads", options.threads, "Job threads (default 0: all cores)")
        ->check(CLI::Range(0, 1024));
    app.add_option("--debug", options.debug, "Parts of the first light's volumes to draw")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"silhouette", "sides", "cap", "boot", "defects", "all"}));
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        app.exit(help);
        return std::nullopt;
    }
    return options;
}

} // namespace render
