// The layers over a light's disc change only across silhouette edges, so the edges give every
// count up to a constant, and only the lowest can be zero (Laine and others, "Soft Shadow Volumes
// for Ray Tracing", 2005). They count at sample points. Here the disc is cut into slabs at every
// corner and crossing, so that each slab is a row of trapezoids whose areas are exact. A lane is a
// slab. Counts are taken along real lines, so rounding can only move an edge, never lose one.

#include "penumbra/cover.hpp"
#include "penumbra/disc_edges.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {
namespace {

/// A chain whose ends are closer than a tenth of the disc's radius has no chord worth trusting.
constexpr float least_squared_chord = 0.01F;
/// A ray that decides a level needs a gap this wide, in radii, or it might miss that level.
constexpr float least_gap = 0.05F;
/// Crossings are left out if each costs less than this part of Disc::least_share.
constexpr float least_wedge = 0.02F;
/// With no more edges than this in a register of slabs, sharing cells costs more than it spares.
constexpr std::size_t few_edges = 40;

/// The area that lies under one number of layers.
struct Level {
    float layers;
    float area;
    float best_area; ///< The most of it that is in one slab.
    float best_y;    ///< That slab's middle.
};

/// The area of the unit disc between y = 0 and y, for x > 0, to within 2e-5.
Floats quadrant_area(Floats y) {
    const Floats u = 1.0F - abs(y);
    const Floats series =
        0.94280904F - u * (0.14142136F + u * (0.01262691F + u * (0.00245523F + u * 0.00090738F)));
    const Floats area = 0.78539816F - u * sqrt(u) * series;
    return y < 0.0F ? -area : area;
}

/// Most often one chain of edges runs from rim to rim and never turns back. It then parts the disc
/// into just two levels, and needs no slabs. Returns false for any other edges.
bool cover_by_chain(const DiscEdges& edges, CentreRay centre, float least_share, Cover& out) {
    if (edges.entries != 1 || edges.exits != 1) {
        return false;
    }
    const float start_x = edges.from_x[edges.entry];
    const float start_y = edges.from_y[edges.entry];
    const float dx = edges.to_x[edges.exit] - start_x;
    const float dy = edges.to_y[edges.exit] - start_y;
    const float square = dx * dx + dy * dy;
    // Places are measured along the chord and to its left, in units of 1 / its length.
    const float chord = dx * start_y - dy * start_x;
    float bulge = 0.0F;
    float middle = 0.0F; // Where the chain passes the chord's middle.
    bool plain = square > least_squared_chord;
    for (std::size_t i = 0; i < edges.count; ++i) {
        const float along[2] = {dx * edges.from_x[i] + dy * edges.from_y[i],
                                dx * edges.to_x[i] + dy * edges.to_y[i]};
        const float left[2] = {dx * edges.from_y[i] - dy * edges.from_x[i],
                               dx * edges.to_y[i] - dy * edges.to_x[i]};
        const float run = along[1] - along[0];
        const float rise = left[1] - left[0];
        plain &= (2.0F * run >= __builtin_fabsf(rise)) &
                 (__builtin_fabsf(edges.step[i]) == __builtin_fabsf(edges.step[0]));
        bulge += run * ((left[0] - chord) + (left[1] - chord));
        const auto passes = static_cast<float>((along[0] < 0.0F) & (along[1] >= 0.0F));
        middle += passes * (left[0] - along[0] * rise / (run + tiny));
    }
    if (!plain) {
        return false;
    }
    const float scale = 1.0F / __builtin_sqrtf(square);
    const Floats height = max(min(all(chord * scale), all(1.0F)), all(-1.0F));
    const float area = 2.0F * quadrant_area(height)[0] + 0.5F * bulge / square;
    const float thin = min(max(all(0.5F + area * 0.31830989F), Floats{}), all(1.0F))[0];
    middle *= scale;
    if (centre == CentreRay::lit) {
        out = {middle > 0.0F ? thin : 1.0F - thin, true, 0.0F, 0.0F};
        return true;
    }
    if (centre == CentreRay::dark && (middle > 0.0F || thin < least_share)) {
        out = {0.0F, true, 0.0F, 0.0F};
        return true;
    }
    const float rim = thin < least_share ? 1.0F : -1.0F;
    const float place = 0.5F * (middle + rim) * scale;
    out = {thin < least_share ? 1.0F - thin : thin, false, -place * dy, place * dx};
    return __builtin_fabsf(middle - rim) > least_gap;
}

/// Adds the heights at which segments cross, until there are more than `most` cuts. A crossing
/// that is left out costs no more than the smaller of its two wedges.
void add_crossings(DiscEdges& edges, std::size_t most, float least_area) {
    for (std::size_t i = 1; i < edges.count && edges.cut_count <= most; ++i) {
        for (std::size_t j = 0; j < i && edges.cut_count <= most; j += width) {
            const Floats low = max(load(edges.low + j), all(edges.low[i]));
            const Floats height = min(load(edges.high + j), all(edges.high[i])) - low;
            const Floats below =
                edges.x_at(j, low) - (edges.x[i] + (low - edges.low[i]) * edges.slope[i]);
            const Floats above = below + height * (load(edges.slope + j) - edges.slope[i]);
            const Ints crossed = first_lanes(i - j) & (height > 0.0F) & (below * above < 0.0F) &
                                 (min(abs(below), abs(above)) * height > least_area);
            const Floats y = low + height * (below / (below - above));
            append(edges.cuts, edges.cut_count, bits(crossed), min(y, all(1.0F)));
        }
    }
}

/// Whole numbers in the order of the floats, so that one less stands for "or equal".
Ints ordinals(Floats values) {
    const Ints raw = as_ints(values);
    return raw ^ ((raw >> 31) & 0x7fffffff);
}

/// Sorts by counting what comes before each value, which takes no branch.
void sort_into(const float* values, std::size_t size, std::int32_t* keys, float* out) {
    for (std::size_t first = 0; first < size; first += width) {
        store(keys + first, ordinals(load(values + first)));
    }
    for (std::size_t first = 0; first < size; first += width) {
        const Ints own = load(keys + first);
        const std::size_t end = first + width < size ? first + width : size;
        Ints rank{};
        for (std::size_t j = 0; j < first; ++j) {
            rank = keys[j] <= own ? rank + 1 : rank;
        }
        Ints ahead = lane_numbers();
        for (std::size_t j = first; j < end; ++j, ahead -= 1) {
            rank = keys[j] + (ahead > 0) < own ? rank + 1 : rank; // A comparison gives -1.
        }
        for (std::size_t j = end; j < size; ++j) {
            rank = keys[j] < own ? rank + 1 : rank;
        }
        std::int32_t places[width];
        store(places, rank);
        for (std::size_t i = 0; i < width && first + i < size; ++i) {
            out[places[i]] = values[first + i];
        }
    }
}

/// Writes the heights that bound the slabs, from -1 to 1, and returns the number of slabs.
std::size_t cut_slabs(DiscEdges& edges, const Disc& disc, float* out, float* scratch) {
    add_crossings(edges, disc.rows, least_wedge * disc.least_share);
    const bool exact = edges.cut_count <= disc.rows;
    const std::size_t cuts = exact ? edges.cut_count : 0;
    const std::size_t rows = !exact ? disc.rows : disc.bend > 0.0F ? disc.rows / 2 : 1;
    out[0] = -1.0F;
    float* sorted = out + rows; // Merging reads it before it overwrites it.
    sort_into(edges.cuts, cuts, reinterpret_cast<std::int32_t*>(scratch), sorted);
    if (rows > 1) {
        // Rows are nearly even in angle: `half` is the tangent of half of it.
        const float widest = disc.bend / (1.0F + __builtin_sqrtf(1.0F + disc.bend * disc.bend));
        std::size_t taken = 0;
        for (std::size_t row = 1; row < rows; ++row) {
            const float even = static_cast<float>(2 * row) / static_cast<float>(rows) - 1.0F;
            const float half = even * widest;
            const float y = even * (1.0F - widest * widest) / (1.0F - half * half);
            for (; taken < cuts && sorted[taken] < y; ++taken) {
                out[row + taken] = sorted[taken];
            }
            out[row + taken] = y;
        }
    }
    store(out + rows + cuts, all(1.0F));
    return rows + cuts;
}

/// One register of slabs, and the edges that cross the middle of each.
class Slabs {
public:
    Slabs(const DiscEdges& edges, const float* cuts, float bend, float* scratch)
        : near_(reinterpret_cast<std::int32_t*>(scratch)),
          cells_(reinterpret_cast<Cell*>(scratch + (edges.count / lanes + 2) * lanes)) {
        const Floats low = load(cuts);
        const Floats high = load(cuts + 1);
        middle_ = 0.5F * (low + high);
        rim_ = sqrt((1.0F - middle_) * (1.0F + middle_));
        height_ = high - low;
        for (std::size_t i = 0; i < edges.riser_count; ++i) {
            left_ += edges.riser_y[i] <= middle_ ? all(edges.riser_step[i]) : Floats{};
        }
        find_cells(edges);
        if (bend > 0.0F) {
            bend_onto_sphere(low * bend, high * bend, bend);
        } else {
            bulge_ = quadrant_area(high) - quadrant_area(low) - height_ * rim_;
        }
        count_layers();
    }

    [[nodiscard]] Floats middle() const { return middle_; }
    [[nodiscard]] float fewest() const { return lowest(fewest_); }
    [[nodiscard]] float most() const { return highest(most_); }
    [[nodiscard]] Floats whole_area() const { return 2.0F * (height_ * rim_ + bulge_); }

    [[nodiscard]] Floats area_under(float layers) const {
        const Floats ends = (left_ == layers ? all(1.0F) : Floats{}) + //
                            (right_ == layers ? all(1.0F) : Floats{});
        const Ints wanted = all(static_cast<std::int32_t>(layers));
        Words length{}; // It may wrap on the way.
        for (std::size_t i = 0; i < count_; ++i) {
            const Ints place = load(cells_[i].place);
            const Ints before = load(cells_[i].before);
            length +=
                __builtin_bit_cast(Words, ((before == wanted) & place) -
                                              ((before + load(cells_[i].step) == wanted) & place));
        }
        const Floats inner = to_floats(__builtin_bit_cast(Ints, length)) * (1.0F / places_per_unit);
        return max((ends * rim_ + inner) * height_ + ends * bulge_, Floats{});
    }

private:
    using Words = std::uint32_t __attribute__((vector_size(sizeof(Ints))));

    static constexpr float places_per_unit = 0x1p24F;

    /// One crossing of each slab. Where the step is zero, there is none.
    struct Cell {
        float x[width];
        /// x in whole numbers, whose sum is the same in any order, and so at any width.
        std::int32_t place[width];
        std::int32_t step[width];
        std::int32_t before[width]; ///< The layers to its left.
    };

    void find_cells(const DiscEdges& edges) {
        std::size_t size = 0;
        for (std::size_t first = 0; first < edges.count; first += width) {
            const std::uint32_t keep = bits(first_lanes(edges.count - first) &
                                            (load(edges.low + first) <= middle_[width - 1]) &
                                            (load(edges.high + first) > middle_[0]));
            store(near_ + size, packed(keep, lane_numbers() + static_cast<std::int32_t>(first)));
            size += count(keep);
        }
        if (size > few_edges) {
            share_cells(edges, size);
            return;
        }
        for (; count_ < size; ++count_) {
            const std::int32_t i = near_[count_];
            const Ints crosses = (edges.low[i] <= middle_) & (middle_ < edges.high[i]);
            store(cells_[count_].x, edges.x[i] + (middle_ - edges.low[i]) * edges.slope[i]);
            store(cells_[count_].step, crosses & static_cast<std::int32_t>(edges.step[i]));
        }
    }

    /// Edges that cross different slabs share a cell, so a chain of any length needs about one.
    void share_cells(const DiscEdges& edges, std::size_t size) {
        Ints taken{}; // The slabs in use, for each of the last `width` cells.
        std::size_t base = 0;
        for (std::size_t n = 0; n < size; ++n) {
            const std::int32_t i = near_[n];
            const Ints crosses = (edges.low[i] <= middle_) & (middle_ < edges.high[i]);
            const auto slabs = static_cast<std::int32_t>(bits(crosses));
            std::uint32_t free = bits((taken & slabs) == 0);
            if (free == 0) {
                base += width;
                taken = Ints{};
                free = 1;
            }
            const auto number = static_cast<std::int32_t>(pop(free));
            taken |= (lane_numbers() == number) & slabs;
            Cell& cell = cells_[base + number];
            const Ints old = all(base + number < count_ ? -1 : 0);
            const Floats x = edges.x[i] + (middle_ - edges.low[i]) * edges.slope[i];
            store(cell.x, crosses ? x : as_floats(as_ints(load(cell.x)) & old));
            store(cell.step,
                  crosses ? all(static_cast<std::int32_t>(edges.step[i])) : load(cell.step) & old);
            count_ = base + number < count_ ? count_ : base + number + 1;
        }
    }

    void count_layers() {
        for (std::size_t i = 0; i < count_; ++i) {
            const Floats x = max(min(load(cells_[i].x), all(2.0F)), all(-2.0F));
            store(cells_[i].place, to_ints(x * places_per_unit));
        }
        const Ints left = to_ints(left_);
        Ints right = left;
        Ints fewest = left;
        Ints most = left;
        for (std::size_t i = 0; i < count_; ++i) {
            const Ints place = load(cells_[i].place);
            const Ints step = load(cells_[i].step);
            Ints before = left;
            for (std::size_t j = 0; j < i; ++j) {
                // Of two at one place, the first listed is taken to be on the left.
                const Ints is_left = load(cells_[j].place) <= place;
                before = is_left ? before + load(cells_[j].step) : before;
                const Ints theirs = load(cells_[j].before);
                store(cells_[j].before, is_left ? theirs : theirs + step);
            }
            store(cells_[i].before, before);
            right += step;
        }
        for (std::size_t i = 0; i < count_; ++i) {
            const Ints after = load(cells_[i].before) + load(cells_[i].step);
            fewest = after < fewest ? after : fewest;
            most = after > most ? after : most;
        }
        right_ = to_floats(right);
        fewest_ = to_floats(fewest);
        most_ = to_floats(most);
    }

    /// A slab is a lune of the sphere, whose area is its angle times the sines along it.
    void bend_onto_sphere(Floats low, Floats high, float bend) {
        const Floats low_cosine = 1.0F / sqrt(1.0F + low * low);
        const Floats high_cosine = 1.0F / sqrt(1.0F + high * high);
        height_ = (high - low) * low_cosine * high_cosine;
        const Floats base = 1.0F + (middle_ * bend) * (middle_ * bend);
        const auto sine = [&](Floats x) { return x / sqrt(base + x * x); };
        rim_ = sine(rim_ * bend);
        for (std::size_t i = 0; i < count_; ++i) {
            store(cells_[i].x, sine(load(cells_[i].x) * bend));
        }
    }

    std::int32_t* near_; ///< The edges that may cross.
    Cell* cells_;
    std::size_t count_ = 0;
    Floats middle_;
    Floats height_;
    Floats rim_;     ///< Half the disc's width, at the middle.
    Floats bulge_{}; ///< What the rim's curve adds to the area at either end.
    Floats left_{};  ///< The layers at the left rim.
    Floats right_;
    Floats fewest_;
    Floats most_;
};

/// The levels that have been met so far, in no order.
struct Levels {
    /// Adds slab by slab, so that the sums are the same at any width.
    const Level& add(float layers, Floats areas, Floats middles, std::size_t slabs) {
        std::size_t i = 0;
        while (i < count && levels[i].layers != layers) {
            ++i;
        }
        Level level = i < count ? levels[i] : Level{layers, 0.0F, 0.0F, 0.0F};
        count += i < count ? 0 : 1;
        float area[width];
        store(area, areas);
        for (std::size_t slab = 0; slab < slabs; ++slab) {
            level.area += area[slab];
        }
        if (const float best = highest(areas); best > level.best_area) {
            level.best_area = best;
            level.best_y = middles[__builtin_ctz(bits(areas == best))];
        }
        return levels[i] = level;
    }

    Level* levels;
    std::size_t count = 0;
};

/// The middle of the widest stretch under `layers` along the line at `y`.
float widest_stretch(const DiscEdges& edges, float y, float layers, float* scratch) {
    float* xs = scratch;
    float* steps = scratch + edges.count + lanes;
    const std::size_t size = edges.cross(y, xs, steps);
    for (std::size_t i = 1; i < size; ++i) {
        const float x = xs[i];
        const float step = steps[i];
        std::size_t place = i;
        for (; place > 0 && xs[place - 1] > x; --place) {
            xs[place] = xs[place - 1];
            steps[place] = steps[place - 1];
        }
        xs[place] = x;
        steps[place] = step;
    }
    xs[size] = __builtin_sqrtf((1.0F - y) * (1.0F + y));
    steps[size] = 0.0F;
    float from = -xs[size];
    float over = edges.layers_at_rim(y);
    float widest = 0.0F;
    float middle = 0.0F;
    for (std::size_t i = 0; i <= size; ++i) {
        if (over == layers && xs[i] - from > widest) {
            widest = xs[i] - from;
            middle = 0.5F * (from + xs[i]);
        }
        from = xs[i];
        over += steps[i];
    }
    return middle;
}

[[gnu::flatten]] Cover cover(const SeenEdges& seen, const Disc& disc, float* scratch) {
    const std::size_t room = seen.count + lanes;
    DiscEdges edges(seen, disc, scratch);
    const CentreRay centre = edges.near_centre ? CentreRay::unknown : disc.centre;
    if (edges.count == 0 || (centre == CentreRay::dark && !edges.thins_outward)) {
        return {centre == CentreRay::dark ? 0.0F : 1.0F, centre != CentreRay::unknown, 0.0F, 0.0F};
    }
    if (Cover chain{};
        disc.bend == 0.0F && cover_by_chain(edges, centre, disc.least_share, chain)) {
        return chain;
    }
    float* cuts = edges.end;
    float* cells = cuts + 2 * disc.rows + 2 * room;
    // On to the start of a cache line.
    cells += (0 - reinterpret_cast<std::uintptr_t>(cells) / sizeof(float)) % lanes;
    Levels levels{reinterpret_cast<Level*>(cells + 5 * width * room + disc.rows)};
    const std::size_t slab_count = cut_slabs(edges, disc, cuts, cells);

    // The lit level is the centre's if that is lit. Otherwise it can only be the lowest.
    const float at_centre =
        centre == CentreRay::unknown ? __builtin_inff() : edges.layers_at_centre();
    float ceiling = centre == CentreRay::dark ? at_centre - 1.0F : at_centre;
    const float secant = __builtin_sqrtf(1.0F + disc.bend * disc.bend);
    const float ideal = disc.bend > 0.0F
                            ? 6.2831853F * disc.bend * disc.bend / (secant * (secant + 1.0F))
                            : 3.14159265F;
    const float least = centre == CentreRay::lit ? 0.0F : disc.least_share * ideal;
    float whole = disc.bend > 0.0F ? 0.0F : ideal;
    Level found{};
    for (std::size_t first = 0; first < slab_count; first += width) {
        const Slabs slabs(edges, cuts + first, disc.bend, cells);
        const std::size_t used = slab_count - first < width ? slab_count - first : width;
        for (std::size_t slab = 0; slab < used && disc.bend > 0.0F; ++slab) {
            whole += slabs.whole_area()[slab];
        }
        const float most = slabs.most();
        for (float layers = centre == CentreRay::lit ? at_centre : slabs.fewest();
             layers <= ceiling;
             layers += 1.0F) { // NOLINT(bugprone-float-loop-counter): small whole numbers.
            const Floats areas = slabs.area_under(layers);
            // Closed meshes leave every other level empty.
            if (centre != CentreRay::lit && layers < most && bits(areas > 0.0F) == 0) {
                continue;
            }
            const Level& level = levels.add(layers, areas, slabs.middle(), used);
            if (level.area >= least) {
                found = level;
                ceiling = layers;
            } else if (layers >= most) {
                break;
            }
        }
    }
    const float share = found.area < whole ? found.area / whole : 1.0F;
    if (centre == CentreRay::lit || share == 0.0F) {
        return {share, true, 0.0F, 0.0F};
    }
    return {share, false, widest_stretch(edges, found.best_y, found.layers, cells), found.best_y};
}

} // namespace

const CoverKernels SHADOWVOL_KERNELS(cover_kernels){cover};

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
