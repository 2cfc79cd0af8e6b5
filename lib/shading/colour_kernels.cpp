// Deferred shading, a run of a row at a time. Each occluder in the run gives its own lanes a normal
// and a material, and then all are lit together. Work is skipped only where it would change no bit,
// so a pixel does not depend on its neighbours, nor on the width of a register.

#include "shading/colour_kernels.hpp"

#include "shading/sampler.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace {

/// Up to a register's width of pixels in one row of a block.
struct Run {
    Run(const BlockSurfaces& given, std::size_t in_column, std::size_t in_row)
        : surfaces(given), column(in_column), row(in_row),
          first(given.window.first + row * given.window.stride + column),
          at_end(first + width >= given.pixels) {}

    /// Lanes beyond the window hold other pixels, or zeros.
    template <class Word>
    [[nodiscard]] auto read(const Word* image) const {
        if (!at_end) {
            return load(image + first);
        }
        Word words[width] = {};
        __builtin_memcpy(words, image + first, (surfaces.pixels - first) * sizeof(Word));
        return load(words);
    }

    [[nodiscard]] Triple normals() const {
        float last[3 * width + 1];
        const float* from = surfaces.normals + 3 * first;
        if (at_end) {
            __builtin_memset(last, 0, sizeof last);
            __builtin_memcpy(last, from, 3 * (surfaces.pixels - first) * sizeof(float));
            from = last;
        }
        return records_at(from, lane_numbers(), 3).first_three();
    }

    [[nodiscard]] Ints in_window() const {
        return lane_numbers() < static_cast<std::int32_t>(surfaces.window.columns - column);
    }

    [[nodiscard]] Triple rays(const ColourView& view) const {
        const Floats x = surfaces.x + to_floats(lane_numbers() + static_cast<std::int32_t>(column));
        const float y = surfaces.y + static_cast<float>(row);
        const auto along = [&](const float* form) { return x * form[0] + (y * form[1] + form[2]); };
        return {along(view.ray[0]), along(view.ray[1]), along(view.ray[2])};
    }

    [[nodiscard]] std::size_t in_block() const { return row * block_size + column; }

    const BlockSurfaces& surfaces;
    std::size_t column, row;
    std::size_t first;
    bool at_end; ///< Whether a whole load, and a float more, would pass the end of an image.
};

/// How the rays change toward the next column (0) or row (1).
inline Triple ray_step(const ColourView& view, int axis) {
    return {all(view.ray[0][axis]), all(view.ray[1][axis]), all(view.ray[2][axis])};
}

/// Where a run's rays meet its surfaces.
struct Hits {
    Hits(const ColourView& view, const Triple& rays, Floats given_depth)
        : depth(given_depth), direction(view.perspective ? rays : triple(view.forward)),
          position(view.perspective ? rays * depth : rays + direction * depth) {}

    /// Ray differentials (Igehy, 1999), on each face's plane.
    [[nodiscard]] Footprint footprint(const ColourView& view) const {
        const Floats slant = 1.0F / inner(face, direction);
        const auto step = [&](int axis) {
            const Triple aside = ray_step(view, axis);
            const Triple on_plane = aside - direction * (inner(face, aside) * slant);
            return view.perspective ? on_plane * depth : on_plane;
        };
        return {position, {step(0), step(1)}};
    }

    Floats depth;
    Triple direction;
    Triple position;
    Triple face{}; ///< Its unit normal, on the eye's side.
};

/// All that lighting needs to know of a surface.
struct Look {
    Triple normal;
    Floats bend;
    Rgba colour;
    Rgba texel;
    Floats emission, specular, shininess;
};

inline Look choose(Ints mask, const Look& a, const Look& b) {
    const auto of = [&](const Rgba& first, const Rgba& second) {
        return Rgba{choose(mask, first.rgb, second.rgb), mask ? first.alpha : second.alpha};
    };
    return {choose(mask, a.normal, b.normal), mask ? a.bend : b.bend,
            of(a.colour, b.colour),           of(a.texel, b.texel),
            mask ? a.emission : b.emission,   mask ? a.specular : b.specular,
            mask ? a.shininess : b.shininess};
}

/// Interpolates a mesh's attributes over each lane's triangle.
class Barycentric {
public:
    Barycentric(const ColourItem& item, const Hits& hits, Ints triangles)
        : item_(item), corners_(records_at(item.corners, triangles, 3)) {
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

    void smooth(const Hits& hits, Look& look) const {
        const auto [local, bend] = interpolate(item_.vertices + 4, 8);
        const Triple normal = turned(item_.normal_matrix, local);
        const Floats square = inner(normal, normal);
        // Without a front, a triangle's winding says nothing of which way its normals point.
        const Ints from_behind = item_.front_only
                                     ? inner(front_, turned(item_.to_mesh, hits.direction)) > 0.0F
                                     : inner(normal, hits.face) < 0.0F;
        const Floats scale = inverse_root(square);
        const Ints given = square > 1e-30F;
        look.normal = choose(given, normal * (from_behind ? -scale : scale), hits.face);
        look.bend = given ? bend : Floats{};
    }

    [[nodiscard]] Footprint texcoords(const Footprint& positions) const {
        const Records a = at(item_.texcoords, 2, 0);
        const Records b = at(item_.texcoords, 2, 1);
        const Records c = at(item_.texcoords, 2, 2);
        const auto step = [&](int axis) {
            const Triple local = turned(item_.to_mesh, positions.step[axis]);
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
    [[nodiscard]] Records at(const float* table, std::size_t stride, int corner) const {
        return records_at(table, as_ints(corners_.word[corner]), stride);
    }

    [[nodiscard]] Floats between(Floats a, Floats b, Floats c) const {
        return a + (b - a) * weight_[0] + (c - a) * weight_[1];
    }

    const ColourItem& item_;
    Records corners_;
    Triple front_;
    Triple gradient_[2]; ///< Of the second corner's weight and the third's, in the mesh's space.
    Floats weight_[2];
};

/// One occluder's look, in the lanes that are its `own`.
inline Look look_of(const ColourView& view, const ColourItem& item, const Run& run,
                    const Hits& hits, Ints own) {
    const Floats one = all(1.0F);
    Look look{hits.face,
              Floats{},
              {triple(item.colour), all(item.colour[3])},
              {{one, one, one}, one},
              all(item.emission),
              all(item.specular),
              all(item.shininess)};
    Footprint where; // NOLINT(*-member-init)
    if (item.texture != nullptr) {
        where = hits.footprint(view);
    }
    if (item.corners != nullptr) {
        const Barycentric triangle(item, hits, own & run.read(run.surfaces.triangles));
        if (item.smooth) {
            triangle.smooth(hits, look);
        }
        if (item.colours != nullptr) {
            const Rgba tint = triangle.interpolate(item.colours, 4);
            look.colour = {look.colour.rgb * tint.rgb, look.colour.alpha * tint.alpha};
        }
        if (item.texture != nullptr && item.texcoords != nullptr) {
            where = triangle.texcoords(where);
        }
    }
    if (item.texture != nullptr) {
        const auto& matrix = item.texture_matrix;
        look.texel = sample(*item.texture,
                            {moved(matrix, where.at),
                             {turned(matrix, where.step[0]), turned(matrix, where.step[1])}},
                            own);
    }
    return look;
}

/// The looks of the `present` lanes, of which there must be one.
inline Look looks_of(const ColourView& view, const Run& run, const Hits& hits, Ints present) {
    const Ints slots = run.read(run.surfaces.occluders);
    Look looks; // NOLINT(*-member-init)
    for (std::uint32_t left = bits(present), done = 0; left != 0; ++done) {
        const std::uint32_t slot = run.surfaces.occluders[run.first + __builtin_ctz(left)];
        const Ints own = present & (slots == static_cast<std::int32_t>(slot));
        const Look look = look_of(view, view.items[slot], run, hits, own);
        looks = done == 0 ? look : choose(own, look, looks);
        left &= ~bits(own);
    }
    return looks;
}

/// The way to a light, and how much of it is left after its cone and its falloff.
struct Incidence {
    Incidence(const ColourLight& light, const Triple& position)
        : toward(triple(light.position)), strength(all(1.0F)) {
        if (light.directional) {
            return;
        }
        const Triple offset = toward - position;
        const Floats square = inner(offset, offset);
        const Floats inverse = inverse_root(square);
        toward = offset * inverse;
        if (light.fades) {
            const Floats distance = square * inverse;
            const Floats reach = min(distance * light.inverse_range, all(1.0F));
            const Floats window = 1.0F - reach * reach;
            const float* terms = light.attenuation;
            strength = window * window /
                       max(terms[0] + distance * terms[1] + square * terms[2], all(1e-9F));
        }
        if (light.cone_cos >= -1.0F) {
            const Floats cosine = -inner(toward, triple(light.axis));
            const Ints inside = cosine >= light.cone_cos;
            if (light.spot_exponent > 0.0F && bits(inside) != 0) {
                strength *= power(max(cosine, Floats{}), all(light.spot_exponent));
            }
            strength = inside ? strength : Floats{};
        }
    }

    Triple toward;
    Floats strength;
};

/// A face that is turned from a light is in its own shadow, though its smooth normals may not be
/// turned away yet. Their cosine is then at most the bend. Fading the light out before that leaves
/// nothing for the shadow's jagged edge to cut.
inline Floats terminator_fade(Floats cosine, Floats bend) {
    const Floats t = clamp((cosine - bend) / max(bend, all(1e-6F)), 0.0F, 1.0F);
    return t * t * (3.0F - 2.0F * t);
}

/// Blinn-Phong reflection of one light, before its strength.
inline Triple reflected(const ColourLight& light, const Look& look, const Triple& toward,
                        const Triple& to_eye, bool shadowed) {
    // Past this, (1 - cosine) times the exponent leaves a highlight under 1/4000 of its peak.
    constexpr float faint = 8.3F;
    const Floats cosine = max(inner(look.normal, toward), Floats{});
    Triple result = look.colour.rgb * (triple(light.ambient) + triple(light.colour) * cosine);
    const Triple halfway = toward + to_eye;
    const Floats aligned =
        clamp(inner(look.normal, halfway) * inverse_root(inner(halfway, halfway)), 0.0F, 1.0F);
    const Ints shines =
        (cosine > 0.0F) & (look.specular > 0.0F) & ((1.0F - aligned) * look.shininess < faint);
    if (bits(shines) != 0) {
        const Floats highlight = look.specular * power(aligned, look.shininess);
        result = result + triple(light.specular) * (shines ? highlight : Floats{});
    }
    if (const Ints bent = look.bend > 0.0F; shadowed && bits(bent) != 0) {
        result = result * (bent ? terminator_fade(cosine, look.bend) : all(1.0F));
    }
    return result;
}

/// Each light with shadows saturates alone, as in a renderer that gives it a pass of its own.
inline Triple lit_colour(const ColourView& view, const Run& run, const Hits& hits, const Look& look,
                         Ints present, bool takes_shadows) {
    const Triple to_eye = hits.direction * -inverse_root(inner(hits.direction, hits.direction));
    const Triple glow{look.emission, look.emission, look.emission};
    Triple unshadowed = look.colour.rgb * (glow + triple(view.ambient));
    Triple passes{};
    for (const ColourLight* light = view.lights; light != view.lights + view.light_count; ++light) {
        const bool shadowed = takes_shadows && (light->shares != nullptr || light->mask != nullptr);
        Floats share = all(1.0F);
        if (shadowed && light->shares != nullptr) {
            share = run.read(light->shares);
        } else if (shadowed) {
            share = (run.read(light->mask) & static_cast<std::int32_t>(light->bit)) != 0 ? share
                                                                                         : Floats{};
        }
        if (bits(present & (share > 0.0F)) == 0) {
            continue;
        }
        const Incidence incidence(*light, hits.position);
        if (bits(incidence.strength > 0.0F) == 0) {
            continue;
        }
        const Triple added =
            choose(incidence.strength > 0.0F,
                   reflected(*light, look, incidence.toward, to_eye, shadowed) * incidence.strength,
                   Triple{});
        if (shadowed) {
            passes = passes + saturate(added) * share;
        } else {
            unshadowed = unshadowed + added;
        }
    }
    return saturate((saturate(unshadowed) + passes) * look.texel.rgb);
}

inline Triple sky_colour(const ColourView& view, const Hits& hits, Ints wanted) {
    if (view.sky == nullptr) {
        return saturate(triple(view.sky_colour));
    }
    const auto step = [&](int axis) {
        return view.perspective ? turned(view.sky_matrix, ray_step(view, axis)) : Triple{};
    };
    return sample(*view.sky, {turned(view.sky_matrix, hits.direction), {step(0), step(1)}}, wanted)
        .rgb;
}

inline Triple colour_at(const ColourBlock& block, std::size_t at) {
    return {load(block.channel[0] + at), load(block.channel[1] + at), load(block.channel[2] + at)};
}

inline void put_colour(const Triple& colour, std::size_t at, ColourBlock& block) {
    store(block.channel[0] + at, colour.x);
    store(block.channel[1] + at, colour.y);
    store(block.channel[2] + at, colour.z);
}

/// Shades the opaque surfaces, or else blends translucent ones over those that are `behind`.
[[gnu::flatten, gnu::noinline]] void paint(const ColourView& view, const BlockSurfaces& surfaces,
                                           const BlockSurfaces* behind, ColourBlock& block) {
    // A translucent face in an opaque one's plane is shown, whichever way their depths round.
    constexpr float coincident = 0x1p-18F;
    const float furthest = min(view.sky_distance * view.sky_distance, 3e38F);
    for (std::size_t row = 0; row < surfaces.window.rows; ++row) {
        for (std::size_t column = 0; column < surfaces.window.columns; column += width) {
            const Run run(surfaces, column, row);
            const Floats depth = run.read(surfaces.depth);
            Ints present = run.in_window() & (depth < __builtin_inff());
            Hits hits(view, run.rays(view), present ? depth : all(1.0F));
            if (behind != nullptr) {
                present &= depth - wide::abs(depth) * coincident <=
                           Run(*behind, column, row).read(behind->depth);
            } else if (view.sky_distance < __builtin_inff()) {
                present &= inner(hits.position, hits.position) <= furthest;
            }
            Triple colour = behind != nullptr ? colour_at(block, run.in_block()) : Triple{};
            if (const Ints open = run.in_window() & ~present;
                behind == nullptr && bits(open) != 0) {
                colour = sky_colour(view, hits, open);
            }
            if (bits(present) != 0) {
                hits.face = run.normals();
                const Look look = looks_of(view, run, hits, present);
                Triple lit = lit_colour(view, run, hits, look, present, behind == nullptr);
                if (behind != nullptr) {
                    lit = colour +
                          (lit - colour) * clamp(look.colour.alpha * look.texel.alpha, 0.0F, 1.0F);
                }
                colour = choose(present, lit, colour);
            }
            put_colour(colour, run.in_block(), block);
        }
    }
}

void shade(const ColourView& view, const BlockSurfaces& surfaces, ColourBlock& block) {
    paint(view, surfaces, nullptr, block);
}

void blend(const ColourView& view, const BlockSurfaces& surfaces, const BlockSurfaces& opaque,
           ColourBlock& block) {
    paint(view, surfaces, &opaque, block);
}

[[gnu::flatten]] void add(const ColourBlock& block, ColourBlock& sum) {
    for (std::size_t at = 0; at < block_size * block_size; at += width) {
        put_colour(colour_at(sum, at) + colour_at(block, at), at, sum);
    }
}

inline Ints code_of(Floats sum, const Development& to) {
    Floats light = clamp(sum * to.scale, 0.0F, 1.0F);
    if (to.srgb) {
        light =
            light <= 0.0031308F ? 12.92F * light : 1.055F * power(light, all(1.0F / 2.4F)) - 0.055F;
    }
    return to_ints(light * 255.0F + 0.5F);
}

[[gnu::flatten]] void develop(const ColourBlock& block, const Window& window,
                              const Development& given) {
    const Development to = given;
    const std::size_t columns = window.columns;
    for (std::size_t row = 0; row < window.rows; ++row) {
        alignas(64) std::int32_t words[block_size];
        for (std::size_t column = 0; column < columns; column += width) {
            const Triple sum = colour_at(block, row * block_size + column);
            store(words + column,
                  code_of(sum.x, to) | code_of(sum.y, to) << 8 | code_of(sum.z, to) << 16);
        }
        // Each word's fourth byte is overwritten by the next pixel.
        std::uint8_t* bytes = to.first + static_cast<std::ptrdiff_t>(row) * to.row_bytes;
#pragma GCC unroll 8
        for (std::size_t column = 0; column < columns - 1; ++column) {
            __builtin_memcpy(bytes + 3 * column, words + column, 4);
        }
        __builtin_memcpy(bytes + 3 * (columns - 1), words + columns - 1, 3);
    }
}

} // namespace

const ColourKernels SHADOWVOL_KERNELS(colour_kernels){shade, blend, add, develop};

} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
