// Every instruction set, searching or scanning, equals a plain scalar reference exactly.

#include "support/closure.hpp"
#include "support/helpers.hpp"
#include "volume/deform.hpp"
#include "volume/homogeneous.hpp"

namespace test {
namespace {

using namespace shadowvol::detail;

struct Result {
    std::vector<std::uint32_t> facing;
    std::vector<std::uint32_t> sides;
    SideCounts counts;
};

Result run(const MeshData& mesh, const Shape& shape, sv::InstructionSet set,
           const sv::Vector4f& light) {
    const LitShape lit(mesh, shape, select_kernels(set), light, true);
    Result result{std::vector<std::uint32_t>(lit.all_words().count),
                  std::vector<std::uint32_t>(LitShape::side_capacity(mesh)),
                  {}};
    lit.find_facing(lit.all_words(), result.facing.data());
    result.counts = lit.find_sides(result.facing.data(), result.sides.data());
    result.sides.resize(result.counts.total());
    return result;
}

/// Visits every triangle, with no tree, edge list or SIMD.
void expect_scalar_result(const MeshData& mesh, const Shape& shape, const sv::Vector4f& light,
                          const Result& result) {
    const Eigen::Vector3f l = light.head<3>() - shape.bounds.center() * light.w();
    std::vector<std::uint32_t> facing(result.facing.size());
    Chain<std::uint32_t> expected;
    for (std::size_t t = 0; t < mesh.triangle_count(); ++t) {
        const Eigen::Vector4f p = plane_of(shape, t);
        const bool lit =
            (p.x() * l.x() + p.y() * l.y()) + (p.z() * l.z() + p.w() * light.w()) > 0.0F;
        facing[t / 32] |= (lit ? 1U : 0U) << (t % 32);
        for (std::size_t c = 0; c < 3; ++c) {
            expected.add(mesh.triangles[3 * t + c], mesh.triangles[3 * t + (c + 1) % 3],
                         lit ? -1 : 1);
        }
    }
    Chain<std::uint32_t> found;
    for (std::size_t i = 0; i < result.sides.size(); ++i) {
        const sv::Segment segment = segment_of(mesh, result.sides[i]);
        found.add(segment.a, segment.b, i < result.counts.border ? 1 : 2);
    }
    EXPECT_EQ(result.facing, facing);
    EXPECT_TRUE(found == expected);
}

void expect_all_sets_agree(const demo::Mesh& source, Random& random, int lights) {
    const sv::EdgeSet edge_set = source.build();
    const MeshData& mesh = Access::data(edge_set);
    if (mesh.triangles.empty()) {
        return;
    }
    std::vector<sv::Vector3d> bent = source.points;
    for (sv::Vector3d& point : bent) {
        point.y() += 0.3 * point.x() * point.z();
    }
    std::map<sv::InstructionSet, Shape> deformed;
    for (const sv::InstructionSet set : instruction_sets()) {
        read_deformation(mesh, bent, deformed[set]);
        compute_deformed_planes(mesh, select_kernels(set), {0, LitShape::facing_words(mesh)},
                                deformed[set]);
    }
    for (int i = 0; i < lights; ++i) {
        const sv::Vector4f light = local_light(random.light(), mesh);
        const Shape& reference = deformed[sv::InstructionSet::baseline];
        const Result rigid = run(mesh, mesh.rest, sv::InstructionSet::baseline, light);
        const Result moved = run(mesh, reference, sv::InstructionSet::baseline, light);
        expect_scalar_result(mesh, mesh.rest, light, rigid);
        expect_scalar_result(mesh, reference, light, moved);
        for (const auto& [set, shape] : deformed) {
            SCOPED_TRACE(sv::to_string(set));
            const Result wide_rigid = run(mesh, mesh.rest, set, light);
            const Result wide_moved = run(mesh, shape, set, light);
            EXPECT_EQ(std::tie(wide_rigid.sides, wide_rigid.facing),
                      std::tie(rigid.sides, rigid.facing));
            EXPECT_EQ(std::tie(wide_moved.sides, wide_moved.facing),
                      std::tie(moved.sides, moved.facing));
        }
    }
}

TEST(Kernels, EqualTheScalarReferenceOnRandomSoups) {
    for (unsigned seed = 0; seed < 200; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        expect_all_sets_agree(
            seed % 2 == 0 ? random.dirty_mesh() : random.soup(1 + random.below(400)), random, 4);
    }
}

TEST(Kernels, EqualTheScalarReferenceAtEveryDepthOfTree) {
    Random random(1);
    for (const int rows : {3, 6, 20, 45, 110}) {
        expect_all_sets_agree(demo::torus(2 * rows, rows, 0.35, 0.2), random, 2);
    }
    expect_all_sets_agree(random.shuffled(random.thinned(demo::sphere(40), 0.2)), random, 2);
}

TEST(Kernels, EqualTheScalarReferenceOverSeveralBorderSections) {
    Random random(2);
    demo::Mesh confetti = unindexed(demo::torus(200, 170));
    for (sv::Vector3d& point : confetti.points) {
        point += random.vector(1e-3);
    }
    expect_all_sets_agree(confetti, random, 1);
}

// A flat patch has a box with no thickness, which rounding could put on the other side of a light.
TEST(Kernels, EqualTheScalarReferenceWithTheLightInAPlane) {
    Random random(3);
    for (const double size : {0x1p-130, 0x1p-10, 1.0, 0x1p50}) {
        const auto slope = [&](double u, double v) {
            return sv::Vector3d(size * u, size * (0.375 * u + 0.625 * v), size * v);
        };
        demo::Mesh source = demo::surface({.columns = 8, .rows = 8}, slope);
        source.append(demo::cube(), demo::place({0, 3 * size, 0}, sv::Vector3d::Constant(size)));
        const sv::EdgeSet edge_set = source.build();
        const MeshData& mesh = Access::data(edge_set);
        for (int i = 0; i < 400; ++i) {
            sv::Vector4d given = slope(random.real(-9, 9), random.real(-9, 9)).homogeneous();
            given.w() = i % 2;
            const sv::Vector4f light = local_light(given, mesh);
            for (const sv::InstructionSet set : instruction_sets()) {
                expect_scalar_result(mesh, mesh.rest, light, run(mesh, mesh.rest, set, light));
            }
        }
    }
}

TEST(Kernels, LeaveAFaceUnlitByALightExactlyInItsPlane) {
    Random random(4);
    for (int i = 0; i < 100; ++i) {
        const double height = random.real(0.1, 3.0);
        demo::Mesh box;
        box.append(demo::cube(), demo::place({0, 0, 0}, {3.3, height, 1}));
        EXPECT_EQ(sv::Volume(box.build(), {9, height, 0, 1}).cap().size(), 6U) << height;
    }
}

TEST(Kernels, AreChosenAtRunTime) {
    EXPECT_EQ(select_kernels(sv::InstructionSet::automatic).instruction_set,
              instruction_sets().back());
    using enum sv::InstructionSet;
    for (const sv::InstructionSet set : {baseline, avx2, avx512}) {
        if (sv::is_supported(set)) {
            sv::Service service({.jobs = {.executor = thread_executor(1)}, .instruction_set = set});
            EXPECT_EQ(next_frame(service).stats().instruction_set, set);
        } else {
            EXPECT_TRUE(throws(sv::ErrorCode::unsupported, {sv::to_string(set), "automatic"},
                               [&] { sv::Service({.instruction_set = set}); }));
        }
    }
}

} // namespace
} // namespace test
