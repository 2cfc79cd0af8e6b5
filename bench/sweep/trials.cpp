#include "trials.hpp"

#include "common/model.hpp"
#include "ranked_facets.hpp"
#include "ray_referee.hpp"

#include <shadowvol/shadowvol.hpp>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <random>

namespace sweep {
namespace {

using sv::Vector3d;

constexpr int image_size = 64;
constexpr std::size_t point_count = 1000;
/// How many triangles, points and pixels of each call are checked.
constexpr std::size_t checks = 8;
constexpr int rays_per_point = 256;
/// What is allowed for the referee's own sampling of a disc, at one point and over a triangle.
constexpr double point_noise = 0.06;
constexpr double area_noise = 0.12;

double cpu_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

/// One scene of one model, and the engines that work on it.
class Rig {
public:
    Rig(std::string path, const demo::Mesh& mesh, bool turned, std::mt19937& random, double limit)
        : path_(std::move(path)), random_(random), limit_(limit), light_(service_.add_light({})) {
        service_.add_occluder({.mesh = service_.add_mesh(mesh.build()),
                               .pose = turned
                                           ? demo::place(0.2 * any_way(), {1, 1, 1}, 2 * any_way())
                                           : sv::Pose::Identity()});
        if (turned) {
            service_.add_occluder({.mesh = service_.add_mesh(demo::sheet().build()),
                                   .pose = demo::place({0, -0.7, 0}, {3, 1, 3})});
        }
        camera_ = {.pose = sv::look_at(3 * (any_way() + Vector3d(0, 1.2, 0)).normalized(),
                                       Vector3d::Zero(), Vector3d::UnitX()),
                   .projection = sv::perspective({.aspect = 1})};
        view_ = service_.add_view(camera_);
        still_ = service_.snapshot();
        facets_ = clipping::ranked_facets(still_);
        referee_.emplace(facets_);
        // So that no trial is charged for preparing the meshes.
        Trial unused;
        timed(unused, [&] { static_cast<void>(areas_.measure_all(still_, light_)); });
    }

    Vector3d any_way() {
        std::normal_distribution<double> normal;
        return Vector3d{normal(random_), normal(random_), normal(random_)}.normalized();
    }

    void try_light(const sv::Light& light, std::size_t kind, bool soft, Findings& findings) {
        service_.set_light(light_, light);
        const sv::Frame frame = service_.snapshot();
        label_ = std::string(soft ? "soft " : "hard ") + light_names[kind];
        try_areas(frame, soft, findings.trials[0][kind][soft ? 1 : 0]);
        try_points(frame, findings.trials[1][kind][soft ? 1 : 0]);
        try_sensor(frame, findings.trials[2][kind][soft ? 1 : 0]);
    }

private:
    /// Returns false if the call ran out of time.
    bool timed(Trial& trial, const std::function<void()>& call) const {
        using Clock = std::chrono::steady_clock;
        const double start = cpu_seconds();
        // The CPU's clock is slow to read, and never runs ahead of the wall's.
        Clock::time_point next_look = Clock::now();
        const sv::CancelWhen late([&] {
            if (Clock::now() < next_look) {
                return false;
            }
            next_look = Clock::now() + std::chrono::milliseconds(10);
            return cpu_seconds() > start + limit_;
        });
        try {
            call();
        } catch (const sv::Error& error) {
            if (error.code() != sv::ErrorCode::cancelled) {
                throw;
            }
            trial.timed_out = true;
        }
        trial.seconds = cpu_seconds() - start;
        return !trial.timed_out;
    }

    void judge(Trial& trial, const char* what, std::size_t number, double got,
               std::optional<double> truth, double allowed) const {
        trial.checked += truth ? 1 : 0;
        if (truth && !(std::abs(got - *truth) <= allowed)) {
            ++trial.wrong;
            std::printf("WRONG %s, %s: %s %zu has %.6f, not %.6f\n", path_.c_str(), label_.c_str(),
                        what, number, got, *truth);
        }
    }

    [[nodiscard]] Vector3d normal_of(std::size_t facet, const Vector3d& side) const {
        const Corners& c = referee_->corners(facet);
        const Vector3d normal = (c[1] - c[0]).cross(c[2] - c[0]).normalized();
        return normal.dot(side) < 0 ? -normal : normal;
    }

    [[nodiscard]] Vector3d point_on(std::size_t facet, double u, double v) const {
        const Corners& c = referee_->corners(facet);
        return c[0] + std::sqrt(u) * (c[1] - c[0] + v * (c[2] - c[1]));
    }

    /// The mean share over both sides of a facet.
    [[nodiscard]] std::optional<double> mean_share(std::size_t facet,
                                                   const sv::Light& light) const {
        std::vector<Vector3d> points(89);
        for (std::size_t i = 0; i < points.size(); ++i) { // A Fibonacci lattice.
            points[i] = point_on(facet, (static_cast<double>(i) + 0.5) / 89,
                                 (static_cast<double>(i * 55 % 89) + 0.5) / 89);
        }
        const Vector3d normal = normal_of(facet, Vector3d::Zero());
        const auto front = referee_->share(facet, points, normal, light, 4);
        const auto back = front ? referee_->share(facet, points, -normal, light, 4) : std::nullopt;
        return back ? std::optional(*front + *back) : std::nullopt;
    }

    void try_areas(const sv::Frame& frame, bool soft, Trial& trial) {
        sv::SceneAreas found;
        if (!timed(trial, [&] { found = areas_.measure_all(frame, light_); })) {
            return;
        }
        const sv::Light& light = frame.light(light_);
        for (std::size_t i = 0; i < (soft ? checks / 4 : checks); ++i) {
            const std::size_t number = random_() % facets_.size();
            const clipping::Facet& facet = facets_[number];
            const sv::LitArea& lit = found[facet.occluder].triangles[facet.source];
            if (lit.area < 1e-10) {
                continue;
            }
            if (soft) {
                judge(trial, "triangle", facet.source, lit.lit_area / lit.area,
                      mean_share(number, light), area_noise);
            } else if (const clipping::Verdict truth = clip(facet, facets_, light.position);
                       !truth.may_be_edge_on) {
                judge(trial, "triangle", facet.source, lit.lit_area / lit.area,
                      static_cast<double>(truth.share), 1e-5);
            }
        }
    }

    void try_points(const sv::Frame& frame, Trial& trial) {
        const sv::Light& light = frame.light(light_);
        std::uniform_real_distribution<double> inner(0.1, 0.9);
        std::vector<std::size_t> facets(point_count);
        std::vector<Vector3d> points;
        std::vector<Vector3d> normals;
        for (std::size_t& facet : facets) {
            facet = random_() % facets_.size();
            const double u = inner(random_);
            points.push_back(point_on(facet, u, inner(random_)));
            normals.push_back(
                normal_of(facet, light.position.head<3>() - light.position.w() * points.back()));
        }
        std::vector<float> shares(point_count);
        if (timed(trial, [&] { points_.shares(frame, light_, points, shares, normals); })) {
            for (std::size_t i = 0; i < checks; ++i) {
                if (!normals[i].isZero()) {
                    judge(trial, "point", i, shares[i],
                          referee_->share(facets[i], {&points[i], 1}, normals[i], light,
                                          rays_per_point),
                          point_noise);
                }
            }
        }
    }

    void try_sensor(const sv::Frame& frame, Trial& trial) {
        std::span<const float> shares;
        if (!timed(trial, [&] {
                sensor_.render(frame, view_);
                shares = sensor_.shares(light_);
            })) {
            return;
        }
        for (std::size_t i = 0; i < checks; ++i) {
            // In the middle of the image, where the model is.
            const std::size_t x = image_size / 4 + random_() % (image_size / 2);
            const std::size_t y = image_size / 4 + random_() % (image_size / 2);
            const auto slope = [&](std::size_t at, int axis) {
                return ((2 * static_cast<double>(at) + 1) / image_size - 1) /
                       camera_.projection(axis, axis);
            };
            const Vector3d way = camera_.pose.linear() * Vector3d(slope(x, 0), slope(y, 1), -1);
            const std::size_t pixel = y * image_size + x;
            const auto hit = referee_->first_hit(camera_.pose.translation(), way);
            // On an edge, the two may see different triangles.
            if (hit && sensor_.triangles()[pixel] == facets_[hit->first].source) {
                const Vector3d point = camera_.pose.translation() + hit->second * way;
                judge(trial, "pixel", pixel, shares[pixel],
                      referee_->share(hit->first, {&point, 1}, normal_of(hit->first, -way),
                                      frame.light(light_), rays_per_point),
                      point_noise);
            }
        }
    }

    std::string path_;
    std::string label_; ///< Of the light.
    std::mt19937& random_;
    double limit_;
    sv::Service service_{{.jobs = {.max_threads = 1}}};
    sv::LightId light_;
    sv::View camera_;
    sv::ViewId view_;
    sv::Frame still_; ///< The facets refer to it.
    std::vector<clipping::Facet> facets_;
    std::optional<RayReferee> referee_;
    sv::AreaQuery areas_{{.max_threads = 1}};
    sv::PointQuery points_{{.max_threads = 1}};
    sv::Sensor sensor_{{.width = image_size, .height = image_size, .max_threads = 1}};
};

} // namespace

void try_model(const std::string& path, unsigned seed, double limit, Findings& findings) {
    const demo::Mesh mesh = demo::normalized(demo::load_model(path).flattened());
    findings.triangles = mesh.build().triangles().size() / 3;
    std::mt19937 random(seed);
    for (std::size_t first = 0; first < light_names.size() && findings.triangles > 0; first += 2) {
        Rig rig(path, mesh, first > 0, random, limit);
        const Vector3d up = Vector3d::Unit(static_cast<Eigen::Index>(random() % 3));
        const Vector3d above = rig.any_way() + Vector3d(0, 1.1, 0);
        const std::array lights{
            sv::Light::directional(up),
            sv::Light::directional(up.cross(rig.any_way()).normalized() + 0.002 * up),
            sv::Light::directional(above), sv::Light::point(2.5 * above.normalized())};
        for (const std::size_t kind : {first, first + 1}) {
            sv::Light light = lights[kind];
            rig.try_light(light, kind, false, findings);
            if (light.position.w() == 0) {
                light.angular_radius = 0.00465;
            } else {
                light.radius = 0.03;
            }
            rig.try_light(light, kind, true, findings);
        }
    }
    findings.finished = true;
}

} // namespace sweep
