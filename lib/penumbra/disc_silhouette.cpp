#include "penumbra/disc_silhouette.hpp"

#include "bvh/umbra.hpp"
#include "jobs/team.hpp"
#include "mesh/mesh_data.hpp"
#include "penumbra/casters.hpp"
#include "silhouette/kernels.hpp"
#include "support/prefetch.hpp"
#include "volume/deform.hpp"

#include <cstring>

namespace shadowvol::detail::penumbra {
namespace {

/// Stands for `touching` where a triangle is wholly inside the ball, and so no point is near it.
constexpr std::uint8_t enclosed = 4;

/// 1 if an edge between two triangles needs a FacePair.
std::uint32_t is_paired(std::uint8_t own, std::uint8_t other) {
    return static_cast<std::uint32_t>(own == unsure) | static_cast<std::uint32_t>(other == unsure);
}

/// An end of a LooseEdge, with a zero in place of the word that follows it.
Eigen::Array4f position_of(const float* end) {
    using Words = std::uint32_t __attribute__((vector_size(16)));
    Words words;
    std::memcpy(&words, end, sizeof words);
    words &= Words{~0U, ~0U, ~0U, 0};
    Eigen::Array4f position;
    std::memcpy(position.data(), &words, sizeof words);
    return position;
}

/// Under a directional light, finds the umbras of an occluder's largest triangles.
void find_umbras(const LightSpace& space, const Caster& caster, std::vector<UmbraBlock>& out) {
    // Every batch is tested on all of them, so only a few are taken, which dwarf the rest.
    constexpr std::size_t most_umbras = 64;
    constexpr double least_areas = 16.0;
    out.clear();
    if (!space.directional()) {
        return;
    }
    const LargeTriangles& large = LargeTriangles::of(caster.mesh->edge_set);
    const double blur = space.cone_from(caster.centre).tangent;
    Eigen::Index lane = lanes;
    for (std::size_t i = 0; i < std::min(large.largest_first.size(), most_umbras) &&
                            large.largest_first[i].area > least_areas * large.mean_area;
         ++i) {
        std::array<Eigen::Vector3d, 3> corners;
        for (std::size_t c = 0; c < 3; ++c) {
            const Vector3f& point =
                caster.mesh
                    ->points[caster.triangles[3 * std::size_t{large.largest_first[i].number} + c]];
            corners[c] = caster.from_mesh * (point.cast<double>() - caster.mesh_centre);
        }
        const std::optional<Umbra> umbra = Umbra::of(corners, Eigen::Vector4d::UnitZ(), blur);
        if (!umbra) {
            continue;
        }
        using Block = Eigen::Array<float, lanes, 4 * umbra_planes>;
        if (lane == lanes) {
            out.reserve(most_umbras / lanes);
            Block::Map(out.emplace_back().plane[0][0]).fill(std::nanf(""));
            lane = 0;
        }
        for (Eigen::Index k = 0; k < umbra->planes.rows(); ++k) {
            const auto plane = umbra->planes.row(k);
            Block::Map(out.back().plane[0][0]).block<1, 4>(lane, 4 * k) =
                (plane / plane.head<3>().abs().sum()).cast<float>();
        }
        ++lane;
    }
}

} // namespace

/// Reads one occluder's triangles in light space.
class DiscSilhouetteBuilder::Corners {
public:
    Corners(const SilhouetteKernels& kernels, const Caster& caster)
        : mesh{caster.mesh->points.data()->data(), caster.triangles, {}}, kernels_(&kernels),
          scale_(std::ldexp(1.0F, -std::clamp(std::ilogb(caster.radius), -100, 100))) {
        auto map = Eigen::Matrix4d::Map(mesh.columns[0]);
        map.topLeftCorner<3, 3>() = caster.from_mesh;
        map.col(3).head<3>() = -(caster.from_mesh * caster.mesh_centre);
    }

    [[nodiscard]] std::array<Eigen::Vector3f, 3> of(std::size_t triangle) const {
        float at[3][4]; // NOLINT(modernize-avoid-c-arrays)
        kernels_->corners(mesh, triangle, at);
        return {Eigen::Vector3f(at[0]), Eigen::Vector3f(at[1]), Eigen::Vector3f(at[2])};
    }

    void set_face(std::size_t triangle, bool reversed, std::size_t face, FacePair& pair) const {
        const auto [a, b, c] = of(triangle);
        const Eigen::Vector3f normal = ((b - a) * scale_).cross((c - a) * scale_);
        Eigen::Vector3f::Map(pair.normal[face]) = normal * (reversed ? -1.0F : 1.0F);
        Eigen::Vector3f::Map(pair.corner[face]) = a;
        pair.triangle[face] = static_cast<std::int32_t>(triangle + 1) * (reversed ? -1 : 1);
    }

    PlacedMesh mesh;

private:
    const SilhouetteKernels* kernels_;
    float scale_; ///< Keeps products in a float's range.
};

DiscSilhouetteBuilder::DiscSilhouetteBuilder(InstructionSet set, Team* team)
    : mesh_kernels_(&select_kernels(set)),
      kernels_(&SHADOWVOL_SELECT_KERNELS(set, silhouette_kernels)), team_(team) {}

void DiscSilhouetteBuilder::match(const DiscSilhouetteBuilder& other) {
    match_room(boxes_, other.boxes_);
    facing_.reserve(other.facing_.capacity());
    match_room(sides_, other.sides_);
    match_room(others_, other.others_);
    match_room(edges_, other.edges_);
    parts_.reserve(other.parts_.capacity());
    order_.match(other.order_);
}

std::size_t DiscSilhouetteBuilder::threads() const {
    return team_ != nullptr ? team_->size() : 1;
}

void DiscSilhouetteBuilder::build(const LightSpace& space, const Caster& caster,
                                  DiscSilhouette& silhouette) {
    const MeshData& mesh = Access::data(caster.mesh->edge_set);
    const std::span sections(mesh.deformed_sections);
    const Corners corners(*kernels_, caster);
    find_umbras(space, caster, silhouette.umbras);
    classify(space, caster);
    find_touching(space, caster, corners, silhouette);
    is_ball_cut_ = silhouette.touching.size() > 0;

    list_edges(mesh);
    std::size_t pairs = 0;
    count_ = 0;
    for (Part& part : parts_) {
        part.first = std::exchange(count_, count_ + part.count);
        part.first_pair = std::exchange(pairs, pairs + part.pairs);
    }
    room_for(edges_, count_);
    resize_spare(silhouette.faces, pairs);
    run_on(team_, sections.size(), [&](std::size_t i) {
        place_edges(caster, corners, sections[i], parts_[i], silhouette);
    });

    sort_edges(space.depth_weight());
    const std::size_t blocks = divide_up(count_, lanes);
    resize_spare(silhouette.blocks, blocks);
    room_for(boxes_, blocks);
    constexpr std::size_t batch = 256;
    run_on(team_, divide_up(blocks, batch), [&](std::size_t job) {
        for (std::size_t i = job * batch; i < std::min(blocks, (job + 1) * batch); ++i) {
            boxes_[i] = fill_block(i, silhouette);
        }
    });
    silhouette.tree.pack(std::span(boxes_).first(blocks));
}

void DiscSilhouetteBuilder::classify(const LightSpace& space, const Caster& caster) {
    const FrameMesh& mesh = *caster.mesh;
    const MeshData& data = Access::data(mesh.edge_set);
    const std::size_t blocks = divide_up(data.triangle_count(), lanes);
    const float size = std::max(mesh.bounds.sizes().maxCoeff(), std::numeric_limits<float>::min());
    const PlaneBlock* planes = planes_of(data, Access::shape(mesh.edge_set), *mesh_kernels_, team_);

    const Eigen::Vector3d centre = caster.to_mesh * space.light_from(caster.centre);
    const double w = space.directional() ? 0.0 : 1.0;
    const double scale = 1.0 / std::max(centre.cwiseAbs().maxCoeff(), w * size);
    DiscLight light{};
    Eigen::Vector4f::Map(light.centre) =
        (Eigen::Vector4d(centre.x(), centre.y(), centre.z(), w) * scale).cast<float>();
    // The rows of `rim` are the columns of this, as normals need.
    Eigen::Matrix3f::Map(light.rim[0]) = (caster.to_mesh * (space.radius() * scale)).cast<float>();
    facing_.resize(blocks * lanes + 3);
    constexpr std::size_t batch = 65'536;
    run_on(team_, divide_up(data.triangle_count(), batch), [&](std::size_t job) {
        const std::size_t first = job * batch;
        const std::size_t count = std::min(batch, data.triangle_count() - first);
        kernels_->classify(planes + first / lanes, divide_up(count, lanes), light, &facing_[first]);
    });
}

void DiscSilhouetteBuilder::find_touching(const LightSpace& space, const Caster& caster,
                                          const Corners& corners, DiscSilhouette& silhouette) {
    silhouette.touching.clear();
    const Eigen::Vector3d light = space.light_from(caster.centre);
    const double reach = space.radius() + caster.most_offset();
    if (space.directional() || light.norm() > caster.radius + reach) {
        return;
    }
    // A triangle that is sure has the whole ball on one side of its plane.
    for (std::size_t t = 0; t < caster.mesh->edge_set.triangles().size() / 3; ++t) {
        if (facing_[t] != unsure) {
            continue;
        }
        const std::array triangle = corners.of(t);
        const auto box = Eigen::AlignedBox3f(triangle[0]).extend(triangle[1]).extend(triangle[2]);
        if (box.cast<double>().exteriorDistance(light) <= reach) {
            const auto is_inside = [&](const Eigen::Vector3f& corner) {
                return (corner.cast<double>() - light).norm() < space.radius();
            };
            facing_[t] =
                std::ranges::all_of(triangle, is_inside) ? enclosed : std::uint8_t{touching};
            silhouette.touching.add(space, caster, static_cast<std::uint32_t>(t));
        }
    }
    silhouette.touching.link(caster);
}

// From here on, each step is one short loop with no branch, so that its cache misses overlap.

void DiscSilhouetteBuilder::list_edges(const MeshData& mesh) {
    const std::span sections(mesh.deformed_sections);
    parts_.resize(sections.size());
    std::size_t end = 0;
    for (std::size_t i = 0; i < sections.size(); ++i) {
        parts_[i].listed = end;
        end += sections[i].count + lanes;
        room_for(sides_, end);
        room_for(others_, end);
        if (team_ == nullptr) { // One at a time, each needs only the room that it fills.
            find_edges(mesh, sections[i], parts_[i]);
            end = parts_[i].listed + parts_[i].count;
        }
    }
    if (team_ != nullptr) {
        run_on(team_, sections.size(),
               [&](std::size_t i) { find_edges(mesh, sections[i], parts_[i]); });
    }
}

void DiscSilhouetteBuilder::find_edges(const MeshData& mesh, const Section& section, Part& part) {
    const EdgeList out{&sides_[part.listed], &others_[part.listed]};
    const std::uint8_t* facing = facing_.data();
    if (section.kind == EdgeKind::border) {
        for (std::uint32_t i = 0; i < section.count; ++i) {
            const std::uint32_t triangle = out.others[i] = section.first + i;
            out.sides[i] = triangle << side_triangle_shift | section.corner << side_corner_shift;
        }
        part.count = section.count;
    } else {
        part.count =
            kernels_->select({&mesh.link_sides[section.first], &mesh.link_others[section.first],
                              section.count, section.kind == EdgeKind::twisted},
                             facing, out);
    }
    if (is_ball_cut_) {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < part.count; ++i) {
            const std::uint32_t side = out.sides[kept] = out.sides[i];
            const std::uint32_t other = out.others[kept] = out.others[i];
            kept += facing[side >> side_triangle_shift] != enclosed || facing[other] != enclosed
                        ? 1
                        : 0;
        }
        part.count = kept;
    }
    std::size_t pairs = 0;
    for (std::size_t i = 0; i < part.count; ++i) {
        pairs += is_paired(facing[out.sides[i] >> side_triangle_shift], facing[out.others[i]]);
    }
    part.pairs = pairs;
}

void DiscSilhouetteBuilder::place_edges(const Caster& caster, const Corners& corners,
                                        const Section& section, Part& part,
                                        DiscSilhouette& silhouette) {
    std::uint32_t* sides = sides_.data() + part.listed;
    std::uint32_t* others = others_.data() + part.listed;
    LooseEdge* edges = edges_.data() + part.first;
    const std::size_t count = part.count;
    part.box = kernels_->place(corners.mesh, sides, count, edges);

    // A triangle that faces the light covers what is to the left of its edges.
    const std::int32_t lit = caster.mirrored ? -1 : 1;
    const std::array<std::int32_t, touching + 1> layers_of{0, -lit, lit};
    // 1 if the other triangle runs the same way along the edge, -1 if not, 0 at a border.
    const int turn = section.kind == EdgeKind::border    ? 0
                     : section.kind == EdgeKind::twisted ? 1
                                                         : -1;
    const std::uint8_t* facing = facing_.data();
    const auto before = static_cast<std::uint32_t>(part.first_pair);
    std::uint32_t pairs = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t side = sides[pairs] = sides[i];
        const std::uint32_t across = others[pairs] = others[i];
        const std::uint8_t own = facing[side >> side_triangle_shift];
        const std::uint8_t other = facing[across];
        const std::uint32_t paired = is_paired(own, other);
        pairs += paired;
        edges[i].marks = (before + pairs) * paired * mark_faces +
                         (layers_of[own] + turn * layers_of[other] + mark_layers);
    }

    // The lists now hold only the edges that need a pair.
    for (std::uint32_t i = 0; i < pairs; ++i) {
        const std::uint32_t own = sides[i] >> side_triangle_shift;
        FacePair& pair = silhouette.faces[before + i] = {};
        if (facing[own] == unsure) {
            corners.set_face(own, false, 0, pair);
        }
        if (facing[others[i]] == unsure && turn != 0) {
            corners.set_face(others[i], turn < 0, 1, pair);
        }
    }
}

void DiscSilhouetteBuilder::sort_edges(float depth_weight) {
    Eigen::AlignedBox3f box;
    for (const Part& part : parts_) {
        box.extend(
            Eigen::AlignedBox3f(Eigen::Vector3f(part.box.at[0]), Eigen::Vector3f(part.box.at[1])));
    }
    const LooseEdge* edges = edges_.data();
    order_.sort(count_, box, depth_weight, [&](std::size_t i) -> Eigen::Array4f {
        return position_of(edges[i].from) + position_of(edges[i].to);
    });
}

Eigen::AlignedBox3f DiscSilhouetteBuilder::fill_block(std::size_t number,
                                                      DiscSilhouette& silhouette) const {
    const std::size_t first = number * lanes;
    EdgeBlock& block = silhouette.blocks[number];
    prefetch(&silhouette.blocks[std::min(number + 2, silhouette.blocks.size() - 1)]);
    const std::size_t used = std::min<std::size_t>(lanes, count_ - first);
    if (used < lanes) {
        Eigen::Array<float, 6, lanes>::Map(block.end[0][0]).fill(std::nanf(""));
    }
    const LooseEdge* edges = edges_.data();
    Eigen::Array4f low = position_of(edges[order_[first]].from);
    Eigen::Array4f high = low;
    for (std::size_t lane = 0; lane < used; ++lane) {
        const LooseEdge& edge = edges[order_[first + lane]];
        const Eigen::Array4f from = position_of(edge.from);
        const Eigen::Array4f to = position_of(edge.to);
        for (int axis = 0; axis < 3; ++axis) {
            block.end[0][axis][lane] = edge.from[axis];
            block.end[1][axis][lane] = edge.to[axis];
        }
        low = low.min(from.min(to));
        high = high.max(from.max(to));
        block.sides[lane] = edge.side;
        block.marks[lane] = edge.marks;
    }
    return {low.head<3>().matrix(), high.head<3>().matrix()};
}

} // namespace shadowvol::detail::penumbra
