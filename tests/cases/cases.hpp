#pragma once

// What the cases are written against. It names no way of drawing shadows: the GL tests and the
// sensor's each link the cases with a rig of their own, which defines CaseTest's functions.

#include "support/helpers.hpp"
#include "support/referee.hpp"

namespace test {

/// A service that holds a scene's casters, one light and its view.
struct Staged {
    /// `like` is another of the same scene, whose edge sets need not be built again.
    Staged(const Scene& scene, const sv::Light& given, const sv::ServiceConfig& config = {},
           const Staged* like = nullptr);

    sv::Service service;
    sv::LightId light;
    sv::ViewId view;
    std::vector<sv::OccluderId> occluders;
    std::vector<sv::EdgeSet> edge_sets;
};

/// One light's bit of a shadow mask, as a stencil: zero where it is set.
demo::Image mask_as_stencil(std::span<const std::uint32_t> words, const Scene& scene,
                            std::size_t light);

::testing::AssertionResult passes(const Score& score);

/// Objects above a floor that also casts, seen from above and to one side.
Scene on_floor(std::vector<Object> objects);

inline const sv::Light lamp{.position = {-3.1, 6.3, 2.2, 1.0}};
inline const sv::Light sun{.position = {-0.53, 1.0, 0.31, 0.0}};

/// A roof, a ring and a cup over the floor.
Scene courtyard();
/// The courtyard from outside all shadows, and from under its roof.
std::array<Scene, 2> both_sides(const sv::Matrix4d& projection,
                                sv::DepthConvention depth = sv::DepthConvention::minus_one_to_one);
/// A wide 4:3 lens.
sv::Matrix4d lens(double z_near, double z_far,
                  sv::DepthConvention depth = sv::DepthConvention::minus_one_to_one);
/// A 4:3 box.
sv::Matrix4d orthographic(double half_height, double z_near, double z_far);

/// A box around all that is drawn, for View::receivers.
Eigen::AlignedBox3d receivers_of(const Scene& scene);

/// How a case is drawn, and what must be in its picture for it to prove anything.
struct Trial {
    std::vector<sv::Light> lights{lamp, sun};
    std::vector<sv::StencilMethod> methods{sv::StencilMethod::automatic, sv::StencilMethod::z_fail};
    std::size_t least_shadowed = 200;
    std::size_t least_lit = 200;
    /// Surfaces that the light grazes more closely than this are not judged.
    double least_cosine = Referee::usual_cosine;
    /// Only the library's own depth will do: a host's 24 bits cannot resolve the scene.
    bool own_depth = false;
};

/// Expects a score to pass, and to show as much light and shadow as the trial asks for.
void expect_pass(const Score& score, const Trial& trial);

/// The fixture of every case. The rig that is linked defines these functions.
class CaseTest : public ::testing::Test {
public:
    static void SetUpTestSuite();
    static void TearDownTestSuite();

    /// Expects the scene to pass the referee under each light, in every way that the rig can draw.
    static void expect_match(const Scene& scene, const Trial& trial = {});
    /// The staged scene's next frame: zero where lit, and one where shadowed. Where there is no
    /// surface, it depends on nothing but the shape of the shadow.
    static demo::Image picture_of(const Scene& scene, Staged& staged);
};

} // namespace test
