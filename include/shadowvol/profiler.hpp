#pragma once

#include <shadowvol/export.hpp>

#include <cstdint>
#include <functional>

namespace shadowvol {

/// The steps of a frame, in order.
enum class Stage {
    snapshot,    ///< submit() copies what changed in the scene.
    cull,        ///< Jobs pair lights with occluders, and test the pairs against views and cache.
    deform,      ///< Jobs recompute the planes of deformed meshes.
    silhouettes, ///< Jobs find silhouettes and caps, and write streams.
    publish,     ///< Jobs list the frame's volumes and draws.
    upload,      ///< The GL side copies new streams to the GPU.
    depth_pass,  ///< The submission thread is in the host's depth pass.
    stencil,     ///< The GL side draws one light's volumes.
    lit_pass,    ///< The submission thread is in the host's lit pass.
};

/// The enumerator's name, in static storage.
[[nodiscard]] SHADOWVOL_API const char* to_string(Stage stage) noexcept;

/// Callbacks around each thread's share of each stage, to feed a profiler such as Tracy or
/// Perfetto. They are called on the thread that does the work, from several threads at once, and
/// each `begin` that returns is matched by an `end` on its thread. They must not call the library.
struct Profiler {
    /// Called before the work, with the frame's number.
    std::function<void(Stage stage, std::uint64_t frame)> begin{};
    /// Called after it.
    std::function<void(Stage stage, std::uint64_t frame)> end{};
};

} // namespace shadowvol
