#pragma once

#include <shadowvol/sun_query.hpp>

namespace shadowvol::detail::suns {

/// The numbers of the suns that one light stands for. There is at least one.
using Members = std::span<const std::uint32_t>;

/// One light in place of several. It is the sum of their weighted unit directions, which gives an
/// unshaded face the same projected area as they do together.
struct MergedSun {
    Light light;   ///< As frames hold it.
    double weight; ///< The sum of theirs, which multiplies a lit area.
    double beam;   ///< The length of the vector sum, which multiplies a projected area.
};

/// A caller's suns, once they have been checked.
class SunSet {
public:
    /// Throws Error on bad input. The frame and the suns' arrays must outlive it.
    SunSet(const Frame& frame, const Suns& suns);

    [[nodiscard]] const Frame& frame() const { return *frame_; }
    [[nodiscard]] const Suns& given() const { return suns_; }
    [[nodiscard]] std::size_t size() const { return suns_.directions.size(); }
    /// Of unit length.
    [[nodiscard]] Eigen::Vector3d direction(std::size_t sun) const;
    [[nodiscard]] double weight(std::size_t sun) const {
        return suns_.weights.empty() ? 1.0 : suns_.weights[sun];
    }
    /// The numbers of all the suns, or of those whose weight is not zero.
    [[nodiscard]] std::vector<std::uint32_t> all() const;
    [[nodiscard]] std::vector<std::uint32_t> weighted() const;

    /// One sun's poses, or its one motion. It is empty if nothing moves.
    [[nodiscard]] std::span<const Pose> transforms(std::size_t sun) const;

    /// Several members must each have a weight, here and in the next.
    [[nodiscard]] MergedSun merge(Members members) const;
    /// The weighted mean of each of their transforms(), element by element. Faces that stay in one
    /// plane under all of them then stay so under the mean.
    void merge_transforms(Members members, std::vector<Pose>& means) const;

private:
    [[nodiscard]] Light light_toward(const Eigen::Vector3d& direction) const;
    [[nodiscard]] double weight_of(Members members) const;
    void check_directions() const;
    void check_weights() const;
    void check_transforms() const;

    const Frame* frame_;
    Suns suns_;
};

/// Rejects what check_vectors() does, and a vector that is zero. `remedy` ends that message.
void check_not_zero(const char* field, VectorSpan vectors, const char* remedy);

} // namespace shadowvol::detail::suns
