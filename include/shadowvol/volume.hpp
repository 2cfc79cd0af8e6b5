#pragma once

#include <shadowvol/edge_set.hpp>
#include <shadowvol/instruction_set.hpp>

namespace shadowvol {

/// The shadow of one EdgeSet under one light, with no service, threads or GL.
///
/// Sides, cap and boot form a closed surface that faces outward, counter-clockwise. All
/// coordinates are relative to EdgeSet::origin(). A Volume owns its data and is immutable.
class SHADOWVOL_API Volume {
public:
    /// Computes the volume. `light` is in the mesh's space: w > 0 is the position xyz / w, and
    /// w = 0 the direction toward the light. Throws Error on a zero or non-finite light.
    Volume(const EdgeSet& edge_set, const Vector4d& light,
           InstructionSet instruction_set = InstructionSet::automatic);

    /// The light L as the volume uses it, with w = 1 or 0. A point V projects to infinity as
    /// (V * L.w - L.xyz, 0).
    [[nodiscard]] const Vector4f& light() const noexcept { return light_; }
    /// The edges A, B to extrude, each ordered so that its side faces outward. An edge is listed
    /// once for every layer of shadow that it bounds, so an open mesh repeats some.
    [[nodiscard]] std::span<const Segment> silhouette() const noexcept { return silhouette_; }
    /// For each silhouette edge the quad (A,1), (B,1), (B-L,0), (A-L,0), or under a directional
    /// light the triangle (A,1), (B,1), (-L,0).
    [[nodiscard]] std::span<const Vector4f> sides() const noexcept { return sides_; }
    /// The triangles that face the light, as indices into EdgeSet::points().
    [[nodiscard]] std::span<const std::uint32_t> cap() const noexcept { return cap_; }
    /// The triangles that close the far end once projected to infinity, as indices into
    /// EdgeSet::points(). Empty under a directional light.
    [[nodiscard]] std::span<const std::uint32_t> boot() const noexcept { return boot_; }

private:
    Vector4f light_;
    std::vector<Segment> silhouette_;
    std::vector<Vector4f> sides_;
    std::vector<std::uint32_t> cap_;
    std::vector<std::uint32_t> boot_;
};

} // namespace shadowvol
