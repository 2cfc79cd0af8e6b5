// shadowvol-sunlight: a model and suns in, a table of the light on its areas or points out.

#include "common/program.hpp"
#include "sunlight/picture.hpp"
#include "sunlight/plot.hpp"
#include "sunlight/ply_output.hpp"
#include "sunlight/table.hpp"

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

VectorTable suns_of(const Options& options) {
    if (options.suns_file.empty()) {
        return {.vectors = options.sweep > 0 ? sweep(options.sweep) : options.suns};
    }
    VectorTable table = read_vectors(options.suns_file, options.sum);
    refuse_zero(options.suns_file, table.vectors, table.lines, "a direction");
    return table;
}

/// Returns the model's projected area under each sun, if there is a plot for it to go in.
std::vector<double> write_table(const Options& options, Survey& survey, const VectorTable& suns,
                                const Summary& summary) {
    std::vector<double> projected_areas;
    const auto note = [&](std::size_t /*sun*/, std::span<const Areas> rows) {
        projected_areas.push_back(0.0);
        for (const Areas& row : rows) {
            projected_areas.back() += row.whole.projected_area;
        }
    };
    Table table(options, survey.model(), suns, summary);
    if (!options.has_row_for_each_sun()) {
        table.write_summary();
    } else if (!options.points_file.empty()) {
        survey.for_each_sun(suns, [&](std::size_t sun, std::span<const float> shares) {
            table.write(sun, shares);
        });
    } else {
        survey.for_each_sun(suns, options.per, [&](std::size_t sun, std::span<const Areas> rows) {
            table.write(sun, rows);
            note(sun, rows);
        });
    }
    table.close();
    if (!options.plot.empty() && projected_areas.empty()) {
        survey.for_each_sun(suns, "model", note);
    }
    return projected_areas;
}

std::vector<std::string> run(const Options& options) {
    VectorTable suns = suns_of(options);
    Survey survey(options);
    std::vector<std::string> inputs = survey.model().files;
    inputs.insert(inputs.end(), {options.suns_file, options.points_file});
    demo::check_outputs({{"--out", options.out},
                         {"--plot", options.plot},
                         {"--picture", options.picture},
                         {"--ply", options.ply}},
                        inputs);

    const Summary summary = survey.summarise(suns);
    const std::vector<double> projected_areas = write_table(options, survey, suns, summary);
    if (!options.plot.empty()) {
        for (std::array<double, 3>& toward : suns.vectors) {
            Eigen::Vector3d::Map(toward.data()).stableNormalize();
        }
        const Plot plot{.title = std::filesystem::path(options.model).filename().string(),
                        .directions = suns.vectors,
                        .values = projected_areas,
                        .up = survey.up(),
                        .whole_sphere = options.sweep > 0};
        draw(plot).write(options.plot);
    }
    if (!options.picture.empty()) {
        draw_model(options, survey, Values(summary)).write(options.picture);
    }
    if (!options.ply.empty()) {
        write_ply(options.ply, survey, Values(summary));
    }
    std::vector<std::string> notes = survey.model().warnings;
    if (options.sky && !options.up) {
        notes.push_back(std::string("the sky was taken to be toward +") + "xyz"[survey.up()] +
                        ": give --up if it is not");
    }
    return notes;
}

} // namespace
} // namespace sunlight

int main(int argc, char** argv) {
    return demo::run_program("shadowvol-sunlight", [&] {
        const auto options = sunlight::parse_options(argc, argv);
        return options ? sunlight::run(*options) : std::vector<std::string>();
    });
}
