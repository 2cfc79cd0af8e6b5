#include "sandbox/world.hpp"

#include "common/colour.hpp"

#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

#include <deque>
#include <random>

namespace sandbox {
namespace {

constexpr double floor_reach = 22.0;
constexpr int cloth_quads = 24;

btVector3 to_bullet(const sv::Vector3d& v) {
    return {static_cast<btScalar>(v.x()), static_cast<btScalar>(v.y()),
            static_cast<btScalar>(v.z())};
}

sv::Pose pose_of(const btRigidBody& body) {
    Eigen::Matrix<btScalar, 4, 4> matrix;
    body.getWorldTransform().getOpenGLMatrix(matrix.data());
    return sv::Pose(matrix.cast<double>());
}

} // namespace

/// A mesh that is drawn and casts as it is, and collides as its convex hull.
struct Kind {
    Kind(sv::Service& service, const demo::Mesh& source, const sv::Vector3d& scale) {
        mesh.append(source, demo::place({0, 0, 0}, scale));
        id = service.add_mesh(mesh.build());
        // The farthest point in each of a few directions is hull enough for any size of model.
        for (const sv::Vector3d& direction : demo::sphere(5).points) {
            const auto nearer = [&](std::uint32_t a, std::uint32_t b) {
                return direction.dot(mesh.points[a]) < direction.dot(mesh.points[b]);
            };
            hull.addPoint(to_bullet(
                mesh.points[*std::max_element(mesh.indices.begin(), mesh.indices.end(), nearer)]));
        }
        hull.setMargin(0.02F);
    }

    demo::Mesh mesh;
    sv::MeshId id;
    btConvexHullShape hull;
};

struct World::State {
    explicit State(sv::Service& given) : service(&given) {}

    [[nodiscard]] sv::MaterialId colour(double red, double green, double blue) const {
        return service->add_material(demo::paint(red, green, blue));
    }

    btRigidBody& add_body(Kind& kind, btScalar mass, sv::MaterialId paint, const btVector3& at) {
        btVector3 inertia;
        kind.hull.calculateLocalInertia(mass, inertia);
        btRigidBody& body = bodies.emplace_back(mass, nullptr, &kind.hull, inertia);
        body.setWorldTransform(btTransform(btQuaternion::getIdentity(), at));
        body.setUserPointer(&kind);
        ids.push_back(service->add_occluder({.mesh = kind.id, .material = paint}));
        return body;
    }

    void drop(btRigidBody& body, btScalar lowest) {
        const auto any = [&](btScalar low, btScalar high) {
            return std::uniform_real_distribution<btScalar>(low, high)(random);
        };
        body.setWorldTransform(btTransform(btQuaternion{any(0, 6), any(0, 6), any(0, 6)},
                                           {any(-10, 10), any(lowest, 11), any(-8, 10)}));
        body.setLinearVelocity({0, 0, 0});
        body.setAngularVelocity({any(-4, 4), any(-4, 4), any(-4, 4)});
        body.activate();
    }

    /// A banner, held at the ends and the middle of its top edge.
    void add_cloth() {
        constexpr int side = cloth_quads + 1;
        cloth.reset(btSoftBodyHelpers::CreatePatch(physics.getWorldInfo(), {-5, 7, -10},
                                                   {5, 7, -10}, {-5, 4, -5.5F}, {5, 4, -5.5F}, side,
                                                   side, 0, true));
        cloth->setTotalMass(4);
        cloth->m_cfg.piterations = 6;
        for (const int node : {0, side / 2, side - 1}) {
            cloth->setMass(node, 0);
        }
        physics.addSoftBody(cloth.get());
        // Bullet numbers its nodes as sheet() does its points.
        cloth_id = service->add_mesh(
            sv::EdgeSet::build({.positions = cloth_points(), .indices = cloth_mesh.indices}));
        service->add_occluder({.mesh = cloth_id, .material = colour(0.9, 0.25, 0.2)});
    }

    [[nodiscard]] sv::Positions cloth_points() const {
        return {&cloth->m_nodes[0].m_x.x(), static_cast<std::size_t>(cloth->m_nodes.size()),
                sizeof(btSoftBody::Node)};
    }

    sv::Service* service;
    std::mt19937 random{1};
    std::size_t steps = 0;

    // The physics world refers to all that is declared before it.
    btSoftBodyRigidBodyCollisionConfiguration collisions;
    btCollisionDispatcher dispatcher{&collisions};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    std::deque<Kind> kinds;
    std::deque<btRigidBody> bodies; ///< The floor, the paddle, then those that tumble.
    std::unique_ptr<btSoftBody> cloth;
    btSoftRigidDynamicsWorld physics{&dispatcher, &broadphase, &solver, &collisions};

    std::vector<sv::OccluderId> ids;
    std::vector<sv::Pose> poses;
    demo::Mesh cloth_mesh = demo::sheet(cloth_quads);
    sv::MeshId cloth_id;
    std::vector<sv::LightId> light_ids;
};

World::World(sv::Service& service, const demo::Mesh& model, int bodies)
    : state_(std::make_unique<State>(service)) {
    State& s = *state_;
    const auto kind = [&](const demo::Mesh& mesh, const sv::Vector3d& scale) {
        return &s.kinds.emplace_back(service, mesh, scale);
    };
    s.physics.addRigidBody(&s.add_body(*kind(demo::cube(), {floor_reach, 0.5, floor_reach}), 0,
                                       s.colour(0.55, 0.55, 0.55), {0, -0.5F, 0}));
    btRigidBody& paddle =
        s.add_body(*kind(demo::cube(), {9, 0.35, 0.2}), 0, s.colour(0.3, 0.3, 0.3), {0, 0.4F, 0});
    paddle.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
    paddle.setActivationState(DISABLE_DEACTIVATION);
    s.physics.addRigidBody(&paddle);

    const std::array tumbling{kind(model, {0.6, 0.6, 0.6}), kind(demo::cube(), {0.4, 0.2, 0.3}),
                              kind(demo::cup(16), {0.3, 0.35, 0.3}),
                              kind(demo::torus(18, 8), {0.35, 0.35, 0.35})};
    const std::array paints{s.colour(0.9, 0.85, 0.8), s.colour(0.9, 0.65, 0.3),
                            s.colour(0.4, 0.7, 0.9), s.colour(0.5, 0.85, 0.5)};
    for (int i = 0; i < bodies; ++i) {
        btRigidBody& body = s.add_body(*tumbling.at(i % 4), 1, paints.at(i % 4), {0, 0, 0});
        s.drop(body, 1.5F);
        s.physics.addRigidBody(&body);
    }
    s.add_cloth();
    for (const sv::Light& light : lights()) {
        s.light_ids.push_back(service.add_light(light));
    }
    step();
}

World::~World() = default;

void World::step() {
    State& s = *state_;
    const auto time = static_cast<btScalar>(static_cast<double>(++s.steps) * step_seconds);
    s.bodies[1].getWorldTransform().setRotation({{0, 1, 0}, 0.5F * time});
    s.cloth->addForce({0.01F * std::sin(0.7F * time), 0, 0.025F * (1 + std::sin(1.3F * time))});
    s.physics.stepSimulation(step_seconds, 1, step_seconds);
    s.physics.getWorldInfo().m_sparsesdf.GarbageCollect();

    // Bodies take turns to fall again, as do those about to leave the bounds.
    const std::size_t tumbling = s.bodies.size() - 2;
    for (std::size_t i = 0; i < tumbling; ++i) {
        const btVector3 at = s.bodies[2 + i].getWorldTransform().getOrigin();
        if (s.steps % 600 == 600 * i / tumbling || at.y() < 0 || at.length() > floor_reach - 2) {
            s.drop(s.bodies[2 + i], 9);
        }
    }

    s.poses.resize(s.bodies.size());
    std::transform(s.bodies.begin(), s.bodies.end(), s.poses.begin(), pose_of);
    s.service->set_poses(s.ids, s.poses);
    s.service->deform(s.cloth_id, s.cloth_points());
    const std::vector<sv::Light> moved = lights();
    for (std::size_t i = 0; i < moved.size(); ++i) {
        s.service->set_light(s.light_ids[i], moved[i]);
    }
}

Eigen::AlignedBox3d World::bounds() {
    return {sv::Vector3d(-floor_reach, -1.5, -floor_reach), sv::Vector3d::Constant(floor_reach)};
}

demo::Mesh World::flattened() const {
    demo::Mesh all = state_->cloth_mesh;
    for (int i = 0; i < state_->cloth->m_nodes.size(); ++i) {
        const btVector3& at = state_->cloth->m_nodes[i].m_x;
        all.points[i] = {at.x(), at.y(), at.z()};
    }
    for (const btRigidBody& body : state_->bodies) {
        all.append(static_cast<const Kind*>(body.getUserPointer())->mesh, pose_of(body));
    }
    return all;
}

std::vector<sv::Light> World::lights() const {
    const double time = static_cast<double>(state_->steps) * step_seconds;
    const auto orbit = [](double angle, double radius, double height) {
        return sv::Vector3d(radius * std::cos(angle), height, radius * std::sin(angle));
    };
    const sv::Vector3d spot = orbit(0.6 - 0.2 * time, 13, 14);
    sv::Light beam = sv::Light::spot(spot, -spot, 0.5, 40);
    beam.spot_exponent = 8.0;
    return {
        demo::tinted(sv::Light::directional(orbit(2.2 + 0.1 * time, 1, 1.1)), {0.25, 0.33, 0.55}),
        demo::tinted(sv::Light::point(orbit(3.5 + 0.4 * time, 7, 5), 18), {1.6, 0.75, 0.2}),
        demo::tinted(beam, {0.35, 1.0, 0.55})};
}

} // namespace sandbox
