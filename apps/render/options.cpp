#include "render/options.hpp"

#include "common/flags.hpp"

namespace render {

using demo::add_numbers;
using demo::between;

std::optional<Options> parse_options(int argc, const char* const* argv) {
    Options options;
    CLI::App app("Draws models with shadows, with no display.", "shadowvol-render");
    app.add_option("MODEL", options.models,
                   "Models: OBJ, PLY, STL, glTF and more; none for a built-in scene");
    app.add_option("--out", options.out, "The picture to write, as PNG")
        ->required()
        ->check(demo::not_empty());
    app.add_option("--mask", options.mask, "The first light's mask: 255 lit, 0 shadowed");
    app.add_option("--backend", options.backend,
                   "Stencil pass or sensor (default: cpu where there is no GL, or a model has "
                   "textures, vertex colours, normals or translucency; otherwise gl)")
        ->check(CLI::IsMember({"gl", "cpu"}));
    demo::add_up(app, options.up,
                 "The files' axis that points up (default y). Without it, a format that says what "
                 "is up, as Collada does, is turned to Y up and scaled by its unit");
    demo::add_sun_radius(app, options.sun_radius_degrees,
                         "Soft shadows, on the CPU: the lights' angular radius");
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
    demo::add_threads(app, options.threads);
    app.add_option("--debug", options.debug, "Parts of the first light's volumes to draw")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"silhouette", "sides", "cap", "boot", "defects", "all"}));
    if (!demo::parse(app, argc, argv)) {
        return std::nullopt;
    }
    const bool soft = options.sun_radius_degrees > 0.0;
    if (soft && options.backend == "gl") {
        throw std::runtime_error("--sun-radius needs --backend=cpu: a stencil's shadows are hard");
    }
    if (soft) {
        options.backend = "cpu";
    }
    if (!options.debug.empty() && options.backend == "cpu") {
        throw std::runtime_error("--debug draws with GL: leave out --backend=cpu and --sun-radius");
    }
    if (!options.debug.empty()) {
        options.backend = "gl";
    }
    return options;
}

} // namespace render
