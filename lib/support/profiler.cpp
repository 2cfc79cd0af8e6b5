#include <shadowvol/profiler.hpp>

#include <array>

namespace shadowvol {

const char* to_string(Stage stage) noexcept {
    static constexpr std::array names{"snapshot", "cull",       "deform",  "silhouettes", "publish",
                                      "upload",   "depth_pass", "stencil", "lit_pass"};
    const auto index = static_cast<std::size_t>(stage);
    return index < names.size() ? names[index] : "unknown";
}

} // namespace shadowvol
