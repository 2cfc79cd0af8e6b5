#pragma once

#include <shadowvol/export.hpp>
#include <shadowvol/math.hpp>

#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>

namespace shadowvol {

class EdgeSet;
struct Occluder;
struct Light;
struct View;
struct Material;
struct Texture;

/// Names one thing in one Service. A default handle is null. Every use is checked, in release
/// builds too: a null, stale or foreign handle throws Error.
template <class T>
struct Handle {
    /// A small number that no other living T of the service has: fit to index the host's arrays.
    std::uint32_t slot = 0;
    /// Tells this T from earlier ones in its slot.
    std::uint32_t generation = 0;
    /// Tells its service from others.
    std::uint32_t service = 0;

    /// Whether the handle is not null. It may still be stale.
    explicit operator bool() const noexcept { return generation != 0; }
    /// Handles compare by value.
    friend std::strong_ordering operator<=>(const Handle&, const Handle&) = default;
};

using MeshId = Handle<EdgeSet>;      ///< Names a mesh.
using OccluderId = Handle<Occluder>; ///< Names an occluder.
using LightId = Handle<Light>;       ///< Names a light.
using ViewId = Handle<View>;         ///< Names a view.
using MaterialId = Handle<Material>; ///< Names a material.
using TextureId = Handle<Texture>;   ///< Names a texture.

/// A layer mask that matches every other.
inline constexpr std::uint32_t all_layers = 0xffffffff;

/// An instance of a mesh that casts shadows.
struct Occluder {
    /// Its shape.
    MeshId mesh{};
    /// From the mesh's space to the world. A pose that flattens the mesh (a zero scale) casts
    /// nothing, and is counted in FrameStats::degenerate_occluders.
    Pose pose = Pose::Identity();
    /// It casts from the lights, and in the views, whose masks share a bit with this one.
    std::uint32_t layers = all_layers;
    /// Whether the host's depth pass draws exactly these triangles, from both sides if the mesh is
    /// open. Set it to false for a proxy or a hidden object, which then costs a cap in every view.
    bool in_depth_buffer = true;
    /// The host's own. It travels with each frame.
    std::uint64_t user_data = 0;
    /// How a Sensor colours it. Null is a default Material.
    MaterialId material{};
    /// Whether a Sensor sees each triangle only from the side where its corners run anticlockwise
    /// in the mesh's space. Both sides still cast.
    bool front_only = false;
};

/// A point, spot or directional light.
struct SHADOWVOL_API Light {
    /// The range of a light that reaches everywhere.
    static constexpr double unlimited = std::numeric_limits<double>::infinity();

    /// In the world: w > 0 is the position xyz / w, and w = 0 the direction toward the light.
    /// Frames hold it with w = 1 or 0.
    Vector4d position{0.0, 1.0, 0.0, 0.0};
    /// How far a point or spot light reaches. Shadows beyond it are unspecified.
    double range = unlimited;
    /// Where a spot light points. Frames hold it with unit length.
    Vector3d axis{0.0, -1.0, 0.0};
    /// Radians from the axis to the cone's edge; pi for no cone. Shadows outside are unspecified.
    double half_angle = std::numbers::pi;
    /// It is blocked by the occluders whose masks share a bit with this one. With 0 it casts no
    /// shadow.
    std::uint32_t layers = all_layers;
    /// The host's own. It travels with each frame.
    std::uint64_t user_data = 0;
    /// A point or spot light's size: it shines as a ball of this radius does, a uniform disc from
    /// every side. Only shares and lit areas use it; stencils and masks are cast from the centre.
    double radius = 0.0;
    /// The same for a directional light: radians from the disc's centre to its rim, below pi / 2.
    /// The Sun's is 0.00465.
    double angular_radius = 0.0;

    // Only a Sensor's colour uses the rest. Colours are linear RGB, and may pass 1.

    /// What it gives a white surface that faces it.
    Vector3d colour{1.0, 1.0, 1.0};
    /// The colour of its highlights.
    Vector3d specular{1.0, 1.0, 1.0};
    /// What it gives a white surface that it reaches, at any angle.
    Vector3d ambient{0.0, 0.0, 0.0};
    /// At a distance d, a point or spot light is divided by x + y d + z d^2.
    Vector3d attenuation{1.0, 0.0, 0.0};
    /// A spot light is multiplied by this power of the cosine of the angle from its axis.
    double spot_exponent = 0.0;

    /// A light that shines every way from a position.
    [[nodiscard]] static Light point(const Vector3d& position, double range = unlimited);
    /// A light that shines in a cone.
    [[nodiscard]] static Light spot(const Vector3d& position, const Vector3d& axis,
                                    double half_angle, double range = unlimited);
    /// A light at infinity.
    [[nodiscard]] static Light directional(const Vector3d& toward_light);
};

/// Where a projection puts the near and far planes in normalized device coordinates.
enum class DepthConvention {
    minus_one_to_one, ///< OpenGL's default.
    zero_to_one,      ///< With glClipControl(..., GL_ZERO_TO_ONE).
    one_to_zero,      ///< Reversed Z, with glClipControl(..., GL_ZERO_TO_ONE).
    one_to_minus_one, ///< Reversed Z without clip control.
};

/// How a volume is counted into the stencil buffer.
enum class StencilMethod {
    automatic, ///< For each volume, z-pass where that is right, and z-fail elsewhere.
    z_pass,    ///< Cheapest, but wrong while the near plane is in shadow.
    z_fail,    ///< Always right, but draws caps and boots.
};

/// What surrounds the scene in a Sensor's colour. Colours are linear RGB.
struct Environment {
    /// The light that reaches every surface.
    Vector3d ambient{0.2, 0.2, 0.2};
    /// What shows where there is no surface, unless there is a `sky`.
    Vector3d sky_colour{0.0, 0.0, 0.0};
    /// A cube texture to show there instead. It may be null.
    TextureId sky{};
    /// From a direction in the world to one in `sky`.
    Eigen::Matrix3d sky_matrix = Eigen::Matrix3d::Identity();
    /// The sky hides the opaque surfaces that are further than this from the eye.
    double sky_distance = std::numeric_limits<double>::infinity();
};

/// A camera or a sensor.
struct View {
    /// From eye space to the world. It may mirror.
    Pose pose = Pose::Identity();
    /// From eye space to clip space: the matrix of the host's depth pass. Perspective, off-axis,
    /// oblique, infinite and orthographic projections all work. It multiplies column vectors.
    Matrix4d projection = Matrix4d::Identity();
    /// The convention of `projection`.
    DepthConvention depth = DepthConvention::minus_one_to_one;
    /// It shows the shadows of the occluders whose masks share a bit with this one.
    std::uint32_t layers = all_layers;
    /// A box in the world around every surface in the depth buffer, or empty if that is not known.
    /// GL then cuts volumes short and scissors them to it, which outdoors saves most of their fill:
    /// what lies underground. A pixel on a shadow's edge may round the other way. Shadows on
    /// anything outside the box are unspecified.
    Eigen::AlignedBox3d receivers{};
    /// Force a method only to measure or to debug.
    StencilMethod method = StencilMethod::automatic;
    /// Computes caps and boots even where the stencil needs none, for debug drawing.
    bool keep_caps = false;
    /// The host's own. It travels with each frame.
    std::uint64_t user_data = 0;
    /// Its ambient light and sky.
    Environment environment{};
};

/// The pose of a camera at `eye` whose -Z axis points at `target`. Throws Error if they coincide.
/// A camera that looks along `up` gets an arbitrary roll.
[[nodiscard]] SHADOWVOL_API Pose look_at(const Vector3d& eye, const Vector3d& target,
                                         const Vector3d& up = Vector3d::UnitY());

/// The arguments of perspective().
struct Lens {
    /// The vertical field of view, in radians.
    double fov_y = std::numbers::pi / 4;
    /// Width over height.
    double aspect = 1.0;
    /// The distance to the near plane.
    double z_near = 0.1;
    /// The distance to the far plane, which may be infinite.
    double z_far = std::numeric_limits<double>::infinity();
    /// The convention to produce. Give View::depth the same.
    DepthConvention depth = DepthConvention::minus_one_to_one;
};

/// A projection that looks down -Z. Throws Error on an impossible lens.
[[nodiscard]] SHADOWVOL_API Matrix4d perspective(const Lens& lens);

/// The model-view matrix for points measured from `origin` in an object's space. It subtracts
/// positions in double precision first, so it can be rounded to floats however large the world.
[[nodiscard]] SHADOWVOL_API Matrix4d model_view(const View& view, const Pose& pose,
                                                const Vector3d& origin = Vector3d::Zero());

} // namespace shadowvol

/// Lets a handle be the key of an unordered container.
template <class T>
struct std::hash<shadowvol::Handle<T>> {
    /// Mixes all three fields.
    std::size_t operator()(const shadowvol::Handle<T>& handle) const noexcept {
        const std::uint64_t owner = std::uint64_t{handle.service} << 32U | handle.generation;
        return static_cast<std::size_t>(owner * 0x9e3779b97f4a7c15U + handle.slot);
    }
};
