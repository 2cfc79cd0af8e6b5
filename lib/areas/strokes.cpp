#include "areas/strokes.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {

Chart::Chart(const Surface& surface, std::uint32_t face)
    : origin(surface.corner(face, 0)), normal(surface.planes[face].normal) {
    const double area = surface.faces[face].area;
    const double scale = area > 0.0 ? 0.5 / (area * (1.0 - rim_x - rim_y - rim_far)) : 0.0;
    along_x = scale * (surface.corner(face, 2) - origin).cross(normal);
    along_y = scale * normal.cross(surface.corner(face, 1) - origin);
}

unsigned add_stroke(Cast a, Cast b, int weight, const Gates& gates, std::vector<Stroke>& strokes) {
    if (!(overlap(ribbon_through(a, b)) > 0.0)) {
        return 0;
    }
    unsigned shut = 0;
    for (unsigned i = 0; i < 3; ++i) {
        shut |= shuts(a, b, gates[i]) ? 1U << i : 0;
    }
    if (trim(a, b) > 0.0) {
        strokes.push_back({{a.x / a.w, a.y / a.w}, {b.x / b.w, b.y / b.w}, weight});
    }
    return shut;
}

int layers_at(std::span<const Stroke> strokes, const Point& point, double floor) {
    double layers = 0.0;
    for (const Stroke& stroke : strokes) {
        layers += layers_from(stroke, point.x, point.y, floor);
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

std::span<const Trapezoid> Sweep::lit(std::span<const Stroke> strokes, const Point& known,
                                      int layers) {
    lit_.clear();
    divide(strokes, {0.0, 1.0}, known, layers);
    return lit_;
}

/// Each step of a sweep costs as much as the strokes that it meets, so a crowd is cut into bands.
void Sweep::divide(std::span<const Stroke> strokes, Band band, const Point& known, int layers) {
    int most_removed = 0;
    for (const Stroke& stroke : strokes) {
        most_removed += std::abs(stroke.weight);
    }
    if (layers > most_removed) {
        return;
    }
    const int base = layers - layers_at(strokes, known, band.floor);
    constexpr std::size_t crowd = 96;
    if (strokes.size() < crowd) {
        sweep(strokes, band, base);
        return;
    }

    double mean = 0.0;
    for (const Stroke& stroke : strokes) {
        mean += 0.5 * (stroke.a.y + stroke.b.y) / static_cast<double>(strokes.size());
    }
    // Off the mean, where a regular pattern would have a stroke.
    const double middle = mean + 1e-4 * probe.x * (band.ceiling - mean);
    std::array<std::vector<Stroke>, 2> halves;
    for (const Stroke& stroke : strokes) {
        const auto& [a, b, weight] = stroke;
        const std::size_t first = a.y > middle ? 1 : 0;
        if ((b.y > middle) == (a.y > middle)) {
            halves[first].push_back(stroke);
        } else {
            const Point cut{a.x + (b.x - a.x) * ((middle - a.y) / (b.y - a.y)), middle};
            halves[first].push_back({a, cut, weight});
            halves[1 - first].push_back({cut, b, weight});
        }
    }
    if (5 * std::max(halves[0].size(), halves[1].size()) > 4 * strokes.size()) {
        sweep(strokes, band, base);
        return;
    }
    const std::array<Band, 2> bands{{{band.floor, middle}, {middle, band.ceiling}}};
    for (std::size_t i = 0; i < 2; ++i) {
        const double y = bands[i].floor + probe.y * (bands[i].ceiling - bands[i].floor);
        const Point inside{probe.x * (1.0 - y), y};
        divide(halves[i], bands[i], inside, base + layers_at(strokes, inside, band.floor));
    }
}

/// `base` is the count along the floor, before any stroke has met it.
void Sweep::sweep(std::span<const Stroke> strokes, Band band, int base) {
    waiting_.clear();
    active_.clear();
    for (const auto& [a, b, weight] : strokes) {
        const bool forward = a.x <= b.x;
        const Point& left = forward ? a : b;
        const Point& right = forward ? b : a;
        waiting_.push_back({left,
                            right.x,
                            (right.y - left.y) / std::max(right.x - left.x, 1e-300),
                            forward ? weight : -weight,
                            right.y == band.floor,
                            {}});
    }
    std::sort(waiting_.begin(), waiting_.end(),
              [](const Run& a, const Run& b) { return a.left.x < b.left.x; });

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
        for (const Run& run : active_) {
            if (run.end <= x) {
                base += run.ends_on_floor ? run.weight : 0;
                continue;
            }
            stop = std::min(stop, run.end);
            const Run moved = run;
            std::size_t place = kept++;
            for (; place > 0 && active_[place - 1].y[1] > moved.y[1]; --place) {
                active_[place] = active_[place - 1];
            }
            active_[place] = moved;
        }
        active_.resize(kept);
        for (Run& run : active_) {
            run.y = {run.y[1], run.left.y + (stop - run.left.x) * run.slope};
        }
        cross_slab({{x, stop},
                    {band.floor, band.floor},
                    {std::min(band.ceiling, 1.0 - x), std::min(band.ceiling, 1.0 - stop)}},
                   base);
        x = stop;
    }
}

/// No stroke starts or ends within a slab, but neighbours may change places.
void Sweep::cross_slab(const Trapezoid& slab, int base) {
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
            for (const Run& run : active_) {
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
