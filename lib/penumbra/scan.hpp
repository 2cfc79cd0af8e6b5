#pragma once

#include "penumbra/point_grid.hpp"
#include "penumbra/samples.hpp"

namespace shadowvol::detail::penumbra {

/// Shades many points under a directional light with no disc. It sorts them into a grid, and passes
/// each triangle over it once. That needs no tree, and is quicker than a ray for each point while
/// there are not many more triangles than points. The last word is the rays' own triangle test, so
/// the shares are the same either way.
class Scan {
public:
    explicit Scan(InstructionSet set);

    /// Returns false, with any numbers in the shares, if rays would be quicker.
    [[nodiscard]] bool shade(const Casters& casters, const Samples& samples, Team& team);

private:
    struct Job {
        const Caster* caster;
        TriangleRun run;
    };

    Eigen::AlignedBox3f place_points(const Casters& casters, const Samples& samples, Team& team);
    bool plan(const Casters& casters, const Eigen::AlignedBox3f& box);
    PointGrid sort_points(std::span<const float> shares, const Eigen::AlignedBox3f& box);
    [[nodiscard]] std::size_t pass(const Job& job, const PointGrid& grid, std::span<float> shares,
                                   std::size_t most_work) const;
    void judge(const Job& job, std::span<const GridPair> pairs, std::span<float> shares) const;

    const GridKernels* kernels_;
    const RayKernels* ray_kernels_;
    std::vector<Sample> samples_;
    std::vector<Eigen::Vector3f> positions_; ///< Of the samples.
    std::vector<Job> jobs_;
    std::vector<std::int32_t> starts_;
    std::vector<float> sorted_;
    std::vector<std::uint32_t> numbers_; ///< The caller's, for each place in the grid.
};

} // namespace shadowvol::detail::penumbra
