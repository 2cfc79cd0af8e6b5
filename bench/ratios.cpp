// The table that ends a run, and the chart of its first rows.

#include "bench.hpp"

#include <cstdio>
#include <fstream>

namespace bench {
namespace {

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

void print_silhouettes(const Table& table, const std::vector<std::string>& meshes) {
    for (const std::string& mesh : meshes) {
        table.speedups("OGRE / ours: " + mesh, "silhouette", "shadowvol", {mesh},
                       mesh == "torus-500" ? 8 : none);
    }
    using enum sv::InstructionSet;
    for (const auto& [set, target] : {std::pair(avx512, 25.0), {avx2, 15.0}, {baseline, 4.0}}) {
        const std::string name = sv::to_string(set);
        table.speedups("OGRE / ours: mean of the set, " + name, "silhouette",
                       set == widest_set() ? "shadowvol" : "shadowvol-" + name, standard_set,
                       target);
    }
    table.speedups("OGRE / ours: mean of the set, homogeneous", "silhouette",
                   "shadowvol-homogeneous", standard_set);
    table.speedups("OGRE / ours: mean of the set, deforming", "deform", "shadowvol", standard_set,
                   3);
}

void print_frames(const Table& table) {
    const auto frame = [&](const std::string& engine, const std::string& scene) {
        return table.ratio("frame/ogre/" + scene, "frame/" + engine + "/" + scene);
    };
    const double target = widest_set() == sv::InstructionSet::avx512 ? 40 : 25;
    Table::row("OGRE / ours: 1,000 moving, capped", frame("shadowvol", "moving"), target);
    Table::row("OGRE / ours: 1,000 moving, capped, avx2", frame("shadowvol-avx2", "moving"), 25);
    Table::row("OGRE / ours: 1,000 moving, sides", frame("shadowvol", "moving-sides"), target);
    Table::row("OGRE / ours: 1,000 moving, capped, homogeneous",
               frame("shadowvol-homogeneous", "moving"));
    Table::row("OGRE / ours: 1,000 distinct meshes, capped", frame("shadowvol", "distinct"));
    Table::row("all moving / 1% moving",
               table.ratio("frame/shadowvol/moving", "frame/shadowvol/moving-1-percent"), 20);
    for (const std::string scene : {"crowd", "torus-2000000"}) {
        for (const int threads : thread_counts()) {
            const std::string name = "threads/" + scene + "/";
            const std::string count = std::to_string(threads);
            Table::row((name + "1 / ").append(count),
                       threads > 1 ? table.ratio(name + "1", name + count) : none,
                       threads == 2 ? 1.8 : none);
        }
    }
    Table::row("world of 100,000 / of 10,000: time", table.ratio("world/100000", "world/10000"),
               none, 13);
    Table::row("world of 100,000 / of 10,000: memory",
               table.ratio("world/100000:heap_MB", "world/10000:heap_MB"), none, 13);
}

void print_builds(const Table& table) {
    double slowest = none;
    double largest = none;
    for (const std::string& mesh : standard_set) {
        slowest = std::fmin(slowest, table.ratio("build/ogre/" + mesh, "build/shadowvol/" + mesh));
        largest =
            std::fmax(largest, table.value("build/shadowvol/" + mesh + ":bytes_per_triangle"));
    }
    Table::row("OGRE / ours: building, worst of the set", slowest, 1);
    Table::row("bytes a triangle, worst of the set", largest, none, 128);
    Table::row("building 200,000 / 20,000 triangles",
               table.ratio("build/shadowvol/torus-200000", "build/shadowvol/torus-20000"), none,
               13);
    Table::row("building 2,000,000 / 200,000 triangles",
               table.ratio("build/shadowvol/torus-2000000", "build/shadowvol/torus-200000"), none,
               13);
}

void print_gl(const Table& table) {
    Table::row("GL time: unculled z-fail / automatic",
               table.ratio("gl/unculled-z-fail", "gl/automatic"), 2);
    Table::row("  pixels that differ, of 921,600",
               table.value("gl/unculled-z-fail:differing_pixels") +
                   table.value("gl/automatic:differing_pixels"));
    Table::row("GL time: unculled z-fail / automatic without View::receivers",
               table.ratio("gl/unculled-z-fail", "gl/automatic-without-receivers"));
    Table::row("GL time: homogeneous / compact", table.ratio("gl/homogeneous", "gl/automatic"));
    Table::row("submit to drawn: submission thread / same thread",
               table.ratio("drawn/submission-thread", "drawn/same-thread"));
    Table::row(
        "caller kept busy: same thread / submission thread",
        table.ratio("drawn/same-thread:caller_busy_us", "drawn/submission-thread:caller_busy_us"));
}

void write_chart(const Table& table, const std::string& path) {
    constexpr int left = 130;
    constexpr int pitch = 44;
    double longest = 1.0;
    for (const std::string& mesh : standard_set) {
        for (const bool capped : {false, true}) {
            longest = std::fmax(longest, table.speedup("silhouette", "shadowvol", {mesh}, capped));
        }
    }
    std::ofstream svg(path);
    svg << "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='"
        << 50 + pitch * standard_set.size()
        << "' font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' "
           "fill='white'/>\n"
        << "<text x='" << left
        << "' y='24' font-weight='bold'>Times faster than OGRE 1.12, one core, "
        << sv::to_string(widest_set()) << "</text>\n";
    int y = 42;
    for (const std::string& mesh : standard_set) {
        svg << "<text x='" << left - 10 << "' y='" << y + 21 << "' text-anchor='end'>" << mesh
            << "</text>\n";
        for (const bool capped : {false, true}) {
            const double speedup = table.speedup("silhouette", "shadowvol", {mesh}, capped);
            const long width = std::lround(450 * std::fmax(speedup, 0.0) / longest);
            const int top = y + (capped ? 17 : 0);
            svg << "<rect x='" << left << "' y='" << top << "' width='" << width
                << "' height='16' fill='" << (capped ? "#e69f00" : "#0072b2") << "'/><text x='"
                << left + width + 6 << "' y='" << top + 13 << "'>" << std::round(speedup)
                << (capped ? " capped" : " sides") << "</text>\n";
        }
        y += pitch;
    }
    if (!(svg << "</svg>\n" << std::flush)) {
        throw std::runtime_error(path + ": cannot write it");
    }
}

} // namespace

void print_ratios(const Results& results, const std::vector<std::string>& meshes,
                  const std::string& chart_path) {
    const Table table(results);
    std::printf("\n%-62s %9s  target\n", "Ratios within this run", "figure");
    print_silhouettes(table, meshes);
    print_frames(table);
    print_builds(table);
    print_gl(table);
    if (!chart_path.empty()) {
        write_chart(table, chart_path);
    }
}

} // namespace bench
