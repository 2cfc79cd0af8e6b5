#include "support/helpers.hpp"

namespace test {
namespace {

using demo::Mesh;
using enum sv::ErrorCode;

void expect_clean_cube(const sv::EdgeSet& edge_set) {
    EXPECT_EQ(edge_set.points().size(), 8U);
    EXPECT_EQ(edge_set.triangles().size(), 36U);
    EXPECT_EQ(edge_set.report().closed_parts, 1U);
    EXPECT_EQ(edge_set.report().open_parts, 0U);
    EXPECT_TRUE(edge_set.report().border_edges.empty());
    EXPECT_TRUE(edge_set.report().non_manifold_edges.empty());
    const std::span<const std::uint32_t> corners = edge_set.triangles();
    for (std::size_t i = 0; i < corners.size(); i += 3) {
        const auto point = [&](std::size_t c) { return edge_set.points()[corners[i + c]]; };
        const Eigen::Vector3f normal = (point(1) - point(0)).cross(point(2) - point(0));
        EXPECT_GT(normal.dot(point(0)), 0.0F) << "inward";
    }
}

TEST(EdgeSet, ReadsEveryKindOfSource) {
    struct Vertex {
        char tag;
        std::array<float, 3> floats;
        std::array<double, 3> doubles;
    };
    const Mesh cube = demo::cube();
    std::vector<Vertex> vertices;
    std::vector<float> flat;
    std::vector<std::array<float, 3>> triples;
    for (const sv::Vector3d& p : cube.points) {
        const Eigen::Vector3f f = p.cast<float>();
        vertices.push_back({'v', {f.x(), f.y(), f.z()}, {p.x(), p.y(), p.z()}});
        flat.insert(flat.end(), f.begin(), f.end());
        triples.push_back(vertices.back().floats);
    }
    const std::vector<std::uint16_t> shorts(cube.indices.begin(), cube.indices.end());
    const std::vector<int> ints(cube.indices.begin(), cube.indices.end());
    const Eigen::Matrix3Xf columns = Eigen::Matrix3Xf::Map(flat.data(), 3, 8);
    static_assert(!std::is_convertible_v<Eigen::Matrix4Xf, sv::Positions>, "it would be misread");
    for (const sv::Positions& positions :
         {sv::Positions(columns), sv::Positions(vertices[0].floats.data(), 8, sizeof(Vertex)),
          sv::Positions(vertices[0].doubles.data(), 8, sizeof(Vertex)), sv::Positions(flat),
          sv::Positions(triples), sv::Positions(cube.points)}) {
        for (const sv::Indices& indices :
             {sv::Indices(shorts), sv::Indices(ints), sv::Indices(cube.indices)}) {
            const sv::EdgeSet edge_set =
                sv::EdgeSet::build({.positions = positions, .indices = indices});
            expect_clean_cube(edge_set);
            EXPECT_TRUE(std::ranges::equal(edge_set.triangles(), cube.build().triangles()));
        }
    }
}

TEST(EdgeSet, SixteenBitIndicesReachTheLastVertex) {
    const Mesh mesh = demo::torus(256, 256);
    const std::vector<std::uint16_t> shorts(mesh.indices.begin(), mesh.indices.end());
    const sv::EdgeSet edge_set = sv::EdgeSet::build({.positions = mesh.points, .indices = shorts});
    EXPECT_EQ(edge_set.points().size(), 65'536U);
    EXPECT_EQ(edge_set.report().closed_parts, 1U);
}

TEST(EdgeSet, WeldsAnUnindexedSoup) {
    const sv::EdgeSet edge_set = sv::EdgeSet::build({.positions = unindexed(demo::cube()).points});
    expect_clean_cube(edge_set);
    EXPECT_EQ(edge_set.report().welded_vertices, 28U);
    EXPECT_EQ(edge_set.vertex_points().size(), 36U);
}

TEST(EdgeSet, WeldsMinusZeroToZero) {
    Mesh mesh;
    mesh.append(unindexed(demo::cube()), demo::place({1, 1, 1}));
    for (std::size_t i = 0; i < mesh.points.size(); i += 2) {
        mesh.points[i] = (mesh.points[i].array() == 0.0).select(-0.0, mesh.points[i]);
    }
    EXPECT_EQ(mesh.build().points().size(), 8U);
    EXPECT_EQ(mesh.build().report().closed_parts, 1U);
}

TEST(EdgeSet, ClosesSeamsOnlyWithAWeldDistance) {
    Random random(1);
    Mesh mesh = unindexed(demo::cube());
    for (sv::Vector3d& point : mesh.points) {
        point += random.vector(1e-6);
    }
    EXPECT_EQ(mesh.build().report().open_parts, 12U);
    for (const double distance : {4e-6, 1e-5, 0.5}) {
        expect_clean_cube(
            sv::EdgeSet::build({.positions = mesh.points, .weld_distance = distance}));
    }
}

TEST(EdgeSet, LeavesVerticesApartWhenToldTo) {
    const sv::EdgeSet edge_set =
        sv::EdgeSet::build({.positions = unindexed(demo::cube()).points, .weld = false});
    EXPECT_EQ(edge_set.points().size(), 36U);
    EXPECT_EQ(edge_set.report().border_edges.size(), 36U);
}

TEST(EdgeSet, TurnsClosedPartsOutward) {
    Random random(2);
    EXPECT_EQ(demo::cube().build().report().flipped_triangles, 0U);
    EXPECT_EQ(random.flipped(demo::cube(), 1.0).build().report().flipped_triangles, 12U);
    for (int i = 0; i < 20; ++i) {
        expect_clean_cube(random.shuffled(random.flipped(demo::cube(), 0.5)).build());
    }
}

TEST(EdgeSet, DropsRepeatedAndDegenerateTriangles) {
    Mesh mesh = back_to_back(demo::cube());
    mesh.indices.insert(mesh.indices.end(), {0, 0, 1, 2, 2, 2, 0, 4, 6});
    const sv::EdgeSet edge_set = mesh.build();
    expect_clean_cube(edge_set);
    EXPECT_EQ(edge_set.report().duplicate_triangles, 13U);
    EXPECT_EQ(edge_set.report().degenerate_triangles, 2U);
}

TEST(EdgeSet, SaysWhereItsDefectsAre) {
    Mesh mesh = demo::cube();
    mesh.points.emplace_back(-3, -3, 0); // A fin on the edge from point 0 to point 4.
    mesh.indices.insert(mesh.indices.end(), {0, 4, 8});
    mesh.append(demo::cube(), demo::place({5, 0, 0}));
    const sv::MeshReport report = mesh.build().report();
    EXPECT_EQ(report.non_manifold_edges, (std::vector<sv::Segment>{{0, 4}}));
    EXPECT_EQ(report.border_edges, (std::vector<sv::Segment>{{0, 8}, {4, 8}}));
    EXPECT_EQ(report.closed_parts, 1U);
    EXPECT_EQ(report.open_parts, 2U);
}

TEST(EdgeSet, IgnoresVerticesThatNoTriangleUses) {
    Mesh mesh = demo::cube();
    mesh.points.emplace_back(1e9, 0, 0);
    const sv::EdgeSet edge_set = mesh.build();
    expect_clean_cube(edge_set);
    EXPECT_EQ(edge_set.vertex_points().back(), sv::EdgeSet::no_point);
}

TEST(EdgeSet, MeasuresADistantMeshFromItsOwnMiddle) {
    Mesh mesh;
    mesh.append(demo::cube(), demo::place({6.4e6, 0.25, 0}, {0.01, 0.01, 0.01}));
    const sv::EdgeSet edge_set = mesh.build();
    expect_clean_cube(edge_set);
    EXPECT_LT((edge_set.origin() + edge_set.points()[0].cast<double>() - mesh.points[0]).norm(),
              1e-8);
    EXPECT_TRUE(demo::cube().build().origin().isZero(0.0));
}

TEST(EdgeSet, WithNoTrianglesIsValid) {
    for (const sv::EdgeSet& edge_set :
         {sv::EdgeSet(), sv::EdgeSet::build({}), Mesh{demo::cube().points, {}}.build()}) {
        EXPECT_TRUE(edge_set.triangles().empty());
        EXPECT_TRUE(sv::Volume(edge_set, {0, 5, 0, 1}).sides().empty());
    }
}

TEST(EdgeSet, CrowdedVerticesAndEdgesTakeNoQuadraticTime) {
    // 200,000 triangles on one edge, each twice. Quadratic work would run into the test's timeout.
    Mesh fan{{{0, 0, 0}, {0, 1, 0}}, {}};
    for (std::uint32_t i = 0; i < 200'000; ++i) {
        fan.points.emplace_back(std::cos(i) * (1 + i * 1e-5), 0, std::sin(i));
        fan.indices.insert(fan.indices.end(), {0, 1, 2 + i, 1, 0, 2 + i});
    }
    EXPECT_EQ(fan.build().report().duplicate_triangles, 200'000U);
}

TEST(EdgeSet, TakesAtMost128BytesATriangle) {
    const Mesh torus = demo::torus(100, 50);
    const Mesh soup = unindexed(torus);
    for (const sv::EdgeSet& edge_set :
         {torus.build(), soup.build(), demo::sheet(70).build(),
          sv::EdgeSet::build({.positions = soup.points, .weld = false})}) {
        EXPECT_LE(edge_set.memory_bytes(), 128 * edge_set.triangles().size() / 3);
    }
}

TEST(EdgeSet, NamesWhatIsWrongWithItsSource) {
    const Mesh cube = demo::cube();
    const auto building = [](const sv::MeshSource& source) {
        return [source] { static_cast<void>(sv::EdgeSet::build(source)); };
    };
    for (const double bad : {std::numeric_limits<double>::quiet_NaN(), -HUGE_VAL}) {
        Mesh mesh = cube;
        mesh.points[5].y() = bad;
        EXPECT_TRUE(throws(invalid_argument, {"positions[5]", bad < 0 ? "-inf" : "nan", "finite"},
                           building({mesh.points, mesh.indices})));
    }
    Mesh mesh = cube;
    mesh.points[1].x() = 1e30;
    EXPECT_TRUE(throws(limit_exceeded, {"positions[1]", "1e+30", "1e+18"},
                       building({mesh.points, mesh.indices})));
    mesh = cube;
    mesh.indices[7] = 8;
    EXPECT_TRUE(throws(invalid_argument, {"indices[7] is 8", "below"},
                       building({mesh.points, mesh.indices})));
    EXPECT_TRUE(throws(invalid_argument, {"indices", "35", "three"},
                       building({cube.points, {cube.indices.data(), 35}})));
    EXPECT_TRUE(throws(invalid_argument, {"no indices", "8", "three"}, building({cube.points})));
    EXPECT_TRUE(throws(invalid_argument, {"stride is 12", "24"},
                       building({{cube.points[0].data(), 8, 12}, cube.indices})));
    EXPECT_TRUE(throws(invalid_argument, {"positions is null"},
                       building({{static_cast<float*>(nullptr), 3}})));
    EXPECT_TRUE(
        throws(invalid_argument, {"weld_distance is -1"},
               building({.positions = cube.points, .indices = cube.indices, .weld_distance = -1})));
    EXPECT_TRUE(throws(invalid_argument, {"4 numbers", "three"},
                       [] { sv::Positions(std::vector<float>(4)); }));

    // Refused before anything is read or allocated: there is no such memory behind these.
    EXPECT_TRUE(
        throws(limit_exceeded, {"100000001 triangles", "split"},
               building({cube.points, {cube.indices.data(), 3 * (sv::max_triangles + 1)}})));
    EXPECT_TRUE(throws(limit_exceeded, {"vertices", "split"},
                       building({{cube.points[0].data(), sv::max_vertices + 3}})));
}

} // namespace
} // namespace test
