#include "points/outline.hpp"

#include "mesh/mesh_data.hpp"
#include "points/casters.hpp"
#include "silhouette/kernels.hpp"
#include "support/prefetch.hpp"

namespace shadowvol::detail::points {

/// Reads one occluder's triangles in light space.
class OutlineBuilder::Corners {
public:
    Corners(const OutlineKernels& kernels, const Caster& caster)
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
    const OutlineKernels* kernels_;
    float scale_; ///< Keeps products in a float's range.
};

OutlineBuilder::OutlineBuilder(InstructionSet set)
    : mesh_kernels_(&select_kernels(set)),
      kernels_(&SHADOWVOL_SELECT_KERNELS(set, outline_kernels)) {}

void OutlineBuilder::match(const OutlineBuilder& other) {
    planes_.reserve(other.planes_.capacity());
    facing_.reserve(other.facing_.capacity());
    match_room(sides_, other.sides_);
    match_room(others_, other.others_);
    match_room(ends_, other.ends_);
    match_room(unsure_, other.unsure_);
    order_.match(other.order_);
}

void OutlineBuilder::build(const Casters& casters, const Caster& caster, Outline& outline) {
    const Corners corners(*kernels_, caster);
    classify(casters, caster);
    find_touching(casters, caster, corners, outline);
    find_edges(Access::data(caster.mesh->edge_set));
    sort_edges(corners, casters.depth_weight());
    fill_blocks(caster, outline);
    fill_faces(corners, outline);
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
    facing_.resize(blocks * lanes + 3);
    kernels_->classify(planes, blocks, light, facing_.data());
}

void OutlineBuilder::find_touching(const Casters& casters, const Caster& caster,
                                   const Corners& corners, Outline& outline) {
    outline.touching.clear();
    const Eigen::Vector3d light = casters.light_from(caster.centre);
    const double reach = casters.radius() + caster.lift;
    if (casters.directional() || light.norm() > caster.radius + reach) {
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
            facing_[t] = touching;
            reserve_spare(outline.touching, outline.touching.size() + 1);
            outline.touching.push_back(static_cast<std::uint32_t>(t));
        }
    }
}

// From here on, each step is one short loop with no branch, so that its cache misses overlap.

void OutlineBuilder::find_edges(const MeshData& mesh) {
    count_ = borders_ = first_twisted_ = 0;
    for (const Section& section : mesh.deformed_sections) {
        const std::size_t room = count_ + section.count + lanes;
        const EdgeList out{room_for(sides_, room) + count_, room_for(others_, room) + count_};
        const bool twisted = section.kind == EdgeKind::twisted;
        if (section.kind == EdgeKind::border) {
            for (std::uint32_t i = 0; i < section.count; ++i) {
                const std::uint32_t triangle = out.others[i] = section.first + i;
                out.sides[i] = triangle << side_triangle_shift | section.corner
                                                                     << side_corner_shift;
            }
            borders_ = count_ += section.count;
        } else {
            count_ += kernels_->select({&mesh.link_sides[section.first],
                                        &mesh.link_others[section.first], section.count, twisted},
                                       facing_.data(), out);
        }
        first_twisted_ = twisted ? first_twisted_ : count_;
    }
}

void OutlineBuilder::sort_edges(const Corners& corners, float depth_weight) {
    Ends* ends = room_for(ends_, count_);
    const Ends box = kernels_->place(corners.mesh, sides_.data(), count_, ends);
    order_.sort(count_, {Eigen::Vector3f(box.at[0]), Eigen::Vector3f(box.at[1])}, depth_weight,
                [&](std::size_t i) -> Eigen::Array4f {
                    return Eigen::Array4f(ends[i].at[0]) + Eigen::Array4f(ends[i].at[1]);
                });
}

void OutlineBuilder::fill_blocks(const Caster& caster, Outline& outline) {
    // A triangle that faces the light covers what is to the left of its edges.
    const std::int32_t lit = caster.mirrored ? -1 : 1;
    const std::array<std::int32_t, touching + 1> layers_of{0, -lit, lit};
    const std::uint8_t* facing = facing_.data();
    std::uint32_t* needy = room_for(unsure_, count_);
    std::uint32_t pairs = 0;
    resize_spare(outline.blocks, divide_up(count_, lanes));
    outline.tree.begin(outline.blocks.size());
    for (std::size_t first = 0; first < count_; first += lanes) {
        EdgeBlock& block = outline.blocks[first / lanes];
        prefetch(&outline.blocks[std::min(first / lanes + 2, outline.blocks.size() - 1)]);
        const std::size_t used = std::min<std::size_t>(lanes, count_ - first);
        if (used < lanes) {
            Eigen::Array<float, 6, lanes>::Map(block.end[0][0]).fill(std::nanf(""));
        }
        Eigen::Array4f low(ends_[order_[first]].at[0]);
        Eigen::Array4f high = low;
        std::array<std::int32_t, lanes> layers{}; // A store of a byte could change any pointer.
        for (std::size_t lane = 0; lane < used; ++lane) {
            const std::uint32_t i = order_[first + lane];
            const Eigen::Array4f from(ends_[i].at[0]);
            const Eigen::Array4f to(ends_[i].at[1]);
            for (int axis = 0; axis < 3; ++axis) {
                block.end[0][axis][lane] = from[axis];
                block.end[1][axis][lane] = to[axis];
            }
            low = low.min(from.min(to));
            high = high.max(from.max(to));
            const std::uint8_t own = facing[sides_[i] >> side_triangle_shift];
            const std::uint8_t other = facing[others_[i]];
            const auto paired = static_cast<std::uint32_t>(own == unsure) |
                                static_cast<std::uint32_t>(other == unsure);
            needy[pairs] = i;
            pairs += paired;
            block.sides[lane] = sides_[i];
            block.faces[lane] = pairs * paired;
            layers[lane] = layers_of[own] + turn_of(i) * layers_of[other];
        }
        std::transform(layers.begin(), layers.end(), block.layers,
                       [](std::int32_t more) { return static_cast<std::int8_t>(more); });
        outline.tree.set(first / lanes, {low.head<3>().matrix(), high.head<3>().matrix()});
    }
    outline.tree.finish();
    resize_spare(outline.faces, pairs);
}

void OutlineBuilder::fill_faces(const Corners& corners, Outline& outline) const {
    for (std::size_t i = 0; i < outline.faces.size(); ++i) {
        const std::uint32_t edge = unsure_[i];
        const std::uint32_t own = sides_[edge] >> side_triangle_shift;
        FacePair& pair = outline.faces[i] = {};
        if (facing_[own] == unsure) {
            corners.set_face(own, false, 0, pair);
        }
        if (facing_[others_[edge]] == unsure && turn_of(edge) != 0) {
            corners.set_face(others_[edge], turn_of(edge) < 0, 1, pair);
        }
    }
}

} // namespace shadowvol::detail::points
