#include "areas/slab_sweep.hpp"

namespace shadowvol::detail::areas {
namespace {

/// It gives up after this many steps for each segment, which is about what cells would cost.
constexpr std::size_t steps_for_segment = 64;
/// Two runs that are out of order by less have not crossed.
constexpr double least_overshoot = 1e-12;

} // namespace

/// Adds a slab's lit trapezoids, and leaves the runs in their order at its right.
void SlabSweep::sum_slab(const Ends& x, const Ends& top, int base) {
    for (double from = 0.0;;) {
        steps_ += active_.size();
        double to = 1.0;
        std::size_t crossing = 0; // The upper of the first two runs to cross.
        for (std::size_t i = 1; i < active_.size(); ++i) {
            if (const double overshoot = active_[i - 1].y[1] - active_[i].y[1];
                overshoot > least_overshoot) {
                const double lead = std::max(active_[i].y[0] - active_[i - 1].y[0], 0.0);
                if (const double at = lead / (lead + overshoot); at < to || crossing == 0) {
                    to = at;
                    crossing = i;
                }
            }
        }
        if (to > from) {
            const auto part = [&](const Ends& ends) {
                return Ends{ends[0] + from * (ends[1] - ends[0]),
                            ends[0] + to * (ends[1] - ends[0])};
            };
            Ends lit{};     // The sum of the trapezoids' heights,
            double y = 0.0; // and of their moments in y, for a unit of width.
            Ends low{};
            int count = base;
            const auto climb_to = [&](const Ends& high) {
                const double left = count <= 0 ? high[0] - low[0] : 0.0;
                const double right = count <= 0 ? high[1] - low[1] : 0.0;
                lit = {lit[0] + left, lit[1] + right};
                y += (high[0] + low[0]) * (2.0 * left + right) +
                     (high[1] + low[1]) * (left + 2.0 * right);
                low = high;
            };
            for (const Run& run : active_) {
                climb_to(part(run.y));
                count += run.weight;
            }
            climb_to(part(top));
            const auto [start, end] = part(x);
            const double width = (to - from) * (x[1] - x[0]);
            sum_.sum += width * (lit[0] + lit[1]);
            sum_.x += width * (start * (2.0 * lit[0] + lit[1]) + end * (lit[0] + 2.0 * lit[1]));
            sum_.y += width * y;
            from = to;
        }
        if (crossing == 0 || steps_ > steps_for_segment * waiting_.size()) {
            return;
        }
        std::swap(active_[crossing - 1], active_[crossing]);
    }
}

std::optional<Moments> SlabSweep::measure(std::span<const Segment> segments, const Band& band,
                                          int base) {
    waiting_.clear();
    for (const auto& [a, b, weight] : segments) {
        const bool forward = a.x <= b.x;
        const Point2& left = forward ? a : b;
        const Point2& right = forward ? b : a;
        const int upward = forward ? weight : -weight;
        waiting_.push_back({left,
                            right.x,
                            (right.y - left.y) / std::max(right.x - left.x, least_width),
                            upward,
                            right.y == 0.0 ? upward : 0,
                            {left.y, left.y}});
    }
    std::ranges::sort(waiting_, {}, [](const Run& run) { return run.left.x; });
    active_.clear();
    sum_ = {};
    steps_ = 0;

    const double shoulder = band.width - band.height; // Where its top meets the far side.
    auto next = waiting_.begin();
    for (double x = 0.0; x < band.width;) {
        for (; next != waiting_.end() && next->left.x <= x; ++next) {
            base -= next->left.y == 0.0 ? next->weight : 0;
            active_.push_back(*next);
        }
        double stop = std::min(x < shoulder ? shoulder : band.width,
                               next != waiting_.end() ? next->left.x : band.width);
        std::size_t kept = 0;
        for (const Run run : active_) { // NOLINT(performance-for-range-copy): it is overwritten.
            if (run.end_x <= x) {
                base += run.end_on_side;
                continue;
            }
            stop = std::min(stop, run.end_x);
            std::size_t place = kept++;
            for (; place > 0 && active_[place - 1].y[1] > run.y[1] + least_overshoot; --place) {
                active_[place] = active_[place - 1];
            }
            active_[place] = run;
        }
        active_.resize(kept);
        for (Run& run : active_) {
            run.y = {run.y[1], run.left.y + (stop - run.left.x) * run.slope};
        }
        sum_slab({x, stop},
                 {std::min(band.height, band.width - x), std::min(band.height, band.width - stop)},
                 base);
        if (steps_ > steps_for_segment * waiting_.size()) {
            return std::nullopt;
        }
        x = stop;
    }
    return Moments{sum_.sum, sum_.x / 3.0, sum_.y / 6.0};
}

} // namespace shadowvol::detail::areas
