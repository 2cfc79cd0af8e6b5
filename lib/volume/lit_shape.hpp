#pragma once

#include "mesh/mesh_data.hpp"
#include "silhouette/kernels.hpp"

namespace shadowvol::detail {

/// Checks a light that the host gave, and scales it so that w is 1 or it has unit length.
Vector4d normalized_light(const char* field, const Vector4d& light);

/// Rounds a light in a mesh's space, with w = 1 or 0, to one measured from `origin`.
Vector4f local_light(const Eigen::Vector4d& light, const Vector3d& origin);

/// The same for a mesh at rest.
inline Vector4f local_light(const Eigen::Vector4d& light, const MeshData& mesh) {
    return local_light(light, mesh.origin);
}

/// Whether a light may be inside a closed part, whose volume must then be two-sided.
bool may_enclose(const Shape& shape, const Vector4f& light);

/// A run of facing words, each of 32 triangles.
struct WordRange {
    std::size_t first = 0;
    std::size_t count = 0;
};

/// How many sides a search found, in the order that they are listed.
struct SideCounts {
    std::uint32_t border = 0;
    std::uint32_t closed = 0;
    std::uint32_t open = 0;

    void add(EdgeKind kind, std::size_t count) {
        std::uint32_t& two_face = kind == EdgeKind::closed ? closed : open;
        (kind == EdgeKind::border ? border : two_face) += static_cast<std::uint32_t>(count);
    }
    [[nodiscard]] std::uint32_t total() const { return border + closed + open; }
    /// How many of the last sides count twice.
    [[nodiscard]] std::uint32_t doubled(bool two_sided) const {
        return open + (two_sided ? closed : 0);
    }
};

/// One shape under one light: the stateless steps that make its compact streams.
///
/// Every triangle is turned toward the light, and an edge is extruded as often as the signed sum of
/// its uses says. For a closed part that is exactly twice the volume of its lit side, so half will
/// do unless the volume is `two_sided`: then its sides are doubled like those of open parts.
class LitShape {
public:
    /// `planes` stand in for the shape's own, if they are given.
    LitShape(const MeshData& mesh, const Shape& shape, const Kernels& kernels,
             const Vector4f& light, bool two_sided, const PlaneBlock* planes = nullptr);

    [[nodiscard]] const MeshData& mesh() const { return *mesh_; }
    [[nodiscard]] const Shape& shape() const { return *shape_; }
    [[nodiscard]] const Vector4f& light() const { return light_; }
    [[nodiscard]] bool directional() const { return light_.w() == 0.0F; }
    [[nodiscard]] std::size_t two_sided_triangles() const {
        return two_sided_ ? mesh_->triangle_count() : mesh_->open_triangles;
    }
    [[nodiscard]] WordRange all_words() const { return {0, facing_words(*mesh_)}; }
    [[nodiscard]] std::span<const Section> sections() const {
        return shape_->deformed ? mesh_->deformed_sections : mesh_->rigid_sections;
    }

    /// Writes a range of the words in `facing`. It starts at a multiple of 16.
    void find_facing(WordRange words, std::uint32_t* facing) const;
    /// Writes one section's sides, and returns their end. Only a deformed shape reads `facing`.
    std::uint32_t* find_sides(const Section& section, const std::uint32_t* facing,
                              std::uint32_t* out) const;
    /// Writes every section's sides.
    SideCounts find_sides(const std::uint32_t* facing, std::uint32_t* out) const;

    static std::size_t facing_words(const MeshData& mesh) {
        return (mesh.triangle_count() + facing_word_bits - 1) / facing_word_bits;
    }
    /// The words that `out` must hold for a whole mesh, and for any one section.
    static std::size_t side_capacity(const MeshData& mesh) {
        return mesh.triangles.size() + side_slack;
    }
    static constexpr std::size_t section_capacity = max_section_edges + side_slack;

private:
    const MeshData* mesh_;
    const Shape* shape_;
    const PlaneBlock* planes_;
    const Kernels* kernels_;
    Vector4f light_;
    KernelLight centred_{};
    bool two_sided_;
};

} // namespace shadowvol::detail
