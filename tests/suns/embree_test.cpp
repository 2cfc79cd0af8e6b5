// Sums and view factors in a town, against rays cast by Embree.

#include "suns/site.hpp"

#include <embree3/rtcore.h>

#include <numeric>

namespace test::suns {
namespace {

/// Point i of a low-discrepancy sequence in the unit hypercube.
Eigen::Array4d spread(int i) {
    const Eigen::Array4d at =
        0.5 + i * Eigen::Array4d(0.8566748839, 0.7338918566, 0.6287067210, 0.5385972572);
    return at - at.floor();
}

class AgainstEmbree : public testing::Test, protected Site {
protected:
    void SetUp() override {
        add_town(6);
        for (const demo::Mesh& mesh : meshes) {
            town.append(mesh);
        }
        RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
        auto* points = static_cast<sv::Vector3f*>(rtcSetNewGeometryBuffer(
            geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, town.points.size()));
        for (const sv::Vector3d& point : town.points) {
            *points++ = point.cast<float>();
        }
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                   town.indices.data(), 0, 12, town.triangles());
        rtcCommitGeometry(geometry);
        rtcAttachGeometry(scene, geometry);
        rtcReleaseGeometry(geometry);
        rtcCommitScene(scene);
    }

    void TearDown() override {
        rtcReleaseScene(scene);
        rtcReleaseDevice(device);
    }

    [[nodiscard]] sv::Vector3d corner(std::size_t triangle, std::size_t i) const {
        return town.points[town.indices[3 * triangle + i]];
    }
    [[nodiscard]] sv::Vector3d normal(std::size_t t) const {
        return (corner(t, 1) - corner(t, 0)).cross(corner(t, 2) - corner(t, 0)).normalized();
    }
    [[nodiscard]] sv::Vector3d on(std::size_t t, double u, double v) const {
        return corner(t, 0) + std::sqrt(u) * ((1 - v) * (corner(t, 1) - corner(t, 0)) +
                                              v * (corner(t, 2) - corner(t, 0)));
    }

    /// The cosine of incidence, or zero in shadow.
    [[nodiscard]] double incidence(const sv::Vector3d& point, const sv::Vector3d& up,
                                   const sv::Vector3d& toward) const {
        const sv::Vector3f from = (point + 1e-4 * up).cast<float>();
        const sv::Vector3f way = toward.cast<float>();
        RTCRay ray{from.x(), from.y(), from.z(), 0,   way.x(), way.y(),
                   way.z(),  0,        INFINITY, ~0U, 0,       0};
        RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        rtcOccluded1(scene, &context, &ray);
        return ray.tfar < 0 ? 0.0 : std::max(up.dot(toward), 0.0);
    }

    static sv::Vector3d in_sky(double u, double v) {
        const double across = std::sqrt(1 - u * u);
        return {across * std::cos(2 * std::numbers::pi * v), u,
                across * std::sin(2 * std::numbers::pi * v)};
    }

    demo::Mesh town;
    RTCDevice device = rtcNewDevice("threads=1");
    RTCScene scene = rtcNewScene(device);
};

TEST_F(AgainstEmbree, EachTrianglesYear) {
    const demo::Year year;
    const sv::SceneAreas sums =
        query.sum(service.snapshot(), {.directions = year.directions, .weights = year.weights});
    const double weight = std::accumulate(year.weights.begin(), year.weights.end(), 0.0);
    for (std::size_t t = 0; t < town.triangles(); t += 5) {
        constexpr int each = 16;
        double sum = 0;
        int i = 0;
        for (std::size_t sun = 0; sun < year.directions.size(); ++sun) {
            for (int k = 0; k < each; ++k) {
                const Eigen::Array4d at = spread(i++);
                sum += year.weights[sun] *
                       incidence(on(t, at[0], at[1]), normal(t), year.directions[sun]);
            }
        }
        EXPECT_NEAR(sums.triangle_sides[t].front_projected_area / sums.triangles[t].area,
                    sum / each, 0.002 * weight)
            << t;
    }
}

TEST_F(AgainstEmbree, TheSkyFromTrianglesAndPoints) {
    constexpr int rays = 150'000;
    const sv::SkyViews views = query.sky(service.snapshot(), sky_above);
    for (std::size_t t = 0; t < town.triangles(); t += 7) {
        const sv::Vector3d point = on(t, 0.3, 0.6);
        const sv::Vector3d up = normal(t);
        double whole = 0;
        double there = 0;
        for (int i = 0; i < rays; ++i) {
            const Eigen::Array4d at = spread(i);
            const sv::Vector3d toward = in_sky(at[2], at[3]);
            whole += 2 * incidence(on(t, at[0], at[1]), up, toward) / rays;
            there += 2 * incidence(point, up, toward) / rays;
        }
        EXPECT_NEAR(views.triangles[t].front, whole, 0.002) << t;
        double view = -1;
        query.sky_at(service.snapshot(), sky_above, {point.data(), 1}, {&view, 1}, {up.data(), 1});
        EXPECT_NEAR(view, there, 0.002) << t;
    }
}

} // namespace
} // namespace test::suns
