#include "penumbra/point_grid.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {
namespace {

using namespace wide;

constexpr std::size_t round_size = 128;

/// Columns of numbers, which grow by the chosen lanes of a register each.
template <std::size_t columns>
struct Table {
    void append(std::uint32_t keep, const Ints (&values)[columns]) {
        const std::size_t at = size;
#pragma GCC unroll 4
        for (std::size_t c = 0; c < columns; ++c) {
            store(column[c] + at, packed(keep, values[c]));
        }
        size = at + count(keep);
    }

    /// Empties it, and calls visit(first, used) for each register of rows, which may append again.
    template <class Visit>
    void drain(const Visit& visit) {
        const auto rows = static_cast<std::int32_t>(size);
        size = 0;
        for (std::int32_t first = 0; first < rows; first += width) {
            visit(first, lane_numbers() + first < rows);
        }
    }

    std::int32_t column[columns][round_size + width] = {};
    std::size_t size = 0;
};

/// Takes a round of triangles through each step together, so that none needs a loop or a branch of
/// its own, and their cache misses overlap.
class GridPass {
public:
    GridPass(const TriangleRun& run, const PointGrid& grid, const PairSink& sink)
        : run_(run), grid_(grid), sink_(sink) {}

    void pass(std::size_t first, std::size_t size) {
        first_ = static_cast<std::uint32_t>(first);
        const std::uint32_t* corners = run_.triangles + 3 * first;
        std::uint32_t filled[3 * round_size];
        if (size < round_size) {
            for (std::size_t i = 0; i < 3 * round_size; ++i) {
                filled[i] = corners[i < 3 * size ? i : 0];
            }
            corners = filled;
        }
        for (std::size_t i = 0; i < size; i += width) {
            fetch(corners + 3 * i, i);
        }
        for (std::size_t i = 0; i < size; i += width) {
            project(i, size);
            if (first + 2 * round_size <= run_.count) {
                // The next round's points arrive meanwhile.
#pragma GCC unroll 48
                for (std::size_t k = 0; k < 3 * width; ++k) {
                    __builtin_prefetch(point(corners[3 * (round_size + i) + k]));
                }
            }
        }
        while (rows_.size > 0 && work <= run_.work) {
            find_stretches();
            while (stretches_.size > 0) {
                test_stretches();
            }
        }
    }

    void flush() {
        sink_.take(sink_.context, pairs_, pair_count_);
        work += 4 * pair_count_;
        pair_count_ = 0;
    }

    std::size_t work = 0;

private:
    [[nodiscard]] const float* point(std::size_t number) const {
        return run_.points + 3 * number;
    }

    void fetch(const std::uint32_t* corners, std::size_t i) {
        for (std::size_t c = 0; c < 3; ++c) {
            Floats x{};
            Floats y{};
            Floats z{};
#pragma GCC unroll 16
            for (std::size_t lane = 0; lane < width; ++lane) {
                const float* from = point(corners[3 * lane + c]);
                x[lane] = from[0];
                y[lane] = from[1];
                z[lane] = from[2];
            }
            store(corner_[c][0] + i, x);
            store(corner_[c][1] + i, y);
            store(corner_[c][2] + i, z);
        }
    }

    void project(std::size_t i, std::size_t size) {
        Floats at[3][3];
        for (int c = 0; c < 3; ++c) {
            const auto from = [&](int axis) { return load(corner_[c][axis] + i); };
            for (int axis = 0; axis < 3; ++axis) {
                const float* row = run_.map[axis];
                at[c][axis] = from(0) * row[0] + from(1) * row[1] + from(2) * row[2] + row[3];
            }
        }
        set_forms(i, at);
        const Floats top = max(max(at[0][2], at[1][2]), at[2][2]) + run_.pad;
        store(top_ + i, top);
        const Ints numbers = lane_numbers() + static_cast<std::int32_t>(i);
        Ints meets = (top >= grid_.low[2]) & (numbers < static_cast<std::int32_t>(size));
        Ints start[2];
        Ints cells[2];
        for (int axis = 0; axis < 2; ++axis) {
            const Floats low = min(min(at[0][axis], at[1][axis]), at[2][axis]) - run_.pad;
            const Floats high = max(max(at[0][axis], at[1][axis]), at[2][axis]) + run_.pad;
            meets &= (low <= grid_.high[axis]) & (high >= grid_.low[axis]);
            const Floats last = all(static_cast<float>(grid_.cells[axis] - 1));
            const auto cell = [&](Floats x) {
                return to_ints(min(max((x - grid_.low[axis]) * grid_.scale[axis], Floats{}), last));
            };
            start[axis] = cell(low);
            cells[axis] = cell(high) - start[axis] + 1;
        }
        rows_.append(bits(meets),
                     {numbers, start[1] * grid_.cells[0] + start[0], cells[0], cells[1]});
    }

    /// A triangle is where two linear forms in x and y are no less than at its first corner, and
    /// their sum is no more than on the far edge.
    void set_forms(std::size_t i, const Floats (&at)[3][3]) {
        const Floats b[2] = {at[1][0] - at[0][0], at[1][1] - at[0][1]};
        const Floats c[2] = {at[2][0] - at[0][0], at[2][1] - at[0][1]};
        const Floats area = b[0] * c[1] - b[1] * c[0];
        const Floats turn = area < 0.0F ? all(-1.0F) : all(1.0F);
        const Floats forms[2][2] = {{-turn * b[1], turn * b[0]}, {turn * c[1], -turn * c[0]}};
        // This also covers a sliver whose turn is rounded the wrong way.
        const Floats doubt = (abs(b[0]) + abs(b[1]) + abs(c[0]) + abs(c[1])) * run_.pad;
        Floats most = abs(area) + doubt;
        for (int k = 0; k < 2; ++k) {
            const Floats zero = forms[k][0] * at[0][0] + forms[k][1] * at[0][1];
            store(form_[k][0] + i, forms[k][0]);
            store(form_[k][1] + i, forms[k][1]);
            store(least_[k] + i, zero - doubt);
            most += zero;
        }
        store(most_ + i, most);
    }

    /// Lists the points under each triangle's next row of cells.
    void find_stretches() {
        work += rows_.size;
        rows_.drain([&](std::int32_t first, Ints used) {
            const auto field = [&](int c) { return load(rows_.column[c] + first) & used; };
            const Ints triangle = field(0);
            const Ints cell = field(1);
            const Ints columns = field(2);
            const Ints rows = field(3);
            const Ints begin = wide::gather(grid_.starts, cell);
            const Ints end = wide::gather(grid_.starts, cell + columns);
            stretches_.append(bits(begin < end), {triangle, begin, end});
            rows_.append(bits(rows > 1), {triangle, cell + grid_.cells[0], columns, rows - 1});
        });
    }

    /// Tests the next register of each stretch's points.
    void test_stretches() {
        std::int32_t found[round_size + width];
        store(found + stretches_.size, Ints{});
        for (std::size_t k = 0; k < stretches_.size; ++k) {
            const std::ptrdiff_t i = stretches_.column[0][k];
            const std::ptrdiff_t begin = stretches_.column[1][k];
            const Floats x = load(grid_.position[0] + begin);
            const Floats y = load(grid_.position[1] + begin);
            const Floats u = x * form_[0][0][i] + y * form_[0][1][i];
            const Floats v = x * form_[1][0][i] + y * form_[1][1][i];
            const Ints under = (load(grid_.position[2] + begin) <= top_[i]) & (u >= least_[0][i]) &
                               (v >= least_[1][i]) & (u + v <= most_[i]);
            found[k] = static_cast<std::int32_t>(bits(under));
        }
        work += stretches_.size;
        stretches_.drain([&](std::int32_t first, Ints used) {
            const auto field = [&](int c) { return load(stretches_.column[c] + first) & used; };
            const Ints triangle = field(0);
            const Ints begin = field(1);
            const Ints end = field(2);
            const Ints more = end - begin > static_cast<std::int32_t>(width);
            const Ints hit = load(found + first) & (more | ((1 << (~more & (end - begin))) - 1));
            hits_.append(bits(hit != 0), {triangle, begin, hit});
            stretches_.append(bits(more),
                              {triangle, begin + static_cast<std::int32_t>(width), end});
        });
        for (std::size_t k = 0; k < hits_.size; ++k) {
            for (auto left = static_cast<std::uint32_t>(hits_.column[2][k]); left != 0;) {
                pairs_[pair_count_++] = {first_ + hits_.column[0][k],
                                         hits_.column[1][k] + pop(left)};
            }
            if (pair_count_ >= round_size) {
                flush();
            }
        }
        hits_.size = 0;
    }

    const TriangleRun run_;
    const PointGrid grid_;
    const PairSink sink_;
    std::uint32_t first_ = 0;
    float corner_[3][3][round_size] = {};
    float top_[round_size] = {};
    float form_[2][2][round_size] = {};
    float least_[2][round_size] = {};
    float most_[round_size] = {};
    Table<4> rows_;      ///< A triangle, its next row's first cell, its columns, and its rows left.
    Table<3> stretches_; ///< A triangle, and the start and end of some points.
    Table<3> hits_;      ///< A triangle, the start of a register of points, and a bit for each.
    GridPair pairs_[round_size + width] = {};
    std::size_t pair_count_ = 0;
};

[[gnu::flatten]] std::size_t pass_grid(const TriangleRun& run, const PointGrid& grid,
                                       const PairSink& sink) {
    GridPass pass(run, grid, sink);
    for (std::size_t first = 0; first < run.count && pass.work <= run.work; first += round_size) {
        pass.pass(first, run.count - first < round_size ? run.count - first : round_size);
    }
    pass.flush();
    return pass.work;
}

} // namespace

const GridKernels SHADOWVOL_KERNELS(grid_kernels){pass_grid};

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
