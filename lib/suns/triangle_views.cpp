// A triangle's view factor is an integral over its area and over the sky. Exact lit areas under the
// lattice's directions do the first exactly, and so miss nothing that lies close to the triangle.
// They settle every triangle whose shadows fade in and out between one direction and the next.
//
// A triangle that is small beside what shades it needs many more directions, but few points, and
// rays are then far quicker. Rays know nothing of faces that coincide, so their result is kept only
// if the areas' agrees with it. Otherwise the areas go on, with twice the directions each time.

#include "suns/triangle_views.hpp"

#include "suns/sky_rays.hpp"

namespace shadowvol::detail::suns {
namespace {

/// Areas stop here: a hundred times and more what the usual triangle needs.
constexpr std::size_t most_area_directions = std::size_t{1} << 19U;

class ViewSurvey {
public:
    ViewSurvey(SunTeam& team, const Frame& frame, const SkyLattice& lattice,
               const Receivers& receivers, Progress& progress)
        : team_(team), frame_(frame), lattice_(lattice), receivers_(receivers), progress_(progress),
          rays_(frame, lattice, team.config()), views_(receivers.triangles() + receivers.size()),
          partial_(team.workers()) {
        for (const std::uint32_t receiver : receivers.all()) {
            for (std::uint32_t i = 0, count = receivers.faces(receiver); i < count; ++i) {
                const WorldTriangle face = receivers.face(receiver, i);
                views_[face.place].area = face.area();
                if (face.area() > 0.0) {
                    open_.push_back({.receiver = receiver, .face = i, .place = face.place});
                }
            }
        }
    }

    std::vector<SkyView> run() {
        for (std::size_t count = lattice_.least_directions(); !open_.empty(); count *= 2) {
            const bool is_first = directions_.empty();
            add_directions(count, is_first ? 0.6 : 0.3);
            progress_.begin(is_first ? 0.8 : 0.0, open_.size());
            team_.team().run(open_.size(), [&](std::size_t i, std::size_t) {
                judge(open_[i], is_first);
                progress_.step();
            });
            std::erase_if(open_, [&](const OpenFace& face) {
                return (face.settled[0] && face.settled[1]) || count >= most_area_directions;
            });
            if (getenv("DBG"))
                fprintf(stderr, "count %zu open %zu\n", count, open_.size());
        }
        for (std::size_t receiver = 0; receiver < receivers_.size(); ++receiver) {
            views_[receivers_.triangles() + receiver] = mean_of(receiver);
        }
        return std::move(views_);
    }

private:
    /// A triangle that is not settled yet. Each pair is its front and its back.
    struct OpenFace {
        std::uint32_t receiver;
        std::uint32_t face;
        std::size_t place;
        std::array<BlockSums, 2> seen{}; ///< Of projected areas, over the area.
        std::array<bool, 2> settled{};
    };

    /// Measures the open faces under the lattice's next directions, up to `count` in all.
    void add_directions(std::size_t count, double share_of_rest) {
        const std::size_t first = directions_.size();
        for (std::size_t i = first; i < count; ++i) {
            directions_.push_back(lattice_.direction(i));
        }
        for (OpenFace& face : open_) {
            face.seen[0].halve();
            face.seen[1].halve();
        }
        const SunSet set(frame_, {.directions = {directions_[first].data(), count - first},
                                  .layers = lattice_.sky().layers});
        const std::vector<std::uint32_t> order = set.all();
        const SunPass pass(order);
        const auto commit = [&](std::size_t job, std::size_t worker) {
            const std::size_t block = (first + pass.start(job)) / (count / BlockSums::blocks);
            for (std::size_t i = 0; i < open_.size(); ++i) {
                const Eigen::Array2d sums =
                    std::exchange(partial_[worker][i], Eigen::Array2d::Zero()) /
                    views_[open_[i].place].area;
                open_[i].seen[0].sums[block] += sums[0];
                open_[i].seen[1].sums[block] += sums[1];
            }
        };
        // A copy in a form that the jobs can read quickly.
        places_.clear();
        for (const OpenFace& face : open_) {
            places_.emplace_back(face.receiver, face.place - receivers_.starts()[face.receiver]);
        }
        progress_.begin(share_of_rest, pass.size());
        team_.run(
            set, pass, progress_, [&](const Shot& shot) { measure(shot); }, commit);
    }

    void measure(const Shot& shot) {
        std::vector<Eigen::Array2d>& partial = partial_[shot.worker];
        partial.resize(open_.size(), Eigen::Array2d::Zero());
        std::span<const LitSides> sides;
        for (std::size_t i = 0; i < places_.size(); ++i) {
            const auto [receiver, triangle] = places_[i];
            if (i == 0 || receiver != places_[i - 1].first) {
                sides = team_.areas(shot.worker)
                            .measure(shot.frame, shot.light, receivers_.id(receiver))
                            .triangle_sides;
            }
            partial[i] += Eigen::Array2d(sides[triangle].front_projected_area,
                                         sides[triangle].back_projected_area);
        }
    }

    /// Writes the views of a face's sides that are not settled, and settles those that it can.
    void judge(OpenFace& open, bool with_rays) {
        const WorldTriangle face = receivers_.face(open.receiver, open.face);
        const Eigen::Vector3d front = face.normal.stableNormalized();
        std::array<BlockSums, 2> unshaded;
        const std::size_t each = directions_.size() / BlockSums::blocks;
        for (std::size_t block = 0; block < BlockSums::blocks; ++block) {
            Eigen::Array2d sums = Eigen::Array2d::Zero();
            for (const Eigen::Vector3d& direction :
                 std::span(directions_).subspan(block * each, each)) {
                const double cosine = front.dot(direction);
                sums += Eigen::Array2d(cosine, -cosine).max(0.0);
            }
            unshaded[0].sums[block] = sums[0];
            unshaded[1].sums[block] = sums[1];
        }
        const double tolerance = lattice_.sky().tolerance;
        for (std::size_t side = 0; side < 2; ++side) {
            if (open.settled[side]) {
                continue;
            }
            const Eigen::Vector3d normal = side == 0 ? front : Eigen::Vector3d(-front);
            Estimate found =
                estimate(lattice_, normal, open.seen[side], unshaded[side], directions_.size());
            if (found.error > tolerance && with_rays) {
                const Estimate cast = rays_.view_from(face, normal);
                if (getenv("DBG3"))
                    fprintf(stderr, "R %g %g %g %g\n", found.view, found.error, cast.view,
                            cast.error);
                if (cast.error <= tolerance &&
                    std::abs(cast.view - found.view) <= found.error + tolerance) {
                    found = cast;
                }
            }
            (side == 0 ? views_[face.place].front : views_[face.place].back) = found.view;
            open.settled[side] = !(found.error > tolerance);
        }
    }

    [[nodiscard]] SkyView mean_of(std::size_t receiver) const {
        SkyView sum;
        for (std::size_t i = receivers_.starts()[receiver]; i < receivers_.starts()[receiver + 1];
             ++i) {
            sum.area += views_[i].area;
            sum.front += views_[i].area * views_[i].front;
            sum.back += views_[i].area * views_[i].back;
        }
        return sum.area > 0.0 ? SkyView{sum.area, sum.front / sum.area, sum.back / sum.area} : sum;
    }

    SunTeam& team_;
    const Frame& frame_;
    const SkyLattice& lattice_;
    const Receivers& receivers_;
    Progress& progress_;
    SkyRays rays_;

    std::vector<SkyView> views_;
    std::vector<OpenFace> open_; ///< Sorted by receiver.
    /// For each of those, its receiver and its number in that one's MeshSource.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> places_;
    std::vector<Eigen::Vector3d> directions_; ///< Those taken so far.
    /// For each worker, the projected areas of each open face under its present job's directions.
    std::vector<std::vector<Eigen::Array2d>> partial_;
};

} // namespace

std::vector<SkyView> triangle_views(SunTeam& team, const Frame& frame, const SkyLattice& lattice,
                                    const Receivers& receivers, Progress& progress) {
    return ViewSurvey(team, frame, lattice, receivers, progress).run();
}

} // namespace shadowvol::detail::suns
