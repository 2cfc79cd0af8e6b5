#pragma once

#include "bench.hpp"

#include <cstdio>

namespace bench {

constexpr double none = std::numeric_limits<double>::quiet_NaN();

/// Anything that did not run is NaN, and so is every ratio made from it; those rows are left out.
class Table {
public:
    explicit Table(const Results& results) : results_(&results) {}

    [[nodiscard]] double value(const std::string& key) const {
        const auto found = results_->find(key);
        return found == results_->end() ? none : found->second;
    }

    [[nodiscard]] double ratio(const std::string& over, const std::string& under) const {
        return value(over) / value(under);
    }

    /// The geometric mean of OGRE's time over an engine's.
    [[nodiscard]] double speedup(const std::string& group, const std::string& engine,
                                 const std::vector<std::string>& meshes, bool capped) const {
        double logs = 0.0;
        for (const std::string& mesh : meshes) {
            logs += std::log(ratio(paired_name(group, "ogre", mesh, capped),
                                   paired_name(group, engine, mesh, capped)));
        }
        return std::exp(logs / static_cast<double>(meshes.size()));
    }

    void speedups(const std::string& label, const std::string& group, const std::string& engine,
                  const std::vector<std::string>& meshes, double at_least = none) const {
        row(label + ", sides", speedup(group, engine, meshes, false), at_least);
        row(label + ", capped", speedup(group, engine, meshes, true), at_least);
    }

    static void row(const std::string& label, double figure, double at_least = none,
                    double at_most = none) {
        if (std::isnan(figure)) {
            return;
        }
        std::printf("%-62s %9.2f", label.c_str(), figure);
        if (!std::isnan(at_least) || !std::isnan(at_most)) {
            std::printf("  %s %-5g %s",
                        std::isnan(at_most) ? ">=" : "<=", std::isnan(at_most) ? at_least : at_most,
                        figure < at_least || figure > at_most ? "MISSED" : "met");
        }
        std::printf("\n");
    }

private:
    const Results* results_;
};

/// A group of benchmarks, and the ratios that it ends a run with. Defining one registers it.
struct Suite {
    Suite(void (*given_add)(), void (*given_print)(const Table&))
        : add(given_add), print(given_print) {
        all().push_back(this);
    }

    static std::vector<const Suite*>& all() {
        static std::vector<const Suite*> suites;
        return suites;
    }

    void (*add)();
    void (*print)(const Table&);
};

} // namespace bench
