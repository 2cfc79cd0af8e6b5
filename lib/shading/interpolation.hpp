#pragma once

// For colour_kernels.cpp: a mesh's normals, colours and texture coordinates at each pixel.

#include "shading/fragments.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// Interpolates a mesh's attributes over each lane's triangle.
class Barycentric {
public:
    Barycentric(const ColourItem& item, const Fragments& hits, Ints triangles)
        : item_(item), corners_(corners_of(item, triangles)) {
        const Floats scale = all(item.edge_scale);
        const Triple origin = at(item.vertices, 8, 0).first_three();
        const Triple first = (at(item.vertices, 8, 1).first_three() - origin) * scale;
        const Triple second = (at(item.vertices, 8, 2).first_three() - origin) * scale;
        front_ = cross(first, second);
        const Floats inverse = scale / max(inner(front_, front_), all(1e-30F));
        gradient_[0] = cross(second, front_) * inverse;
        gradient_[1] = cross(front_, first) * inverse;
        const Triple offset = moved(item.to_mesh, hits.position) - origin;
        // Rounding can put a pixel far outside a triangle that is much smaller than it.
        weight_[0] = clamp(inner(gradient_[0], offset), 0.0F, 1.0F);
        weight_[1] = clamp(inner(gradient_[1], offset), 0.0F, 1.0F);
    }

    [[nodiscard]] Rgba interpolate(const float* table, std::size_t stride) const {
        const Records a = at(table, stride, 0);
        const Records b = at(table, stride, 1);
        const Records c = at(table, stride, 2);
        const auto word = [&](int i) { return between(a.word[i], b.word[i], c.word[i]); };
        return {{word(0), word(1), word(2)}, word(3)};
    }

    void smooth(Fragments& hits) const {
        const auto [local, bend] = interpolate(item_.vertices + 4, 8);
        const Triple normal = turned(item_.normal_matrix, local);
        const Floats square = inner(normal, normal);
        // Without a front, a triangle's winding says nothing of which way its normals point.
        const Ints from_behind = item_.front_only
                                     ? inner(front_, turned(item_.to_mesh, hits.direction)) > 0.0F
                                     : inner(normal, hits.face) < 0.0F;
        const Floats scale = inverse_root(square);
        const Ints given = square > 1e-30F;
        hits.normal = choose(given, normal * (from_behind ? -scale : scale), hits.face);
        hits.bend = given ? bend : Floats{};
    }

    /// `positions` are in the mesh's space.
    [[nodiscard]] Footprint texcoords(const Footprint& positions) const {
        const Records a = at(item_.texcoords, 2, 0);
        const Records b = at(item_.texcoords, 2, 1);
        const Records c = at(item_.texcoords, 2, 2);
        const auto step = [&](int axis) {
            const Triple& local = positions.step[axis];
            const Floats of_b = inner(gradient_[0], local);
            const Floats of_c = inner(gradient_[1], local);
            const auto word = [&](int i) {
                return (b.word[i] - a.word[i]) * of_b + (c.word[i] - a.word[i]) * of_c;
            };
            return Triple{word(0), word(1), Floats{}};
        };
        const auto word = [&](int i) { return between(a.word[i], b.word[i], c.word[i]); };
        return {{word(0), word(1), Floats{}}, {step(0), step(1)}};
    }

private:
    struct Corners {
        Indices vertex[3];
    };

    static Corners corners_of(const ColourItem& item, Ints triangles) {
        const Records found = records_at(item.corners, Indices(triangles), 3);
        return {{Indices(as_ints(found.word[0])), Indices(as_ints(found.word[1])),
                 Indices(as_ints(found.word[2]))}};
    }

    [[nodiscard]] Records at(const float* table, std::size_t stride, int corner) const {
        return records_at(table, corners_.vertex[corner], stride);
    }

    [[nodiscard]] Floats between(Floats a, Floats b, Floats c) const {
        return a + (b - a) * weight_[0] + (c - a) * weight_[1];
    }

    const ColourItem& item_;
    Corners corners_;
    Triple front_;
    Triple gradient_[2]; ///< Of the second corner's weight and the third's, in the mesh's space.
    Floats weight_[2];
};

} // namespace
} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
