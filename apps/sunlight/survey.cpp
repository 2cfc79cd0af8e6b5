#include "sunlight/survey.hpp"

namespace sunlight {
namespace {

/// Of the two centroids, the table has only the projected area's.
void add_to(sv::LitArea& sum, const sv::LitArea& more) {
    sum.area += more.area;
    sum.lit_area += more.lit_area;
    sum.projected_area += more.projected_area;
    if (more.projected_area > 0.0) {
        sum.projected_centroid += more.projected_area / sum.projected_area *
                                  (more.projected_centroid - sum.projected_centroid);
    }
}

sv::VectorSpan span_of(const std::vector<std::array<double, 3>>& vectors) {
    return {vectors.empty() ? nullptr : vectors.front().data(), vectors.size()};
}

} // namespace

Survey::Survey(const Options& options)
    : options_(&options), service_({.jobs = {.max_threads = options.threads}}),
      prop_(demo::Prop::read(options.model, demo::Axes::own)), light_(service_.add_light({})),
      area_query_({.max_threads = options.threads}),
      point_query_({.max_threads = options.threads}) {
    prop_.place(service_);
    if (!options.points_file.empty()) {
        points_ = read_vectors(options.points_file);
    }
}

std::string Survey::header() const {
    std::string columns = "sun,point,visible";
    if (points_.vectors.empty()) {
        columns = "sun," + (options_->per == "model" ? "" : options_->per + ',') +
                  "area,lit_area,projected_area,x,y,z";
    }
    // Other suns are the user's own, but nothing else tells where a sweep's are.
    return options_->sweep > 0 ? columns + ",sun_x,sun_y,sun_z" : columns;
}

double Survey::measure(std::size_t sun, const sv::Vector3d& toward, CsvOutput& table) {
    sun_ = sun;
    toward_ = toward;
    sv::Light light = sv::Light::directional(toward);
    light.angular_radius = options_->sun_radius_degrees * std::numbers::pi / 180;
    service_.set_light(light_, light);
    service_.wait(service_.submit());
    const sv::Frame frame = service_.frames().acquire();
    if (!points_.vectors.empty()) {
        measure_points(frame, table);
    }
    return points_.vectors.empty() || !options_->plot.empty() ? measure_areas(frame, table) : 0.0;
}

double Survey::measure_areas(const sv::Frame& frame, CsvOutput& table) {
    const std::string per = points_.vectors.empty() ? options_->per : "";
    sv::LitArea whole;
    std::vector<sv::LitArea> parts(model().parts.size());
    std::size_t triangle = 0;
    for (std::size_t i = 0; i < prop_.occluders.size(); ++i) {
        const sv::OccluderAreas areas = area_query_.measure(frame, light_, prop_.occluders[i]);
        add_to(whole, areas.total);
        add_to(parts[model().instances[i].part], areas.total);
        if (per == "triangle") {
            for (const sv::LitArea& area : areas.triangles) {
                finish_row(area, table << sun_ << triangle++);
            }
        }
    }
    for (std::size_t i = 0; per == "part" && i < parts.size(); ++i) {
        const std::string& name = model().parts[i];
        finish_row(parts[i], table << sun_ << (name.empty() ? "part " + std::to_string(i) : name));
    }
    if (per == "model") {
        finish_row(whole, table << sun_);
    }
    return whole.projected_area;
}

void Survey::measure_points(const sv::Frame& frame, CsvOutput& table) {
    std::vector<float> shares(points_.vectors.size());
    point_query_.shares(frame, light_, span_of(points_.vectors), shares, span_of(points_.normals));
    for (std::size_t point = 0; point < shares.size(); ++point) {
        finish_row(table << sun_ << point << shares[point]);
    }
}

void Survey::finish_row(const sv::LitArea& area, CsvOutput& table) const {
    const sv::Vector3d& centroid = area.projected_centroid;
    finish_row(table << area.area << area.lit_area << area.projected_area << centroid.x()
                     << centroid.y() << centroid.z());
}

void Survey::finish_row(CsvOutput& table) const {
    if (options_->sweep > 0) {
        table << toward_.x() << toward_.y() << toward_.z();
    }
    table.end_row();
}

} // namespace sunlight
