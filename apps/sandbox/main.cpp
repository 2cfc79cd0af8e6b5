// shadowvol-sandbox: Bullet on the main thread, shadows drawn into a GLFW window on another.

#include "common/model.hpp"
#include "common/program.hpp"
#include "sandbox/app.hpp"
#include "sandbox/flags.hpp"

int main(int argc, char** argv) {
    return demo::run_program("shadowvol-sandbox", [&] {
        demo::Model model;
        if (const auto flags = sandbox::parse_flags(argc, argv)) {
            sandbox::Options options;
            options.bodies = flags->bodies.value_or(options.bodies);
            if (!flags->model.empty()) {
                model = demo::load_model(flags->model);
                options.model = demo::normalized(model.flattened());
            }
            sandbox::App(options).run();
        }
        return model.warnings;
    });
}
