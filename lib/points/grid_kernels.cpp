#include "points/point_grid.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::points {
namespace {

using namespace wide;

/// Takes a few triangles at a time through each step, so that their cache misses overlap.
class GridPass {
public:
    static constexpr std::size_t round = 64;

    GridPass(const TriangleRun& run, const PointGrid& grid, const PairSink& sink)
        : run_(run), grid_(grid), sink_(sink) {}

    void pass(std::size_t first, std::size_t size) {
        first_ = first;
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
            project(i);
        }
        // The next round's points arrive while this one's are tested.
        const std::uint32_t* next = corners + (first + 2 * size <= run_.count ? 3 * size : 0);
        std::size_t count = 0;
        for (std::uint32_t i = 0; i < size; ++i) {
            __builtin_prefetch(run_.points + std::size_t{3} * next[3 * i]);
            __builtin_prefetch(run_.points + std::size_t{3} * next[3 * i + 1]);
            __builtin_prefetch(run_.points + std::size_t{3} * next[3 * i + 2]);
            stretches_[count] = {i, cell_[0][1][i], 0, 0};
            count += cell_[0][1][i] <= cell_[1][1][i] ? 1 : 0;
        }
        // Each turn takes every triangle's next row, so that none needs a loop of its own.
        while (count > 0 && work <= run_.work) {
            count = test_rows(count);
        }
    }

    [[gnu::noinline]] void flush() {
        GridPair pairs[2 * round * width];
        std::size_t size = 0;
        for (std::size_t i = 0; i < hit_count_; ++i) {
            for (Hit hit = hits_[i]; hit.lanes != 0;) {
                pairs[size++] = {hit.triangle, hit.place + pop(hit.lanes)};
            }
        }
        sink_.take(sink_.context, pairs, size);
        hit_count_ = 0;
        work += 4 * size;
    }

    std::size_t work = 0;

private:
    /// The points of one row that are under a triangle's cells.
    struct Stretch {
        std::uint32_t triangle;
        std::int32_t row;
        std::uint32_t begin;
        std::uint32_t end;
    };

    struct Hit {
        std::uint32_t triangle;
        std::uint32_t place;
        std::uint32_t lanes;
    };

    void project(std::size_t i) {
        Floats at[3][3];
        for (int c = 0; c < 3; ++c) {
            const auto from = [&](int axis) {
                return load(corner_[c][axis] + i) - run_.centre[axis];
            };
            for (int axis = 0; axis < 3; ++axis) {
                const float* row = run_.map[axis];
                at[c][axis] = from(0) * row[0] + from(1) * row[1] + from(2) * row[2] + row[3];
            }
        }
        set_lines(i, at);
        const Floats top = max(max(at[0][2], at[1][2]), at[2][2]) + run_.pad;
        store(top_ + i, top);
        Ints meets = top >= grid_.low[2];
        const Floats last = all(static_cast<float>(grid_.side - 1));
        for (int axis = 0; axis < 2; ++axis) {
            const Floats low = min(min(at[0][axis], at[1][axis]), at[2][axis]) - run_.pad;
            const Floats high = max(max(at[0][axis], at[1][axis]), at[2][axis]) + run_.pad;
            meets &= (low <= grid_.high[axis]) & (high >= grid_.low[axis]);
            const auto cell = [&](Floats x) {
                return to_ints(min(max((x - grid_.low[axis]) * grid_.scale[axis], Floats{}), last));
            };
            store(cell_[0][axis] + i, cell(low));
            store(cell_[1][axis] + i, axis == 0 ? cell(high) : cell(high) | ~meets);
        }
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

    /// Tests stretches_, moves them to the next row, and returns how many have one.
    std::size_t test_rows(std::size_t count) {
        Stretch full[round];
        std::size_t filled = 0;
        std::size_t left = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const std::uint32_t i = stretches_[k].triangle;
            const std::int32_t row = stretches_[k].row;
            const std::uint32_t* starts = grid_.starts + std::ptrdiff_t{row} * grid_.side;
            const std::uint32_t begin = starts[cell_[0][0][i]];
            const std::uint32_t end = starts[cell_[1][0][i] + 1];
            full[filled] = {i, row, begin, end};
            filled += begin < end ? 1 : 0;
            stretches_[left].triangle = i;
            stretches_[left].row = row + 1;
            left += row < cell_[1][1][i] ? 1 : 0;
        }
        work += count;
        while (filled > 0) {
            filled = test_registers(full, filled);
        }
        return left;
    }

    /// Tests the first register of each stretch, and returns how many have more.
    std::size_t test_registers(Stretch* stretches, std::size_t count) {
        std::size_t hits = hit_count_;
        std::size_t left = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const auto [i, row, begin, end] = stretches[k];
            const Floats x = load(grid_.position[0] + begin);
            const Floats y = load(grid_.position[1] + begin);
            Ints under = load(grid_.position[2] + begin) <= top_[i];
#pragma GCC unroll 3
            for (const auto& line : line_) {
                under &= x * line[0][i] + y * line[1][i] >= line[2][i];
            }
            const std::uint32_t used = end - begin < width ? end - begin : width;
            const std::uint32_t found = bits(under) & ((1U << used) - 1);
            hits_[hits] = {static_cast<std::uint32_t>(first_ + i), begin, found};
            hits += found != 0 ? 1 : 0;
            stretches[left] = {i, row, begin + used, end};
            left += begin + used < end ? 1 : 0;
        }
        work += count;
        hit_count_ = hits;
        if (hits >= round) {
            flush();
        }
        return left;
    }

    const TriangleRun run_;
    const PointGrid grid_;
    const PairSink sink_;
    std::size_t first_ = 0;
    float corner_[3][3][round] = {};
    float top_[round] = {};
    float line_[3][3][round] = {}; ///< Inside an edge, x and y times two numbers reach the third.
    Stretch stretches_[round] = {};
    Hit hits_[2 * round] = {};
    std::size_t hit_count_ = 0;
    /// The lowest and the highest column and row. The highest row is -1 if it misses the grid.
    std::int32_t cell_[2][2][round] = {};
};

[[gnu::flatten]] std::size_t pass_grid(const TriangleRun& run, const PointGrid& grid,
                                       const PairSink& sink) {
    GridPass pass(run, grid, sink);
    for (std::size_t first = 0; first < run.count && pass.work <= run.work;
         first += GridPass::round) {
        pass.pass(first, run.count - first < GridPass::round ? run.count - first : GridPass::round);
    }
    pass.flush();
    return pass.work;
}

} // namespace

const GridKernels SHADOWVOL_KERNELS(grid_kernels){pass_grid};

} // namespace shadowvol::detail::points
// NOLINTEND(modernize-avoid-c-arrays)
