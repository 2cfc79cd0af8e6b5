// A sum over suns is a quadrature. The suns of each cell are replaced by their mean, which is the
// midpoint rule, and its error is estimated from the same rule on cells twice as wide. Each
// occluder stops at the first level that is good enough, or at last takes every sun.
//
// All of an occluder's cells are refined together. To refine only those that differ would be
// biased: a shaft of light that one cell had caught would be thinned out, while those that other
// cells had missed would stay lost.

#include "suns/area_sums.hpp"

namespace shadowvol::detail::suns {
namespace {

/// The first level's widest cell at a tolerance of 0.001, in radians. The error of the midpoint
/// rule goes as the square of the width.
constexpr double first_width = 0.22;
constexpr double first_width_tolerance = 0.001;
/// However loose the tolerance, a cell is no wider.
constexpr double most_width = 0.7;
/// A level is tried only if it has this many suns to a cell. All the levels together then cost no
/// more than every sun does.
constexpr std::size_t least_merged = 2;

/// Halving the cells leaves a third of the change in a smooth sum. This allows for kinks too.
constexpr double bias_factor = 0.5;
/// Where shadows come and go within a cell, the error's standard deviation is from 0.25 to 0.6 of
/// the root of the summed squares of the groups' changes.
constexpr double scatter_factor = 1.5;
/// Halving the cells leaves this share of an error, at least. Two levels can agree by chance, so an
/// estimate that falls faster is not believed.
constexpr double least_error_left = 0.25;
/// An occluder that gets less than this share of what its area could may owe much of it to shafts
/// that every cell has missed. So it takes every sun.
constexpr double least_exposure = 0.01;

/// The sums whose errors are watched: projected on the front and the back, and lit likewise.
using Watched = Eigen::Array4d;

/// Until the end, a sum's centroids hold moments.
void add_scaled(AreaSums& sums, std::size_t place, const LitArea& area, const LitSides& sides,
                const MergedSun& sun) {
    if (area.lit_area == 0.0) {
        return;
    }
    const double lit = sun.weight * area.lit_area;
    const double projected = sun.beam * area.projected_area;
    LitArea& sum = sums.areas[place];
    sum.lit_area += lit;
    sum.projected_area += projected;
    sum.lit_centroid += lit * area.lit_centroid;
    sum.projected_centroid += projected * area.projected_centroid;
    LitSides& by_side = sums.sides[place];
    by_side.front_lit_area += sun.weight * sides.front_lit_area;
    by_side.back_lit_area += sun.weight * sides.back_lit_area;
    by_side.front_projected_area += sun.beam * sides.front_projected_area;
    by_side.back_projected_area += sun.beam * sides.back_projected_area;
}

/// Adds one sum to another, and clears it.
void move_sum(AreaSums& from, AreaSums& to, std::size_t place) {
    if (from.areas[place].lit_area == 0.0) {
        return;
    }
    const LitArea area = std::exchange(from.areas[place], {});
    const LitSides sides = std::exchange(from.sides[place], {});
    LitArea& sum = to.areas[place];
    sum.lit_area += area.lit_area;
    sum.projected_area += area.projected_area;
    sum.lit_centroid += area.lit_centroid;
    sum.projected_centroid += area.projected_centroid;
    LitSides& by_side = to.sides[place];
    by_side.front_lit_area += sides.front_lit_area;
    by_side.back_lit_area += sides.back_lit_area;
    by_side.front_projected_area += sides.front_projected_area;
    by_side.back_projected_area += sides.back_projected_area;
}

Watched watched(const LitSides& sides) {
    return {sides.front_projected_area, sides.back_projected_area, sides.front_lit_area,
            sides.back_lit_area};
}

class Summation {
public:
    Summation(SunTeam& team, const SunSet& set, const Receivers& receivers, const SumConfig& config,
              Progress& progress)
        : team_(team), set_(set), receivers_(receivers), config_(config), progress_(progress),
          pending_(receivers.all()), partial_(team.slots()) {
        make_room(sums_);
        for (const std::uint32_t receiver : pending_) {
            for (std::size_t i = 0, count = receivers.faces(receiver); i < count; ++i) {
                const WorldTriangle face = receivers.face(receiver, i);
                sums_.areas[face.place].area = face.area();
                sums_.areas[total_place(receiver)].area += face.area();
            }
        }
    }

    AreaSums run() {
        if (config_.tolerance > 0.0 && !pending_.empty()) {
            sum_merged();
        }
        if (!pending_.empty()) {
            const std::vector<std::uint32_t> order = set_.weighted();
            progress_.begin(1.0, order.size());
            sum_over(order);
        }
        for (std::size_t place = 0; place < sums_.areas.size(); ++place) {
            finish(sums_.areas[place], sums_.sides[place]);
        }
        return std::move(sums_);
    }

private:
    using Groups = std::array<Eigen::Array4f, SunCells::groups>;

    [[nodiscard]] std::size_t total_place(std::size_t receiver) const {
        return receivers_.triangles() + receiver;
    }

    void make_room(AreaSums& sums) const {
        sums.areas.resize(receivers_.triangles() + receivers_.size());
        sums.sides.resize(sums.areas.size());
    }

    template <class Visit>
    void for_each_place(std::size_t receiver, const Visit& visit) const {
        for (std::size_t i = receivers_.starts()[receiver]; i < receivers_.starts()[receiver + 1];
             ++i) {
            visit(i);
        }
        visit(total_place(receiver));
    }

    /// Settles the receivers that it can with merged suns, and leaves the others pending.
    void sum_merged() {
        const double width = first_width * std::sqrt(config_.tolerance / first_width_tolerance);
        SunCells tree(set_, std::min(width, most_width));
        const std::vector<Cell> coarsest(tree.cells().begin(), tree.cells().end());
        tree.refine();
        const std::vector<Cell> coarser(tree.cells().begin(), tree.cells().end());
        tree.refine();
        const auto is_worth_it = [&] {
            return least_merged * tree.cells().size() <= tree.order().size();
        };
        if (coarsest.empty() || !is_worth_it()) {
            return;
        }
        for (const std::uint32_t sun : tree.order()) {
            weight_ += set_.weight(sun);
        }
        progress_.begin(0.7, coarsest.size() + coarser.size() + tree.cells().size());
        sum_over(tree.order(), coarsest);
        std::swap(coarse_, fine_);
        sum_over(tree.order(), coarser);
        std::vector<double> last_errors(receivers_.size());
        for (const std::uint32_t receiver : pending_) {
            last_errors[receiver] = error_of(receiver);
        }
        std::vector<std::uint32_t> given_up;
        while (true) {
            std::swap(coarse_, fine_);
            sum_over(tree.order(), tree.cells());
            // At best, the error falls as the square of the number of cells.
            const double growth = static_cast<double>(tree.order().size()) /
                                  static_cast<double>(least_merged * tree.cells().size());
            std::vector<std::uint32_t> unsettled;
            for (const std::uint32_t receiver : pending_) {
                const double before = std::exchange(last_errors[receiver], error_of(receiver));
                const double error = std::max(last_errors[receiver], least_error_left * before);
                if (is_dim(receiver) || !(error <= growth * growth * config_.tolerance)) {
                    given_up.push_back(receiver);
                } else if (error > config_.tolerance) {
                    unsettled.push_back(receiver);
                }
            }
            pending_ = std::move(unsettled);
            if (pending_.empty()) {
                break;
            }
            const std::size_t before = tree.cells().size();
            tree.refine();
            if (!is_worth_it() || tree.cells().size() == before) {
                break;
            }
            progress_.begin(0.4, tree.cells().size());
        }
        pending_.insert(pending_.end(), given_up.begin(), given_up.end());
    }

    /// Replaces the pending receivers' sums. With cells, it notes each group's in `fine_`.
    void sum_over(Members order, std::span<const Cell> cells = {}) {
        fine_.resize(cells.empty() ? 0 : receivers_.size());
        for (const std::uint32_t receiver : pending_) {
            for_each_place(receiver, [&](std::size_t place) {
                sums_.areas[place] = {.area = sums_.areas[place].area};
                sums_.sides[place] = {};
            });
            if (!cells.empty()) {
                fine_[receiver].fill(Eigen::Array4f::Zero());
            }
        }
        const SunPass pass(order, cells);
        const auto commit = [&](std::size_t job, std::size_t slot) {
            AreaSums& partial = partial_[slot];
            for (const std::uint32_t receiver : pending_) {
                if (!cells.empty()) {
                    fine_[receiver][cells[pass.start(job)].group] +=
                        (watched(partial.sides[total_place(receiver)]) / weight_).cast<float>();
                }
                for_each_place(receiver, [&](std::size_t i) { move_sum(partial, sums_, i); });
            }
        };
        team_.run(
            set_, pass, progress_, [&](const Shot& shot) { measure(shot); }, commit);
    }

    void measure(const Shot& shot) {
        AreaSums& partial = partial_[shot.slot];
        make_room(partial);
        team_.measure(shot, receivers_, pending_,
                      [&](std::size_t receiver, const OccluderAreas& found) {
                          add_scaled(partial, total_place(receiver), found.total, found.total_sides,
                                     shot.sun);
                          for (std::size_t i = 0; i < found.triangles.size(); ++i) {
                              add_scaled(partial, receivers_.starts()[receiver] + i,
                                         found.triangles[i], found.triangle_sides[i], shot.sun);
                          }
                      });
    }

    [[nodiscard]] bool is_dim(std::size_t receiver) const {
        const LitArea& sum = sums_.areas[total_place(receiver)];
        return sum.projected_area < least_exposure * weight_ * sum.area;
    }

    /// The estimated error of a receiver's sums, as a share of them. It is NaN if they are zero.
    [[nodiscard]] double error_of(std::size_t receiver) const {
        Watched change = Watched::Zero();
        Watched squares = Watched::Zero();
        for (std::size_t group = 0; group < SunCells::groups; ++group) {
            const Watched own = (fine_[receiver][group] - coarse_[receiver][group]).cast<double>();
            change += own;
            squares += own.square();
        }
        const Watched error =
            weight_ * (bias_factor * change.abs() + scatter_factor * squares.sqrt());
        const LitArea& sum = sums_.areas[total_place(receiver)];
        return std::max((error[0] + error[1]) / sum.projected_area,
                        config_.lit_areas ? (error[2] + error[3]) / sum.lit_area : 0.0);
    }

    void finish(LitArea& sum, LitSides& sides) const {
        if (sum.projected_area > 0.0) {
            sum.projected_centroid /= sum.projected_area;
        }
        if (!config_.lit_areas) {
            constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
            sum.lit_area = sides.front_lit_area = sides.back_lit_area = unknown;
            sum.lit_centroid.setConstant(unknown);
        } else if (sum.lit_area > 0.0) {
            sum.lit_centroid /= sum.lit_area;
        }
    }

    SunTeam& team_;
    const SunSet& set_;
    const Receivers& receivers_;
    SumConfig config_;
    Progress& progress_;

    std::vector<std::uint32_t> pending_; ///< The receivers whose sums are not good enough yet.
    AreaSums sums_;
    std::vector<AreaSums> partial_; ///< For each slot, the sums of the job that has it.
    double weight_ = 0.0;           ///< Of all the suns.
    /// For each receiver, its sums by group at the last two levels, divided by `weight_`.
    std::vector<Groups> coarse_, fine_;
};

} // namespace

AreaSums sum_areas(SunTeam& team, const SunSet& set, const Receivers& receivers,
                   const SumConfig& config, Progress& progress) {
    return Summation(team, set, receivers, config, progress).run();
}

} // namespace shadowvol::detail::suns
