// shadowvol-sandbox: Bullet on the main thread, shadows drawn into a GLFW window on another.

#include "common/model.hpp"
#include "sandbox/app.hpp"

#include <CLI/CLI.hpp>

int main(int argc, char** argv) {
    try {
        sandbox::Options options;
        std::string model;
        CLI::App flags("Tumbling bodies and a cloth, with stencil shadows.", "shadowvol-sandbox");
        flags.add_option("MODEL", model, "Any file that Assimp reads: every fourth body's shape");
        flags.add_option("--bodies", options.bodies, "How many rigid bodies (default 300)")
            ->check(CLI::Range(0, 10'000));
        CLI11_PARSE(flags, argc, argv);
        if (!model.empty()) {
            options.model = demo::normalized(demo::load_model(model).flattened());
        }
        sandbox::App(options).run();
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "shadowvol-sandbox: " << error.what() << '\n';
        return 1;
    }
}
