#pragma once

#include "common/image.hpp"
#include "support/scene.hpp"

#include <iosfwd>
#include <memory>

namespace test {

struct Score {
    /// Counting stops here: it is slow, and the image has long failed.
    static constexpr std::size_t most_firm = 100;

    std::size_t judged = 0;
    std::size_t shadowed = 0; ///< Judged pixels that face the light and are blocked.
    std::size_t lit = 0;
    std::size_t wrong = 0;
    std::size_t firm = 0; ///< Wrong, with one verdict all over the quarter pixel around the centre.

    /// At most 1 firm pixel in 100,000 judged, and at most 0.05% wrong in all.
    [[nodiscard]] bool passes() const {
        return firm * 100'000 <= judged && wrong * 2'000 <= judged;
    }
};

std::ostream& operator<<(std::ostream& out, const Score& score);

/// Judges stencil images against rays cast by Embree. It calls nothing in the library.
class Referee {
public:
    static constexpr double usual_cosine = 0.05;

    /// `sample` is where in each pixel the rays go, from its bottom left corner. Surfaces whose
    /// cosine to the light is within `least_cosine` of zero are not judged.
    Referee(const Scene& scene, const sv::Light& light, const Eigen::Vector2d& sample = {0.5, 0.5},
            double least_cosine = usual_cosine);
    Referee(const Referee&) = delete;
    Referee& operator=(const Referee&) = delete;
    ~Referee();

    /// `stencil` is zero where lit.
    [[nodiscard]] Score judge(const demo::Image& stencil) const;
    /// Each pixel's distance along the view's axis, bottom row first. Infinity means no surface.
    [[nodiscard]] const std::vector<float>& depth() const { return depth_; }

private:
    class Tracer;
    enum class Verdict : std::uint8_t { unjudged, lit, turned_away, blocked };

    std::unique_ptr<Tracer> tracer_;
    std::vector<Verdict> verdicts_;
    std::vector<float> depth_;
    Eigen::Vector2d sample_;
    int width_;
};

} // namespace test
