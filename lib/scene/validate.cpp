#include "scene/validate.hpp"

#include "scene/placement.hpp"
#include "support/depth_convention.hpp"
#include "support/fail.hpp"
#include "support/float_mode.hpp"
#include "volume/lit_shape.hpp"

namespace shadowvol::detail {
namespace {

void require_positive(const char* field, std::size_t value) {
    if (value == 0) {
        reject(field, " is 0: give at least 1");
    }
}

/// No colour or exponent may pass this, so that their products stay finite in floats.
constexpr double most_brightness = 1e9;

void require_brightness(const char* field, double value) {
    if (!(value >= 0.0 && value <= most_brightness)) {
        reject(field, " has ", value, ": give 0 to ", most_brightness);
    }
}

void require_brightness(const char* field, const Vector3d& values) {
    for (const double value : values) {
        require_brightness(field, value);
    }
}

void validate_environment(const Environment& environment, const Scene& scene) {
    require_brightness("Environment.ambient", environment.ambient);
    require_brightness("Environment.sky_colour", environment.sky_colour);
    require_finite("Environment.sky_matrix", environment.sky_matrix);
    if (environment.sky && !scene.textures.at(environment.sky).mipmap->cube) {
        reject("Environment.sky is a 2D texture: give a cube");
    }
    if (!(environment.sky_distance > 0.0)) {
        reject("Environment.sky_distance is ", environment.sky_distance,
               ": give a positive distance, or infinity");
    }
}

void validate_colours(const Light& light) {
    require_brightness("Light.colour", light.colour);
    require_brightness("Light.specular", light.specular);
    require_brightness("Light.ambient", light.ambient);
    require_brightness("Light.attenuation", light.attenuation);
    require_brightness("Light.spot_exponent", light.spot_exponent);
    if (light.attenuation.isZero(0.0)) {
        reject("Light.attenuation is (0, 0, 0): give (1, 0, 0) for a light that does not fade");
    }
}

/// Whether a projection is the transpose of a perspective. That is a perspective too, with a
/// strange lens. What gives it away is that w is not scaled by 1, and the depth's offset is.
bool is_transposed_perspective(const View& view, bool depth_agrees) {
    const Matrix4d& matrix = view.projection;
    const auto is_unit = [](double value) { return std::abs(std::abs(value) - 1.0) < 1e-6; };
    // A true perspective may be scaled so by chance. It is believed if it ends exactly at infinity.
    const bool infinite = std::abs(matrix(2, 2) / matrix(3, 2) - far_z(view.depth)) < 1e-6;
    return matrix(3, 3) == 0.0 && is_unit(matrix(2, 3)) && !is_unit(matrix(3, 2)) &&
           !(depth_agrees && infinite);
}

} // namespace

void validate(const ServiceConfig& config) {
    require_positive("JobConfig.batch_triangles", config.jobs.batch_triangles);
    require_positive("JobConfig.split_triangles", config.jobs.split_triangles);
    require_positive("StreamConfig.budget_bytes", config.streams.budget_bytes);
    require_enumerator("StreamConfig.layout", config.streams.layout, StreamLayout::homogeneous);
    require_enumerator("ServiceConfig.delivery", config.delivery, Delivery::every_frame);
    select_kernels(config.instruction_set);
}

void validate(const char* field, const Pose& pose) {
    // Nearly every pose passes this one test. A sum is finite only if all its terms are.
    if (pose.matrix().row(3) == Eigen::RowVector4d::UnitW() && std::isfinite(pose.matrix().sum())) {
        return;
    }
    require_finite(field, pose.matrix());
    // Inverting a general matrix can leave rounding in this row.
    const Eigen::RowVector4d last = pose.matrix().row(3);
    if (!last.isApprox(Eigen::RowVector4d::UnitW(), 1e-6)) {
        reject(field, " has the last row (", last[0], ", ", last[1], ", ", last[2], ", ", last[3],
               "): make it (0, 0, 0, 1), and check that the matrix is not transposed");
    }
}

void validate(const Material& material, const Scene& scene) {
    require_brightness("Material.colour", material.colour.head<3>());
    if (!(material.colour.w() >= 0.0 && material.colour.w() <= 1.0)) {
        reject("Material.colour has an alpha of ", material.colour.w(), ": give 0 to 1");
    }
    require_brightness("Material.emission", material.emission);
    require_brightness("Material.specular", material.specular);
    require_brightness("Material.shininess", material.shininess);
    validate("Material.texture_matrix", material.texture_matrix);
    if (material.texture) {
        static_cast<void>(scene.textures.index_of(material.texture));
    }
}

void validate(const View& view, const Scene& scene) {
    validate_environment(view.environment, scene);
    validate("View.pose", view.pose);
    if (is_flat(view.pose.linear())) {
        reject("View.pose has determinant ", view.pose.linear().determinant(),
               ": give a pose that can be inverted");
    }
    require_finite("View.projection", view.projection);
    if (const double determinant = view.projection.determinant(); !std::isnormal(determinant)) {
        reject("View.projection has determinant ", determinant,
               ": give one that can be inverted, with its near plane away from the eye");
    }
    require_finite("View.receivers.min", view.receivers.min());
    require_finite("View.receivers.max", view.receivers.max());
    require_enumerator("View.depth", view.depth, DepthConvention::one_to_minus_one);
    require_enumerator("View.method", view.method, StencilMethod::z_fail);
    // A perspective's eye is on the near side of every depth, so its clip z shows the direction.
    const bool perspective = !view.projection.row(3).head<3>().isZero(0.0);
    const bool depth_agrees = (view.projection.inverse()(3, 2) > 0.0) == is_reversed(view.depth);
    if (perspective && is_transposed_perspective(view, depth_agrees)) {
        reject("View.projection has ", view.projection(2, 3), " at (2, 3) and ",
               view.projection(3, 2), " at (3, 2), so it is a transposed perspective: transpose it",
               ", to multiply column vectors with 1 or -1 at (3, 2)");
    }
    if (perspective && !depth_agrees) {
        reject("View.depth is ", is_reversed(view.depth) ? "reversed" : "not reversed",
               ", unlike View.projection: give the projection's own DepthConvention");
    }
}

Light validated(const Light& light) {
    const DefaultFloatMode float_mode;
    Light result = light;
    result.position = normalized_light("Light.position", light.position);
    if (!(light.range > 0.0)) {
        reject("Light.range is ", light.range, ": give a positive distance, or Light::unlimited");
    }
    if (!(light.half_angle > 0.0 && light.half_angle <= std::numbers::pi)) {
        reject("Light.half_angle is ", light.half_angle, ": give radians above 0, up to pi");
    }
    if (!(light.radius >= 0.0 && std::isfinite(light.radius))) {
        reject("Light.radius is ", light.radius, ": give a finite length, or 0 for a point");
    }
    if (!(light.angular_radius >= 0.0 && light.angular_radius < std::numbers::pi / 2)) {
        reject("Light.angular_radius is ", light.angular_radius,
               ": give radians from 0 to below pi / 2");
    }
    if (light.position.w() == 0.0 && light.radius > 0.0) {
        reject("Light.radius is ", light.radius, " for a directional light: set angular_radius");
    }
    if (light.position.w() != 0.0 && light.angular_radius > 0.0) {
        reject("Light.angular_radius is ", light.angular_radius,
               " for a light with a position: set radius");
    }
    validate_colours(light);
    require_finite("Light.axis", light.axis);
    if (light.axis.isZero(0.0)) {
        reject("Light.axis is (0, 0, 0): give the direction in which the light points");
    }
    result.axis = (light.axis / light.axis.cwiseAbs().maxCoeff()).normalized();
    return result;
}

} // namespace shadowvol::detail
