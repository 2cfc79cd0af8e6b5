// The table that ends a run, and the chart of its first rows.

#include "table.hpp"

#include <fstream>

namespace bench {
namespace {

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
    print_builds(table);
    for (const Suite* suite : Suite::all()) {
        suite->print(table);
    }
    if (!chart_path.empty()) {
        write_chart(table, chart_path);
    }
}

} // namespace bench
