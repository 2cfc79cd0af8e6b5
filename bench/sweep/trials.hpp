#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace sweep {

constexpr std::array engine_names{"areas", "points", "sensor"};
/// Each is tried hard and soft. The first two shine on the model as it is, and the rest on a turned
/// one over a floor.
constexpr std::array light_names{"axis sun", "grazing sun", "any sun", "lamp"};

/// One call of one engine.
struct Trial {
    double seconds = 0; ///< Of CPU time.
    bool timed_out = false;
    std::size_t checked = 0;
    std::size_t wrong = 0;
};

/// All that is found of one model. It is plain data, since it passes between processes.
struct Findings {
    std::size_t triangles = 0; ///< Zero if it could not be read.
    bool finished = false;
    /// By engine, by light, and then hard and soft.
    std::array<std::array<std::array<Trial, 2>, light_names.size()>, engine_names.size()> trials{};
};

/// Runs a model through every engine on one thread, and prints each wrong answer. A call is
/// cancelled after `limit` seconds of CPU time. Throws if the file is no model.
void try_model(const std::string& path, unsigned seed, double limit, Findings& findings);

} // namespace sweep
