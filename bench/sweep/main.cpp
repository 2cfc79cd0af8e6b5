// Runs sample models through the sensor and both queries, to find wrong answers and cost cliffs.

#include "trials.hpp"

#include <getopt.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <set>
#include <vector>

namespace sweep {
namespace {

namespace fs = std::filesystem;

struct Options {
    std::vector<std::string> paths{"/usr/share/glmark2/models", "/usr/share/assimp/models"};
    unsigned seed = 1;
    double limit = 5;
    std::size_t every = 1;
};

using Results = std::vector<std::pair<std::string, Findings>>;

/// Assimp's folder of broken files is left out, since some ask for all the memory there is.
std::set<std::string> files_under(const std::vector<std::string>& paths) {
    std::set<std::string> files;
    for (const std::string& path : paths) {
        if (!fs::is_directory(path)) {
            files.insert(path);
            continue;
        }
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
            if (entry.is_regular_file() && entry.path().parent_path().filename() != "invalid") {
                files.insert(entry.path());
            }
        }
    }
    return files;
}

/// In a process of its own, so that a crash loses only this model.
Findings try_apart(const std::string& path, unsigned seed, double limit) {
    void* memory =
        mmap(nullptr, sizeof(Findings), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    std::fflush(stdout);
    const pid_t child = memory == MAP_FAILED ? -1 : fork();
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "starting a process");
    }
    auto* shared = static_cast<Findings*>(memory);
    if (child == 0) {
        try {
            try_model(path, seed, limit, *new (memory) Findings);
        } catch (const std::exception& error) {
            if (shared->triangles > 0) {
                std::printf("%s: %s\n", path.c_str(), error.what());
            }
        }
        std::fflush(stdout);
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    const Findings findings = *shared;
    munmap(memory, sizeof(Findings));
    return findings;
}

/// Prints an engine's totals and its slowest calls. Returns how many answers were wrong.
std::size_t report(const Results& results, std::size_t engine, std::size_t soft) {
    // A call has costs of its own, which would put every tiny model at the top.
    constexpr double least_triangles = 200;
    std::vector<std::tuple<double, const Results::value_type*, std::size_t>> calls;
    Trial sum;
    std::size_t timed_out = 0;
    for (const auto& result : results) {
        for (std::size_t light = 0; light < light_names.size(); ++light) {
            const Trial& trial = result.second.trials[engine][light][soft];
            calls.emplace_back(
                1e6 * trial.seconds /
                    std::max(static_cast<double>(result.second.triangles), least_triangles),
                &result, light);
            sum.checked += trial.checked;
            sum.wrong += trial.wrong;
            timed_out += trial.timed_out ? 1 : 0;
        }
    }
    std::ranges::sort(calls, std::greater());
    std::printf("\n%s, %s: %zu of %zu checks wrong; %zu of %zu calls timed out; median %.2f us a "
                "triangle\n",
                engine_names[engine], soft != 0 ? "soft" : "hard", sum.wrong, sum.checked,
                timed_out, calls.size(), std::get<0>(calls[calls.size() / 2]));
    // A large model's call may be cut short before it ranks among the slowest.
    constexpr std::size_t slowest = 6;
    std::size_t rank = 0;
    for (const auto& [cost, result, light] : calls) {
        const std::array<Trial, 2>& pair = result->second.trials[engine][light];
        if (rank++ >= slowest && !pair[soft].timed_out) {
            continue;
        }
        std::printf("  %c%9.2f us a triangle, %6.0f x hard, %7zu triangles, %-11s %s\n",
                    pair[soft].timed_out ? '>' : ' ', cost, pair[soft].seconds / pair[0].seconds,
                    result->second.triangles, light_names[light], result->first.c_str());
    }
    return sum.wrong;
}

/// Prints the usage and returns nothing on any option that it does not know, such as --help.
std::optional<Options> parse(int argc, char** argv) {
    const std::array<option, 4> known{{{"seed", required_argument, nullptr, 's'},
                                       {"limit", required_argument, nullptr, 'l'},
                                       {"every", required_argument, nullptr, 'e'},
                                       {}}};
    Options options;
    for (int found = 0; (found = getopt_long(argc, argv, "", known.data(), nullptr)) != -1;) {
        const double value = found == '?' ? 0.0 : std::strtod(optarg, nullptr);
        if (!(value >= (found == 'l' ? 1e-3 : 1.0) && value <= 1e9)) {
            std::fputs(
                "shadowvol-sweep [--seed=1] [--limit=5] [--every=1] [model files or folders]\n"
                "  --seed   of the poses, lights and samples: 1 or more\n"
                "  --limit  the seconds of CPU time after which a call is cancelled\n"
                "  --every  tries only one file in so many\n",
                stderr);
            return std::nullopt;
        }
        options.seed = found == 's' ? static_cast<unsigned>(value) : options.seed;
        options.limit = found == 'l' ? value : options.limit;
        options.every = found == 'e' ? static_cast<std::size_t>(value) : options.every;
    }
    if (optind < argc) {
        options.paths.assign(argv + optind, argv + argc);
    }
    return options;
}

int run(const Options& options) {
    Results results;
    std::size_t failures = 0;
    std::size_t files = 0;
    for (const std::string& path : files_under(options.paths)) {
        const Findings findings = files++ % options.every == 0
                                      ? try_apart(path, options.seed, options.limit)
                                      : Findings{};
        if (findings.triangles > 0 && findings.finished) {
            results.emplace_back(path, findings);
        } else if (findings.triangles > 0) {
            std::printf("FAILED %s\n", path.c_str());
            ++failures;
        }
    }
    std::printf("%zu models tried, of %zu files\n", results.size() + failures, files);
    for (std::size_t i = 0; i < 2 * engine_names.size() && !results.empty(); ++i) {
        failures += report(results, i / 2, i % 2);
    }
    return failures == 0 && !results.empty() ? 0 : 1;
}

} // namespace
} // namespace sweep

int main(int argc, char** argv) {
    try {
        const auto options = sweep::parse(argc, argv);
        return options ? sweep::run(*options) : 2;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "shadowvol-sweep: %s\n", error.what());
        return 1;
    }
}
