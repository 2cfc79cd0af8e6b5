#include "support/referee.hpp"

#include <embree3/rtcore.h>

#include <ostream>

namespace test {

using Eigen::Vector3d;

/// Works relative to the eye, so that floats serve in a world of any size.
class Referee::Tracer {
public:
    Tracer(const Scene& scene, const sv::Light& light, double least_cosine)
        : light_(light), least_cosine_(least_cosine), cone_cosine_(std::cos(light.half_angle)),
          size_(scene.width, scene.height), device_(rtcNewDevice("threads=1")) {
        light_.axis.normalize();
        const Vector3d eye = scene.view.pose.translation();
        light_.position.head<3>() -= eye * light.position.w();
        Eigen::Matrix4d turn = Eigen::Matrix4d::Identity();
        turn.topLeftCorner<3, 3>() = scene.view.pose.linear();
        axis_ = scene.view.pose.linear().inverse().row(2);
        unproject_ = turn * scene.view.projection.inverse();
        const std::array<Eigen::Vector2d, 4> depths{{{-1, 1}, {0, 1}, {1, 0}, {1, -1}}};
        depths_ = depths.at(static_cast<std::size_t>(scene.view.depth));

        std::vector<Vector3d> casting;
        for (const Object& object : scene.objects) {
            for (const std::uint32_t index : object.mesh.indices) {
                const Vector3d point = object.pose.linear() * object.mesh.points[index] +
                                       (object.pose.translation() - eye);
                if (object.drawn) {
                    seen_.push_back(point);
                }
                if (object.casts) {
                    casting.push_back(point);
                }
            }
        }
        surfaces_ = make_scene(seen_);
        blockers_ = casting == seen_ ? surfaces_ : make_scene(casting);
        if (blockers_ == surfaces_) {
            rtcRetainScene(blockers_);
        }
    }

    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;

    ~Tracer() {
        rtcReleaseScene(surfaces_);
        rtcReleaseScene(blockers_);
        rtcReleaseDevice(device_);
    }

    /// Sets `depth` if the pixel shows a surface.
    [[nodiscard]] Verdict verdict(const Eigen::Vector2d& pixel, float* depth = nullptr) const {
        const Eigen::Vector2d xy = 2.0 * pixel.cwiseQuotient(size_).array() - 1.0;
        const Vector3d start =
            (unproject_ * Eigen::Vector4d(xy[0], xy[1], depths_[0], 1)).hnormalized();
        const Eigen::Vector4d end = unproject_ * Eigen::Vector4d(xy[0], xy[1], depths_[1], 1);
        const Vector3d along = end.head<3>() - start * end.w();
        const Vector3d direction = along.normalized();

        RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        RTCRayHit query{make_ray(start, direction, along.norm() / std::max(end.w(), 1e-30)), {}};
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
        rtcIntersect1(surfaces_, &context, &query);
        if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) {
            return Verdict::unjudged;
        }

        const Vector3d* corner = &seen_[3 * std::size_t{query.hit.primID}];
        Vector3d normal = (corner[1] - corner[0]).cross(corner[2] - corner[0]).normalized();
        normal *= normal.dot(direction) > 0.0 ? -1.0 : 1.0;
        const Vector3d hit =
            start + direction * (normal.dot(corner[0] - start) / normal.dot(direction));
        if (depth != nullptr) {
            *depth = static_cast<float>(axis_.dot(hit) * std::copysign(1.0, axis_.dot(direction)));
        }
        const bool local = light_.position.w() != 0.0;
        const Vector3d offset = light_.position.head<3>() - hit * light_.position.w();
        const Vector3d toward = offset.normalized();
        const bool reached =
            !local || (offset.norm() < light_.range && -toward.dot(light_.axis) >= cone_cosine_);
        if (!reached || !(std::abs(normal.dot(toward)) > least_cosine_)) {
            return Verdict::unjudged;
        }
        if (normal.dot(toward) < 0.0) {
            return Verdict::turned_away;
        }
        // Lifted just clear of what rounding to floats does to the triangle.
        const double lift =
            2.5e-7 * std::max({corner[0].norm(), corner[1].norm(), corner[2].norm()});
        RTCRay ray = make_ray(hit + lift * normal, toward, local ? offset.norm() : INFINITY);
        rtcOccluded1(blockers_, &context, &ray);
        return ray.tfar < 0.0F ? Verdict::blocked : Verdict::lit;
    }

private:
    static RTCRay make_ray(const Vector3d& start, const Vector3d& direction, double length) {
        const Eigen::Vector3f o = start.cast<float>();
        const Eigen::Vector3f d = direction.cast<float>();
        const auto tfar = static_cast<float>(std::min(length, 1e18));
        return {o.x(), o.y(), o.z(), 0.0F, d.x(), d.y(), d.z(), 0.0F, tfar, ~0U, 0, 0};
    }

    [[nodiscard]] RTCScene make_scene(const std::vector<Vector3d>& corners) const {
        RTCGeometry geometry = rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_TRIANGLE);
        auto* points = static_cast<float*>(rtcSetNewGeometryBuffer(
            geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, corners.size()));
        auto* indices = static_cast<unsigned*>(rtcSetNewGeometryBuffer(
            geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 12, corners.size() / 3));
        for (std::size_t i = 0; i < corners.size(); ++i) {
            Eigen::Vector3f::Map(points + 3 * i) = corners[i].cast<float>();
            indices[i] = static_cast<unsigned>(i);
        }
        rtcCommitGeometry(geometry);
        RTCScene scene = rtcNewScene(device_);
        rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
        rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_LOW);
        rtcAttachGeometry(scene, geometry);
        rtcReleaseGeometry(geometry);
        rtcCommitScene(scene);
        return scene;
    }

    sv::Light light_;
    double least_cosine_;
    double cone_cosine_;
    Vector3d axis_; ///< Gives z in eye space.
    Eigen::Vector2d size_;
    Eigen::Vector2d depths_; ///< Of the near and far planes.
    Eigen::Matrix4d unproject_;
    std::vector<Vector3d> seen_;
    RTCDevice device_;
    RTCScene surfaces_ = nullptr;
    RTCScene blockers_ = nullptr;
};

Referee::Referee(const Scene& scene, const sv::Light& light, const Eigen::Vector2d& sample,
                 double least_cosine)
    : tracer_(std::make_unique<Tracer>(scene, light, least_cosine)), sample_(sample),
      width_(scene.width) {
    for (int y = 0; y < scene.height; ++y) {
        for (int x = 0; x < scene.width; ++x) {
            float& depth = depth_.emplace_back(INFINITY);
            verdicts_.push_back(tracer_->verdict(sample + Eigen::Vector2d(x, y), &depth));
        }
    }
}

Referee::~Referee() = default;

Score Referee::judge(const demo::Image& stencil) const {
    Score score;
    for (std::size_t i = 0; i < verdicts_.size(); ++i) {
        if (verdicts_[i] == Verdict::unjudged) {
            continue;
        }
        const bool lit = verdicts_[i] == Verdict::lit;
        ++score.judged;
        score.lit += lit ? 1 : 0;
        score.shadowed += verdicts_[i] == Verdict::blocked ? 1 : 0;
        if ((stencil.pixels.at(i) == 0) == lit) {
            continue;
        }
        ++score.wrong;
        if (score.firm >= Score::most_firm) {
            continue;
        }
        const Eigen::Vector2d centre =
            sample_ + Eigen::Vector2i(i % width_, i / width_).cast<double>();
        bool firm = true;
        for (int k = 0; firm && k < 400; ++k) {
            // An irrational stride, so that no thin stripe can fall between rows of samples.
            const Eigen::Vector2d spot(k / 399.0, std::fmod(k * std::numbers::phi, 1.0));
            const Verdict nearby = tracer_->verdict(centre.array() + (spot.array() - 0.5) / 4);
            firm = nearby != Verdict::unjudged && (nearby == Verdict::lit) == lit;
        }
        score.firm += firm ? 1 : 0;
    }
    return score;
}

std::ostream& operator<<(std::ostream& out, const Score& score) {
    return out << score.wrong << " wrong and " << score.firm << " firm of " << score.judged
               << " judged (" << score.lit << " lit, " << score.shadowed << " in cast shadow)";
}

} // namespace test
