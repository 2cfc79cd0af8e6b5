#include "sunlight/survey.hpp"

#include "sunlight/progress.hpp"

namespace sunlight {
namespace {

/// The suns are taken in batches of about this many areas, which bounds the memory.
constexpr std::size_t areas_per_batch = 1 << 18;
/// A batch has enough suns to share among threads, all the same.
constexpr std::size_t least_batch = 64;

/// Of the two centroids, the table has only the projected area's. Likewise for the sides.
void add_to(Areas& sum, const Areas& more) {
    sum.whole.area += more.whole.area;
    sum.whole.lit_area += more.whole.lit_area;
    sum.whole.projected_area += more.whole.projected_area;
    if (more.whole.projected_area > 0.0) {
        sum.whole.projected_centroid +=
            more.whole.projected_area / sum.whole.projected_area *
            (more.whole.projected_centroid - sum.whole.projected_centroid);
    }
    sum.sides.front_projected_area += more.sides.front_projected_area;
    sum.sides.back_projected_area += more.sides.back_projected_area;
}

void add_to(sv::SkyView& mean, const sv::SkyView& more) {
    mean.area += more.area;
    if (more.area > 0.0) {
        mean.front += more.area / mean.area * (more.front - mean.front);
        mean.back += more.area / mean.area * (more.back - mean.back);
    }
}

std::vector<Areas> paired(std::span<const sv::LitArea> areas, std::span<const sv::LitSides> sides) {
    std::vector<Areas> rows(areas.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i] = {areas[i], sides[i]};
    }
    return rows;
}

sv::VectorSpan span_of(const std::vector<std::array<double, 3>>& vectors) {
    return {vectors.empty() ? nullptr : vectors.front().data(), vectors.size()};
}

/// A query whose calls show their progress.
struct ShownQuery : sv::SunQuery {
    ShownQuery(const sv::QueryConfig& config, const char* job) : SunQuery(config), progress(job) {
        on_progress([this](double done) { progress.show(done); });
    }

    Progress progress;
};

} // namespace

Survey::Survey(const Options& options)
    : options_(&options), config_{.max_threads = options.threads},
      service_({.jobs = {.max_threads = options.threads}}),
      prop_(demo::Prop::read(options.model, demo::Axes::own)), light_(service_.add_light({})) {
    prop_.place(service_);
    frame_ = service_.snapshot();
    if (options.points_file.empty()) {
        return;
    }
    points_ = read_vectors(options.points_file);
    if (options.sky && points_.normals.empty()) {
        throw std::runtime_error(options.points_file +
                                 ": --sky needs the way that each point faces: add the columns nx, "
                                 "ny and nz, which for a level surface point up");
    }
    if (options.sky) {
        refuse_zero(options.points_file, points_.normals, points_.lines, "a normal");
    }
}

sv::Suns Survey::library_suns(const VectorTable& suns) const {
    return {.directions = span_of(suns.vectors),
            .weights = suns.weights,
            .angular_radius = options_->sun_radius_degrees * std::numbers::pi / 180};
}

template <class Row>
std::vector<Row> Survey::joined(const std::vector<Row>& instances, const std::string& per) const {
    const bool by_part = per == "part";
    std::vector<Row> rows(by_part ? model().parts.size() : 1);
    for (std::size_t i = 0; i < instances.size(); ++i) {
        add_to(rows[by_part ? model().instances[i].part : 0], instances[i]);
    }
    return rows;
}

Summary Survey::summarise(const VectorTable& suns) {
    Summary summary;
    if (options_->sum) {
        find_sums(suns, summary);
    }
    if (options_->sky) {
        find_sky(summary);
    }
    return summary;
}

void Survey::find_sums(const VectorTable& suns, Summary& summary) {
    ShownQuery query(config_, "summing the suns");
    if (!points_.vectors.empty()) {
        summary.point_sums.resize(points_.vectors.size());
        query.sum_at(frame_, library_suns(suns), span_of(points_.vectors), summary.point_sums,
                     span_of(points_.normals));
        return;
    }
    const sv::SceneAreas sums = query.sum(frame_, library_suns(suns),
                                          {.tolerance = options_->tolerance, .lit_areas = true});
    summary.triangle_sums = paired(sums.triangles, sums.triangle_sides);
    summary.sums = options_->per == "triangle"
                       ? summary.triangle_sums
                       : joined(paired(sums.totals, sums.total_sides), options_->per);
}

void Survey::find_sky(Summary& summary) {
    ShownQuery query(config_, "viewing the sky");
    const sv::Sky sky{.axis = sv::Vector3d::Unit(up())};
    if (!points_.vectors.empty()) {
        summary.point_views.resize(points_.vectors.size());
        query.sky_at(frame_, sky, span_of(points_.vectors), summary.point_views,
                     span_of(points_.normals));
        return;
    }
    const sv::SkyViews views = query.sky(frame_, sky);
    summary.triangle_views.assign(views.triangles.begin(), views.triangles.end());
    summary.views =
        options_->per == "triangle"
            ? summary.triangle_views
            : joined(std::vector(views.totals.begin(), views.totals.end()), options_->per);
}

void Survey::shine_each(const VectorTable& suns,
                        const std::function<void(std::size_t, const sv::Frame&)>& measure) {
    Progress progress("each sun");
    for (std::size_t sun = 0; sun < suns.vectors.size(); ++sun) {
        sv::Light light = sv::Light::directional(sv::Vector3d(suns.vectors[sun].data()));
        light.angular_radius = library_suns(suns).angular_radius;
        service_.set_light(light_, light);
        measure(sun, service_.snapshot());
        progress.show(static_cast<double>(sun + 1) / static_cast<double>(suns.vectors.size()));
    }
}

void Survey::for_each_sun(const VectorTable& suns, const Take<float>& take) {
    sv::PointQuery query(config_);
    std::vector<float> shares(points_.vectors.size());
    shine_each(suns, [&](std::size_t sun, const sv::Frame& frame) {
        query.shares(frame, light_, span_of(points_.vectors), shares, span_of(points_.normals));
        take(sun, shares);
    });
}

void Survey::for_each_sun(const VectorTable& suns, const std::string& per,
                          const Take<Areas>& take) {
    if (per == "triangle") {
        sv::AreaQuery query(config_);
        shine_each(suns, [&](std::size_t sun, const sv::Frame& frame) {
            const sv::SceneAreas areas = query.measure_all(frame, light_);
            take(sun, paired(areas.triangles, areas.triangle_sides));
        });
        return;
    }
    const std::size_t total = suns.vectors.size();
    const std::size_t columns = prop_.occluders.size();
    const std::size_t batch = std::max(areas_per_batch / columns, least_batch);
    sv::SunQuery query(config_);
    Progress progress("each sun");
    for (std::size_t first = 0; first < total; first += batch) {
        const std::size_t count = std::min(batch, total - first);
        query.on_progress([&](double done) {
            progress.show((static_cast<double>(first) + done * static_cast<double>(count)) /
                          static_cast<double>(total));
        });
        std::vector<sv::LitArea> areas(count * columns);
        std::vector<sv::LitSides> sides(areas.size());
        query.table(frame_,
                    {.directions = {suns.vectors[first].data(), count},
                     .angular_radius = library_suns(suns).angular_radius},
                    areas, sides);
        for (std::size_t i = 0; i < count; ++i) {
            take(first + i, joined(paired(std::span(areas).subspan(i * columns, columns),
                                          std::span(sides).subspan(i * columns, columns)),
                                   per));
        }
    }
}

} // namespace sunlight
