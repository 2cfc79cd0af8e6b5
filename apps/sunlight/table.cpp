#include "sunlight/table.hpp"

namespace sunlight {
namespace {

std::string header_for(const Options& options) {
    std::string header;
    const auto add = [&](bool wanted, const std::string& names) {
        header += wanted ? ',' + names : "";
    };
    const bool points = !options.points_file.empty();
    add(options.has_row_for_each_sun(), "sun");
    add(points, "point");
    add(points && options.has_suns(), "visible");
    add(points && options.sum, "projected");
    add(!points && options.per != "model", options.per);
    add(!points, "area");
    add(!points && options.has_suns(), "lit_area,projected_area,x,y,z");
    // Other suns are the user's own, but nothing else tells where a sweep's are.
    add(options.has_row_for_each_sun() && options.sweep > 0, "sun_x,sun_y,sun_z");
    add(!points && options.has_suns(), "front_projected_area,back_projected_area");
    add(options.sky, points ? "sky_view" : "front_sky_view,back_sky_view");
    return header.substr(1);
}

} // namespace

Table::Table(const Options& options, const demo::Model& model, const VectorTable& suns,
             const Summary& summary)
    : options_(&options), model_(&model), suns_(&suns), summary_(&summary),
      out_(options.out, header_for(options)) {}

void Table::write(std::size_t sun, std::span<const Areas> rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
        out_ << sun;
        add_name(row);
        add_areas(rows[row], &sun);
        end_row(row);
    }
}

void Table::write(std::size_t sun, std::span<const float> shares) {
    for (std::size_t point = 0; point < shares.size(); ++point) {
        out_ << sun << point << shares[point];
        add_direction(&sun);
        end_row(point);
    }
}

void Table::write_summary() {
    const Summary& found = *summary_;
    for (std::size_t i = 0; i < std::max(found.point_sums.size(), found.point_views.size()); ++i) {
        out_ << i;
        if (options_->sum) {
            out_ << found.point_sums[i].visible << found.point_sums[i].projected;
        }
        end_row(i);
    }
    for (std::size_t row = 0; row < std::max(found.sums.size(), found.views.size()); ++row) {
        add_name(row);
        if (options_->sum) {
            add_areas(found.sums[row], nullptr);
        } else {
            out_ << found.views[row].area;
        }
        end_row(row);
    }
}

void Table::add_name(std::size_t row) {
    if (options_->per == "triangle") {
        out_ << row;
    } else if (options_->per == "part") {
        const std::string& name = model_->parts[row];
        out_ << (name.empty() ? "part " + std::to_string(row) : name);
    }
}

void Table::add_areas(const Areas& areas, const std::size_t* sun) {
    const sv::Vector3d& centroid = areas.whole.projected_centroid;
    out_ << areas.whole.area << areas.whole.lit_area << areas.whole.projected_area << centroid.x()
         << centroid.y() << centroid.z();
    add_direction(sun);
    out_ << areas.sides.front_projected_area << areas.sides.back_projected_area;
}

void Table::add_direction(const std::size_t* sun) {
    if (sun != nullptr && options_->sweep > 0) {
        const auto& [x, y, z] = suns_->vectors[*sun];
        out_ << x << y << z;
    }
}

void Table::end_row(std::size_t row) {
    if (!summary_->point_views.empty()) {
        out_ << summary_->point_views[row];
    } else if (!summary_->views.empty()) {
        out_ << summary_->views[row].front << summary_->views[row].back;
    }
    out_.end_row();
}

} // namespace sunlight
