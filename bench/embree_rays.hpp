#pragma once

#include "embree_scene.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace bench {

/// Casts numbered rays with Embree. Those that follow each other share a packet.
class EmbreeRays {
public:
    struct Ray {
        sv::Vector3f origin;
        sv::Vector3f direction;
        float near = 0;
        float far = INFINITY; ///< The ray is not cast if this is negative.
    };

    EmbreeRays(const EmbreeScene& scene, int threads) : scene_(&scene), arena_(threads) {}

    /// Calls take(i, blocked) for each ray that ray_of(i) gives. One that is not cast is blocked.
    template <class RayOf, class Take>
    void find_blocked(std::size_t count, const RayOf& ray_of, const Take& take) {
        for_each_packet(count, [&]<int size>(std::size_t first, int used) {
            std::conditional_t<size == 1, RTCRay, embree::Rays<size>> rays;
            alignas(64) const std::array valid = aim<size>(rays, first, used, ray_of);
            embree::occluded(scene_->get(), rays, valid.data(), setting.coherent);
            for (int i = 0; i < used; ++i) {
                take(first + i, lane(rays.tfar, i) < 0);
            }
        });
    }

    /// Fills in what a RayQuery does, but for the occluder's generation and service.
    template <class RayOf>
    void find_hits(std::span<sv::RayHit> hits, const RayOf& ray_of) {
        for_each_packet(hits.size(), [&]<int size>(std::size_t first, int used) {
            std::conditional_t<size == 1, RTCRayHit, embree::RayHits<size>> query;
            auto& hit = query.hit;
            alignas(64) const std::array valid = aim<size>(query.ray, first, used, ray_of);
            std::fill_n(&lane(hit.geomID, 0), size, RTC_INVALID_GEOMETRY_ID);
            embree::intersect(scene_->get(), query, valid.data(), setting.coherent);
            for (int i = 0; i < used; ++i) {
                if (lane(hit.geomID, i) == RTC_INVALID_GEOMETRY_ID) {
                    hits[first + i] = {};
                    continue;
                }
                const unsigned instance = lane(hit.instID[0], i);
                const sv::Vector3f normal(lane(hit.Ng_x, i), lane(hit.Ng_y, i), lane(hit.Ng_z, i));
                hits[first + i] = {
                    lane(query.ray.tfar, i),
                    {instance},
                    lane(hit.primID, i),
                    {1 - lane(hit.u, i) - lane(hit.v, i), lane(hit.u, i), lane(hit.v, i)},
                    (scene_->normal_matrix(instance) * normal).normalized()};
            }
        });
    }

    embree::Setting setting;

private:
    /// One ray's share of a field, which is an array in a packet.
    template <class Field>
    static std::remove_extent_t<Field>& lane(Field& field, [[maybe_unused]] int i) {
        if constexpr (std::is_array_v<Field>) {
            return field[i];
        } else {
            return field;
        }
    }

    template <int size, class Rays, class RayOf>
    static std::array<int, size> aim(Rays& rays, std::size_t first, int used, const RayOf& ray_of) {
        std::array<int, size> valid{};
        for (int i = 0; i < size; ++i) {
            const Ray ray = ray_of(first + std::min(i, used - 1));
            lane(rays.org_x, i) = ray.origin.x();
            lane(rays.org_y, i) = ray.origin.y();
            lane(rays.org_z, i) = ray.origin.z();
            lane(rays.dir_x, i) = ray.direction.x();
            lane(rays.dir_y, i) = ray.direction.y();
            lane(rays.dir_z, i) = ray.direction.z();
            lane(rays.tnear, i) = ray.near;
            lane(rays.tfar, i) = ray.far;
            lane(rays.time, i) = 0;
            lane(rays.mask, i) = ~0U;
            lane(rays.flags, i) = 0;
            valid[i] = ray.far < 0 ? 0 : -1;
        }
        return valid;
    }

    template <class Visit>
    void for_each_packet(std::size_t count, const Visit& visit) {
        constexpr std::size_t per_job = 256;
        const auto run = [&]<int size>(std::size_t job) __attribute__((flatten)) {
            const std::size_t end = std::min(count, (job + 1) * per_job);
            for (std::size_t first = job * per_job; first < end; first += size) {
                visit.template operator()<size>(
                    first, static_cast<int>(std::min<std::size_t>(size, end - first)));
            }
        };
        arena_.execute([&] {
            tbb::parallel_for(std::size_t{0}, (count + per_job - 1) / per_job,
                              [&](std::size_t job) {
                                  switch (setting.packet) {
                                  case 1: return run.template operator()<1>(job);
                                  case 8: return run.template operator()<8>(job);
                                  default: return run.template operator()<16>(job);
                                  }
                              });
        });
    }

    const EmbreeScene* scene_;
    tbb::task_arena arena_;
};

} // namespace bench
