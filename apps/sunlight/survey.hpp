#pragma once

#include "common/prop.hpp"
#include "sunlight/csv_input.hpp"
#include "sunlight/csv_output.hpp"
#include "sunlight/options.hpp"

#include <shadowvol/area_query.hpp>
#include <shadowvol/point_query.hpp>

namespace sunlight {

namespace sv = shadowvol;

/// Measures a model under one sun after another, and writes the rows that the options ask for.
class Survey {
public:
    /// Reads the model and the points.
    explicit Survey(const Options& options);

    [[nodiscard]] const demo::Model& model() const { return prop_.model; }
    [[nodiscard]] std::string header() const;
    /// Writes one sun's rows. Returns the model's projected area, unless neither they nor the plot
    /// need it.
    double measure(std::size_t sun, const sv::Vector3d& toward, CsvOutput& table);

private:
    double measure_areas(const sv::Frame& frame, CsvOutput& table);
    void measure_points(const sv::Frame& frame, CsvOutput& table);
    void finish_row(const sv::LitArea& area, CsvOutput& table) const;
    void finish_row(CsvOutput& table) const;

    const Options* options_;
    sv::Service service_;
    demo::Prop prop_;
    VectorTable points_;
    sv::LightId light_;
    sv::AreaQuery area_query_;
    sv::PointQuery point_query_;
    std::size_t sun_ = 0;
    sv::Vector3d toward_ = sv::Vector3d::Zero();
};

} // namespace sunlight
