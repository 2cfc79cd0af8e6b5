#include "sunlight/values.hpp"

namespace sunlight {

Values::Values(const Summary& summary)
    : of_points(!summary.point_sums.empty() || !summary.point_views.empty()) {
    const auto add = [&](const char* name, const auto& rows, const auto& number_of) {
        if (!rows.empty()) {
            columns.push_back({name, {}});
            for (const auto& row : rows) {
                columns.back().numbers.push_back(std::invoke(number_of, row));
            }
        }
    };
    const auto per_area = [](double sv::LitSides::*side) {
        return [=](const Areas& sum) {
            return sum.whole.area > 0.0 ? sum.sides.*side / sum.whole.area : 0.0;
        };
    };
    add("projected", summary.point_sums, &sv::PointSum::projected);
    add("visible", summary.point_sums, &sv::PointSum::visible);
    add("front_per_area", summary.triangle_sums, per_area(&sv::LitSides::front_projected_area));
    add("back_per_area", summary.triangle_sums, per_area(&sv::LitSides::back_projected_area));
    const bool has_sum = !columns.empty();
    add("sky_view", summary.point_views, std::identity());
    add("front_sky_view", summary.triangle_views, &sv::SkyView::front);
    add("back_sky_view", summary.triangle_views, &sv::SkyView::back);

    caption = has_sum ? "sum per area" : "sky view";
    if (has_sum) {
        scale.high = std::ranges::max(columns[0].numbers);
        scale.high = std::max(scale.high, std::ranges::max(columns[of_points ? 0 : 1].numbers));
    }
}

} // namespace sunlight
