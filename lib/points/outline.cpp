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
        : points_(caster.mesh->points.data()), triangles_(caster.mesh->edge_set.triangles().data()),
          centre_(caster.mesh_centre),
          scale_(std::ldexp(1.0F, -std::clamp(std::ilogb(caster.radius), -100, 100))) {
        from_mesh_ << caster.from_mesh, Eigen::RowVector3d::Zero();
    }

    [[nodiscard]] Eigen::Array4f at(std::size_t triangle, std::size_t corner) const {
        const Vector3f& point = points_[triangles_[3 * triangle + corner]];
        const Eigen::Array4d turned = from_mesh_.col(0) * (point.x() - centre_.x()) +
                                      from_mesh_.col(1) * (point.y() - centre_.y()) +
                                      from_mesh_.col(2) * (point.z() - centre_.z());
        return turned.cast<float>();
    }

    [[nodiscard]] Outline::Triangle of(std::size_t triangle) const {
        return {at(triangle, 0).head<3>(), at(triangle, 1).head<3>(), at(triangle, 2).head<3>()};
    }

    void set_face(std::size_t triangle, bool reversed, std::size_t face, FacePair& pair) const {
        const auto [a, b, c] = of(triangle);
        const Eigen::Vector3f normal = ((b - a) * scale_).cross((c - a) * scale_);
        Eigen::Vector3f::Map(pair.normal[face]) = normal * (reversed ? -1.0F : 1.0F);
        Eigen::Vector3f::Map(pair.corner[face]) = a;
    }

private:
    Eigen::Matrix<double, 4, 3> from_mesh_;
    const Vector3f* points_;
    const std::uint32_t* triangles_;
    Eigen::Vector3d centre_;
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
    ends_.reserve(other.ends_.capacity());
    unsure_.reserve(other.unsure_.capacity());
    order_.match(other.order_);
}

void OutlineBuilder::build(const Casters& casters, const Caster& caster, Outline& outline) {
    classify(casters, caster);
    find_touching(casters, caster, outline);
    find_edges(Access::data(caster.mesh->edge_set));
    sort_edges(caster, casters.depth_weight());
    fill_blocks(caster, outline);
    fill_faces(caster, outline);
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

// From here on, each step is one short loop with no branch, so that its cache misses overlap.

void OutlineBuilder::find_edges(const MeshData& mesh) {
    const std::uint8_t* facing = facing_.data();
    const std::uint32_t* sides = mesh.link_sides.data();
    const std::uint32_t* others = mesh.link_others.data();
    edges_.clear();
    for (const Section& section : mesh.deformed_sections) {
        const std::uint32_t end = section.first + section.count;
        if (section.kind == EdgeKind::border) {
            reserve_spare(edges_, edges_.size() + section.count);
            for (std::uint32_t t = section.first; t < end; ++t) {
                edges_.push_back({t, t, static_cast<std::uint8_t>(section.corner), 0});
            }
            continue;
        }
        // Two triangles that run the same way along an edge add up when they face alike.
        const bool twisted = section.kind == EdgeKind::twisted;
        const unsigned flip = twisted ? unsigned{unsure} : 0U;
        links_.resize(std::max<std::size_t>(links_.size(), section.count));
        std::uint32_t* found = links_.data();
        for (std::uint32_t link = section.first; link < end; ++link) {
            const unsigned own = facing[sides[link] >> side_triangle_shift];
            *found = link;
            // Sure triangles have one bit each, so this is zero only if they cancel.
            found += ((own ^ facing[others[link]] ^ flip) | (own & own >> 1U)) != 0 ? 1 : 0;
        }
        std::size_t size = edges_.size();
        resize_spare(edges_, size + (found - links_.data()));
        for (const std::uint32_t link : std::span(links_.data(), found)) {
            edges_[size++] = {sides[link] >> side_triangle_shift, others[link],
                              static_cast<std::uint8_t>(sides[link] >> side_corner_shift & 3U),
                              static_cast<std::int8_t>(twisted ? 1 : -1)};
        }
    }
}

void OutlineBuilder::sort_edges(const Caster& caster, float depth_weight) {
    const Corners corners(caster);
    resize_spare(ends_, edges_.size());
    Eigen::Array4f low = Eigen::Array4f::Constant(std::numeric_limits<float>::max());
    Eigen::Array4f high = -low;
    const auto place = [&](std::size_t i) -> Eigen::Array4f { return ends_[i][0] + ends_[i][1]; };
    for (std::size_t i = 0; i < edges_.size(); ++i) {
        const Edge& edge = edges_[i];
        ends_[i][0] = corners.at(edge.triangle, edge.corner);
        ends_[i][1] = corners.at(edge.triangle, (1U << edge.corner) & 3U); // The next corner.
        low = low.min(place(i));
        high = high.max(place(i));
    }
    order_.sort(edges_.size(), {low.head<3>().matrix(), high.head<3>().matrix()}, depth_weight,
                place);
}

void OutlineBuilder::fill_blocks(const Caster& caster, Outline& outline) {
    // A triangle that faces the light covers what is to the left of its edges.
    const std::int32_t lit = caster.mirrored ? -1 : 1;
    const std::array<std::int32_t, touching + 1> layers_of{0, -lit, lit};
    const std::uint8_t* facing = facing_.data();
    resize_spare(unsure_, edges_.size());
    std::uint32_t pairs = 0;
    resize_spare(outline.blocks, divide_up(edges_.size(), lanes));
    outline.tree.begin(outline.blocks.size());
    for (std::size_t first = 0; first < edges_.size(); first += lanes) {
        EdgeBlock& block = outline.blocks[first / lanes];
        const std::size_t used = std::min<std::size_t>(lanes, edges_.size() - first);
        if (used < lanes) {
            Eigen::Array<float, 6, lanes>::Map(block.end[0][0]).fill(std::nanf(""));
        }
        Eigen::Array4f low = ends_[order_[first]][0];
        Eigen::Array4f high = low;
        for (std::size_t lane = 0; lane < used; ++lane) {
            const std::uint32_t i = order_[first + lane];
            const Ends& ends = ends_[i];
            for (int axis = 0; axis < 3; ++axis) {
                block.end[0][axis][lane] = ends[0][axis];
                block.end[1][axis][lane] = ends[1][axis];
            }
            low = low.min(ends[0].min(ends[1]));
            high = high.max(ends[0].max(ends[1]));
            const Edge edge = edges_[i];
            const std::uint8_t own = facing[edge.triangle];
            const std::uint8_t other = facing[edge.other];
            const auto paired = static_cast<std::uint32_t>(own == unsure) |
                                static_cast<std::uint32_t>(other == unsure);
            unsure_[pairs] = i;
            pairs += paired;
            block.faces[lane] = pairs * paired;
            block.layers[lane] =
                static_cast<std::int8_t>(layers_of[own] + edge.turn * layers_of[other]);
        }
        outline.tree.set(first / lanes, {low.head<3>().matrix(), high.head<3>().matrix()});
    }
    outline.tree.finish();
    resize_spare(outline.faces, pairs);
}

void OutlineBuilder::fill_faces(const Caster& caster, Outline& outline) const {
    const Corners corners(caster);
    for (std::size_t i = 0; i < outline.faces.size(); ++i) {
        const Edge& edge = edges_[unsure_[i]];
        FacePair& pair = outline.faces[i] = {};
        if (facing_[edge.triangle] == unsure) {
            corners.set_face(edge.triangle, false, 0, pair);
        }
        if (facing_[edge.other] == unsure && edge.turn != 0) {
            corners.set_face(edge.other, edge.turn < 0, 1, pair);
        }
    }
}

} // namespace shadowvol::detail::points
