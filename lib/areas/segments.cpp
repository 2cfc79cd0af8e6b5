#include "areas/segments.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {

BarycentricMap::BarycentricMap(const AreaMesh& mesh, std::uint32_t face)
    : origin(mesh.corner(face, 0)), normal(mesh.planes[face].normal) {
    const double area = mesh.faces[face].area;
    const double scale = area > 0.0 ? 0.5 / (area * (1.0 - rim_x - rim_y - rim_far)) : 0.0;
    along_x = scale * (mesh.corner(face, 2) - origin).cross(normal);
    along_y = scale * normal.cross(mesh.corner(face, 1) - origin);
}

unsigned add_segment(Homogeneous a, Homogeneous b, int weight, const EdgeSamples& samples,
                     std::vector<Segment>& segments) {
    if (!(overlap(thick_line_through(a, b)) > 0.0)) {
        return 0;
    }
    unsigned spoiled = 0;
    for (unsigned i = 0; i < 3; ++i) {
        spoiled |= spoils(a, b, samples[i]) ? 1U << i : 0;
    }
    if (trim(a, b) > 0.0) {
        segments.push_back({{a.x / a.w, a.y / a.w}, {b.x / b.w, b.y / b.w}, weight});
    }
    return spoiled;
}

int count_at(std::span<const Segment> segments, const Point2& point, double floor) {
    double layers = 0.0;
    for (const Segment& segment : segments) {
        layers += count_from(segment, point.x, point.y, floor);
    }
    return static_cast<int>(layers);
}

Moments moments_of(std::span<const Trapezoid> trapezoids) {
    Moments sum;
    for (const auto& [x, low, high] : trapezoids) {
        // As two triangles on one diagonal.
        const double left = (x[1] - x[0]) * std::max(high[0] - low[0], 0.0);
        const double right = (x[1] - x[0]) * std::max(high[1] - low[1], 0.0);
        sum.sum += left + right;
        sum.x += (left + right) * (x[0] + x[1]) + left * x[0] + right * x[1];
        sum.y += (left + right) * (low[0] + high[1]) + left * high[0] + right * low[1];
    }
    return {sum.sum, sum.x / 3.0, sum.y / 3.0};
}

std::span<const Trapezoid> PlaneSweep::lit(std::span<const Segment> segments, const Point2& known,
                                           int layers) {
    lit_.clear();
    divide(segments, {0.0, 1.0}, known, layers);
    return lit_;
}

/// Each step of a sweep costs as much as the segments that it meets, so a crowd is cut into bands.
void PlaneSweep::divide(std::span<const Segment> segments, Band band, const Point2& known,
                        int layers) {
    int most_removed = 0;
    for (const Segment& segment : segments) {
        most_removed += std::abs(segment.weight);
    }
    if (layers > most_removed) {
        return;
    }
    const int base = layers - count_at(segments, known, band.floor);
    constexpr std::size_t crowd = 96;
    if (segments.size() < crowd) {
        sweep(segments, band, base);
        return;
    }

    double mean = 0.0;
    for (const Segment& segment : segments) {
        mean += 0.5 * (segment.a.y + segment.b.y) / static_cast<double>(segments.size());
    }
    // Off the mean, where a regular pattern would have a segment.
    const double middle = mean + 1e-4 * inner_sample.x * (band.ceiling - mean);
    std::array<std::vector<Segment>, 2> halves;
    for (const Segment& segment : segments) {
        const auto& [a, b, weight] = segment;
        const std::size_t first = a.y > middle ? 1 : 0;
        if ((b.y > middle) == (a.y > middle)) {
            halves[first].push_back(segment);
        } else {
            const Point2 cut{a.x + (b.x - a.x) * ((middle - a.y) / (b.y - a.y)), middle};
            halves[first].push_back({a, cut, weight});
            halves[1 - first].push_back({cut, b, weight});
        }
    }
    if (5 * std::max(halves[0].size(), halves[1].size()) > 4 * segments.size()) {
        sweep(segments, band, base);
        return;
    }
    const std::array<Band, 2> bands{{{band.floor, middle}, {middle, band.ceiling}}};
    for (std::size_t i = 0; i < 2; ++i) {
        const double y = bands[i].floor + inner_sample.y * (bands[i].ceiling - bands[i].floor);
        const Point2 inside{inner_sample.x * (1.0 - y), y};
        divide(halves[i], bands[i], inside, base + count_at(segments, inside, band.floor));
    }
}

/// `base` is the count along the floor, before any segment has met it.
void PlaneSweep::sweep(std::span<const Segment> segments, Band band, int base) {
    waiting_.clear();
    active_.clear();
    for (const auto& [a, b, weight] : segments) {
        const bool forward = a.x <= b.x;
        const Point2& left = forward ? a : b;
        const Point2& right = forward ? b : a;
        waiting_.push_back({left,
                            right.x,
                            (right.y - left.y) / std::max(right.x - left.x, 1e-300),
                            forward ? weight : -weight,
                            right.y == band.floor,
                            {}});
    }
    std::sort(waiting_.begin(), waiting_.end(),
              [](const SweptSegment& a, const SweptSegment& b) { return a.left.x < b.left.x; });

    const double shoulder = 1.0 - band.ceiling;
    const double finish = 1.0 - band.floor;
    auto next = waiting_.begin();
    for (double x = 0.0; x < finish;) {
        for (; next != waiting_.end() && next->left.x <= x; ++next) {
            base -= next->left.y == band.floor ? next->weight : 0;
            next->y[1] = next->left.y;
            active_.push_back(*next);
        }
        double stop = std::min(x < shoulder ? shoulder : finish,
                               next != waiting_.end() ? next->left.x : finish);
        std::size_t kept = 0;
        for (const SweptSegment& run : active_) {
            if (run.end <= x) {
                base += run.ends_on_floor ? run.weight : 0;
                continue;
            }
            stop = std::min(stop, run.end);
            const SweptSegment moved = run;
            std::size_t place = kept++;
            for (; place > 0 && active_[place - 1].y[1] > moved.y[1]; --place) {
                active_[place] = active_[place - 1];
            }
            active_[place] = moved;
        }
        active_.resize(kept);
        for (SweptSegment& run : active_) {
            run.y = {run.y[1], run.left.y + (stop - run.left.x) * run.slope};
        }
        cross_slab({{x, stop},
                    {band.floor, band.floor},
                    {std::min(band.ceiling, 1.0 - x), std::min(band.ceiling, 1.0 - stop)}},
                   base);
        x = stop;
    }
}

/// No segment starts or ends within a slab, but neighbours may change places.
void PlaneSweep::cross_slab(const Trapezoid& slab, int base) {
    constexpr double too_close_to_matter = 1e-12;
    for (double from = 0.0;;) {
        double to = 1.0;
        std::size_t upper = 0;
        for (std::size_t i = 1; i < active_.size(); ++i) {
            const double overshoot = active_[i - 1].y[1] - active_[i].y[1];
            if (overshoot > too_close_to_matter) {
                const double lead = std::max(active_[i].y[0] - active_[i - 1].y[0], 0.0);
                if (const double meeting = lead / (lead + overshoot); meeting < to) {
                    to = meeting;
                    upper = i;
                }
            }
        }
        if (to > from) {
            const auto part = [&](const std::array<double, 2>& ends) {
                const double rise = ends[1] - ends[0];
                return std::array{ends[0] + from * rise, ends[0] + to * rise};
            };
            int layers = base;
            const std::array<double, 2>* below = &slab.low;
            for (const SweptSegment& run : active_) {
                if (layers <= 0) {
                    lit_.push_back({part(slab.x), part(*below), part(run.y)});
                }
                layers += run.weight;
                below = &run.y;
            }
            if (layers <= 0) {
                lit_.push_back({part(slab.x), part(*below), part(slab.high)});
            }
            from = to;
        }
        if (upper == 0) {
            return;
        }
        std::swap(active_[upper - 1], active_[upper]);
    }
}

} // namespace shadowvol::detail::areas
