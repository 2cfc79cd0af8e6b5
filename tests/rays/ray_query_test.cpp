#include "penumbra/sampler.hpp"
#include "rays/tile_order.hpp"

#include <cstring>

namespace test::rays {
namespace {

using Vectors = std::vector<sv::Vector3d>;
constexpr double endless = std::numeric_limits<double>::infinity();

sv::RayQuery query(int threads = 1, sv::InstructionSet set = sv::InstructionSet::automatic) {
    return sv::RayQuery({.executor = thread_executor(threads), .instruction_set = set});
}

template <class Origins>
std::vector<sv::RayHit> cast(sv::Service& service, const Origins& origins, const Vectors& ways,
                             const sv::RayFilter& filter = {}) {
    std::vector<sv::RayHit> hits(ways.size());
    query().cast(service.snapshot(), origins, ways, hits, filter);
    return hits;
}

sv::RayHit cast_one(sv::Service& service, const sv::Vector3d& origin, const sv::Vector3d& way,
                    const sv::RayFilter& filter = {}) {
    return cast(service, origin, {way}, filter)[0];
}

bool blocked(sv::Service& service, const sv::Vector3d& start, const sv::Vector3d& end,
             std::uint32_t layers = sv::all_layers) {
    std::uint8_t result = 2;
    query().blocked(service.snapshot(), start, Vectors{end}, {&result, 1}, layers);
    return result == 1;
}

std::array<sv::Vector3d, 3> corners_of(const demo::Mesh& mesh, std::size_t triangle) {
    const std::uint32_t* points = &mesh.indices[3 * triangle];
    return {mesh.points[points[0]], mesh.points[points[1]], mesh.points[points[2]]};
}

/// The nearest triangle by brute force, with each grown by a share of its size.
double nearest(const demo::Mesh& world, const sv::Vector3d& origin, const sv::Vector3d& way,
               double growth) {
    double best = endless;
    for (std::size_t t = 0; t < world.triangles(); ++t) {
        const auto [a, b, c] = corners_of(world, t);
        const sv::Vector3d normal = (b - a).cross(c - a);
        const double distance = normal.dot(a - origin) / normal.dot(way);
        const sv::Vector3d at = origin + distance * way;
        const auto inside = [&](const sv::Vector3d& from, const sv::Vector3d& to) {
            return (to - from).cross(at - from).dot(normal) >= -growth * normal.squaredNorm();
        };
        if (normal.norm() > 1e-9 && distance > 0 && distance < best && inside(a, b) &&
            inside(b, c) && inside(c, a)) {
            best = distance;
        }
    }
    return best;
}

/// Narrow sweeps, which travel as fans, and then rays in no order.
Vectors sweeps(Random& random, const sv::Vector3d& origin) {
    Vectors ways;
    for (int sweep = 0; sweep < 5; ++sweep) {
        const sv::Vector3d first = random.vector(2) - origin;
        const sv::Vector3d step = random.vector(0.01 * first.norm());
        for (int i = 0; i < 40; ++i) {
            ways.emplace_back(sweep < 4 ? sv::Vector3d(first + i * step) : random.vector(3));
        }
    }
    return ways;
}

TEST(Rays, AgreeWithBruteForceOnDirtyScenes) {
    int hit_count = 0;
    for (int seed = 0; seed < seeds(12); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        SampledScene scene;
        std::map<sv::OccluderId, std::pair<demo::Mesh, sv::Pose>> added;
        for (int i = 0; i < 5; ++i) {
            const demo::Mesh mesh = random.dirty_mesh();
            const sv::Pose pose = random.pose(2);
            added[scene.add(mesh, pose)] = {mesh, pose};
        }
        const sv::Vector3d origin = random.vector(seed % 4 == 0 ? 3000 : 5);
        const Vectors ways = sweeps(random, origin);
        const std::vector<sv::RayHit> hits = cast(scene.service, origin, ways);
        for (std::size_t i = 0; i < ways.size(); ++i) {
            const sv::RayHit& hit = hits[i];
            const double slack = 1e-3 / ways[i].norm();
            ASSERT_GE(hit.distance, nearest(scene.world, origin, ways[i], 1e-4) - slack) << i;
            ASSERT_LE(hit.distance, nearest(scene.world, origin, ways[i], -1e-4) + slack) << i;
            if (hit.distance == endless) {
                EXPECT_FALSE(hit.occluder);
                continue;
            }
            ++hit_count;
            const auto& [mesh, pose] = added.at(hit.occluder);
            const auto [a, b, c] = corners_of(mesh, hit.triangle);
            const auto [u, v, w] = hit.barycentrics;
            EXPECT_LT((pose * (u * a + v * b + w * c) - origin - hit.distance * ways[i]).norm(),
                      1e-4);
            const sv::Vector3d normal = pose.linear().inverse().transpose() * (b - a).cross(c - a);
            EXPECT_LT((hit.normal.cast<double>() - normal.normalized()).norm(), 1e-3);
            EXPECT_TRUE(blocked(scene.service, origin, origin + 1.01 * hit.distance * ways[i]));
            EXPECT_FALSE(blocked(scene.service, origin, origin + hit.distance * ways[i]));
        }
    }
    EXPECT_GT(hit_count, 400);
}

TEST(Rays, NoneSlipsThroughAnEdgeOrACorner) {
    Random random(1);
    for (const double offset : {0.0, 1e7}) {
        const demo::Mesh ball = demo::sphere(12);
        const sv::EdgeSet built = ball.build();
        const sv::Pose pose = Eigen::Translation3d(offset, 0, 0) * random.pose(1);
        sv::Service service;
        service.add_occluder({.mesh = service.add_mesh(built), .pose = pose});
        const sv::Vector3d origin = pose * random.vector(0.3);
        Vectors ways;
        for (std::size_t i = 0; i < built.triangles().size(); ++i) {
            const auto at = [&](std::size_t k) -> sv::Vector3d {
                return pose *
                       (built.origin() + built.points()[built.triangles()[k]].cast<double>());
            };
            ways.emplace_back(at(i) - origin);
            ways.emplace_back(0.5 * (at(i) + at(i - i % 3 + (i + 1) % 3)) - origin);
        }
        for (const sv::RayHit& hit : cast(service, origin, ways)) {
            ASSERT_NEAR(hit.distance, 1, 1e-7);
        }
    }
}

TEST(Rays, NoneSlipsBetweenTiles) {
    SampledScene scene;
    Vectors ways;
    for (int i = 0; i < 64; ++i) {
        const int row = i / 8;
        scene.add(demo::sheet(4), demo::place({2.0 * (i % 8), 0, 2.0 * row}));
        for (int k = 0; k < 8; ++k) {
            ways.emplace_back(2 * (i % 8) - 1, -3, 2 * row - 1 + 0.25 * k);
        }
    }
    for (const sv::RayHit& hit : cast(scene.service, sv::Vector3d(0, 3, 0), ways)) {
        ASSERT_DOUBLE_EQ(hit.distance, 1);
    }
}

TEST(Rays, AreTheSameBitsAnywhereAndInAnyCompany) {
    Random random(5);
    SampledScene scene;
    for (int i = 0; i < 30; ++i) {
        scene.add(random.dirty_mesh(), random.pose(3));
    }
    const sv::Vector3d origin(1, 6, 2);
    Vectors ways;
    for (int i = 0; i < 5; ++i) {
        std::ranges::copy(sweeps(random, origin), std::back_inserter(ways));
    }
    const std::vector<sv::RayHit> expected = cast(scene.service, origin, ways);
    const sv::Frame frame = scene.service.snapshot();
    std::vector<sv::RayHit> hits(ways.size());
    const auto same = [&] {
        // NOLINTNEXTLINE(*-memory-comparison): the bits are the point.
        return std::memcmp(hits.data(), expected.data(), hits.size() * sizeof hits[0]) == 0;
    };
    for (const sv::InstructionSet set : instruction_sets()) {
        query(3, set).cast(frame, Vectors(ways.size(), origin), ways, hits);
        EXPECT_TRUE(same());
    }
    sv::RayQuery alone = query();
    for (std::size_t i = 0; i < ways.size(); ++i) {
        alone.cast(frame, origin, {ways[i].data(), 1}, {&hits[i], 1});
    }
    EXPECT_TRUE(same());
}

/// A scan whose rows and columns fill no whole number of tiles.
Vectors scan(int rows, int columns) {
    Vectors ways;
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column) {
            ways.emplace_back(0.01 * column - 0.5, -1, 0.01 * row - 0.4);
        }
    }
    return ways;
}

TEST(Rays, AScanIsTakenInTilesAndOtherRaysAsTheyCome) {
    const auto order_of = [](const Vectors& ways) {
        const sv::detail::TileOrder order(ways.size(), 32, [&](std::size_t i) {
            return (sv::detail::TileOrder::Key() << 0, 0, 0, ways[i]).finished();
        });
        std::vector<std::size_t> numbers(ways.size());
        order.list(0, std::span(numbers).first(100));
        order.list(100, std::span(numbers).subspan(100));
        return numbers;
    };
    Vectors ways = scan(43, 101);
    std::vector<std::size_t> own(ways.size());
    std::iota(own.begin(), own.end(), 0);
    std::vector<std::size_t> numbers = order_of(ways);
    EXPECT_LT((ways[numbers[31]] - ways[numbers[0]]).norm(), 0.1);
    std::ranges::sort(numbers);
    EXPECT_EQ(numbers, own);
    Random random(1);
    std::ranges::generate(ways, [&] { return random.vector(1); });
    EXPECT_EQ(order_of(ways), own);
}

TEST(Rays, EachRayOfAScanKeepsItsOwnResult) {
    SampledScene scene;
    scene.add(demo::knot(60, 8));
    const sv::Frame frame = scene.service.snapshot();
    const sv::Vector3d origin(0, 5, 0);
    const Vectors ways = scan(43, 101);
    const std::vector<sv::RayHit> hits = cast(scene.service, origin, ways);
    Vectors ends;
    for (const sv::Vector3d& way : ways) {
        ends.emplace_back(origin + 10 * way);
    }
    sv::RayQuery rays = query();
    std::vector<std::uint8_t> blocked(ways.size(), 2);
    rays.blocked(frame, origin, ends, blocked);
    for (std::size_t i = 0; i < ways.size(); ++i) {
        sv::RayHit alone;
        rays.cast(frame, origin, {ways[i].data(), 1}, {&alone, 1});
        ASSERT_EQ(hits[i].distance, alone.distance) << i;
        ASSERT_EQ(blocked[i], alone.occluder ? 1 : 0) << i;
    }
    EXPECT_GT(std::ranges::count(blocked, 1), 100);
}

TEST(Rays, TakeARangeAndLayersAndFollowEdits) {
    sv::Service service;
    EXPECT_EQ(cast_one(service, {0, 9, 0}, {0, -2, 0}).distance, endless);
    const sv::MeshId sheet = service.add_mesh(demo::sheet().build());
    const sv::OccluderId low = service.add_occluder({.mesh = sheet, .layers = 1});
    service.add_occluder({.mesh = sheet, .pose = demo::place({0, 5, 0}), .layers = 2});
    const auto distance = [&](const sv::RayFilter& filter) {
        return cast_one(service, {0, 9, 0}, {0, -2, 0}, filter).distance;
    };
    EXPECT_EQ(distance({}), 2);
    EXPECT_EQ(distance({.max_distance = 2}), 2);
    EXPECT_EQ(distance({.max_distance = 1.9}), endless);
    EXPECT_EQ(distance({.min_distance = 2.1}), 4.5);
    EXPECT_EQ(distance({.layers = 1}), 4.5);
    EXPECT_TRUE(blocked(service, {0, 9, 0}, {0, 1, 0}));
    EXPECT_FALSE(blocked(service, {0, 9, 0}, {0, 1, 0}, 1));

    sv::RayQuery kept = query();
    sv::RayHit hit;
    for (const double height : {6.0, 7.0}) {
        service.set_pose(low, demo::place({0, height, 0}));
        kept.cast(service.snapshot(), {0, 9, 0}, Vectors{{0, -1, 0}}, {&hit, 1});
        EXPECT_EQ(hit.distance, 9 - height);
    }
}

TEST(Rays, EndsOnSurfacesDoNotBlockButAThinPlateDoes) {
    Random random(2);
    for (int i = 0; i < 50; ++i) {
        const sv::Pose world = demo::place(random.vector(3), {1, 1, 1}, random.vector(2));
        SampledScene scene;
        scene.add(demo::sheet(), world * demo::place({0, 0, 0}, {5, 1, 5}));
        scene.add(demo::cube(), world * demo::place({0, 2.0005, 0}, {5, 0.0005, 5}));
        const auto at = [&](double height) -> sv::Vector3d {
            return world * sv::Vector3d(random.real(-4, 4), height, random.real(-4, 4));
        };
        EXPECT_FALSE(blocked(scene.service, at(0), at(2)));
        EXPECT_FALSE(blocked(scene.service, at(0), at(0)));
        EXPECT_TRUE(blocked(scene.service, at(0), at(2.001)));
        EXPECT_TRUE(blocked(scene.service, at(-0.001), at(2)));
        const sv::Vector3d start = at(0);
        EXPECT_FALSE(blocked(scene.service, start, start));
        EXPECT_NEAR(cast_one(scene.service, start, at(2) - start).distance, 1, 1e-6);
    }
}

TEST(Rays, SurfaceReachTakesInNoisyEnds) {
    SampledScene scene;
    scene.add(demo::sheet());
    std::array<std::uint8_t, 2> results{};
    sv::RayQuery({.max_threads = 1, .surface_reach = 0.02})
        .blocked(scene.service.snapshot(), {0, 1, 0}, Vectors{{0, -0.01, 0}, {0, -0.03, 0}},
                 results);
    EXPECT_EQ(results, (std::array<std::uint8_t, 2>{0, 1}));
}

TEST(Rays, SeeTheSmallerOfTwoFacesInOnePlane) {
    Random random(3);
    for (int i = 0; i < 40; ++i) {
        const sv::Pose turn = demo::place(random.vector(3), {1, 1, 1}, random.vector(2));
        std::array<demo::Mesh, 2> faces;
        faces[0].append(demo::sheet(), turn * demo::place({0, 0, 0}, {5, 1, 5}));
        faces[1].append(demo::sheet(), turn * demo::place({1, 0, 0}, {0.5, 1, 0.5}));
        SampledScene scene;
        const std::array ids{scene.add(faces[i % 2]), scene.add(faces[1 - i % 2])};
        const sv::Vector3d eye = turn * sv::Vector3d(random.real(-9, 9), random.real(-3, 3), 7);
        EXPECT_EQ(cast_one(scene.service, eye, turn * sv::Vector3d(1.1, 0, 0.2) - eye).occluder,
                  ids[1 - i % 2]);
    }
}

TEST(Rays, RangeAFarSpacecraftAndAMillimetreOnAHugeFloor) {
    SampledScene scene;
    scene.add(demo::sheet(), demo::place({0, 0, 0}, {1e7, 1, 1e7}));
    const sv::OccluderId coin =
        scene.add(demo::sheet(), demo::place({3, 1e-3, 0}, {0.01, 1, 0.01}));
    scene.add(demo::cube(), demo::place({0, 4e8, 0}));
    EXPECT_EQ(cast_one(scene.service, {0, 1, 0}, {3, -0.999, 0}).occluder, coin);
    EXPECT_NEAR(cast_one(scene.service, {0, 1, 0}, {3, -0.99, 0}).distance, 1 / 0.99, 1e-8);
    EXPECT_NEAR(cast_one(scene.service, {0, 1, 0}, {0.99 / 4e8, 1, 0}).distance, 4e8 - 2, 1e-6);
    EXPECT_EQ(cast_one(scene.service, {0, 1, 0}, {1.01 / 4e8, 1, 0}).distance, endless);
}

TEST(Rays, BadInputIsNamedAndChangesNothing) {
    sv::Service service;
    const sv::Frame frame = service.snapshot();
    sv::RayQuery rays = query();
    const Vectors good{{0, 1, 0}, {1, 0, 0}};
    const Vectors zero{{0, 1, 0}, {0, 0, 0}};
    const Vectors nan{{0, 1, 0}, {1, std::nan(""), 0}};
    std::vector<sv::RayHit> hits(2, {.distance = 7});
    std::vector<std::uint8_t> flags(2, 7);
    const auto refuses = [](std::initializer_list<const char*> words, const auto& call) {
        EXPECT_TRUE(throws(sv::ErrorCode::invalid_argument, words, call));
    };
    refuses({"directions[1]", "length of 0"}, [&] { rays.cast(frame, good, zero, hits); });
    refuses({"directions[1]", "nan"}, [&] { rays.cast(frame, good, nan, hits); });
    refuses({"origins[1]", "nan"}, [&] { rays.cast(frame, nan, good, hits); });
    refuses({"origins", "1", "2 directions"}, [&] { rays.cast(frame, Vectors(1), good, hits); });
    refuses({"hits", "1"}, [&] { rays.cast(frame, good, good, {hits.data(), 1}); });
    refuses({"min_distance"}, [&] { rays.cast(frame, good, good, hits, {2, 1}); });
    refuses({"ends[1]", "nan"}, [&] { rays.blocked(frame, good, nan, flags); });
    refuses({"blocked", "1"}, [&] { rays.blocked(frame, good, good, {flags.data(), 1}); });
    EXPECT_EQ(hits[0].distance, 7);
    EXPECT_EQ(flags[0], 7);
    const sv::RayQuery other = std::move(rays);
    // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    EXPECT_THROW(rays.cast(frame, good, good, hits), sv::Error);
}

} // namespace
} // namespace test::rays
