#include "points/shader.hpp"
#include "support/fail.hpp"

#include <shadowvol/point_query.hpp>

namespace shadowvol {
namespace detail::points {
namespace {

/// Points are sorted this many at a time, which bounds the memory that a call takes.
constexpr std::size_t points_per_round = std::size_t{1} << 18U;
constexpr std::size_t points_per_job = 128;

Eigen::Vector3d vector_at(VectorSpan vectors, std::size_t i) {
    return Eigen::Vector3d(vectors.data() + 3 * i);
}

void check_vectors(const char* field, VectorSpan vectors) {
    if (vectors.data() == nullptr && vectors.size() > 0) {
        reject(field, " is null, with a size of ", vectors.size(), ": give its address");
    }
    for (std::size_t i = 0; i < 3 * vectors.size(); ++i) {
        if (!std::isfinite(vectors.data()[i])) {
            reject(field, "[", i / 3, "] has ", vectors.data()[i], " in ", "xyz"[i % 3],
                   ": give finite numbers");
        }
    }
}

float share_at(Shader& shader, const Casters& casters, const Eigen::Vector3d& point,
               const Eigen::Vector3d& normal) {
    Surface surface;
    if (const double longest = normal.cwiseAbs().maxCoeff(); longest > 0.0) {
        surface.up = (casters.axes() * (normal / longest).normalized()).cast<float>();
        surface.is_normal = true;
    }
    return shader.share(casters, casters.from_world(point), surface);
}

} // namespace
} // namespace detail::points

struct PointQuery::State {
    struct Prepared {
        std::uint64_t frame_key = 0;
        detail::points::Casters casters;
    };

    explicit State(const QueryConfig& config)
        : team("QueryConfig.max_threads", config.max_threads, config.executor),
          shaders(team.size(), {config.instruction_set, config.disc_tolerance}) {}

    const detail::points::Casters& prepare(const Frame& frame, LightId id) {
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
            trees.prepare(team);
            prepared.frame_key = frame.key();
        }
        frame_key = frame.key();
        return prepared.casters;
    }

    /// Neighbours along the light meet the same boxes and triangles, which are then in cache.
    void sort(const detail::points::Casters& casters, VectorSpan points) {
        detail::resize_spare(positions, points.size());
        Eigen::AlignedBox3f box;
        for (std::size_t i = 0; i < points.size(); ++i) {
            positions[i] = casters.from_world(detail::points::vector_at(points, i)).cast<float>();
            box.extend(positions[i]);
        }
        order.sort(points.size(), box, 1.0F,
                   [&](std::size_t i) { return detail::points::padded(positions[i]); });
    }

    detail::Team team;
    std::vector<detail::points::Shader> shaders; ///< One for each worker.
    std::uint64_t frame_key = 0;
    detail::FrameTrees trees;
    std::vector<std::unique_ptr<Prepared>> lights; ///< In the order of the frame's.
    std::vector<Eigen::Vector3f> positions;
    detail::points::ZOrder order;
};

PointQuery::PointQuery(const QueryConfig& config) {
    detail::points::check_tolerance("QueryConfig.disc_tolerance", config.disc_tolerance);
    state_ =
        detail::allocating("making a point query", [&] { return std::make_unique<State>(config); });
}

PointQuery::PointQuery(PointQuery&& other) noexcept = default;
PointQuery& PointQuery::operator=(PointQuery&& other) noexcept = default;
PointQuery::~PointQuery() = default;

void PointQuery::shares(const Frame& frame, LightId light, VectorSpan points,
                        std::span<float> shares, VectorSpan normals) {
    namespace own = detail::points;
    if (shares.size() != points.size()) {
        detail::reject("shares holds ", shares.size(), " numbers: give one for each of the ",
                       points.size(), " points");
    }
    if (normals.size() != 0 && normals.size() != points.size()) {
        detail::reject("normals holds ", normals.size(), " vectors: give one for each of the ",
                       points.size(), " points, or none");
    }
    own::check_vectors("points", points);
    own::check_vectors("normals", normals);
    const detail::DefaultFloatMode float_mode;
    detail::allocating("finding the shares of points", [&] {
        State& state = *state_;
        const own::Casters& casters = state.prepare(frame, light);
        for (std::size_t first = 0; first < points.size(); first += own::points_per_round) {
            const std::size_t count = std::min(own::points_per_round, points.size() - first);
            state.sort(casters, {points.data() + 3 * first, count});
            const auto job = [&](std::size_t number, std::size_t worker) {
                const std::size_t end = std::min(count, (number + 1) * own::points_per_job);
                for (std::size_t place = number * own::points_per_job; place < end; ++place) {
                    const std::size_t i = first + state.order[place];
                    shares[i] = own::share_at(
                        state.shaders[worker], casters, own::vector_at(points, i),
                        normals.size() == 0 ? Eigen::Vector3d::Zero() : own::vector_at(normals, i));
                }
            };
            state.team.run(detail::divide_up(count, own::points_per_job), job);
        }
    });
}

float PointQuery::share(const Frame& frame, LightId light, const Vector3d& point,
                        const Vector3d& normal) {
    detail::require_finite("point", point);
    detail::require_finite("normal", normal);
    const detail::DefaultFloatMode float_mode;
    return detail::allocating("finding the share of a point", [&] {
        return detail::points::share_at(state_->shaders.front(), state_->prepare(frame, light),
                                        point, normal);
    });
}

} // namespace shadowvol
