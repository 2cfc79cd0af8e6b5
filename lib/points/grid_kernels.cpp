#include "points/point_grid.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::points {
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
        for (std::size_t i = 0; i < size; ++i) {
#pragma GCC unroll 3
            for (std::size_t c = 0; c < 3; ++c) {
                const float* point = run_.points + std::size_t{3} * corners[3 * i + c];
                corner_[c][0][i] = point[0];
                corner_[c][1][i] = point[1];
                corner_[c][2][i] = point[2];
            }
        }
        for (std::size_t i = 0; i < size; i += width) {
            project(i, size);
            // The next round's points arrive meanwhile.
            const std::uint32_t* next = corners + 3 * (round_size + i);
            if (first + 2 * round_size <= run_.count) {
#pragma GCC unroll 48
                for (std::size_t k = 0; k < 3 * width; ++k) {
                    __builtin_prefetch(run_.points + std::size_t{3} * next[k]);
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
    void project(std::size_t i, std::size_t size) {
        Floats at[3][3];
        for (int c = 0; c < 3; ++c) {
            const auto from = [&](int axis) { return load(corner_[c][axis] + i); };
            for (int axis = 0; axis < 3; ++axis) {
                const float* row = run_.map[axis];
                at[c][axis] = from(0) * row[0] + from(1) * row[1] + from(2) * row[2] + row[3];
            }
        }
        set_lines(i, at);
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

    void set_lines(std::size_t i, const Floats (&at)[3][3]) {
        Floats dx[3];
        Floats dy[3];
        Floats length[3];
        for (int c = 0; c < 3; ++c) {
            dx[c] = at[(c + 1) % 3][0] - at[c][0];
            dy[c] = at[(c + 1) % 3][1] - at[c][1];
            length[c] = abs(dx[c]) + abs(dy[c]);
        }
        const Floats turn = dx[0] * dy[1] < dy[0] * dx[1] ? all(-1.0F) : all(1.0F);
        const Floats doubt = 0x1p-21F * length[0] * length[1]; // A sliver's turn may be wrong.
        for (int c = 0; c < 3; ++c) {
            const Floats x = -turn * dy[c];
            const Floats y = turn * dx[c];
            store(line_[c][0] + i, x);
            store(line_[c][1] + i, y);
            store(line_[c][2] + i, x * at[c][0] + y * at[c][1] - (length[c] * run_.pad + doubt));
        }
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
            const Ints begin = gather(grid_.starts, cell);
            const Ints end = gather(grid_.starts, cell + columns);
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
            Ints under = load(grid_.position[2] + begin) <= top_[i];
#pragma GCC unroll 3
            for (const auto& line : line_) {
                under &= x * line[0][i] + y * line[1][i] >= line[2][i];
            }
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
    float line_[3][3][round_size] = {}; ///< Inside an edge, x and y times two reach the third.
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

} // namespace shadowvol::detail::points
// NOLINTEND(modernize-avoid-c-arrays)
