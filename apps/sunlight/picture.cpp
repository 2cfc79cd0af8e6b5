#include "sunlight/picture.hpp"

#include <shadowvol/ray_query.hpp>

#include <filesystem>

namespace sunlight {
namespace {

constexpr int picture_left = 16;
constexpr int picture_top = 48;
constexpr int picture_width = 880;
constexpr int picture_height = 600;
/// A pixel is the mean of this many samples each way.
constexpr int samples = 2;
/// Flat colours would hide the model's shape, so a crease sharper than this gets a dark line.
constexpr float crease_cosine = 0.85F;

/// A pinhole that just takes in the model and the points.
class Pinhole {
public:
    Pinhole(const Survey& survey, const sv::Vector3d& toward_eye) {
        std::vector<sv::Vector3d> places = survey.model().flattened().points;
        std::erase_if(places, [](const sv::Vector3d& place) { return !place.allFinite(); });
        for (const std::array<double, 3>& point : survey.points().vectors) {
            places.emplace_back(point.data());
        }
        Eigen::AlignedBox3d bounds;
        for (const sv::Vector3d& place : places) {
            bounds.extend(place);
        }
        const double size = bounds.sizes().isZero(0.0) ? 1.0 : bounds.sizes().norm();
        pose_ = sv::look_at(bounds.center() + 2.5 * size * toward_eye.stableNormalized(),
                            bounds.center(), sv::Vector3d::Unit(survey.up()));
        Eigen::AlignedBox2d seen;
        for (const sv::Vector3d& place : places) {
            seen.extend(slope_to(place));
        }
        middle_ = seen.center();
        pixel_ = 1.04 * std::max({seen.sizes().x() / picture_width,
                                  seen.sizes().y() / picture_height, 1e-9});
    }

    [[nodiscard]] sv::Vector3d eye() const { return pose_.translation(); }

    /// x and y are in pixels from the top left, here and in the next.
    [[nodiscard]] sv::Vector3d ray(double x, double y) const {
        return pose_.linear() * sv::Vector3d(middle_.x() + pixel_ * (x - 0.5 * picture_width),
                                             middle_.y() - pixel_ * (y - 0.5 * picture_height),
                                             -1.0);
    }

    [[nodiscard]] Eigen::Vector2d pixel_of(const sv::Vector3d& place) const {
        const Eigen::Vector2d from_middle = (slope_to(place) - middle_) / pixel_;
        return {0.5 * picture_width + from_middle.x(), 0.5 * picture_height - from_middle.y()};
    }

private:
    [[nodiscard]] Eigen::Vector2d slope_to(const sv::Vector3d& place) const {
        const Eigen::Vector3d from_eye = pose_.linear().transpose() * (place - eye());
        return from_eye.head<2>() / -from_eye.z();
    }

    sv::Pose pose_;
    Eigen::Vector2d middle_;
    double pixel_;
};

bool is_crease(const sv::RayHit& a, const sv::RayHit& b) {
    return (a.occluder || b.occluder) && std::abs(a.normal.dot(b.normal)) < crease_cosine;
}

void paint_surfaces(const Survey& survey, const Values& values, const Pinhole& camera,
                    sv::RayQuery& query, Drawing& drawing) {
    std::vector<std::size_t> starts{0}; // By slot, which is the instance's number.
    for (const demo::Model::Instance& instance : survey.model().instances) {
        starts.push_back(starts.back() + survey.model().meshes[instance.mesh].triangles());
    }
    const auto colour_of = [&](const sv::RayHit& hit, const sv::Vector3d& ray) -> Drawing::Colour {
        if (!hit.occluder) {
            return {255, 255, 255};
        }
        const double cosine = hit.normal.cast<double>().dot(ray.normalized());
        const auto grey = static_cast<std::uint8_t>(170 + 60 * std::abs(cosine));
        return values.of_points ? Drawing::Colour{grey, grey, grey}
                                : values.scale(values.shown(
                                      starts[hit.occluder.slot] + hit.triangle, cosine > 0.0));
    };
    constexpr int columns = samples * picture_width;
    std::vector<sv::Vector3d> rays(columns);
    std::vector<sv::RayHit> hits(columns);
    std::vector<sv::RayHit> above(columns);
    for (int y = 0; y < picture_height; ++y) {
        std::vector<std::array<int, 3>> sums(picture_width);
        for (int row = 0; row < samples; ++row) {
            for (int x = 0; x < columns; ++x) {
                rays[x] = camera.ray((x + 0.5) / samples, y + (row + 0.5) / samples);
            }
            std::swap(hits, above);
            query.cast(survey.frame(), camera.eye(), rays, hits);
            for (int x = 0; x < columns; ++x) {
                const bool dark =
                    is_crease(hits[x], above[x]) || is_crease(hits[x], hits[std::max(x - 1, 0)]);
                const Drawing::Colour colour = colour_of(hits[x], rays[x]);
                for (std::size_t i = 0; i < 3; ++i) {
                    sums[x / samples][i] += dark ? colour[i] / 3 : colour[i];
                }
            }
        }
        for (int x = 0; x < picture_width; ++x) {
            Drawing::Box& box =
                drawing.boxes.emplace_back(Drawing::Box{picture_left + x, picture_top + y, 1, 1});
            for (std::size_t i = 0; i < 3; ++i) {
                box.colour[i] = static_cast<std::uint8_t>(sums[x][i] / (samples * samples));
            }
        }
    }
}

void paint_points(const Survey& survey, const Values& values, const Pinhole& camera,
                  sv::RayQuery& query, Drawing& drawing) {
    // A measured point may be a little under its surface, so its line of sight stops short.
    constexpr double share_of_way = 0.998;
    std::vector<sv::Vector3d> ends;
    for (const std::array<double, 3>& point : survey.points().vectors) {
        ends.emplace_back(camera.eye() +
                          share_of_way * (sv::Vector3d(point.data()) - camera.eye()));
    }
    std::vector<std::uint8_t> hidden(ends.size());
    query.blocked(survey.frame(), camera.eye(), ends, hidden);
    const int size = std::clamp(static_cast<int>(400 / std::sqrt(ends.size())), 2, 8);
    for (std::size_t i = 0; i < ends.size(); ++i) {
        if (hidden[i] == 0) {
            const Eigen::Vector2i at = camera.pixel_of(ends[i]).cast<int>();
            drawing.boxes.push_back({picture_left + at.x() - size / 2,
                                     picture_top + at.y() - size / 2, size, size,
                                     values.scale(values.shown(i, false))});
        }
    }
}

} // namespace

Drawing draw_model(const Options& options, const Survey& survey, const Values& values) {
    // From the south-east, in the usual axes for each way up.
    const std::array<std::array<double, 3>, 3> usual{
        {{1, 0.6, -1.1}, {0.6, 1, 1.1}, {0.6, -1.1, 1}}};
    const Pinhole camera(survey,
                         sv::Vector3d(options.seen_from.value_or(usual.at(survey.up())).data()));
    sv::RayQuery query({.max_threads = options.threads});
    Drawing drawing{.width = picture_left + picture_width + 168,
                    .height = picture_top + picture_height + 16};
    paint_surfaces(survey, values, camera, query, drawing);
    if (values.of_points) {
        paint_points(survey, values, camera, query, drawing);
    }
    const int left = picture_left + picture_width + 24;
    values.scale.draw(left, picture_top + 120, 360, drawing);
    drawing.labels.push_back({left - 8, picture_top + 92, values.caption});
    drawing.labels.push_back({drawing.width / 2, 22,
                              std::filesystem::path(options.model).filename().string(),
                              Drawing::Anchor::middle});
    return drawing;
}

} // namespace sunlight
