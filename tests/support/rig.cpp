#include "support/rig.hpp"

namespace test {
namespace {

constexpr const char* depth_vertex = R"(#version 330 core
layout(location = 0) in vec3 point;
uniform mat4 projection, view, model;
out float d;
void main() {
    vec4 from_eye = view * (model * vec4(point, 1.0));
    d = -from_eye.z;
    gl_Position = projection * from_eye;
})";

constexpr const char* white_fragment = R"(#version 330 core
out vec4 colour;
void main() { colour = vec4(1.0); })";

void set_matrix(GLint uniform, const Eigen::Matrix4d& matrix) {
    glUniformMatrix4fv(uniform, 1, GL_FALSE, Eigen::Matrix4f(matrix.cast<float>()).data());
}

/// Floats cannot hold a mesh that is modelled far from its own origin.
sv::Vector3d anchor_of(const demo::Mesh& mesh) {
    const bool distant = !mesh.points.empty() && mesh.points[0].norm() > 1e6;
    return distant ? mesh.points[0] : sv::Vector3d::Zero();
}

} // namespace

void fail_on_gl_errors() {
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(
        [](GLenum, GLenum type, GLuint, GLenum, GLsizei, const GLchar* message, const void*) {
            if (type == GL_DEBUG_TYPE_ERROR || type == GL_DEBUG_TYPE_UNDEFINED_BEHAVIOR) {
                ADD_FAILURE() << "GL: " << message;
            }
        },
        nullptr);
}

CurrentContext::CurrentContext(sv::gl::HeadlessConfig config) {
    config.debug = true;
    context_ = sv::gl::headless_context(config);
    context_->make_current();
    glewExperimental = GL_TRUE;
    glewInit();
    fail_on_gl_errors();
}

DepthPass::DepthPass(const Scene& scene, const char* fragment)
    : scene_(&scene), program_(depth_vertex, fragment != nullptr ? fragment : white_fragment) {
    for (const Object& object : scene.objects) {
        std::vector<sv::Vector3f> points;
        points.reserve(object.mesh.points.size());
        const sv::Vector3d anchor = anchor_of(object.mesh);
        for (const sv::Vector3d& point : object.mesh.points) {
            points.emplace_back((point - anchor).cast<float>());
        }
        geometry_.emplace_back(as_bytes(std::span(points)), object.mesh.indices);
    }
}

void DepthPass::draw(const sv::View& view) const {
    using enum sv::DepthConvention;
    const bool reversed = view.depth == one_to_zero || view.depth == one_to_minus_one;
    const bool from_zero = view.depth == one_to_zero || view.depth == zero_to_one;
    if (from_zero) {
        glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    }
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(reversed ? GL_GREATER : GL_LESS);
    glClearDepth(reversed ? 0.0 : 1.0);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    program_.use();
    set_matrix(program_.uniform("projection"), view.projection);
    set_matrix(program_.uniform("view"), Eigen::Affine3d(view.pose.linear().inverse()).matrix());
    for (std::size_t i = 0; i < geometry_.size(); ++i) {
        const Object& object = scene_->objects[i];
        Eigen::Affine3d model = object.pose;
        model.translation() -= view.pose.translation();
        set_matrix(program_.uniform("model"), model.translate(anchor_of(object.mesh)).matrix());
        if (object.drawn) {
            geometry_[i].draw();
        }
    }
    if (from_zero) {
        glClipControl(GL_LOWER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
    }
}

demo::Image read_stencil(const demo::Framebuffer& target, int sample) {
    if (sample < 0) {
        return demo::read_viewport(GL_STENCIL_INDEX);
    }
    // Samples cannot be read, so paint the one that is wanted wherever it is in shadow.
    const demo::Program paint(R"(#version 330 core
        void main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0.25, 0.5) * 4.0 - 1.0; })",
                              white_fragment);
    const demo::Geometry no_attributes({}, {});
    glDisableVertexAttribArray(0);
    paint.use();
    glClear(GL_COLOR_BUFFER_BIT);
    glDisable(GL_DEPTH_TEST);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_NOTEQUAL, 0, 0xff);
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 1U << static_cast<unsigned>(sample));
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDisable(GL_SAMPLE_MASK);
    glDisable(GL_STENCIL_TEST);
    const demo::Image colour = target.read_colour();
    demo::Image stencil{colour.width, colour.height};
    for (std::size_t i = 0; i < colour.pixels.size(); i += 3) {
        stencil.pixels.push_back(colour.pixels[i]);
    }
    return stencil;
}

std::vector<float> read_depth(int width, int height) {
    std::vector<float> depths(static_cast<std::size_t>(width) * height);
    glReadPixels(0, 0, width, height, GL_DEPTH_COMPONENT, GL_FLOAT, depths.data());
    return depths;
}

Scene smaller(Scene scene) {
    if (scene.width > 480) {
        scene.height = scene.height * 480 / scene.width;
        scene.width = 480;
    }
    return scene;
}

void CaseTest::SetUpTestSuite() {
    GlTest::context.emplace();
    GlTest::pass.emplace();
}

void CaseTest::TearDownTestSuite() {
    GlTest::pass.reset();
    GlTest::context.reset();
}

void CaseTest::expect_match(const Scene& scene, const Trial& trial) {
    if (!trial.own_depth) {
        GlTest::expect_match(scene, trial, {});
        return;
    }
    for (const sv::Light& light : trial.lights) {
        Staged staged(scene, light);
        const sv::Frame frame = next_frame(staged.service);
        const Referee referee(scene, light, {0.5, 0.5}, trial.least_cosine);
        for (const sv::gl::MaskConfig& config : {in_gl, on_cpu}) {
            sv::gl::ShadowMask mask(scene.width, scene.height, config);
            mask.draw(*GlTest::pass, frame, staged.view);
            mask.start_read();
            expect_pass(referee.judge(mask_as_stencil(mask.finish_read(), scene, 0)), trial);
        }
    }
}

demo::Image CaseTest::picture_of(const Scene& scene, Staged& staged) {
    demo::Image picture = GlTest::stencil_of(scene, staged, *GlTest::pass);
    for (std::uint8_t& pixel : picture.pixels) {
        pixel = pixel == 0 ? 0 : 1;
    }
    return picture;
}

demo::Image GlTest::stencil_of(const Scene& scene, Staged& staged, sv::gl::StencilPass& with) {
    const demo::Framebuffer target({scene.width, scene.height});
    glClear(GL_STENCIL_BUFFER_BIT);
    DepthPass(scene).draw(scene.view);
    with.draw(next_frame(staged.service), staged.view, staged.light);
    return read_stencil(target);
}

void GlTest::expect_match(const Scene& given, const Trial& trial, const HostTarget& host) {
    const Scene scene = smaller(given);
    const int offset = host.viewport_offset;
    const demo::Framebuffer target(
        {scene.width + 3 * offset, scene.height + 3 * offset, host.samples, host.depth_format});
    glViewport(offset, 2 * offset, scene.width, scene.height);
    DepthPass(scene).draw(scene.view);
    if (host.meddle) {
        host.meddle();
    }
    Staged compact(scene, lamp);
    Staged homogeneous(scene, lamp, {.streams = {.layout = sv::StreamLayout::homogeneous}},
                       &compact);

    const Eigen::AlignedBox3d receivers = receivers_of(scene);

    // Every method is drawn in both layouts. One of them is told where the receivers are, and they
    // swap that from light to light.
    for (std::size_t light_index = 0; light_index < trial.lights.size(); ++light_index) {
        const sv::Light& light = trial.lights[light_index];
        std::deque<Referee> referees;
        for (int sample = 0; sample < std::max(host.samples, 1); ++sample) {
            Eigen::Vector2f position(0.5F, 0.5F);
            if (host.samples > 0) {
                glGetMultisamplefv(GL_SAMPLE_POSITION, sample, position.data());
            }
            referees.emplace_back(scene, light, position.cast<double>(), trial.least_cosine);
        }
        for (std::size_t run = 0; run < 2 * trial.methods.size(); ++run) {
            const std::size_t layout = run % 2;
            Staged& stage = layout == 0 ? compact : homogeneous;
            sv::View view = scene.view;
            view.method = trial.methods[run / 2];
            view.receivers = layout == light_index % 2 ? receivers : Eigen::AlignedBox3d();
            SCOPED_TRACE(::testing::Message()
                         << "light " << light.position.transpose() << ", layout " << layout
                         << ", method " << static_cast<int>(view.method));
            stage.service.set_view(stage.view, view);
            stage.service.set_light(stage.light, light);
            pass->draw(next_frame(stage.service), stage.view, stage.light);
            for (int sample = 0; sample < std::ssize(referees); ++sample) {
                expect_pass(
                    referees[sample].judge(read_stencil(target, host.samples > 0 ? sample : -1)),
                    trial);
            }
        }
    }
}

} // namespace test
