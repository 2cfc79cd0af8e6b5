// shadowvol-sunlight: a model and suns in, a table of lit areas or lit points out.

#include "common/program.hpp"
#include "sunlight/plot.hpp"
#include "sunlight/progress.hpp"
#include "sunlight/survey.hpp"

#include <filesystem>

namespace sunlight {
namespace {

using Directions = std::vector<std::array<double, 3>>;

/// A spiral from +z to -z in steps of the golden angle, which gives each an equal solid angle.
Directions sweep(int count) {
    Directions directions;
    for (int i = 0; i < count; ++i) {
        const double z = 1.0 - (2.0 * i + 1.0) / count;
        const double azimuth = 2.0 * std::numbers::pi * i / (std::numbers::phi * std::numbers::phi);
        const double across = std::sqrt(1.0 - z * z);
        directions.push_back({across * std::cos(azimuth), across * std::sin(azimuth), z});
    }
    return directions;
}

Directions suns_of(const Options& options) {
    if (options.suns_file.empty()) {
        return options.sweep > 0 ? sweep(options.sweep) : options.suns;
    }
    VectorTable table = read_vectors(options.suns_file);
    for (std::size_t i = 0; i < table.vectors.size(); ++i) {
        if (table.vectors[i] == std::array<double, 3>{}) {
            throw std::runtime_error(options.suns_file + ": line " +
                                     std::to_string(table.lines[i]) +
                                     ": give a direction that is not zero");
        }
    }
    return std::move(table.vectors);
}

std::vector<std::string> run(const Options& options) {
    Directions suns = suns_of(options);
    Survey survey(options);
    std::vector<std::string> inputs = survey.model().files;
    inputs.insert(inputs.end(), {options.suns_file, options.points_file});
    demo::check_outputs({{"--out", options.out}, {"--plot", options.plot}}, inputs);

    CsvOutput table(options.out, survey.header());
    std::vector<double> projected_areas;
    Progress progress(suns.size());
    for (std::size_t sun = 0; sun < suns.size(); ++sun) {
        Eigen::Map<Eigen::Vector3d> toward(suns[sun].data());
        projected_areas.push_back(survey.measure(sun, toward, table));
        toward.stableNormalize();
        progress.show(sun + 1);
    }
    table.close();
    if (!options.plot.empty()) {
        const Plot plot{.title = std::filesystem::path(options.model).filename().string(),
                        .directions = suns,
                        .values = projected_areas,
                        .up = options.up.value_or(survey.model().up),
                        .whole_sphere = options.sweep > 0};
        draw(plot).write(options.plot);
    }
    return survey.model().warnings;
}

} // namespace
} // namespace sunlight

int main(int argc, char** argv) {
    return demo::run_program("shadowvol-sunlight", [&] {
        const auto options = sunlight::parse_options(argc, argv);
        return options ? sunlight::run(*options) : std::vector<std::string>();
    });
}
