#include "bvh/instances.hpp"
#include "bvh/mesh_bvh.hpp"
#include "bvh/umbra.hpp"
#include "support/world.hpp"

namespace test::bvh {
namespace {

namespace detail = sv::detail;

std::size_t leaves_near(const detail::BvhView& tree, const Eigen::Vector3f& point, float reach) {
    const Eigen::Vector3f low = point.array() - reach;
    const Eigen::Vector3f high = point.array() + reach;
    std::size_t count = 0;
    detail::for_each_overlap(tree, low.data(), high.data(), [&](std::uint32_t) { ++count; });
    return count;
}

TEST(Bvh, HoldsEveryBoxAndFindsThoseThatOverlap) {
    Random random(1);
    for (const std::size_t count : {0, 1, 16, 17, 700}) {
        std::vector<Eigen::AlignedBox3f> boxes;
        for (std::size_t i = 0; i < count; ++i) {
            // Some are repeated, and some are points.
            const Eigen::Vector3f corner = random.vector(i % 5 == 0 ? 0 : 10).cast<float>();
            boxes.emplace_back(corner,
                               corner + random.vector(i % 7 == 0 ? 0 : 3).cwiseAbs().cast<float>());
        }
        std::array<detail::Bvh, 2> trees;
        detail::SahBuilder().build(boxes, trees[0]);
        trees[1].pack(boxes);
        const Eigen::Vector3f point(1, 2, 1);
        const auto expected = std::ranges::count_if(boxes, [&](const Eigen::AlignedBox3f& box) {
            return box.intersects({Eigen::Vector3f(-1, 0, -1), Eigen::Vector3f(3, 4, 3)});
        });
        for (const detail::Bvh& tree : trees) {
            EXPECT_TRUE(tree.is_valid(boxes));
            EXPECT_EQ(leaves_near(tree.view(), point, 2), static_cast<std::size_t>(expected));
        }
        if (count > 100) {
            EXPECT_LT(2 * trees[0].cost(), trees[1].cost());
            boxes[3].translate(Eigen::Vector3f(50, 0, 0));
            EXPECT_FALSE(trees[0].is_valid(boxes));
        }
    }
}

TEST(Bvh, IsSharedByEveryFrameWithTheSameShape) {
    SmallWorld world;
    const sv::Frame snapshot = world.service.snapshot();
    world.service.set_pose(world.occluder, demo::place({1, 0, 0}));
    const sv::Frame submitted = next_frame(world.service);
    EXPECT_EQ(&detail::bvh_of(snapshot.mesh(world.mesh)),
              &detail::bvh_of(submitted.mesh(world.mesh)));
    EXPECT_EQ(&detail::Instances::of(snapshot), &detail::Instances::of(snapshot));
    EXPECT_NE(&detail::Instances::of(snapshot), &detail::Instances::of(submitted));
}

TEST(Bvh, IsBuiltAgainWhenPiecesTradePlaces) {
    Random random(2);
    const auto debris = [&] {
        demo::Mesh mesh;
        for (std::uint32_t i = 0; i < 3 * 4000; ++i) {
            mesh.points.push_back(i % 3 == 0
                                      ? random.vector(1)
                                      : sv::Vector3d(mesh.points.back() + random.vector(0.01)));
            mesh.indices.push_back(i);
        }
        return mesh;
    };
    sv::Service service;
    const sv::MeshId mesh = service.add_mesh(debris().build());
    service.deform(mesh, debris().points);
    const sv::Frame frame = service.snapshot();
    // A refit would leave each of its 300 leaves as large as the whole.
    EXPECT_LT(leaves_near(detail::bvh_of(frame.mesh(mesh)), Eigen::Vector3f::Zero(), 0.05F), 20U);
}

TEST(Bvh, ARoofIsAmongTheLargeTrianglesAndHasAnUmbra) {
    demo::Mesh house = demo::torus(40, 20);
    house.append(demo::sheet(), demo::place({0, 2, 0}, {3, 1, 3}));
    const sv::EdgeSet built = house.build();
    EXPECT_DOUBLE_EQ(detail::LargeTriangles::of(built).largest_first.at(0).area, 18);
    const auto umbra = detail::Umbra::of({{{0, 2, 0}, {4, 2, 0}, {0, 2, 4}}}, {0, 1, 0, 0}, 0.1);
    ASSERT_TRUE(umbra.has_value());
    const auto is_dark = [&](const Eigen::Vector3d& point) {
        return umbra && umbra->depths(point).minCoeff() > 0;
    };
    EXPECT_TRUE(is_dark({1, 0, 1}));
    EXPECT_FALSE(is_dark({0.1, 0, 1})); // In the penumbra.
    EXPECT_FALSE(is_dark({1, 3, 1}));
}

} // namespace
} // namespace test::bvh
