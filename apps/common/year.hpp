#pragma once

// A plain year of sun, shared by the tests and the benchmarks. +Y is up, +X east and +Z south.

#include "common/shapes.hpp"

#include <numbers>

namespace demo {

struct Year {
    /// The suns that are up, at 45 degrees north.
    explicit Year(int steps_a_day = 24) {
        constexpr double turn = 2 * std::numbers::pi;
        for (int step = 0; step < 365 * steps_a_day; ++step) {
            const double day = (step + 0.5) / steps_a_day;
            const double season = turn * (day - 81) / 365;
            const double declination = 0.409 * std::sin(season);
            const double equation_of_time = 0.0431 * std::sin(2 * season) -
                                            0.0329 * std::cos(season) - 0.0065 * std::sin(season);
            const double hour = turn * (day - 0.5) + equation_of_time;
            const double noonward = std::cos(declination) * std::cos(hour);
            const sv::Vector3d toward(-std::cos(declination) * std::sin(hour),
                                      std::sqrt(0.5) * (noonward + std::sin(declination)),
                                      std::sqrt(0.5) * (noonward - std::sin(declination)));
            if (toward.y() > 0) {
                // The air dims a low sun, and clouds come and go.
                const double clear = std::pow(0.7, std::pow(toward.y() + 0.025, -0.678));
                directions.push_back(toward);
                weights.push_back(clear * (0.55 + 0.45 * std::sin(1e3 * day * day)));
            }
        }
    }

    /// For each sun, the turn about Z of a level sheet that tracks it. It stops at 55 degrees, and
    /// backs off at dawn and dusk to stay clear of rows that cover `cover` of the ground, or 0.
    [[nodiscard]] std::vector<sv::Pose> tracking(double cover) const {
        std::vector<sv::Pose> motions;
        for (const sv::Vector3d& toward : directions) {
            const double facing = std::atan2(-toward.x(), toward.y());
            const double back = std::acos(std::min(std::cos(facing) / cover, 1.0));
            const double angle = std::clamp(facing - std::copysign(back, facing), -0.96, 0.96);
            motions.emplace_back(Eigen::AngleAxisd(angle, Eigen::Vector3d::UnitZ()));
        }
        return motions;
    }

    std::vector<sv::Vector3d> directions;
    std::vector<double> weights;
};

} // namespace demo
