#include "support/helpers.hpp"

#include <condition_variable>
#include <mutex>
#include <numeric>
#include <thread>

namespace test {
namespace {

class ThreadExecutor final : public sv::Executor {
public:
    explicit ThreadExecutor(int threads) {
        tasks_.reserve(1024); // So that tests which count allocations see none here.
        for (int i = 0; i < threads; ++i) {
            threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
        }
    }

    [[nodiscard]] int concurrency() const override { return static_cast<int>(threads_.size()); }

    void spawn(sv::Task task) override {
        const std::lock_guard lock(mutex_);
        tasks_.push_back(task);
        ready_.notify_one();
    }

private:
    void serve(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (ready_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
            const sv::Task task = tasks_.back();
            tasks_.pop_back();
            lock.unlock();
            task();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any ready_;
    std::vector<sv::Task> tasks_;
    std::vector<std::jthread> threads_;
};

} // namespace

::testing::AssertionResult throws(sv::ErrorCode code, std::initializer_list<const char*> words,
                                  const std::function<void()>& action) {
    try {
        action();
    } catch (const sv::Error& error) {
        const std::string message = error.what();
        const bool named = std::all_of(words.begin(), words.end(), [&](const char* word) {
            return message.find(word) != std::string::npos;
        });
        return ::testing::AssertionResult(error.code() == code && named)
               << "code " << static_cast<int>(error.code()) << ": " << message;
    }
    return ::testing::AssertionFailure() << "nothing was thrown";
}

std::vector<sv::InstructionSet> instruction_sets() {
    std::vector sets{sv::InstructionSet::baseline, sv::InstructionSet::avx2,
                     sv::InstructionSet::avx512};
    std::erase_if(sets, [](sv::InstructionSet set) { return !sv::is_supported(set); });
    return sets;
}

std::shared_ptr<sv::Executor> thread_executor(int threads) {
    return std::make_shared<ThreadExecutor>(threads);
}

sv::Frame next_frame(sv::Service& service) {
    service.wait(service.submit());
    return service.frames().try_acquire();
}

std::uint64_t hash_of(const sv::Frame& frame) {
    std::uint64_t hash = 0;
    const auto mix = [&](std::uint64_t value) {
        hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29U;
    };
    const auto mix_span = [&](auto values) {
        const auto bytes = std::as_bytes(values);
        mix(std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    };
    for (const sv::FrameVolume& volume : frame.volumes()) {
        mix(volume.occluder.slot);
        mix(volume.light.slot);
        mix(volume.doubled_sides);
        mix(volume.two_sided_triangles);
        mix_span(std::span(&volume.local_light, 1));
        mix_span(volume.edges);
        mix_span(volume.facing);
        mix_span(volume.sides);
        mix_span(volume.cap);
        mix_span(volume.boot);
    }
    for (const sv::FrameView& view : frame.views()) {
        for (const sv::FrameLight& light : frame.lights()) {
            for (const sv::VolumeDraw& draw : frame.draw_list(view.id, light.id).draws) {
                mix(8U * draw.volume + (draw.z_fail ? 4U : 0U) + (draw.cap ? 2U : 0U) +
                    (draw.boot ? 1U : 0U));
            }
        }
    }
    return hash;
}

sv::View camera(const sv::Vector3d& eye, const sv::Vector3d& target) {
    return {.pose = sv::look_at(eye, target),
            .projection = sv::perspective({.aspect = 4.0 / 3.0, .z_near = 0.5, .z_far = 100.0})};
}

// The standard distributions differ between libraries, so a seed would not name one case.
double Random::real(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_()), -32);
}

std::size_t Random::below(std::size_t count) {
    return engine_() % count;
}

sv::Vector3d Random::vector(double reach) {
    return sv::Vector3d{real(-reach, reach), real(-reach, reach), real(-reach, reach)};
}

sv::Pose Random::pose(double reach) {
    const sv::Vector3d scale{real(0.4, 1.2) * (chance(0.5) ? -1 : 1), real(0.4, 1.2),
                             real(0.4, 1.2)};
    const sv::Vector3d position = vector(reach);
    sv::Pose result = demo::place(position, scale, vector(3));
    result.linear().col(0) += real(-0.4, 0.4) * result.linear().col(1);
    return result;
}

sv::Vector4d Random::light() {
    sv::Vector3d xyz = vector(chance(0.5) ? 2.4 : 8.0);
    if (chance(0.4)) {
        xyz = xyz.array().round();
    }
    return {xyz.x(), xyz.y(), xyz.z(), chance(0.3) && !xyz.isZero() ? 0.0 : 1.0};
}

demo::Mesh Random::soup(std::size_t triangles) {
    demo::Mesh mesh;
    const std::size_t points = 4 + below(4 + triangles / 4);
    for (std::size_t i = 0; i < points; ++i) {
        mesh.points.emplace_back(vector(1.5).array().round());
    }
    for (std::size_t i = 0; i < 3 * triangles; ++i) {
        mesh.indices.push_back(static_cast<std::uint32_t>(below(points)));
    }
    return mesh;
}

demo::Mesh Random::dirty_mesh() {
    const int detail = 3 + static_cast<int>(below(14));
    demo::Mesh mesh;
    switch (below(5)) {
    case 0: mesh = demo::cube(); break;
    case 1: mesh = demo::sphere(detail); break;
    case 2: mesh = demo::torus(2 * detail, detail); break;
    case 3: mesh = demo::cup(detail); break;
    default: mesh = soup(1 + below(60));
    }
    if (chance(0.3)) {
        mesh.append(demo::cube(), demo::place(vector(2).array().round()));
    }
    mesh = thinned(mesh, chance(0.4) ? 0.1 : 0.0);
    mesh = flipped(mesh, chance(0.5) ? 0.3 : 0.0);
    return chance(0.15) ? back_to_back(mesh) : mesh;
}

demo::Mesh Random::flipped(demo::Mesh mesh, double fraction) {
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        if (chance(fraction)) {
            std::swap(mesh.indices[i], mesh.indices[i + 1]);
        }
    }
    return mesh;
}

demo::Mesh Random::thinned(const demo::Mesh& mesh, double fraction) {
    demo::Mesh result{mesh.points, {}};
    for (auto first = mesh.indices.begin(); first != mesh.indices.end(); first += 3) {
        if (!chance(fraction)) {
            result.indices.insert(result.indices.end(), first, first + 3);
        }
    }
    return result;
}

demo::Mesh Random::shuffled(const demo::Mesh& mesh) {
    std::vector<std::size_t> order(mesh.triangles());
    std::iota(order.begin(), order.end(), 0U);
    demo::Mesh result{mesh.points, {}};
    for (std::size_t i = 0; i < order.size(); ++i) {
        std::swap(order[i], order[i + below(order.size() - i)]);
        const std::size_t start = below(3);
        for (std::size_t corner = 0; corner < 3; ++corner) {
            result.indices.push_back(mesh.indices[3 * order[i] + (start + corner) % 3]);
        }
    }
    return result;
}

demo::Mesh unindexed(const demo::Mesh& mesh) {
    demo::Mesh result;
    for (const std::uint32_t index : mesh.indices) {
        result.indices.push_back(static_cast<std::uint32_t>(result.points.size()));
        result.points.push_back(mesh.points[index]);
    }
    return result;
}

demo::Mesh back_to_back(demo::Mesh mesh) {
    const std::vector<std::uint32_t> reversed(mesh.indices.rbegin(), mesh.indices.rend());
    mesh.indices.insert(mesh.indices.end(), reversed.begin(), reversed.end());
    return mesh;
}

} // namespace test
