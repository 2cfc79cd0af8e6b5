#include "sunlight/options.hpp"

#include "common/flags.hpp"

namespace sunlight {

std::optional<Options> parse_options(int argc, const char* const* argv) {
    Options options;
    CLI::App app("Measures how much of a model the sun reaches. Coordinates are the file's own, "
                 "and no ground is added.",
                 "shadowvol-sunlight");
    const auto add_file = [&](const char* flag, std::string& path, const char* help) {
        return app.add_option(flag, path, help)->type_name("FILE")->check(demo::not_empty());
    };
    add_file("MODEL", options.model, "A model: OBJ, PLY, STL, glTF and more")->required();
    add_file("--out", options.out, "The table to write, as CSV")->required();
    CLI::Option* sun = demo::add_numbers<3>(
        app, "--sun", "X,Y,Z",
        [&](const std::array<double, 3>& toward) {
            if (toward == std::array<double, 3>{}) {
                throw CLI::ValidationError("give a direction that is not zero");
            }
            options.suns.push_back(toward);
        },
        "The direction toward a sun, repeatable");
    sun->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    CLI::Option* suns =
        add_file("--suns", options.suns_file, "Directions, as CSV with columns x, y and z")
            ->excludes(sun);
    app.add_option("--sweep", options.sweep, "This many directions, spread evenly over the sphere")
        ->type_name("N")
        ->check(CLI::Range(1, 10'000'000))
        ->excludes(sun, suns);
    demo::add_sun_radius(app, options.sun_radius_degrees, "The sun's angular radius (default 0)");
    CLI::Option* per = app.add_option("--per", options.per, "What each row is for (default model)")
                           ->check(CLI::IsMember({"model", "part", "triangle"}));
    add_file("--points", options.points_file,
             "Rows for points instead, from CSV with columns x, y, z and optional nx, ny, nz")
        ->excludes(per);
    add_file("--plot", options.plot, "Draws projected area by direction, as .png or .svg");
    demo::add_up(app, options.up,
                 "The axis at the top of the plot (default: the file's, or else y)");
    demo::add_threads(app, options.threads);
    if (!demo::parse(app, argc, argv)) {
        return std::nullopt;
    }
    if (options.suns.empty() && options.suns_file.empty() && options.sweep == 0) {
        throw std::runtime_error("give the suns: --sun=X,Y,Z, --suns=FILE.csv or --sweep=N");
    }
    const std::string plot = CLI::detail::to_lower(options.plot);
    if (!plot.empty() && !plot.ends_with(".png") && !plot.ends_with(".svg")) {
        throw std::runtime_error("--plot=" + options.plot + ": end its name in .png or .svg");
    }
    return options;
}

} // namespace sunlight
