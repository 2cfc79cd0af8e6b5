#include "gl/mask/depth_pass.hpp"

#include "bvh/eye_probe.hpp"
#include "gl/shaders.hpp"
#include "support/depth_convention.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

GLint texture_property(GLenum name) {
    GLint value = 0;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
    return value;
}

/// No sampler object overrides these parameters.
void check_reads_depth(const Capabilities& gl, bool is_depth) {
    GLint value = 0;
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, &value);
    if (value != GL_RED) {
        reject("depth_texture is swizzled: set its GL_TEXTURE_SWIZZLE_R to GL_RED");
    }
    if (is_depth && gl.stencil_texturing) {
        glGetTexParameteriv(GL_TEXTURE_2D, GL_DEPTH_STENCIL_TEXTURE_MODE, &value);
        if (value != GL_DEPTH_COMPONENT) {
            reject("depth_texture gives its stencil: set its GL_DEPTH_STENCIL_TEXTURE_MODE to "
                   "GL_DEPTH_COMPONENT");
        }
    }
}

void check_formula(const DepthTexture& given) {
    require_enumerator("DepthTexture.formula", given.formula, DepthFormula::logarithmic);
    if (given.formula != DepthFormula::logarithmic) {
        return;
    }
    if (!(given.log_c >= 1e-30 && given.log_c <= 1e30)) {
        reject("DepthTexture.log_c is ", given.log_c, ": give 1e-30 to 1e30");
    }
    if (!(given.log_near >= 0.0 && given.log_near <= 1e30)) {
        reject("DepthTexture.log_near is ", given.log_near, ": give 0 to 1e30");
    }
    if (!(given.log_far > given.log_near && given.log_far <= 1e30)) {
        reject("DepthTexture.log_far is ", given.log_far,
               ": give the distance that is stored as 1, beyond log_near and up to 1e30");
    }
}

/// Gives a target the most precise depth that floats hold. In it, 0 is further than any surface.
///
/// Under a perspective, that is a constant over w. An orthographic depth is linear, so it gains
/// only from being fitted to `receivers`.
void choose_own_depth(const PassCore& core, const View& view, const Eigen::AlignedBox3d& receivers,
                      Target& target) {
    target.projection = view.projection;
    target.depth_range = {0.0, 1.0};
    if (centre_of_projection(view).w() != 0.0) {
        const double nearest =
            1.0 / (view.projection.inverse() * near_corners(view.depth)).row(3).maxCoeff();
        target.projection.row(2) << 0.0, 0.0, 0.0, 0.5 * nearest;
        target.depth = DepthConvention::one_to_zero;
        target.shader_depth = !core.gl.clip_control || !core.config.use_extensions;
        return;
    }
    double from = near_z(view.depth);
    double to = far_z(view.depth);
    if (!receivers.isEmpty() && is_orthographic(view)) {
        const Eigen::RowVector4d z = view.projection.row(2) / view.projection(3, 3);
        const Eigen::RowVector3d slope = z.head<3>() * view.pose.linear().inverse();
        const Eigen::Vector3d centre = receivers.center() - view.pose.translation();
        // Never so tight that a step is less than the rounding of a coordinate.
        const double half = slope.norm() * std::max(receivers.diagonal().norm(), centre.norm());
        if (half > 0.0 && 2.0 * half < std::abs(to - from)) {
            const double onward = std::copysign(half, to - from);
            from = slope.dot(centre) + z.w() - onward;
            to = from + 2.0 * onward;
        }
    }
    target.projection.row(2) =
        ((from + to) * view.projection.row(3) - 2.0 * view.projection.row(2)) / (to - from);
    target.depth = DepthConvention::one_to_minus_one;
}

void set_vector(GLuint program, const char* name, const Eigen::RowVector4d& vector) {
    glUniform4fv(glGetUniformLocation(program, name), 1,
                 Eigen::Vector4f(vector.cast<float>()).data());
}

/// Sets what turns device x and y and a distance along the view's axis into the target's depth.
void set_conversion(GLuint program, const View& view, const Target& target) {
    const Eigen::RowVector4d w = view.projection.row(3);
    const Eigen::RowVector4d far = far_plane(view) * target.projection.inverse();
    if (target.depth == DepthConvention::one_to_zero) {
        set_vector(program, "numerator", target.projection.row(2));
        set_vector(program, "denominator", {0.0, 0.0, w.head<3>().norm(), w.w()});
        set_vector(program, "far_plane", far.normalized());
        return;
    }
    Eigen::Matrix4d given_from_eye = view.projection / w.w();
    given_from_eye.row(2) << 0.0, 0.0, -std::copysign(1.0, centre_of_projection(view).z()), 0.0;
    const Eigen::Matrix4d eye_from_given = given_from_eye.inverse();
    set_vector(program, "numerator", 0.5 * (target.projection.row(2) + w) * eye_from_given);
    set_vector(program, "denominator", w * eye_from_given);
    set_vector(program, "far_plane", {far.x(), far.y(), 2.0 * far.z(), far.w() - far.z()});
}

} // namespace

DepthPass::DepthPass() {
    glSamplerParameteri(sampler_, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glSamplerParameteri(sampler_, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

MaskDepth DepthPass::plan(const PassCore& core, const Frame& frame, const View& view,
                          Target target) {
    Eigen::AlignedBox3d drawn;
    for (const FrameOccluder& occluder : frame.occluders()) {
        const FrameMesh& mesh = frame.mesh(occluder.mesh);
        if (is_drawn(occluder, view) && !mesh.points.empty()) {
            drawn.extend(mesh.bounds.cast<double>()
                             .translated(mesh.edge_set.origin())
                             .transformed(Eigen::Affine3d(occluder.pose)));
        }
    }
    choose_own_depth(core, view, drawn, target);
    target.own_depth = true;
    return {target, view.receivers.isEmpty() ? drawn : drawn.intersection(view.receivers)};
}

DepthFormat DepthPass::bind_checked(const Capabilities& gl, const DepthTexture& given,
                                    const Rect& size) {
    check_formula(given);
    if (glIsTexture(given.name) == GL_FALSE) {
        reject("depth_texture is ", given.name, ": give the name of a GL_TEXTURE_2D");
    }
    glActiveTexture(GL_TEXTURE0 + depth_unit);
    glBindTexture(GL_TEXTURE_2D, 0);
    glBindTexture(GL_TEXTURE_2D, given.name);
    const GLint bits = texture_property(GL_TEXTURE_DEPTH_SIZE);
    const GLint width = texture_property(GL_TEXTURE_WIDTH);
    const GLint height = texture_property(GL_TEXTURE_HEIGHT);
    if (width == 0) {
        glGetError(); // From binding it, and not the host's.
        reject("depth_texture is empty, or is no GL_TEXTURE_2D: resolve or copy a multisampled, "
               "rectangle or array texture into one");
    }
    const bool floats = bits > 0 ? texture_property(GL_TEXTURE_DEPTH_TYPE) == GL_FLOAT
                                 : texture_property(GL_TEXTURE_RED_TYPE) == GL_FLOAT &&
                                       texture_property(GL_TEXTURE_RED_SIZE) == 32;
    if ((bits < 24 && !floats) || width != size.width || height != size.height) {
        reject("depth_texture is ", width, "x", height, " with ", bits,
               " depth bits: give a GL_TEXTURE_2D of ", size.width, "x", size.height,
               " with 24 or more, or with 32-bit floats in red");
    }
    if (given.formula == DepthFormula::linear && !floats) {
        reject("depth_texture holds only 0 to 1: give linear depth in 32-bit floats");
    }
    check_reads_depth(gl, bits > 0);
    return {bits > 0, floats};
}

MaskDepth DepthPass::plan(const PassCore& core, const View& view, const DepthTexture& given,
                          Target target) {
    const DepthFormat format = bind_checked(core.gl, given, target.viewport);
    if (given.formula == DepthFormula::window) {
        target.projection = view.projection;
        target.depth = view.depth;
        target.float_depth = format.is_float; // The copy is no more precise than the original.
    } else {
        choose_own_depth(core, view, view.receivers, target);
    }
    return {target, view.receivers};
}

void DepthPass::draw(PassCore& core, const Frame& frame, const View& view) {
    constexpr GLfloat sky = 0.0F;
    glDepthMask(GL_TRUE);
    glClearBufferfv(GL_DEPTH, 0, &sky);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_GREATER);
    core.occluders.draw(core.renderer, frame, view);
    glDepthMask(GL_FALSE);
}

void DepthPass::draw(PassCore& core, const View& view, const DepthTexture& given,
                     const Target& target) {
    const bool converts = given.formula != DepthFormula::window;
    std::optional<Program>& program = converts ? converting_ : copying_;
    if (!program) {
        program = link_program(shaders::screen_vert, shaders::host_depth_frag,
                               converts ? "#define DISTANCE\n" : "");
    }
    const auto uniform = [&](const char* name) { return glGetUniformLocation(*program, name); };
    glUseProgram(*program);
    glUniform1i(uniform("given"), depth_unit);
    if (converts) {
        const bool linear = given.formula == DepthFormula::linear;
        const double span =
            std::log1p(given.log_c * (given.log_far - given.log_near)) / std::numbers::ln2;
        glUniform1f(uniform("depth_bias"), std::ldexp(core.config.depth_bias, -23));
        glUniform3f(uniform("logarithm"), linear ? 0.0F : static_cast<float>(span),
                    static_cast<float>(1.0 / given.log_c), static_cast<float>(given.log_near));
        set_conversion(*program, view, target);
    }
    glActiveTexture(GL_TEXTURE0 + depth_unit);
    glBindTexture(GL_TEXTURE_2D, given.name);
    glBindSampler(depth_unit, sampler_);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(GL_TRUE);
    core.renderer.draw_screen(*program);
    glDepthMask(GL_FALSE);
}

} // namespace shadowvol::gl::detail
