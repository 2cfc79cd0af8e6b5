#include "gl/shadow_map.hpp"

namespace bench {
namespace {

constexpr int map_size = 2048;

constexpr const char* placed_vertex = R"(#version 330 core
layout(location = 0) in vec3 point;
uniform mat4 transform;
void main() { gl_Position = transform * vec4(point, 1.0); })";

constexpr const char* screen_vertex = R"(#version 330 core
layout(location = 0) in vec3 point;
out vec2 device_xy;
void main() { device_xy = point.xy; gl_Position = vec4(point, 1.0); })";

constexpr const char* map_test_fragment = R"(#version 330 core
uniform sampler2D depth, map;
uniform mat4 transform;
uniform float bit;
in vec2 device_xy;
out vec4 result;
void main() {
    float stored = texelFetch(depth, ivec2(gl_FragCoord.xy), 0).r;
    vec4 clip = transform * vec4(device_xy, 2.0 * stored - 1.0, 1.0);
    vec3 place = 0.5 * clip.xyz / clip.w + 0.5;
    result = vec4(stored < 1.0 && place.z <= textureLod(map, place.xy, 0.0).r ? bit : 0.0, 0, 0, 0);
})";

constexpr std::array<float, 9> screen_corners{-1, -1, 0, 3, -1, 0, -1, 3, 0};
constexpr std::array<std::uint32_t, 3> screen_indices{0, 1, 2};

void set_transform(const demo::Program& program, const sv::Matrix4d& matrix) {
    glUniformMatrix4fv(program.uniform("transform"), 1, GL_FALSE,
                       Eigen::Matrix4f(matrix.cast<float>()).data());
}

} // namespace

ShadowMap::ShadowMap(const Scene& scene, int width, int height, std::span<const float> depth)
    : scene_(&scene), screen_(as_bytes(std::span(screen_corners)), screen_indices),
      depth_program_(placed_vertex, "#version 330 core\nvoid main() {}"),
      test_program_(screen_vertex, map_test_fragment),
      camera_({width, height, 0, GL_DEPTH_COMPONENT32F}),
      map_({map_size, map_size, 0, GL_DEPTH_COMPONENT32F}), result_({width, height}), width_(width),
      height_(height), words_(depth.size()) {
    const sv::View view = scene.view(width, height);
    clip_from_world_ = view.projection * view.pose.inverse().matrix();
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const sv::Vector3d ray(((2 * x + 1.0) / width - 1) / view.projection(0, 0),
                                   ((2 * y + 1.0) / height - 1) / view.projection(1, 1), -1);
            if (const double distance = depth[y * width + x]; std::isfinite(distance)) {
                seen_.emplace_back(view.pose * (distance * ray));
            }
        }
    }
    for (const Subject* mesh : scene.meshes) {
        meshes_.emplace_back(as_bytes(std::span(mesh->points)), mesh->indices);
    }
    for (const demo::Framebuffer* depth_only : {&camera_, &map_}) {
        depth_only->bind();
        glDrawBuffer(GL_NONE);
    }
    glGenSamplers(1, &sampler_);
    glSamplerParameteri(sampler_, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glSamplerParameteri(sampler_, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

ShadowMap::~ShadowMap() {
    glDeleteSamplers(1, &sampler_);
}

sv::Matrix4d ShadowMap::fit(const sv::Light& light) const {
    const sv::Vector3d place = light.position.head<3>();
    sv::Matrix4d matrix = sv::look_at(place, sv::Vector3d::Zero()).inverse().matrix();
    matrix.row(2) *= -1;
    if (light.position.w() != 0.0) {
        matrix = sv::perspective({}) *
                 sv::look_at(place, place - sv::Vector3d::UnitY()).inverse().matrix();
    }
    Eigen::AlignedBox3d box;
    for (const sv::Vector3d& point : seen_) {
        box.extend((matrix * point.homogeneous()).hnormalized());
    }
    // What is nearer to the light than any receiver is kept by depth clamp.
    const sv::Pose to_unit_box =
        Eigen::Scaling(1.99 * box.sizes().cwiseInverse()) * Eigen::Translation3d(-box.center());
    return to_unit_box.matrix() * matrix;
}

void ShadowMap::draw_depth(const sv::Matrix4d& clip_from_world,
                           std::span<const sv::Pose> poses) const {
    glEnable(GL_DEPTH_TEST);
    glClear(GL_DEPTH_BUFFER_BIT);
    depth_program_.use();
    for (std::size_t i = 0; i < poses.size(); ++i) {
        set_transform(depth_program_, clip_from_world * poses[i].matrix());
        meshes_[scene_->instances[i].mesh].draw();
    }
    glDisable(GL_DEPTH_TEST);
}

std::span<const std::uint32_t> ShadowMap::draw(std::span<const sv::Pose> poses,
                                               std::span<const sv::Matrix4d> lights) {
    camera_.bind();
    draw_depth(clip_from_world_, poses);
    result_.bind();
    glClear(GL_COLOR_BUFFER_BIT);
    glPolygonOffset(1.0F, 1024.0F); // Less speckles a floor that faces a lamp; more gains nothing.
    glBlendFunc(GL_ONE, GL_ONE);
    for (std::size_t light = 0; light < lights.size(); ++light) {
        map_.bind();
        glEnable(GL_POLYGON_OFFSET_FILL);
        glEnable(GL_DEPTH_CLAMP);
        draw_depth(lights[light], poses);
        glDisable(GL_DEPTH_CLAMP);
        glDisable(GL_POLYGON_OFFSET_FILL);

        result_.bind();
        test_program_.use();
        for (const GLint unit : {1, 0}) {
            glActiveTexture(GL_TEXTURE0 + unit);
            glBindTexture(GL_TEXTURE_2D, (unit == 0 ? camera_ : map_).depth_texture());
            glBindSampler(unit, sampler_);
        }
        glUniform1i(test_program_.uniform("map"), 1);
        glUniform1f(test_program_.uniform("bit"), static_cast<float>(1U << light) / 255);
        set_transform(test_program_, lights[light] * clip_from_world_.inverse());
        glEnable(GL_BLEND);
        screen_.draw();
        glDisable(GL_BLEND);
    }
    glReadPixels(0, 0, width_, height_, GL_RGBA, GL_UNSIGNED_INT_8_8_8_8_REV, words_.data());
    return words_;
}

} // namespace bench
