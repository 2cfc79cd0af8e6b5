#include "penumbra/scan.hpp"
#include "penumbra/shader.hpp"
#include "support/fail.hpp"

#include <shadowvol/point_query.hpp>

namespace shadowvol {
namespace detail::penumbra {
namespace {

/// Points are sorted this many at a time, which bounds the memory that a call takes.
constexpr std::size_t points_per_round = std::size_t{1} << 18U;
constexpr std::size_t points_per_job = 128;

void check_vectors(const char* field, VectorSpan vectors) {
    if (vectors.data() == nullptr && vectors.size() > 0) {
        reject(field, " is null, with a size of ", vectors.size(), ": give its address");
    }
    // Zero times a finite number is zero, and this sum runs in SIMD.
    const auto size = static_cast<Eigen::Index>(3 * vectors.size());
    if ((Eigen::ArrayXd::Map(vectors.data(), size) * 0.0).sum() == 0.0) {
        return;
    }
    for (std::size_t i = 0; i < 3 * vectors.size(); ++i) {
        if (!std::isfinite(vectors.data()[i])) {
            reject(field, "[", i / 3, "] has ", vectors.data()[i], " in ", "xyz"[i % 3],
                   ": give finite numbers");
        }
    }
}

template <class State>
State& state_of(const std::unique_ptr<State>& state) {
    if (!state) {
        reject("this PointQuery was moved from: assign another to it first");
    }
    return *state;
}

} // namespace
} // namespace detail::penumbra

struct PointQuery::State {
    struct Prepared {
        std::uint64_t frame_key = 0;
        detail::penumbra::Casters casters;
    };

    explicit State(const QueryConfig& config)
        : team("QueryConfig.max_threads", config.max_threads, config.executor),
          shaders(team.size(), {config.instruction_set, config.disc_tolerance}),
          builder(config.instruction_set, &team), scan(config.instruction_set) {}

    const detail::penumbra::Casters& prepare(const Frame& frame, LightId id) {
        const FrameLight& light = frame.light(id);
        const auto index = static_cast<std::size_t>(&light - frame.lights().data());
        lights.resize(frame.lights().size());
        if (!lights[index]) {
            lights[index] = std::make_unique<Prepared>();
        }
        // Until the end, so that a failure leaves nothing half set up in use.
        const bool same_frame = std::exchange(frame_key, 0) == frame.key();
        if (!same_frame) {
            trees.begin(frame);
            for (const std::unique_ptr<Prepared>& other : lights) {
                if (other) {
                    other->frame_key = 0;
                }
            }
        }
        Prepared& prepared = *lights[index];
        if (prepared.frame_key != frame.key()) {
            prepared.casters.set(frame, light, all_layers, trees);
            trees_ready = false;
            prepared.frame_key = frame.key();
        }
        frame_key = frame.key();
        return prepared.casters;
    }

    /// Only rays need them.
    void prepare_trees() {
        if (!trees_ready) {
            const std::uint64_t key = std::exchange(frame_key, 0);
            trees.prepare(team);
            frame_key = key;
            trees_ready = true;
        }
    }

    /// Neighbours along the light meet the same boxes and triangles, which are then in cache.
    void sort(const detail::penumbra::Casters& casters, const detail::penumbra::Samples& samples) {
        detail::resize_spare(positions, samples.shares.size());
        Eigen::AlignedBox3f box;
        for (std::size_t i = 0; i < positions.size(); ++i) {
            positions[i] = casters.from_world(samples.point(i)).cast<float>();
            box.extend(positions[i]);
        }
        order.sort(positions.size(), box, 1.0F,
                   [&](std::size_t i) { return detail::penumbra::padded(positions[i]); });
    }

    void shade(const detail::penumbra::Casters& casters, const detail::penumbra::Samples& samples) {
        using detail::penumbra::points_per_job;
        if (scan.shade(casters, samples, team)) {
            return;
        }
        prepare_trees();
        sort(casters, samples);
        const std::size_t count = samples.shares.size();
        if (count > points_per_job) {
            casters.outline_largest(builder);
        }
        team.run(detail::divide_up(count, points_per_job),
                 [&](std::size_t job, std::size_t worker) {
                     const std::size_t first = job * points_per_job;
                     const std::size_t size = std::min(count - first, points_per_job);
                     // Fetched in a loop of their own, so that the cache misses overlap.
                     std::array<detail::penumbra::Sample, points_per_job> fetched;
                     for (std::size_t k = 0; k < size; ++k) {
                         const std::size_t i = order[first + k];
                         fetched[k] = {casters, samples.point(i), samples.normal(i)};
                     }
                     for (std::size_t k = 0; k < size; ++k) {
                         samples.shares[order[first + k]] =
                             shaders[worker].share(casters, fetched[k].point, fetched[k].surface);
                     }
                 });
    }

    detail::Team team;
    std::vector<detail::penumbra::Shader> shaders; ///< One for each worker.
    detail::penumbra::OutlineBuilder builder;
    detail::penumbra::Scan scan;
    std::uint64_t frame_key = 0;
    detail::FrameTrees trees;
    bool trees_ready = false;
    std::vector<std::unique_ptr<Prepared>> lights; ///< In the order of the frame's.
    std::vector<Eigen::Vector3f> positions;
    detail::penumbra::ZOrder order;
};

PointQuery::PointQuery(const QueryConfig& config) {
    detail::penumbra::check_tolerance("QueryConfig.disc_tolerance", config.disc_tolerance);
    state_ =
        detail::allocating("making a point query", [&] { return std::make_unique<State>(config); });
}

PointQuery::PointQuery(PointQuery&& other) noexcept = default;
PointQuery& PointQuery::operator=(PointQuery&& other) noexcept = default;
PointQuery::~PointQuery() = default;

void PointQuery::shares(const Frame& frame, LightId light, VectorSpan points,
                        std::span<float> shares, VectorSpan normals) {
    namespace own = detail::penumbra;
    if (shares.size() != points.size()) {
        detail::reject("shares holds ", shares.size(), " numbers: give one for each of the ",
                       points.size(), " points");
    }
    if (normals.size() != 0 && normals.size() != points.size()) {
        detail::reject("normals holds ", normals.size(), " vectors: give one for each of the ",
                       points.size(), " points, or none");
    }
    const detail::DefaultFloatMode float_mode;
    own::check_vectors("points", points);
    own::check_vectors("normals", normals);
    detail::allocating("finding the shares of points", [&] {
        State& state = own::state_of(state_);
        const own::Casters& casters = state.prepare(frame, light);
        for (std::size_t first = 0; first < points.size(); first += own::points_per_round) {
            const std::size_t count = std::min(own::points_per_round, points.size() - first);
            state.shade(casters, {points.data() + 3 * first,
                                  normals.size() == 0 ? nullptr : normals.data() + 3 * first,
                                  shares.subspan(first, count)});
        }
    });
}

float PointQuery::share(const Frame& frame, LightId light, const Vector3d& point,
                        const Vector3d& normal) {
    detail::require_finite("point", point);
    detail::require_finite("normal", normal);
    const detail::DefaultFloatMode float_mode;
    return detail::allocating("finding the share of a point", [&] {
        State& state = detail::penumbra::state_of(state_);
        const detail::penumbra::Casters& casters = state.prepare(frame, light);
        state.prepare_trees();
        const detail::penumbra::Sample sample(casters, point, normal);
        return state.shaders.front().share(casters, sample.point, sample.surface);
    });
}

} // namespace shadowvol
