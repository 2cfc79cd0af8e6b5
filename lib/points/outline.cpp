#include "points/outline.hpp"

#include "mesh/mesh_data.hpp"
#include "points/casters.hpp"
#include "silhouette/kernels.hpp"

namespace shadowvol::detail::points {
namespace {

/// Reads one occluder's points in light space.
class Corners {
public:
    explicit Corners(const Caster& caster)
        : caster_(caster), points_(caster.mesh->points.data()),
          triangles_(caster.mesh->edge_set.triangles().data()),
          scale_(std::ldexp(1.0F, -std::clamp(std::ilogb(caster.radius), -100, 100))) {}

    [[nodiscard]] Eigen::Vector3f at(std::size_t triangle, std::size_t corner) const {
        const Eigen::Vector3d point = points_[triangles_[3 * triangle + corner]].cast<double>();
        return (caster_.from_mesh * (point - caster_.mesh_centre)).cast<float>();
    }

    [[nodiscard]] Outline::Triangle of(std::size_t triangle) const {
        return {at(triangle, 0), at(triangle, 1), at(triangle, 2)};
    }

    void set_face(std::size_t triangle, bool reversed, std::size_t face, FacePair& pair) const {
        const auto [a, b, c] = of(triangle);
        const Eigen::Vector3f normal = ((b - a) * scale_).cross((c - a) * scale_);
        Eigen::Vector3f::Map(pair.normal[face]) = normal * (reversed ? -1.0F : 1.0F);
        Eigen::Vector3f::Map(pair.corner[face]) = a;
    }

private:
    const Caster& caster_;
    const Vector3f* points_;
    const std::uint32_t* triangles_;
    float scale_; ///< Keeps products in a float's range.
};

} // namespace

OutlineBuilder::OutlineBuilder(InstructionSet set)
    : mesh_kernels_(&select_kernels(set)), kernels_(&SHADOWVOL_SELECT_KERNELS(set, beam_kernels)) {}

void OutlineBuilder::match(const OutlineBuilder& other) {
    planes_.reserve(other.planes_.capacity());
    facing_.reserve(other.facing_.capacity());
    links_.reserve(other.links_.capacity());
    edges_.reserve(other.edges_.capacity());
    order_.match(other.order_);
}

void OutlineBuilder::build(const Casters& casters, const Caster& caster, Outline& outline) {
    classify(casters, caster);
    find_touching(casters, caster, outline);
    find_edges(caster, outline);
    arrange(casters.depth_weight(), outline);
}

void OutlineBuilder::classify(const Casters& casters, const Caster& caster) {
    const FrameMesh& mesh = *caster.mesh;
    const MeshData& data = Access::data(mesh.edge_set);
    const std::size_t blocks = divide_up(data.triangle_count(), lanes);
    const float size = std::max(mesh.bounds.sizes().maxCoeff(), std::numeric_limits<float>::min());
    const PlaneBlock* planes = data.rest.planes.data();
    if (mesh.points.data() != data.rest.points.data()) {
        planes_.resize(blocks);
        const Eigen::Vector3f centre = mesh.bounds.center();
        mesh_kernels_->planes({.points = mesh.points.data()->data(),
                               .triangles = data.triangles.data(),
                               .centre_x = centre.x(),
                               .centre_y = centre.y(),
                               .centre_z = centre.z(),
                               .scale = std::ldexp(1.0F, -std::ilogb(size))},
                              0, data.triangle_count(), planes_.data());
        planes = planes_.data();
    }

    const Eigen::Vector3d centre = caster.to_mesh * casters.light_from(caster.centre);
    const double w = casters.directional() ? 0.0 : 1.0;
    const double scale = 1.0 / std::max(centre.cwiseAbs().maxCoeff(), w * size);
    DiscLight light{};
    Eigen::Vector4f::Map(light.centre) =
        (Eigen::Vector4d(centre.x(), centre.y(), centre.z(), w) * scale).cast<float>();
    // The rows of `rim` are the columns of this, as normals need.
    Eigen::Matrix3f::Map(light.rim[0]) =
        (caster.to_mesh * (casters.radius() * scale)).cast<float>();
    facing_.resize(blocks * lanes);
    kernels_->classify(planes, blocks, light, facing_.data());
}

void OutlineBuilder::find_touching(const Casters& casters, const Caster& caster, Outline& outline) {
    outline.touching.clear();
    const Eigen::Vector3d light = casters.light_from(caster.centre);
    const double reach = casters.radius() + caster.lift;
    if (casters.directional() || light.norm() > caster.radius + reach) {
        return;
    }
    const Corners corners(caster);
    // A triangle that is sure has the whole ball on one side of its plane.
    for (std::size_t t = 0; t < caster.mesh->edge_set.triangles().size() / 3; ++t) {
        if (facing_[t] != unsure) {
            continue;
        }
        const Outline::Triangle triangle = corners.of(t);
        const auto box = Eigen::AlignedBox3f(triangle[0]).extend(triangle[1]).extend(triangle[2]);
        if (box.cast<double>().exteriorDistance(light) <= reach) {
            facing_[t] = touching;
            reserve_spare(outline.touching, outline.touching.size() + 1);
            outline.touching.push_back(triangle);
        }
    }
}

void OutlineBuilder::find_edges(const Caster& caster, Outline& outline) {
    const MeshData& data = Access::data(caster.mesh->edge_set);
    const Corners corners(caster);
    const std::uint8_t* facing = facing_.data();
    // A triangle that faces the light covers what is to the left of its edges.
    const std::int32_t lit = caster.mirrored ? -1 : 1;
    const std::array<std::int32_t, touching + 1> layers_of{0, -lit, lit};
    edges_.clear();
    outline.faces.clear();
    // `turn` is 1 if the other triangle runs the same way along the edge, -1 if not, 0 if none.
    const auto add = [&](std::size_t own, std::size_t corner, std::size_t other, int turn) {
        Edge edge{.ends = {corners.at(own, corner), corners.at(own, corner == 2 ? 0 : corner + 1)},
                  .faces = 0,
                  .layers = layers_of[facing[own]] + turn * layers_of[facing[other]]};
        if (facing[own] == unsure || facing[other] == unsure) {
            reserve_spare(outline.faces, outline.faces.size() + 1);
            FacePair& pair = outline.faces.emplace_back();
            edge.faces = static_cast<std::uint32_t>(outline.faces.size());
            if (facing[own] == unsure) {
                corners.set_face(own, false, 0, pair);
            }
            if (facing[other] == unsure && turn != 0) {
                corners.set_face(other, turn < 0, 1, pair);
            }
        }
        if (edge.layers != 0 || edge.faces != 0) {
            reserve_spare(edges_, edges_.size() + 1);
            edges_.push_back(edge);
        }
    };

    for (const Section& section : data.deformed_sections) {
        const std::uint32_t end = section.first + section.count;
        if (section.kind == EdgeKind::border) {
            for (std::uint32_t t = section.first; t < end; ++t) {
                add(t, section.corner, t, 0);
            }
            continue;
        }
        const bool twisted = section.kind == EdgeKind::twisted;
        const unsigned always = twisted ? unsigned{unsure} : 0U;
        const std::uint32_t* sides = data.link_sides.data();
        const std::uint32_t* others = data.link_others.data();
        links_.resize(std::max<std::size_t>(links_.size(), section.count));
        std::uint32_t* found = links_.data();
        for (std::uint32_t link = section.first; link < end; ++link) {
            const unsigned both =
                facing[sides[link] >> side_triangle_shift] | facing[others[link]] | always;
            *found = link;
            found += both & both >> 1U & 1U;
        }
        for (const std::uint32_t link : std::span(links_.data(), found)) {
            add(sides[link] >> side_triangle_shift, sides[link] >> side_corner_shift & 3U,
                others[link], twisted ? 1 : -1);
        }
    }
}

void OutlineBuilder::arrange(float depth_weight, Outline& outline) {
    const auto middle = [&](std::size_t i) -> Eigen::Vector3f {
        return edges_[i].ends[0] + edges_[i].ends[1];
    };
    Eigen::AlignedBox3f bounds;
    for (std::size_t i = 0; i < edges_.size(); ++i) {
        bounds.extend(middle(i));
    }
    order_.sort(edges_.size(), bounds, depth_weight, middle);

    resize_spare(outline.blocks, divide_up(edges_.size(), lanes));
    outline.tree.build(outline.blocks.size(), [&](std::size_t number) {
        EdgeBlock& block = outline.blocks[number];
        const std::size_t used = std::min<std::size_t>(lanes, edges_.size() - number * lanes);
        if (used < lanes) {
            Eigen::Array<float, 6, lanes>::Map(block.end[0][0]).fill(std::nanf(""));
        }
        Eigen::AlignedBox3f box;
        for (std::size_t lane = 0; lane < used; ++lane) {
            const Edge& edge = edges_[order_[number * lanes + lane]];
            for (int axis = 0; axis < 3; ++axis) {
                block.end[0][axis][lane] = edge.ends[0][axis];
                block.end[1][axis][lane] = edge.ends[1][axis];
            }
            block.faces[lane] = edge.faces;
            block.layers[lane] = static_cast<std::int8_t>(edge.layers);
            box.extend(edge.ends[0]).extend(edge.ends[1]);
        }
        return box;
    });
}

} // namespace shadowvol::detail::points
