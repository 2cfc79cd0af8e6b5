// The same work done by OGRE, through the calls that its entities make. It needs no window.

#include "bench.hpp"

#include <OgreDefaultHardwareBufferManager.h>
#include <OgreEdgeListBuilder.h>
#include <OgreLight.h>
#include <OgreLogManager.h>
#include <OgreShadowCaster.h>

#include <deque>

namespace bench {
namespace {

Ogre::HardwareBufferManager& buffers() {
    // Never destroyed: OGRE's singletons cannot take part in static destruction.
    static auto* const manager = [] {
        (new Ogre::LogManager)->createLog("", true, false, true);
        return new Ogre::DefaultHardwareBufferManager;
    }();
    return *manager;
}

/// A mesh in OGRE's buffers.
class OgreMesh {
public:
    explicit OgreMesh(const Subject& mesh)
        : positions(buffers().createVertexBuffer(sizeof(sv::Vector3f), mesh.points.size(),
                                                 Ogre::HardwareBuffer::HBU_DYNAMIC)) {
        set_points(mesh.points);
        vertices_.vertexCount = mesh.points.size();
        vertices_.vertexDeclaration->addElement(0, 0, Ogre::VET_FLOAT3, Ogre::VES_POSITION);
        vertices_.vertexBufferBinding->setBinding(0, positions);
        indices_.indexCount = mesh.indices.size();
        indices_.indexBuffer =
            buffers().createIndexBuffer(Ogre::HardwareIndexBuffer::IT_32BIT, mesh.indices.size(),
                                        Ogre::HardwareBuffer::HBU_DYNAMIC);
        indices_.indexBuffer->writeData(0, indices_.indexBuffer->getSizeInBytes(),
                                        mesh.indices.data());
    }

    void set_points(const std::vector<sv::Vector3f>& points) const {
        positions->writeData(0, positions->getSizeInBytes(), points.data());
    }

    [[nodiscard]] std::unique_ptr<Ogre::EdgeData> build_edges() const {
        Ogre::EdgeListBuilder builder;
        builder.addVertexData(&vertices_);
        builder.addIndexData(&indices_);
        return std::unique_ptr<Ogre::EdgeData>(builder.build());
    }

    Ogre::HardwareVertexBufferSharedPtr positions;

private:
    Ogre::VertexData vertices_;
    Ogre::IndexData indices_;
};

class Renderable final : public Ogre::ShadowRenderable {
public:
    Renderable() { mRenderOp.indexData = &indices_; }
    void getWorldTransforms(Ogre::Matrix4* transform) const override {
        *transform = Ogre::Matrix4::IDENTITY;
    }
    void rebindIndexBuffer(const Ogre::HardwareIndexBufferSharedPtr& buffer) override {
        indices_.indexBuffer = buffer;
    }
    [[nodiscard]] std::size_t index_count() const { return indices_.indexCount; }

private:
    Ogre::IndexData indices_;
};

class Caster final : public Ogre::ShadowCaster {
public:
    /// Casters write to `output`, as a scene's all share one index buffer.
    Caster(const Subject& mesh, const Ogre::HardwareIndexBufferSharedPtr& output)
        : mesh_(mesh), edges_(mesh_.build_edges()), output_(output) {
        if (mesh.points.size() > 32'768) {
            throw std::runtime_error("OGRE casts from at most 32,768 vertices");
        }
        for (const sv::Vector3f& point : mesh.points) {
            bounds_.merge(Ogre::Vector3(point.data()));
        }
    }

    static Ogre::HardwareIndexBufferSharedPtr make_output(std::size_t triangles) {
        return buffers().createIndexBuffer(
            Ogre::HardwareIndexBuffer::IT_16BIT, 30 * triangles,
            Ogre::HardwareBuffer::HBU_DYNAMIC_WRITE_ONLY_DISCARDABLE);
    }

    void deform(const std::vector<sv::Vector3f>& points) {
        mesh_.set_points(points);
        edges_->updateFaceNormals(0, mesh_.positions);
    }

    /// Returns the number of indices written.
    std::size_t cast(const sv::Vector4d& local_light, bool capped) {
        const Eigen::Vector4f light = local_light.cast<float>();
        constexpr unsigned long caps = Ogre::SRF_INCLUDE_LIGHT_CAP | Ogre::SRF_INCLUDE_DARK_CAP;
        std::size_t used = 0;
        // OGRE picks its cheaper dark cap by this position. A scene node would cost it more time.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
        light_.setPosition(light.x(), light.y(), light.z());
#pragma GCC diagnostic pop
        updateEdgeListLightFacing(edges_.get(), Ogre::Vector4(light.data()));
        generateShadowVolume(edges_.get(), output_, used, &light_, renderables_,
                             Ogre::SRF_EXTRUDE_TO_INFINITY | (capped ? caps : 0));
        return renderable_.index_count();
    }

    bool getCastShadows() const override {
        return true;
    }
    Ogre::EdgeData* getEdgeList() override {
        return edges_.get();
    }
    const Ogre::AxisAlignedBox& getWorldBoundingBox(bool /*derive*/) const override {
        return bounds_;
    }
    const Ogre::AxisAlignedBox& getLightCapBounds() const override {
        return bounds_;
    }
    const Ogre::AxisAlignedBox& getDarkCapBounds(const Ogre::Light& /*light*/,
                                                 Ogre::Real /*distance*/) const override {
        return bounds_;
    }
    Ogre::Real getPointExtrusionDistance(const Ogre::Light* /*light*/) const override {
        return 1e4F;
    }

private:
    OgreMesh mesh_;
    std::unique_ptr<Ogre::EdgeData> edges_;
    Ogre::HardwareIndexBufferSharedPtr output_;
    Ogre::AxisAlignedBox bounds_;
    Ogre::Light light_;
    Renderable renderable_;
    ShadowRenderableList renderables_{&renderable_};
};

void run_ogre_silhouette(benchmark::State& state, const std::string& name, bool capped) {
    Caster caster(subject(name), Caster::make_output(subject(name).triangles()));
    std::size_t step = 0;
    std::size_t indices = 0;
    for ([[maybe_unused]] auto iteration : state) {
        indices += caster.cast(lights()[step++ % lights().size()], capped);
    }
    if (!capped) {
        state.counters["sides"] = {static_cast<double>(indices) / 6,
                                   benchmark::Counter::kAvgIterations};
    }
}

void run_ogre_deforming(benchmark::State& state, const std::string& name, bool capped) {
    Caster caster(subject(name), Caster::make_output(subject(name).triangles()));
    const auto shapes = deformations(subject(name));
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        caster.deform(shapes[step % shapes.size()]);
        for (std::size_t i = 0; i < deforming_lights; ++i) {
            caster.cast(lights()[(step * deforming_lights + i) % lights().size()], capped);
        }
        ++step;
    }
}

void run_ogre_build(benchmark::State& state, const std::string& name) {
    const OgreMesh mesh(subject(name));
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(mesh.build_edges());
    }
}

/// On one thread: OGRE keeps a mesh's facing in its edge list, so cannot light it twice at once.
void run_ogre_crowd(benchmark::State& state, bool capped, bool distinct) {
    const auto output = Caster::make_output(subject("cat").triangles());
    std::deque<Caster> casters;
    while (casters.size() < (distinct ? crowd_size : crowd_meshes.size())) {
        casters.emplace_back(subject(crowd_meshes[casters.size() % crowd_meshes.size()]), output);
    }
    const std::vector<Body> bodies = scatter(crowd_size, casters.size());
    const std::vector<sv::Vector4d> world_lights = crowd_lights();
    std::vector<sv::Pose> poses(bodies.size());
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        ++step;
        std::transform(bodies.begin(), bodies.end(), poses.begin(),
                       [&](const Body& body) { return body.pose(step); });
        time_manually(state, [&] {
            for (std::size_t i = 0; i < bodies.size(); ++i) {
                const Eigen::Matrix4d inverse = poses[i].inverse().matrix();
                for (const sv::Vector4d& light : world_lights) {
                    casters[bodies[i].mesh].cast(inverse * light, capped);
                }
            }
        });
    }
}

} // namespace

void add_ogre_benchmarks(const std::vector<std::string>& meshes) {
    for (const bool capped : {false, true}) {
        for (const std::string& mesh : meshes) {
            add(paired_name("silhouette", "ogre", mesh, capped),
                [=](benchmark::State& state) { run_ogre_silhouette(state, mesh, capped); });
        }
        for (const std::string& mesh : standard_set) {
            add(paired_name("deform", "ogre", mesh, capped),
                [=](benchmark::State& state) { run_ogre_deforming(state, mesh, capped); });
        }
        add(capped ? "frame/ogre/moving" : "frame/ogre/moving-sides", [=](benchmark::State& state) {
            run_ogre_crowd(state, capped, false);
        })->UseManualTime();
    }
    add("frame/ogre/distinct", [](benchmark::State& state) { run_ogre_crowd(state, true, true); })
        ->UseManualTime()
        ->Iterations(1);
    for (const std::string& mesh : standard_set) {
        add("build/ogre/" + mesh, [=](benchmark::State& state) { run_ogre_build(state, mesh); });
    }
}

} // namespace bench
