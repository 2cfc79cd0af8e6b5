#include "queries/checks.hpp"

#include "penumbra/disc_integrator.hpp"

namespace shadowvol::detail {

const QueryConfig& checked(const QueryConfig& config) {
    penumbra::check_tolerance("QueryConfig.disc_tolerance", config.disc_tolerance);
    if (!(config.surface_reach >= 0.0 && std::isfinite(config.surface_reach))) {
        reject("QueryConfig.surface_reach is ", config.surface_reach,
               ": give a distance, or 0 for the default");
    }
    return config;
}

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

} // namespace shadowvol::detail
