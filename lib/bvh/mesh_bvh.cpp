#include "bvh/mesh_bvh.hpp"

#include "bvh/sah_builder.hpp"
#include "jobs/team.hpp"
#include "mesh/mesh_data.hpp"
#include "simd/wide.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {
namespace {

constexpr std::size_t blocks_per_job = 128;
/// A refit that costs this many times the tree at rest is built anew. Building takes as long as ten
/// refits, so a mesh that only bends is never worth it.
constexpr double poor_refit = 4.0;

/// The arrays that a MeshBvh points into. It is kept in its shape's cache.
class ShapeBvh {
public:
    ShapeBvh(const MeshData* mesh, const Shape* shape, Team* team) { rebuild(mesh, shape, team); }

    static const ShapeBvh& of(const MeshData& mesh, const Shape& shape, Team* team) {
        return shape.cache.get<ShapeBvh>(&mesh, &shape, team);
    }

    void rebuild(const MeshData* mesh, const Shape* shape, Team* team) {
        const DefaultFloatMode float_mode;
        if (shape != &mesh->rest && refit(*mesh, *shape, of(*mesh, mesh->rest, team), team)) {
            return;
        }
        build(*mesh, *shape);
        fill_blocks(*mesh, *shape, triangles_, team);
        boxes_ = {};
        point_at(*this);
    }

    [[nodiscard]] const MeshBvh& view() const { return view_; }

    [[nodiscard]] std::size_t bytes() const {
        return nodes_.bytes() + std::span(blocks_).size_bytes() +
               2 * std::span(triangles_).size_bytes() + std::span(leaf_nodes_).size_bytes();
    }

private:
    /// Returns false if the result is poor.
    bool refit(const MeshData& mesh, const Shape& shape, const ShapeBvh& rest, Team* team) {
        fill_blocks(mesh, shape, rest.triangles_, team);
        nodes_.refit(rest.nodes_, boxes_);
        point_at(rest);
        return nodes_.cost() <= poor_refit * std::max(rest.cost_, 1.0);
    }

    void build(const MeshData& mesh, const Shape& shape) {
        auto boxes = large_array<Eigen::AlignedBox3f>(mesh.triangle_count());
        for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
            boxes[i / 3].extend(shape.points[mesh.triangles[i]]);
        }
        SahBuilder().build_grouped(boxes, nodes_, triangles_);
        cost_ = nodes_.cost();
        resize_large(source_triangles_, triangles_.size());
        std::ranges::transform(triangles_, source_triangles_.begin(), [&](std::uint32_t t) {
            return t == no_item ? no_item : mesh.source_triangles[t];
        });
        leaf_nodes_.resize(triangles_.size() / lanes);
        const BvhView tree = nodes_.view();
        for (std::uint32_t node = 0; node < tree.node_count; ++node) {
            for (const std::int32_t child : tree.nodes[node].child) {
                if (child < 0) {
                    leaf_nodes_[~child] = node;
                }
            }
        }
    }

    /// Copies the corners of the triangles at `places`, and finds the box of each block.
    void fill_blocks(const MeshData& mesh, const Shape& shape,
                     std::span<const std::uint32_t> places, Team* team) {
        resize_large(blocks_, places.size() / lanes);
        boxes_.resize(blocks_.size());
        run_on(team, divide_up(blocks_.size(), blocks_per_job), [&](std::size_t job) {
            const std::size_t end = std::min((job + 1) * blocks_per_job, blocks_.size());
            for (std::size_t i = job * blocks_per_job; i < end; ++i) {
                boxes_[i] = fill_block(mesh, shape, &places[i * lanes], blocks_[i]);
            }
        });
    }

    static Eigen::AlignedBox3f fill_block(const MeshData& mesh, const Shape& shape,
                                          const std::uint32_t* triangles, TriangleBlock& block) {
        // Whole registers are stored: a load just after four narrow stores would stall.
        using wide::Float4;
        const Vector3f* points = shape.points.data();
        const std::uint32_t* first = &mesh.triangles[3 * std::size_t{triangles[0]}];
        const std::array<std::uint32_t, 3> unused{*first, *first, *first};
        std::array<Float4, 3> low;
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = Float4{} + points[*first][axis];
        }
        std::array<Float4, 3> high = low;
        for (std::size_t lane = 0; lane < lanes; lane += 4) {
            std::array<const std::uint32_t*, 4> corners;
            for (std::size_t i = 0; i < 4; ++i) {
                const std::size_t triangle = triangles[lane + i];
                corners[i] = triangle != no_item ? &mesh.triangles[3 * triangle] : unused.data();
            }
            for (std::size_t c = 0; c < 3; ++c) {
                const auto at = [&](std::size_t i) { return points[corners[i][c]].data(); };
                const std::array p{at(0), at(1), at(2), at(3)};
                for (int axis = 0; axis < 3; ++axis) {
                    const Float4 four{p[0][axis], p[1][axis], p[2][axis], p[3][axis]};
                    wide::store4(block.corner[c][axis] + lane, four);
                    low[axis] = four < low[axis] ? four : low[axis];
                    high[axis] = four > high[axis] ? four : high[axis];
                }
            }
        }
        Eigen::AlignedBox3f box;
        for (int i = 0; i < 4; ++i) {
            box.extend(Eigen::AlignedBox3f(Vector3f(low[0][i], low[1][i], low[2][i]),
                                           Vector3f(high[0][i], high[1][i], high[2][i])));
        }
        return box;
    }

    /// Makes the view, with the order of triangles that `order` holds.
    void point_at(const ShapeBvh& order) {
        view_ = {nodes_.view(),
                 blocks_.data(),
                 static_cast<std::uint32_t>(blocks_.size()),
                 order.leaf_nodes_.data(),
                 order.triangles_.data(),
                 order.source_triangles_.data()};
    }

    MeshBvh view_{};
    Bvh nodes_;
    std::vector<TriangleBlock> blocks_;
    std::vector<Eigen::AlignedBox3f> boxes_; ///< Of the blocks. It is scratch space for refits.

    // A refit uses those of the tree at rest.
    std::vector<std::uint32_t> triangles_;
    std::vector<std::uint32_t> source_triangles_;
    std::vector<std::uint32_t> leaf_nodes_;
    double cost_ = 0.0;
};

} // namespace

const MeshBvh& bvh_of(const FrameMesh& mesh, Team* team) {
    return ShapeBvh::of(Access::data(mesh.edge_set), Access::shape(mesh.edge_set), team).view();
}

const MeshBvh& bvh_at_rest(const EdgeSet& edge_set) {
    const MeshData& mesh = Access::data(edge_set);
    return ShapeBvh::of(mesh, mesh.rest, nullptr).view();
}

void refit_large_meshes(const Frame& frame, Team& team) {
    constexpr std::size_t large = 4 * blocks_per_job * lanes;
    for (const FrameMesh& mesh : frame.meshes()) {
        const MeshData& data = Access::data(mesh.edge_set);
        // A mesh that has never needed a tree may well need none now.
        if (team.size() > 1 && data.triangle_count() >= large &&
            data.rest.cache.find<ShapeBvh>() != nullptr) {
            static_cast<void>(bvh_of(mesh, &team));
        }
    }
}

} // namespace shadowvol::detail
