#include "sandbox/flags.hpp"

#include "common/flags.hpp"

namespace sandbox {

std::optional<Flags> parse_flags(int argc, const char* const* argv) {
    Flags flags;
    CLI::App app("Tumbling bodies and a cloth, with stencil shadows.", "shadowvol-sandbox");
    app.add_option("MODEL", flags.model,
                   "A model: OBJ, PLY, STL, glTF and more: every fourth body's shape");
    app.add_option("--bodies", flags.bodies, "How many rigid bodies (default 300)")
        ->check(CLI::Range(0, 10'000));
    return demo::parse(app, argc, argv) ? std::optional(flags) : std::nullopt;
}

} // namespace sandbox
