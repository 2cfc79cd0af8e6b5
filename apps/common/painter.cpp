#include "common/painter.hpp"

#include "shaders.hpp"

namespace demo {
namespace {

void set_colour(GLint uniform, const sv::Vector3d& colour) {
    glUniform3fv(uniform, 1, Eigen::Vector3f(colour.cast<float>()).data());
}

void set_matrix(GLint uniform, const sv::Matrix4d& matrix) {
    glUniformMatrix4fv(uniform, 1, GL_FALSE, Eigen::Matrix4f(matrix.cast<float>()).data());
}

} // namespace

Painter::Painter() : program_(shaders::painter_vert, shaders::painter_frag) {}

void Painter::draw_depth(const sv::Frame& frame, const sv::View& view) {
    decltype(geometry_) current;
    for (const sv::FrameMesh& mesh : frame.meshes()) {
        current.insert(geometry_.extract(mesh.points_key));
        current.try_emplace(mesh.points_key, as_bytes(mesh.points), mesh.edge_set.triangles());
    }
    geometry_ = std::move(current);

    const bool reversed = view.depth == sv::DepthConvention::one_to_zero;
    if (reversed) {
        glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    }
    glEnable(GL_FRAMEBUFFER_SRGB);
    glEnable(GL_DEPTH_TEST);
    glDisable(GL_BLEND);
    glDepthMask(GL_TRUE);
    glDepthFunc(reversed ? GL_GREATER : GL_LESS);
    glClearDepth(reversed ? 0.0 : 1.0);
    const Eigen::Vector3f sky = view.environment.sky_colour.cast<float>();
    glClearColor(sky.x(), sky.y(), sky.z(), 1.0F);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    draw(frame, view, {.colour = view.environment.ambient}, true);
}

void Painter::draw_lit(const sv::Frame& frame, const sv::View& view, const sv::Light& light) {
    glDepthMask(GL_FALSE);
    glDepthFunc(GL_EQUAL);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    draw(frame, view, light, false);
}

void Painter::draw(const sv::Frame& frame, const sv::View& view, const sv::Light& light,
                   bool ambient) {
    const sv::Matrix4d to_eye = sv::model_view(view, sv::Pose::Identity());
    const Eigen::Vector4f position = (to_eye * light.position).cast<float>();
    const Eigen::Vector3f axis = (to_eye.topLeftCorner<3, 3>() * light.axis).cast<float>();
    const bool has_cone = light.half_angle < std::numbers::pi;
    program_.use();
    set_matrix(program_.uniform("projection"), view.projection);
    set_colour(program_.uniform("light_colour"), light.colour);
    glUniform1f(program_.uniform("spot_exponent"), static_cast<float>(light.spot_exponent));
    glUniform1i(program_.uniform("ambient"), ambient ? 1 : 0);
    glUniform4fv(program_.uniform("light"), 1, position.data());
    glUniform1f(program_.uniform("inverse_range"), static_cast<float>(1.0 / light.range));
    glUniform4f(program_.uniform("cone"), axis.x(), axis.y(), axis.z(),
                has_cone ? static_cast<float>(std::cos(light.half_angle)) : -2.0F);

    const GLint model_view = program_.uniform("model_view");
    const GLint albedo = program_.uniform("albedo");
    const GLint gloss = program_.uniform("gloss");
    for (const sv::FrameOccluder& occluder : frame.occluders()) {
        const sv::FrameMesh& mesh = frame.mesh(occluder.mesh);
        set_matrix(model_view, sv::model_view(view, occluder.pose, mesh.edge_set.origin()));
        const sv::Material& material = frame.material(occluder.material);
        set_colour(albedo, material.colour.head<3>());
        glUniform2f(gloss, static_cast<float>(material.specular),
                    static_cast<float>(material.shininess));
        geometry_.at(mesh.points_key).draw();
    }
}

} // namespace demo
