// Any triangle soup casts the shadow that a ray tracer would.

#include "cases/cases.hpp"
#include "common/model.hpp"
#include "common/samples.hpp"

namespace test {
namespace {

using demo::Mesh;
using demo::place;
using MeshCases = CaseTest;

const sv::Pose tilt = place({0, 0, 0}, {1, 1, 1}, {0.3, 0.4, 0.2});
const Trial every_method{.methods = {sv::StencilMethod::automatic, sv::StencilMethod::z_pass,
                                     sv::StencilMethod::z_fail}};

TEST_F(MeshCases, CubeMissingOneTriangle) {
    for (const std::ptrdiff_t missing : {0, 6, 10}) {
        Mesh mesh = demo::cube();
        mesh.indices.erase(mesh.indices.begin() + 3 * missing,
                           mesh.indices.begin() + 3 * missing + 3);
        expect_match(on_floor({{mesh, tilt}}), every_method);
    }
}

TEST_F(MeshCases, CylinderOpenAtOneEnd) {
    expect_match(on_floor({{demo::cup(40), place({0, 0, 0}, {1, 1, 1}, {0.5, 0, 0})}}),
                 every_method);
}

TEST_F(MeshCases, LoneQuadLitFromEitherSide) {
    for (const double turn : {0.3, 0.3 + std::numbers::pi, -1.0}) {
        expect_match(on_floor({{demo::sheet(), place({0, 0, 0}, {1, 1, 1}, {turn, 0, 0})}}),
                     every_method);
    }
}

TEST_F(MeshCases, WindingAndDoublingChangeNoPixel) {
    Random random(1);
    const Mesh clean = demo::torus(40, 16);
    for (const sv::Light& light : {lamp, sun}) {
        const Scene scene = on_floor({{clean, tilt}});
        Staged staged(scene, light);
        const demo::Image expected = picture_of(scene, staged);
        for (const Mesh& mesh :
             {random.flipped(clean, 1.0), random.flipped(clean, 0.33), back_to_back(clean)}) {
            Staged dirty(on_floor({{mesh, tilt}}), light);
            EXPECT_EQ(picture_of(scene, dirty).pixels, expected.pixels);
            expect_match(on_floor({{mesh, tilt}}), {.lights = {light}});
        }
    }
}

TEST_F(MeshCases, UnindexedSoup) {
    expect_match(on_floor({{unindexed(demo::sphere(12)), tilt}}));
}

TEST_F(MeshCases, SeamsAMillionthApart) {
    Random random(2);
    Mesh mesh = unindexed(demo::sphere(6));
    for (sv::Vector3d& point : mesh.points) {
        point += random.vector(1e-6);
    }
    expect_match(on_floor({{mesh, tilt}}));
    expect_match(on_floor({{.mesh = mesh, .pose = tilt, .weld_distance = 1e-5}}));
}

TEST_F(MeshCases, ManyFacesOnOneEdge) {
    for (const std::uint32_t faces : {3U, 4U, 7U}) {
        Mesh fan{{{0, -1, 0}, {0, 1.4, 0}}, {}};
        for (std::uint32_t i = 0; i < faces; ++i) {
            fan.points.emplace_back(1.5 * std::cos(2.4 * i), 0.2 * i - 0.5,
                                    1.5 * std::sin(2.4 * i));
            fan.indices.insert(fan.indices.end(), {0, 1, 2 + i});
        }
        expect_match(on_floor({{fan, tilt}}));
    }
}

TEST_F(MeshCases, TJunctions) {
    Mesh mesh = demo::sheet(1);
    mesh.append(demo::sheet(3), place({2, 0, 0}));
    mesh.append(demo::sheet(4), place({0, 0, 2}));
    expect_match(on_floor({{mesh, place({-1, 0.3, -0.5}, {0.7, 0.7, 0.7}, {0.2, 0.3, 0.1})}}));
}

TEST_F(MeshCases, ZeroAreaSlivers) {
    // One face of each of a cube's edges is split at its middle, and a sliver closes the gap.
    const Mesh cube = demo::cube();
    Mesh mesh{cube.points, {}};
    for (std::size_t i = 0; i < cube.indices.size(); i += 3) {
        const std::uint32_t a = cube.indices[i];
        const std::uint32_t b = cube.indices[i + 1];
        const std::uint32_t c = cube.indices[i + 2];
        const auto middle = static_cast<std::uint32_t>(mesh.points.size());
        mesh.points.emplace_back(0.75 * cube.points[b] + 0.25 * cube.points[c]);
        mesh.indices.insert(mesh.indices.end(), {a, b, middle, a, middle, c, b, c, middle});
    }
    EXPECT_EQ(mesh.build().report().closed_parts, 1U);
    expect_match(on_floor({{mesh, tilt}}), every_method);
}

TEST_F(MeshCases, RepeatedTriangles) {
    Mesh mesh = demo::cup(12);
    mesh.append(demo::cup(12));
    mesh.append(Random(3).thinned(demo::cup(12), 0.5));
    expect_match(on_floor({{mesh, tilt}}));
}

TEST_F(MeshCases, PartsThatCutThroughEachOther) {
    Mesh mesh = demo::cube();
    mesh.append(Random(4).flipped(demo::torus(30, 12), 1.0), place({0.8, 0.5, 0}));
    mesh.append(demo::sheet(2), place({0, 0.3, 0}, {1.6, 1, 1.6}, {0.5, 0, 0}));
    expect_match(on_floor({{mesh, tilt}}));
}

TEST_F(MeshCases, MoebiusStrip) {
    const Mesh strip = demo::surface({48, 2}, [](double u, double v) {
        const double angle = u == 1.0 ? 0.0 : 2 * std::numbers::pi * u;
        const double across = u == 1.0 ? 0.5 - v : v - 0.5;
        const double radius = 1.3 + across * std::cos(angle / 2);
        return sv::Vector3d(radius * std::cos(angle), across * std::sin(angle / 2),
                            radius * std::sin(angle));
    });
    expect_match(on_floor({{strip, tilt}}));
}

TEST_F(MeshCases, SizesThatOverflowSixteenBits) {
    for (const std::size_t triangles : {21'846U, 65'537U}) {
        Mesh mesh = demo::torus(static_cast<int>(triangles / 200 + 1), 100);
        mesh.indices.resize(3 * triangles);
        expect_match(on_floor({{unindexed(mesh), tilt}}));
    }
}

TEST_F(MeshCases, TwoMillionTriangles) {
    expect_match(on_floor({{demo::torus(2000, 500, 0.35, 0.1), tilt}}), {.lights = {lamp}});
}

TEST_F(MeshCases, NoTrianglesCastNothing) {
    expect_match(on_floor({{Mesh{}}}), {.least_shadowed = 0});
}

TEST_F(MeshCases, DeformedMeshes) {
    // The torus is also turned inside out.
    for (const Mesh& rest :
         {demo::sheet(30), demo::torus(40, 16), Random(5).thinned(demo::sphere(14), 0.1)}) {
        Mesh bent = rest;
        for (sv::Vector3d& p : bent.points) {
            p = sv::Vector3d(-1.2 * p.x(), p.y() + 0.4 * std::sin(4 * p.x()) * std::cos(3 * p.z()),
                             p.z());
        }
        expect_match(on_floor({{.mesh = bent, .pose = tilt, .rest = rest.points}}));
    }
}

TEST_F(MeshCases, RandomDirtyScenes) {
    for (unsigned seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        std::vector<Object> objects;
        objects.reserve(4);
        for (int i = 0; i < 4; ++i) {
            objects.push_back({random.dirty_mesh(), random.pose(1.8)});
        }
        Scene scene = on_floor(objects);
        scene.view = camera(random.vector(4) + sv::Vector3d(0, 3, 0));
        const sv::Light near_lamp = sv::Light::point(random.vector(2) + sv::Vector3d(0, 2, 0));
        expect_match(scene, {.lights = {near_lamp, sun}, .least_shadowed = 100, .least_lit = 0});
    }
}

class RealFiles : public CaseTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(RealFiles, MatchRayCasting) {
    const demo::Model model = demo::load_model(demo::sample_path(GetParam()));
    const Mesh whole = model.flattened();
    const Eigen::AlignedBox3d box = demo::bounds_of(whole);
    const double scale = 3.6 / box.sizes().maxCoeff();
    const sv::Pose fit = place({0, 0.4, 0}) * place(-scale * box.center(), {scale, scale, scale});
    std::vector<Object> nodes;
    nodes.reserve(model.instances.size());
    for (const demo::Model::Instance& instance : model.instances) {
        nodes.push_back({model.meshes[instance.mesh], fit * instance.pose});
    }
    expect_match(on_floor(nodes), nodes.size() > 1 ? Trial{.lights = {lamp}} : Trial{});
    if (nodes.size() > 1) {
        expect_match(on_floor({{whole, fit}}), {.lights = {sun}});
    }
}

INSTANTIATE_TEST_SUITE_P(
    Debian, RealFiles,
    ::testing::Values("glmark2/models/bunny.obj", "glmark2/models/horse.3ds",
                      "assimp/models/glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb",
                      "assimp/models/IFC/AC14-FZK-Haus.ifc", "assimp/models/OBJ/spider.obj",
                      "assimp/models/STL/sphereWithHole.stl"));

} // namespace
} // namespace test
