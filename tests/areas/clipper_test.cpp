#include "common/model.hpp"
#include "lit_scene.hpp"
#include "ranked_facets.hpp"

namespace test::areas {
namespace {

using clipping::exact;
using clipping::Exact;
using clipping::Facet;
using clipping::Real;
using clipping::Verdict;

struct Comparison {
    double worst = 0.0; ///< As a share of a triangle.
    std::size_t partly_lit = 0;
};

/// Checks about `most` of the frame's triangles, evenly spread.
void compare(LitScene& scene, Comparison& result, std::size_t most = 1000) {
    const std::vector<Facet> facets = clipping::ranked_facets(scene.frame);
    const sv::Vector4d light = scene.frame.light(scene.light).position;
    std::size_t measured = facets.size() + scene.frame.occluders().size();
    sv::OccluderAreas areas;
    for (std::size_t i = 0; i < facets.size(); i += 1 + facets.size() / most) {
        const Facet& facet = facets[i];
        if (std::exchange(measured, facet.occluder) != facet.occluder) {
            areas = scene.measure(scene.frame.occluders()[measured].id);
        }
        const sv::LitArea& got = areas.triangles[facet.source];
        const Verdict verdict = clip(facet, facets, light);
        const Real size = (facet.corners[1] - facet.corners[0]).norm() +
                          (facet.corners[2] - facet.corners[0]).norm();
        if (verdict.area < 1e-12L * size * size) {
            ASSERT_LT(got.area, 1e-11 * size * size);
            continue;
        }
        if (verdict.may_be_edge_on && got.lit_area == 0) {
            continue;
        }
        const Real share = got.lit_area / verdict.area;
        const Exact moment = (exact(got.lit_centroid) - facet.corners[0]) * share;
        const Real projected = got.projected_area / verdict.area - verdict.share * verdict.cosine;
        const double error =
            std::max({std::abs(share - verdict.share), std::abs(got.area / verdict.area - 1),
                      (moment - verdict.moment).norm() / size,
                      light.w() == 0.0 ? std::abs(projected) : 0.0L});
        ASSERT_LT(error, 1e-5) << "occluder " << measured << ", triangle " << facet.source << ": "
                               << share << " lit, not " << verdict.share << ", cosine "
                               << verdict.cosine << ", light " << light.transpose();
        result.worst = std::max(result.worst, error);
        result.partly_lit += verdict.share > 0.01L && verdict.share < 0.99L ? 1 : 0;
    }
}

/// SHADOWVOL_AREA_ROUNDS multiplies the work, for a longer search.
unsigned rounds() {
    const char* text = std::getenv("SHADOWVOL_AREA_ROUNDS");
    return text != nullptr ? std::stoul(text) : 1;
}

void conclude(const Comparison& result, std::size_t least_partly_lit) {
    EXPECT_GE(result.partly_lit, least_partly_lit);
    std::printf("%zu partly lit, worst error %.1e\n", result.partly_lit, result.worst);
}

sv::Light lattice_sun(Random& random) {
    const sv::Vector3d toward = random.vector(1.9).array().round();
    return sv::Light::directional(toward.isZero() ? sv::Vector3d::UnitY() : toward);
}

TEST(AreasAgainstClipper, TrianglesThatCutEachOther) {
    Comparison result;
    for (unsigned seed = 0; seed < 12 * rounds(); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        LitScene scene;
        for (int part = 0; part < 2; ++part) {
            demo::Mesh mesh;
            for (std::uint32_t i = 0; i < 60; ++i) {
                // Some are needles.
                mesh.points.push_back(i % 12 == 2 ? mesh.points.back() + random.vector(1e-5)
                                                  : random.vector(1.0));
                mesh.indices.push_back(i);
            }
            scene.add(mesh, random.pose(0.5));
        }
        scene.shine(seed % 2 == 0 ? sv::Light::directional(random.vector(1.0))
                                  : sv::Light::point(random.vector(1.5)));
        ASSERT_NO_FATAL_FAILURE(compare(scene, result));
    }
    conclude(result, 200);
}

// Faces coincide, edges lie in faces, and the sun runs along both. Half the time all of it is
// turned, so that nothing is quite exact.
TEST(AreasAgainstClipper, LatticeSoupsUnderLatticeSuns) {
    Comparison result;
    for (unsigned seed = 0; seed < 60 * rounds(); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        LitScene scene;
        const sv::Pose whole = seed % 2 == 0 ? sv::Pose::Identity() : random.pose(3.0);
        for (int part = 0; part < 3; ++part) {
            demo::Mesh mesh = random.soup(random.below(25));
            for (std::size_t i = random.below(3); i > 0; --i) {
                mesh.append(random.chance(0.6) ? demo::cube() : demo::sheet(2),
                            demo::place(random.vector(1.9).array().round()));
            }
            const sv::Vector3d turn(0, random.chance(0.5) ? std::numbers::pi / 2 : 0, 0);
            scene.add(mesh, whole * demo::place(random.vector(1.2).array().round(),
                                                {random.chance(0.3) ? -1.0 : 1.0, 1, 1}, turn));
        }
        for (int i = 0; i < 3; ++i) {
            sv::Light light = i < 2 ? lattice_sun(random)
                                    : sv::Light::point(random.vector(2).array().round() +
                                                       sv::Vector3d(0, 7, 0).array());
            light.position = whole.matrix() * light.position;
            scene.shine(light);
            ASSERT_NO_FATAL_FAILURE(compare(scene, result));
        }
    }
    conclude(result, 1000);
}

TEST(AreasAgainstClipper, DirtyMeshesAsTheyMoveAndDeform) {
    Comparison result;
    for (unsigned seed = 0; seed < 8 * rounds(); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        LitScene scene;
        demo::Mesh bent = demo::torus(12, 6);
        const sv::MeshId mesh = scene.service.add_mesh(bent.build());
        scene.service.add_occluder({.mesh = mesh, .pose = random.pose(1.0)});
        scene.service.add_occluder({.mesh = mesh, .pose = random.pose(1.0)});
        const sv::OccluderId moving = scene.add(random.dirty_mesh(), random.pose(1.0));
        for (int step = 0; step < 3; ++step) {
            scene.shine(step == 1 ? sv::Light::point(random.vector(1.5))
                                  : sv::Light::directional(random.vector(1.0)));
            ASSERT_NO_FATAL_FAILURE(compare(scene, result, 300));
            if (step == 0) {
                scene.service.set_pose(moving, random.pose(1.0));
                continue;
            }
            // So far that it passes through itself, and is inside out in places.
            for (sv::Vector3d& point : bent.points) {
                point += random.vector(0.5);
            }
            scene.service.deform(mesh, bent.points);
        }
    }
    conclude(result, 500);
}

TEST(AreasAgainstClipper, ACrowdOfShadowsOnOneTriangle) {
    Random random(1);
    LitScene scene;
    demo::Mesh leaves;
    for (int i = 0; i < 400; ++i) {
        leaves.append(demo::sheet(),
                      demo::place(random.vector(1.0), {0.1, 1, 0.1}, random.vector(3)));
    }
    scene.add(demo::sheet(), demo::place({0, -0.8, 0}, {1.2, 1, 1.2}));
    scene.add(leaves);
    scene.sun({0.1, 1, 0.2});
    Comparison result;
    compare(scene, result, 100);
    EXPECT_LT(scene.total(scene.frame.occluders()[0].id).lit_area, 0.6 * 2.4 * 2.4);
    conclude(result, 20);
}

// Beams measure these. The plates are uneven, and some cut each other.
TEST(AreasAgainstClipper, DeepStacks) {
    Comparison result;
    for (unsigned seed = 0; seed < 4 * rounds(); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        LitScene scene;
        const sv::Pose whole = random.pose(1.0);
        for (int part = 0; part < 2; ++part) {
            demo::Mesh plates;
            for (int i = 0; i < 80; ++i) {
                const sv::Vector3d place = random.vector(0.002) + sv::Vector3d(0, 0.015 * i, 0);
                plates.append(i % 8 == 0 ? demo::cube() : demo::sheet(),
                              demo::place(place, {1, 0.001, 1}, random.vector(0.01 * part)));
            }
            scene.add(plates, whole * demo::place({0, 1.1 * part, 0}, {1.0 - 2 * part, 1, 1}));
        }
        const sv::Vector3d way = random.vector(2.0) + sv::Vector3d(0, seed % 4 < 2 ? 4 : -4, 0);
        scene.shine(seed % 2 == 0 ? sv::Light::directional(whole.linear() * way)
                                  : sv::Light::point(whole * way));
        ASSERT_NO_FATAL_FAILURE(compare(scene, result, 12));
    }
    conclude(result, 5);
}

TEST(AreasAgainstClipper, RealModels) {
    Comparison result;
    for (const char* name :
         {"glmark2/models/horse.3ds", "assimp/models/OBJ/spider.obj",
          "assimp/models/IFC/AC14-FZK-Haus.ifc", "assimp/models/STL/sphereWithHole.stl"}) {
        SCOPED_TRACE(name);
        const demo::Mesh mesh = demo::load_model(std::string("/usr/share/") + name).flattened();
        LitScene scene;
        scene.add(demo::normalized(mesh));
        Random random(3);
        for (unsigned i = 0; i < 2 * rounds(); ++i) {
            scene.shine(i % 2 == 0 ? sv::Light::directional(random.vector(1.0))
                                   : lattice_sun(random));
            const std::size_t most =
                std::size_t{3'000'000} * std::min(rounds(), 10U) / mesh.triangles();
            ASSERT_NO_FATAL_FAILURE(compare(scene, result, most));
        }
    }
    conclude(result, 100);
}

} // namespace
} // namespace test::areas
