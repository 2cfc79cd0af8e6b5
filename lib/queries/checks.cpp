#include "queries/checks.hpp"

#include "jobs/team.hpp"
#include "penumbra/disc_integrator.hpp"

namespace shadowvol::detail {
namespace {

/// Whether is_good(first number, count of vectors) holds for every run of them.
template <class IsGood>
bool are_all_good(const char* field, VectorSpan vectors, Team* team, const IsGood& is_good) {
    constexpr std::size_t per_job = 8192;
    if (vectors.data() == nullptr && vectors.size() > 0) {
        reject(field, " is null, with a size of ", vectors.size(), ": give its address");
    }
    std::atomic<bool> good = true;
    run_on(team, divide_up(vectors.size(), per_job), [&](std::size_t job) {
        const std::size_t first = job * per_job;
        if (!is_good(vectors.data() + 3 * first, std::min(per_job, vectors.size() - first))) {
            good = false;
        }
    });
    return good;
}

} // namespace

QueryConfig checked(const QueryConfig& config) {
    penumbra::check_tolerance("QueryConfig.disc_tolerance", config.disc_tolerance);
    if (!(config.surface_reach >= 0.0 && std::isfinite(config.surface_reach))) {
        reject("QueryConfig.surface_reach is ", config.surface_reach,
               ": give a distance, or 0 for the default");
    }
    return config;
}

void check_vectors(const char* field, VectorSpan vectors, Team* team) {
    const bool finite =
        are_all_good(field, vectors, team, [](const double* xyz, std::size_t count) {
            // Zero times a finite number is zero, and this sum runs in SIMD.
            return (Eigen::ArrayXd::Map(xyz, static_cast<Eigen::Index>(3 * count)) * 0.0).sum() ==
                   0.0;
        });
    for (std::size_t i = 0; i < 3 * vectors.size() && !finite; ++i) {
        if (!std::isfinite(vectors.data()[i])) {
            reject(field, "[", i / 3, "] has ", vectors.data()[i], " in ", "xyz"[i % 3],
                   ": give finite numbers");
        }
    }
}

void check_lengths(const char* field, VectorSpan vectors, double least, double most, Team* team) {
    const auto is_good = [=](const double* xyz, std::size_t count) {
        double bad = 0.0;
        for (const double* end = xyz + 3 * count; xyz != end; xyz += 3) {
            const double square = xyz[0] * xyz[0] + xyz[1] * xyz[1] + xyz[2] * xyz[2];
            bad = square >= least * least && square <= most * most ? bad : 1.0;
        }
        return bad == 0.0;
    };
    if (are_all_good(field, vectors, team, is_good)) {
        return;
    }
    check_vectors(field, vectors);
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        if (const double* xyz = vectors.data() + 3 * i; !is_good(xyz, 1)) {
            reject(field, "[", i, "] has a length of ", std::hypot(xyz[0], xyz[1], xyz[2]),
                   ": give one from ", least, " to ", most);
        }
    }
}

} // namespace shadowvol::detail
