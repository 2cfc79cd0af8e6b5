// A k-d ordering. It sets how much of a tree a search visits, never what the search finds.

#include "mesh/plane_sort.hpp"

#include "mesh/layout.hpp"
#include "support/cancel.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

#include <algorithm>
#include <vector>

namespace shadowvol::detail {
namespace {

constexpr std::size_t dimensions = 8;
constexpr std::size_t max_bins = 256;

struct Bins {
    std::vector<std::uint8_t> of_key;
    std::array<std::uint32_t, max_bins> counts{};
};

struct Axis {
    std::size_t index;
    float low;
    float high;
};

/// The coordinate along which a sample of the keys varies most.
Axis widest_axis(std::span<const PlaneKey> keys) {
    const std::size_t step = divide_up(keys.size(), keys.size() > 1024 ? 256 : 32);
    std::array<float, dimensions> sum{};
    std::array<float, dimensions> squares{};
    float count = 0.0F;
    for (std::size_t i = 0; i < keys.size(); i += step) {
        for (std::size_t d = 0; d < dimensions; ++d) {
            const auto offset = static_cast<float>(keys[i].box[d] - keys[0].box[d]);
            sum[d] += offset;
            squares[d] += offset * offset;
        }
        count += 1.0F;
    }
    for (std::size_t d = 0; d < dimensions; ++d) {
        squares[d] -= sum[d] * sum[d] / count;
    }
    const auto index = static_cast<std::size_t>(std::max_element(squares.begin(), squares.end()) -
                                                squares.begin());
    std::int16_t low = keys[0].box[index];
    std::int16_t high = low;
    for (std::size_t i = 0; i < keys.size(); i += step) {
        low = std::min(low, keys[i].box[index]);
        high = std::max(high, keys[i].box[index]);
    }
    return {index, static_cast<float>(low), static_cast<float>(high)};
}

/// Copies the keys so that about the lowest `rank` along the widest axis come first. Binning finds
/// that median in two passes with no unpredictable branch.
void partition(std::span<const PlaneKey> keys, std::size_t rank, PlaneKey* out, Bins& scratch) {
    std::uint8_t* bin_of = scratch.of_key.data();
    std::uint32_t* counts = scratch.counts.data();
    const Axis axis = widest_axis(keys);
    const std::size_t bins = std::min(max_bins, keys.size());
    const float scale = static_cast<float>(bins) / (axis.high - axis.low + 1.0F);
    std::fill_n(counts, bins, 0U);
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const auto bin =
            static_cast<int>((static_cast<float>(keys[i].box[axis.index]) - axis.low) * scale);
        bin_of[i] = static_cast<std::uint8_t>(std::clamp(bin, 0, static_cast<int>(bins) - 1));
        ++counts[bin_of[i]];
    }
    std::size_t median = 0;
    std::size_t below = 0;
    while (below + counts[median] < rank) {
        below += counts[median++];
    }
    std::size_t ties = rank - below;
    std::size_t left = 0;
    std::size_t right = rank;
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const std::size_t tie =
            static_cast<std::size_t>(bin_of[i] == median) & (ties > 0 ? 1U : 0U);
        const std::size_t goes_left = static_cast<std::size_t>(bin_of[i] < median) | tie;
        out[right + ((left - right) & (0 - goes_left))] = keys[i];
        ties -= tie;
        left += goes_left;
        right += 1 - goes_left;
    }
}

/// Each level moves the keys between `keys` and `spare`. They must end in the caller's array.
void sort_range(std::span<PlaneKey> keys, PlaneKey* spare, std::size_t run, Bins& bins,
                bool at_home) {
    if (keys.size() <= run) {
        if (!at_home) {
            std::copy(keys.begin(), keys.end(), spare);
        }
        return;
    }
    if (keys.size() > 65'536) {
        check_cancelled();
    }
    std::size_t child = run;
    while (child * lanes < keys.size()) {
        child *= lanes;
    }
    const std::size_t rank = divide_up(keys.size(), child) / 2 * child;
    partition(keys, rank, spare, bins);
    sort_range({spare, rank}, keys.data(), run, bins, !at_home);
    sort_range({spare + rank, keys.size() - rank}, keys.data() + rank, run, bins, !at_home);
}

} // namespace

void sort_by_planes(std::span<PlaneKey> keys, std::size_t run) {
    auto spare = large_array<PlaneKey>(keys.size());
    Bins bins{.of_key = std::vector<std::uint8_t>(keys.size())};
    sort_range(keys, spare.data(), run, bins, true);
}

} // namespace shadowvol::detail
