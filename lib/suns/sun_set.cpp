#include "suns/sun_set.hpp"

#include "queries/checks.hpp"
#include "scene/validate.hpp"
#include "support/cancel.hpp"

#include <numeric>

namespace shadowvol::detail::suns {
namespace {

/// Suns are numbered in 32 bits.
constexpr std::size_t most_suns = 1'000'000'000;
/// Times any area and any coordinate, a sum of such weights still fits a double.
constexpr double most_weight = 1e100;

} // namespace

void check_not_zero(const char* field, VectorSpan vectors, const char* remedy) {
    check_vectors(field, vectors);
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        if (Eigen::Vector3d(vectors.data() + 3 * i).isZero(0.0)) {
            reject(field, "[", i, "] is (0, 0, 0): ", remedy);
        }
    }
}

SunSet::SunSet(const Frame& frame, const Suns& suns) : frame_(&frame), suns_(suns) {
    static_cast<void>(frame.key()); // Which rejects a null frame.
    check_directions();
    check_weights();
    check_transforms();
}

void SunSet::check_directions() const {
    if (size() > most_suns) {
        fail(ErrorCode::limit_exceeded, "Suns.directions holds ", size(), ", over the limit of ",
             most_suns, ": give them in several calls");
    }
    check_not_zero("Suns.directions", suns_.directions,
                   "give the direction toward that sun, or leave it out");
    if (!(suns_.angular_radius >= 0.0 && suns_.angular_radius < std::numbers::pi / 2)) {
        reject("Suns.angular_radius is ", suns_.angular_radius,
               ": give radians from 0 to below pi / 2");
    }
}

void SunSet::check_weights() const {
    if (!suns_.weights.empty() && suns_.weights.size() != size()) {
        reject("Suns.weights holds ", suns_.weights.size(), " numbers: give one for each of the ",
               size(), " directions, or none");
    }
    for (std::size_t i = 0; i < suns_.weights.size(); ++i) {
        if (!(suns_.weights[i] >= 0.0 && suns_.weights[i] <= most_weight)) {
            reject("Suns.weights[", i, "] is ", suns_.weights[i], ": give a number from 0 to ",
                   most_weight, ", and 0 for a sun that does not count");
        }
    }
}

void SunSet::check_transforms() const {
    const std::size_t moved = suns_.moved.size();
    const bool shared = !suns_.motions.empty();
    if (shared && !suns_.poses.empty()) {
        reject("Suns has both poses and motions: give only one of them");
    }
    if (shared && moved == 0) {
        reject("Suns.moved is empty: name the occluders that the motions are for");
    }
    if (shared && suns_.motions.size() != size()) {
        reject("Suns.motions holds ", suns_.motions.size(), ": give one for each of the ", size(),
               " directions");
    }
    if (!shared && suns_.poses.size() != size() * moved) {
        reject("Suns.poses holds ", suns_.poses.size(), ": give one for each of the ", size(),
               " directions and each of the ", moved, " occluders in Suns.moved");
    }
    for (const OccluderId id : suns_.moved) {
        static_cast<void>(frame_->occluder(id));
    }
    const std::span<const Pose> all = shared ? suns_.motions : suns_.poses;
    for (std::size_t i = 0; i < all.size(); ++i) {
        check_cancelled_at(i);
        try {
            validate(shared ? "the motion" : "the pose", all[i]);
        } catch (const Error& error) {
            fail(error.code(), "for sun ", shared ? i : i / moved, ", at index ", i, " of Suns.",
                 shared ? "motions, " : "poses, ", error.what());
        }
    }
}

Eigen::Vector3d SunSet::direction(std::size_t sun) const {
    const Eigen::Vector3d given(suns_.directions.data() + 3 * sun);
    return (given / given.cwiseAbs().maxCoeff()).normalized();
}

std::vector<std::uint32_t> SunSet::all() const {
    std::vector<std::uint32_t> numbers(size());
    std::iota(numbers.begin(), numbers.end(), 0U);
    return numbers;
}

std::vector<std::uint32_t> SunSet::weighted() const {
    std::vector<std::uint32_t> numbers = all();
    std::erase_if(numbers, [&](std::uint32_t sun) { return weight(sun) == 0.0; });
    return numbers;
}

std::span<const Pose> SunSet::transforms(std::size_t sun) const {
    return suns_.motions.empty() ? suns_.poses.subspan(sun * suns_.moved.size(), suns_.moved.size())
                                 : suns_.motions.subspan(sun, 1);
}

Light SunSet::light_toward(const Eigen::Vector3d& direction) const {
    Light light = Light::directional(direction);
    light.angular_radius = suns_.angular_radius;
    light.layers = suns_.layers;
    return validated(light);
}

double SunSet::weight_of(Members members) const {
    return std::accumulate(members.begin(), members.end(), 0.0,
                           [&](double sum, std::uint32_t sun) { return sum + weight(sun); });
}

MergedSun SunSet::merge(Members members) const {
    const double total = weight_of(members);
    if (members.size() == 1) {
        const Eigen::Vector3d given(suns_.directions.data() + std::size_t{3} * members[0]);
        return {light_toward(given), total, total};
    }
    Eigen::Vector3d mean = Eigen::Vector3d::Zero();
    for (const std::uint32_t sun : members) {
        mean += weight(sun) / total * direction(sun);
    }
    return {light_toward(mean), total, total * mean.norm()};
}

void SunSet::merge_transforms(Members members, std::vector<Pose>& means) const {
    const std::span<const Pose> first = transforms(members[0]);
    const double total = weight_of(members);
    means.assign(first.begin(), first.end());
    for (const std::uint32_t sun : members.subspan(1)) {
        const std::span<const Pose> own = transforms(sun);
        const double share = weight(sun) / total;
        for (std::size_t i = 0; i < own.size(); ++i) {
            // By differences, so that what does not move keeps its bits.
            means[i].matrix() += share * (own[i].matrix() - first[i].matrix());
        }
    }
}

} // namespace shadowvol::detail::suns
