// shadowvol-render: a model in, a shadowed picture out, through the public API alone.

#include "common/program.hpp"
#include "render/report.hpp"

#include <cstdio>

namespace render {
namespace {

Shot draw(const Options& options, const Stage& stage, sv::Service& service,
          std::vector<std::string>& notes) {
    const bool wants_gl = options.backend == "gl" || options.method != "auto";
    if (options.backend != "cpu" && (wants_gl || stage.is_plain())) {
        try {
            return draw_with_gl(options, stage, service);
        } catch (const NoGl& cause) {
            if (options.backend == "gl") {
                throw std::runtime_error(std::string(cause.what()) +
                                         " (--backend=cpu needs no GL)");
            }
            notes.push_back(std::string("drew with --backend=cpu: ") + cause.what());
        }
    }
    return draw_on_cpu(options, stage, service);
}

std::vector<std::string> run(const Options& options) {
    sv::Service service({.jobs = {.max_threads = options.threads}});
    const Stage stage(options, service);
    std::vector<std::string> notes;
    for (const Prop& prop : stage.props()) {
        demo::check_outputs({{"--out", options.out}, {"--mask", options.mask}}, prop.model.files);
        notes.insert(notes.end(), prop.model.warnings.begin(), prop.model.warnings.end());
        const bool gives_coordinates = options.eye || options.target || !options.lights.empty();
        if (gives_coordinates && !options.up && (prop.model.up != 1 || prop.model.unit != 1.0)) {
            notes.push_back(prop.name + ": it was turned to Y up and scaled by its unit: --up=" +
                            "xyz"[prop.model.up] + " keeps the file's coordinates");
        }
    }
    const Shot shot = draw(options, stage, service, notes);
    if (shot.gl_calls && !stage.is_plain()) {
        notes.emplace_back("GL leaves out textures, vertex colours, normals and translucency: "
                           "--backend=cpu shows them");
    }
    if (shot.software_gl) {
        notes.emplace_back("GL is a software renderer here: --backend=cpu is faster");
    }

    demo::write_png(options.out, shot.picture);
    if (!options.mask.empty()) {
        demo::write_png(options.mask, shot.mask);
    }
    for (const Prop& prop : stage.props()) {
        print_report(prop);
    }
    print_frame(shot);
    std::printf("wrote %s\n", options.out.c_str());
    return notes;
}

} // namespace
} // namespace render

int main(int argc, char** argv) {
    return demo::run_program("shadowvol-render", [&] {
        const auto options = render::parse_options(argc, argv);
        return options ? render::run(*options) : std::vector<std::string>();
    });
}
