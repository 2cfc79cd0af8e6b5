#pragma once

#include "jobs/job_runner.hpp"
#include "scene/scene.hpp"

namespace shadowvol::detail {

/// Brings an older copy of a scene up to date, copying only what changed. If many occluders did,
/// the runner's threads help, so it must be idle, or null. After an error the copy can only be
/// updated again.
void copy_scene(const Scene& source, Scene& copy, JobRunner* runner, const Profiler& profiler,
                std::uint64_t frame);

} // namespace shadowvol::detail
