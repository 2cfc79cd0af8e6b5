#include "sensor/embree_camera.hpp"

#include <tbb/blocked_range2d.h>
#include <tbb/parallel_for.h>

namespace bench::sensing {

/// Four columns of pixels, and their rays. The image's size is a multiple of four.
template <int size>
struct EmbreeCamera::Packet {
    using Lanes = Eigen::Array<float, size, 1>;

    Packet(const EmbreeCamera& camera, int left, int bottom) {
        Lanes x;
        Lanes y;
        for (int i = 0; i < size; ++i) {
            const int column = left + i % 4;
            const int row = bottom + i / 4;
            pixel[i] = row * camera.width_ + column;
            x[i] = static_cast<float>(column);
            y[i] = static_cast<float>(row);
        }
        for (int axis = 0; axis < 3; ++axis) {
            const Eigen::RowVector3f row = camera.ray_from_pixel_.row(axis);
            ray[axis] = x * row[0] + y * row[1] + row[2];
        }
    }

    template <class Rays>
    static void aim(Rays& rays, const std::array<Lanes, 3>& from, const std::array<Lanes, 3>& along,
                    float length) {
        const std::array origins{rays.org_x, rays.org_y, rays.org_z};
        const std::array directions{rays.dir_x, rays.dir_y, rays.dir_z};
        for (int axis = 0; axis < 3; ++axis) {
            Lanes::Map(origins[axis]) = from[axis];
            Lanes::Map(directions[axis]) = along[axis];
        }
        Lanes::Map(rays.tfar).fill(length);
        std::fill_n(rays.mask, size, ~0U);
    }

    std::array<int, size> pixel;
    std::array<Lanes, 3> ray;
};

EmbreeCamera::EmbreeCamera(const EmbreeScene& scene, const sv::View& view, int width, int height,
                           int threads)
    : depth(static_cast<std::size_t>(width) * height), normals(depth.size()),
      occluders(depth.size()), triangles(depth.size()), mask(depth.size()), scene_(&scene),
      arena_(threads), width_(width), height_(height), eye_(view.pose.translation().cast<float>()) {
    const double x = 1.0 / (width * view.projection(0, 0));
    const double y = 1.0 / (height * view.projection(1, 1));
    const Eigen::Matrix3d in_eye_space{
        {2 * x, 0, x * (1 - width)}, {0, 2 * y, y * (1 - height)}, {0, 0, -1}};
    ray_from_pixel_ = (view.pose.linear() * in_eye_space).cast<float>();
}

template <int size, class Visit>
void EmbreeCamera::for_each_packet(const Visit& visit) {
    constexpr int rows = size / 4;
    arena_.execute([&] {
        tbb::parallel_for(
            tbb::blocked_range2d<int>(0, height_ / rows, 32 / rows, 0, width_ / 4, 8),
            [&](const auto& tile) {
                for (int y = tile.rows().begin(); y < tile.rows().end(); ++y) {
                    for (int x = tile.cols().begin(); x < tile.cols().end(); ++x) {
                        visit(Packet<size>(*this, 4 * x, rows * y));
                    }
                }
            },
            tbb::simple_partitioner());
    });
}

template <int size>
void EmbreeCamera::cast_view_rays() {
    using Lanes = typename Packet<size>::Lanes;
    for_each_packet<size>([&](const Packet<size>& packet) {
        alignas(64) std::array<int, size> valid{};
        valid.fill(-1);
        embree::RayHits<size> query{};
        packet.aim(
            query.ray,
            {Lanes::Constant(eye_.x()), Lanes::Constant(eye_.y()), Lanes::Constant(eye_.z())},
            packet.ray, INFINITY);
        std::fill_n(query.hit.geomID, size, RTC_INVALID_GEOMETRY_ID);
        embree::intersect(scene_->get(), query, valid.data(), view_setting_.coherent);
        for (int i = 0; i < size; ++i) {
            const int pixel = packet.pixel[i];
            depth[pixel] = query.ray.tfar[i];
            occluders[pixel] = query.hit.instID[0][i];
            triangles[pixel] = query.hit.primID[i];
            Eigen::Vector3f normal = Eigen::Vector3f::Zero();
            if (query.hit.geomID[i] != RTC_INVALID_GEOMETRY_ID) {
                normal = scene_->normal_matrix(occluders[pixel]) *
                         Eigen::Vector3f(query.hit.Ng_x[i], query.hit.Ng_y[i], query.hit.Ng_z[i]);
                const Eigen::Vector3f ray(packet.ray[0][i], packet.ray[1][i], packet.ray[2][i]);
                normal *= std::copysign(1.0F / normal.norm(), -normal.dot(ray));
            }
            normals[pixel] = normal;
        }
    });
}

template <int size>
void EmbreeCamera::cast_shadow_rays(std::span<const sv::Light> lights) {
    using Lanes = typename Packet<size>::Lanes;
    for_each_packet<size>([&](const Packet<size>& packet) {
        Lanes distance;
        std::array<Lanes, 3> normal;
        for (int i = 0; i < size; ++i) {
            distance[i] = std::min(depth[packet.pixel[i]], 1e9F);
            for (int axis = 0; axis < 3; ++axis) {
                normal[axis][i] = normals[packet.pixel[i]][axis];
            }
        }
        std::array<Lanes, 3> start;
        for (int axis = 0; axis < 3; ++axis) {
            start[axis] = eye_[axis] + distance * (packet.ray[axis] + 2e-6F * normal[axis]);
        }
        std::array<std::uint32_t, size> words{};
        for (std::size_t number = 0; number < lights.size(); ++number) {
            const Eigen::Vector4f light = lights[number].position.cast<float>();
            std::array<Lanes, 3> along;
            Lanes facing = Lanes::Zero();
            for (int axis = 0; axis < 3; ++axis) {
                along[axis] = light[axis] - start[axis] * light.w();
                facing += along[axis] * normal[axis];
            }
            if (facing.maxCoeff() <= 0.0F) {
                continue;
            }
            alignas(64) std::array<int, size> valid{};
            for (int i = 0; i < size; ++i) {
                valid[i] = facing[i] > 0.0F ? -1 : 0;
            }
            embree::Rays<size> rays{};
            packet.aim(rays, start, along, light.w() == 0.0F ? INFINITY : 1.0F);
            embree::occluded(scene_->get(), rays, valid.data(), shadow_setting_.coherent);
            for (int i = 0; i < size; ++i) {
                words[i] |= (rays.tfar[i] < 0.0F ? 0U : 1U << number) &
                            static_cast<std::uint32_t>(valid[i]);
            }
        }
        for (int i = 0; i < size; ++i) {
            mask[packet.pixel[i]] = words[i];
        }
    });
}

void EmbreeCamera::find_surfaces() {
    view_setting_.packet == 8 ? cast_view_rays<8>() : cast_view_rays<16>();
}

void EmbreeCamera::find_shadows(std::span<const sv::Light> lights) {
    shadow_setting_.packet == 8 ? cast_shadow_rays<8>(lights) : cast_shadow_rays<16>(lights);
}

void EmbreeCamera::tune(std::span<const sv::Light> lights) {
    embree::choose(view_setting_, [&] { find_surfaces(); });
    embree::choose(shadow_setting_, [&] { find_shadows(lights); });
}

} // namespace bench::sensing
