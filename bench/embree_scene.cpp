#include "embree_scene.hpp"

namespace bench {
namespace {

RTCDevice new_device(int threads, sv::InstructionSet set) {
    const std::array limits{"", ",max_isa=sse2", ",max_isa=avx2", ""};
    // By default Embree avoids 512-bit instructions, which it would be unfair to withhold.
    const std::string config = "frequency_level=simd512,threads=" + std::to_string(threads) +
                               limits.at(static_cast<std::size_t>(set));
    return rtcNewDevice(config.c_str());
}

} // namespace

EmbreeScene::EmbreeScene(const Scene& scene, int threads, sv::InstructionSet set, bool deforming)
    : device_(new_device(threads, set)), top_(rtcNewScene(device_)),
      normal_matrices_(scene.instances.size(), Eigen::Matrix3f::Identity()) {
    const bool alone = scene.instances.size() == 1;
    const Eigen::Affine3f baked(alone ? scene.poses(0)[0].cast<float>()
                                      : sv::Pose::Identity().cast<float>());
    for (const Subject* mesh : scene.meshes) {
        RTCGeometry geometry = rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_TRIANGLE);
        auto* points = static_cast<sv::Vector3f*>(rtcSetNewGeometryBuffer(
            geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, mesh->points.size()));
        std::transform(mesh->points.begin(), mesh->points.end(), points,
                       [&](const sv::Vector3f& point) -> sv::Vector3f { return baked * point; });
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                   mesh->indices.data(), 0, 12, mesh->triangles());
        rtcSetGeometryBuildQuality(geometry,
                                   deforming ? RTC_BUILD_QUALITY_REFIT : RTC_BUILD_QUALITY_HIGH);
        rtcCommitGeometry(geometry);
        RTCScene tree = meshes_.emplace_back(rtcNewScene(device_));
        rtcSetSceneFlags(tree, deforming ? RTC_SCENE_FLAG_DYNAMIC : RTC_SCENE_FLAG_NONE);
        rtcSetSceneBuildQuality(tree, deforming ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_HIGH);
        rtcAttachGeometry(tree, geometry);
        rtcReleaseGeometry(geometry);
        rtcCommitScene(tree);
    }
    for (std::size_t i = 0; !alone && i < scene.instances.size(); ++i) {
        RTCGeometry instance =
            instances_.emplace_back(rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_INSTANCE));
        rtcSetGeometryInstancedScene(instance, meshes_[scene.instances[i].mesh]);
        rtcAttachGeometry(top_, instance);
        rtcReleaseGeometry(instance);
    }
    set_poses(scene.poses(0));
}

EmbreeScene::~EmbreeScene() {
    rtcReleaseScene(top_);
    std::for_each(meshes_.begin(), meshes_.end(), rtcReleaseScene);
    rtcReleaseDevice(device_);
}

void EmbreeScene::deform(std::size_t mesh, std::span<const sv::Vector3f> points) {
    RTCGeometry geometry = rtcGetGeometry(meshes_[mesh], 0);
    std::copy(
        points.begin(), points.end(),
        static_cast<sv::Vector3f*>(rtcGetGeometryBufferData(geometry, RTC_BUFFER_TYPE_VERTEX, 0)));
    rtcUpdateGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0);
    rtcCommitGeometry(geometry);
    rtcCommitScene(meshes_[mesh]);
}

void EmbreeScene::set_poses(std::span<const sv::Pose> poses) {
    for (std::size_t i = 0; i < instances_.size(); ++i) {
        const Eigen::Matrix4f matrix = poses[i].matrix().cast<float>();
        rtcSetGeometryTransform(instances_[i], 0, RTC_FORMAT_FLOAT4X4_COLUMN_MAJOR, matrix.data());
        rtcCommitGeometry(instances_[i]);
        normal_matrices_[i] = matrix.topLeftCorner<3, 3>().inverse().transpose();
    }
    rtcCommitScene(top_);
}

} // namespace bench
