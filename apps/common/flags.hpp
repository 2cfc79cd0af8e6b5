#pragma once

// The kinds of flag that the programs share. CLI11 is slow to compile, so only the files of the
// `program-flags` library include this.

#include "common/version.hpp"

#include <CLI/CLI.hpp>

#include <cmath>

namespace demo {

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
inline CLI::Validator between(double low, double high, const std::string& wanted) {
    return {[=](const std::string& text) {
                double value = 0.0;
                const bool valid =
                    CLI::detail::lexical_cast(text, value) && value > low && value < high;
                return valid ? std::string() : "\"" + text + "\" is not " + wanted;
            },
            ""};
}

inline CLI::Validator not_empty() {
    return {[](const std::string& text) { return text.empty() ? "give a file's name" : ""; }, ""};
}

/// The axis is numbered as Model::up.
inline void add_up(CLI::App& app, std::optional<int>& up, const std::string& help) {
    app.add_option_function<std::string>(
           "--up", [&](const std::string& axis) { up = axis[0] - 'x'; }, help)
        ->transform(CLI::IsMember({"x", "y", "z"}, CLI::ignore_case));
}

inline void add_sun_radius(CLI::App& app, double& degrees, const std::string& help) {
    app.add_option("--sun-radius", degrees, help + "; the Sun's is 0.267")
        ->type_name("DEGREES")
        ->check(between(std::nextafter(0.0, -1.0), 90.0, "at least 0 and below 90"));
}

inline void add_threads(CLI::App& app, int& threads) {
    app.add_option("--threads", threads, "Job threads (default 0: all cores)")
        ->check(CLI::Range(0, 1024));
}

/// False if the user only asked for help or the version. Throws on a bad flag.
inline bool parse(CLI::App& app, int argc, const char* const* argv) {
    app.set_version_flag("--version", app.get_name() + " " DEMO_VERSION);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        app.exit(help);
        return false;
    }
    return true;
}

} // namespace demo
