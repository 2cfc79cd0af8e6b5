#include "sunlight/options.hpp"

#include "common/flags.hpp"

namespace sunlight {
namespace {

std::array<double, 3> not_zero(const std::array<double, 3>& direction) {
    if (direction == std::array<double, 3>{}) {
        throw CLI::ValidationError("give a direction that is not zero");
    }
    return direction;
}

void check_ending(const std::string& flag, const std::string& path,
                  const std::vector<std::string>& endings) {
    const auto fits = [&](const std::string& end) {
        return CLI::detail::to_lower(path).ends_with(end);
    };
    if (!path.empty() && std::none_of(endings.begin(), endings.end(), fits)) {
        throw std::runtime_error(flag + '=' + path + ": end its name in " +
                                 CLI::detail::join(endings, " or "));
    }
}

void check_together(const Options& options) {
    if (!options.has_suns() && (!options.sky || options.sum || !options.plot.empty())) {
        throw std::runtime_error("give the suns: --sun=X,Y,Z, --suns=FILE.csv or --sweep=N");
    }
    if (!options.sum && !options.sky && !(options.picture.empty() && options.ply.empty())) {
        throw std::runtime_error(std::string(options.ply.empty() ? "--picture" : "--ply") +
                                 " shows a sum or a sky view: add --sum or --sky");
    }
    check_ending("--plot", options.plot, {".png", ".svg"});
    check_ending("--picture", options.picture, {".png"});
    check_ending("--ply", options.ply, {".ply"});
}

} // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
    Options options;
    CLI::App app(
        "Measures how much of a model the sun and the sky reach. Coordinates are the file's own, "
        "and no ground is added.",
        "shadowvol-sunlight");
    const auto add_file = [&](const char* flag, std::string& path, const char* help) {
        return app.add_option(flag, path, help)->type_name("FILE")->check(demo::not_empty());
    };
    add_file("MODEL", options.model, "A model: OBJ, PLY, STL, glTF and more")->required();
    add_file("--out", options.out, "The table to write, as CSV")->required();
    CLI::Option* sun = demo::add_numbers<3>(
        app, "--sun", "X,Y,Z",
        [&](const std::array<double, 3>& toward) { options.suns.push_back(not_zero(toward)); },
        "The direction toward a sun, repeatable");
    sun->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    CLI::Option* suns = add_file("--suns", options.suns_file,
                                 "Directions, as CSV with columns x, y, z and optional weight")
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
    CLI::Option* sum =
        app.add_flag("--sum", options.sum, "Sums over the suns, each times its weight");
    app.add_option("--tolerance", options.tolerance,
                   "The error allowed in a part's sums, as a share (default 0.001; 0 is exact)")
        ->type_name("SHARE")
        ->check(demo::between(std::nextafter(0.0, -1.0), std::nextafter(0.1, 1.0), "from 0 to 0.1"))
        ->needs(sum);
    app.add_flag("--sky", options.sky, "Adds the view factor of the sky, and needs no sun");
    add_file("--plot", options.plot, "Draws projected area by direction, as .png or .svg");
    CLI::Option* picture =
        add_file("--picture", options.picture,
                 "Draws the model, coloured by the sum or the sky view, as .png");
    demo::add_numbers<3>(
        app, "--seen-from", "X,Y,Z",
        [&](const std::array<double, 3>& toward) { options.seen_from = not_zero(toward); },
        "The direction toward the picture's camera")
        ->needs(picture);
    add_file("--ply", options.ply, "Writes the model with those values and colours, as .ply");
    demo::add_up(app, options.up,
                 "The axis that points to the sky (default: the file's, or else y)");
    demo::add_threads(app, options.threads);
    if (!demo::parse(app, argc, argv)) {
        return std::nullopt;
    }
    check_together(options);
    return options;
}

} // namespace sunlight
