// Each way of finding a shadow is taken where it is the quickest. views_test.cpp judges their
// pixels.

#include "hard_shadows/hard_mask.hpp"
#include "support/world.hpp"

namespace test {
namespace {

using sv::detail::sensing::HardMask;
using sv::detail::sensing::ShadowTally;

/// One mesh over a floor that casts nothing.
struct Exhibit {
    explicit Exhibit(const demo::Mesh& mesh) : service(on_threads(1)) {
        service.add_occluder({.mesh = service.add_mesh(mesh.build()), .layers = 1});
        service.add_occluder({.mesh = service.add_mesh(demo::sheet().build()),
                              .pose = demo::place({0, -1.5, 0}, {9, 1, 9}),
                              .layers = 2});
        sv::Light sun = sv::Light::directional({-0.8, 1, 0.1});
        sun.layers = 1;
        service.add_light(sun);
        view = service.add_view(camera({1, 4, 6}));
    }

    ShadowTally render(const sv::Frame& frame, int size, int threads) {
        mask.resize(static_cast<std::size_t>(size) * size);
        return HardMask(size, size, 0, thread_executor(threads))
            .render(frame, frame.view(view), {}, sv::DepthEncoding::linear, 4.0F, mask);
    }

    /// Expects a method on one thread, and the same mask from a built frame on three.
    void expect(int size, std::size_t ShadowTally::*method, bool split) {
        const ShadowTally alone = render(service.snapshot(), size, 1);
        EXPECT_EQ(alone.*method, 1U) << size;
        const std::vector<std::uint32_t> expected = mask;
        const ShadowTally shared = render(next_frame(service), size, 3);
        EXPECT_EQ(shared.*method, 1U) << size;
        EXPECT_EQ(shared.split > 0, split) << size;
        EXPECT_TRUE(mask == expected) << size;
    }

    sv::Service service;
    sv::ViewId view;
    std::vector<std::uint32_t> mask;
};

TEST(Methods, ASmoothMeshGetsRaysWhenSmallAndIsCountedWhenLarge) {
    Exhibit ring(demo::torus(150, 60));
    ring.expect(8, &ShadowTally::by_rays, false);
    ring.expect(128, &ShadowTally::by_sides, true);
    ring.expect(900, &ShadowTally::by_sides, true);
}

TEST(Methods, FoliageGetsItsTrianglesOrRays) {
    Random random(7);
    demo::Mesh leaves;
    for (int i = 0; i < 3'000; ++i) {
        leaves.append(demo::sheet(),
                      demo::place(random.vector(1.5), {0.04, 1, 0.04}, random.vector(3)));
    }
    Exhibit crown(leaves);
    crown.expect(16, &ShadowTally::by_rays, false);
    crown.expect(128, &ShadowTally::by_triangles, true);
}

} // namespace
} // namespace test
