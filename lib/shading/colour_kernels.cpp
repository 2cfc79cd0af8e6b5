// Deferred shading. A block's runs of pixels are grouped by occluder, and each group goes through
// the stages one at a time: a short loop over independent runs keeps the CPU's pipelines full, and
// a material is constant in it. Work is skipped only where it would change no bit, so a pixel does
// not depend on its neighbours, nor on the width of a register.

#include "shading/interpolation.hpp"
#include "shading/lighting.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace {

/// The RunGroup::slot of the sky.
constexpr std::uint32_t sky_slot = ~0U;
constexpr std::uint32_t every_lane = (1U << width) - 1;

inline Triple colour_at(const ColourBlock& block, std::size_t at) {
    return {load(block.channel[0] + at), load(block.channel[1] + at), load(block.channel[2] + at)};
}

inline void put_colour(const Triple& colour, std::size_t at, ColourBlock& block) {
    store(block.channel[0] + at, colour.x);
    store(block.channel[1] + at, colour.y);
    store(block.channel[2] + at, colour.z);
}

/// Shades one group of runs into a block.
class GroupShader {
public:
    GroupShader(const ColourView& view, const BlockSurfaces& surfaces, const RunGroup& group)
        : view_(view), surfaces_(surfaces), group_(group) {} // NOLINT(*-member-init)

    [[gnu::flatten]] void draw_sky(ColourBlock& block) {
        const auto step = [&](int axis) {
            return view_.perspective ? turned(view_.sky_matrix, ray_step(view_, axis)) : Triple{};
        };
        const Triple steps[2] = {step(0), step(1)};
        each([&](std::size_t i, Fragments& at) {
            const Triple direction = view_.perspective ? run(i).rays(view_) : triple(view_.forward);
            at.place = place_in_cube(*view_.sky,
                                     {turned(view_.sky_matrix, direction), {steps[0], steps[1]}});
        });
        fetch_texels(*view_.sky);
        each([&](std::size_t i, const Fragments& at) { put(i, at.texel.rgb, block); });
    }

    /// A `translucent` occluder is blended over the block, and takes no shadows.
    [[gnu::flatten]] void draw(const ColourItem& item, bool translucent, ColourBlock& block) {
        find_hits(item);
        if (item.corners != nullptr) {
            interpolate(item);
        }
        if (item.texture != nullptr) {
            if (item.corners == nullptr || item.texcoords == nullptr) {
                project_texture(item);
            }
            fetch_texels(*item.texture);
        }
        const Triple glow =
            triple(item.colour) * (Triple(all(item.emission)) + triple(view_.ambient));
        each([&](std::size_t, Fragments& at) {
            at.unshadowed = item.colours != nullptr ? glow * at.tint.rgb : glow;
            at.shadowed = Triple(Floats{});
        });
        for (std::size_t light = 0; light < view_.light_count; ++light) {
            Reflection(view_.lights[light], item, !translucent).add(surfaces_, group_, fragments_);
        }
        finish(item, translucent, block);
    }

private:
    template <class Stage>
    void each(const Stage& stage) {
        for (std::size_t i = 0, count = group_.count; i < count; ++i) {
            stage(i, fragments_[i]);
        }
    }

    [[nodiscard]] Run run(std::size_t i) const { return {surfaces_, group_.in_block[i]}; }

    void put(std::size_t i, const Triple& colour, ColourBlock& block) const {
        const std::size_t at = group_.in_block[i];
        if (group_.own[i] == every_lane) {
            put_colour(colour, at, block);
        } else {
            put_colour(choose(mask_of(group_.own[i]), colour, colour_at(block, at)), at, block);
        }
    }

    /// Lays a texture on by the mesh's positions.
    void project_texture(const ColourItem& item) {
        const auto& map = item.texture_matrix;
        const Triple aside[2] = {turned(map, ray_step(view_, 0)), turned(map, ray_step(view_, 1))};
        const MipmapView texture = *item.texture;
        if (texture.cube) {
            each([&](std::size_t, Fragments& at) {
                at.place = place_in_cube(texture, at.footprint(view_, map, aside));
            });
        } else { // A loop of its own, since it needs no third coordinate.
            each([&](std::size_t, Fragments& at) {
                at.place = place_in_image(texture, at.footprint(view_, map, aside));
            });
        }
    }

    void find_hits(const ColourItem& item) {
        each([&](std::size_t i, Fragments& at) {
            const Run pixels = run(i);
            const Triple rays = pixels.rays(view_);
            at.own = mask_of(group_.own[i]);
            at.depth = at.own ? pixels.read(surfaces_.depth) : all(1.0F);
            at.direction = view_.perspective ? rays : triple(view_.forward);
            at.position = position_of(view_, rays, at.depth);
            at.normal = at.face = pixels.normals(group_.own[i]);
        });
        if (item.specular > 0.0F) {
            each([&](std::size_t, Fragments& at) {
                at.to_eye = at.direction * -inverse_root(inner(at.direction, at.direction));
            });
        }
    }

    void interpolate(const ColourItem& item) {
        const Triple aside[2] = {turned(item.to_mesh, ray_step(view_, 0)),
                                 turned(item.to_mesh, ray_step(view_, 1))};
        each([&](std::size_t i, Fragments& at) {
            const Barycentric triangle(item, at, at.own & run(i).read(surfaces_.triangles));
            if (item.smooth) {
                triangle.smooth(at);
            }
            if (item.colours != nullptr) {
                const auto [rgb, alpha] = triangle.interpolate(item.colours, 4);
                at.tint = {{max(rgb.x, Floats{}), max(rgb.y, Floats{}), max(rgb.z, Floats{})},
                           alpha};
            }
            if (item.texcoords != nullptr) {
                const Footprint uv = triangle.texcoords(at.footprint(view_, item.to_mesh, aside));
                const auto& map = item.texture_matrix;
                at.place = place_in_image(
                    *item.texture,
                    {moved(map, uv.at), {turned(map, uv.step[0]), turned(map, uv.step[1])}});
            }
        });
    }

    [[gnu::flatten, gnu::noinline]] void fetch_texels(const MipmapView texture) {
        each([&](std::size_t i, Fragments& at) {
            at.texel = sample(texture, at.place, group_.own[i]);
        });
    }

    void finish(const ColourItem& item, bool translucent, ColourBlock& block) {
        each([&](std::size_t i, const Fragments& at) {
            const Triple light = saturate(at.unshadowed) + at.shadowed;
            Triple colour = saturate(item.texture != nullptr ? light * at.texel.rgb : light);
            if (translucent) {
                Floats alpha = all(item.colour[3]);
                alpha *= item.colours != nullptr ? at.tint.alpha : all(1.0F);
                alpha *= item.texture != nullptr ? at.texel.alpha : all(1.0F);
                const Triple behind = colour_at(block, group_.in_block[i]);
                colour = behind + (colour - behind) * clamp(alpha, 0.0F, 1.0F);
            }
            put(i, colour, block);
        });
    }

    const ColourView& view_;
    const BlockSurfaces surfaces_;
    const RunGroup& group_;
    Fragments fragments_[RunGroup::most];
};

[[gnu::noinline]] void shade_group(const ColourView& view, const BlockSurfaces& surfaces,
                                   bool translucent, RunGroup& group, ColourBlock& block) {
    GroupShader shader(view, surfaces, group);
    if (group.slot == sky_slot) {
        shader.draw_sky(block);
    } else {
        shader.draw(view.items[group.slot], translucent, block);
    }
    group.count = 0;
}

/// No surface of a block is beyond the sky unless its depth is beyond this.
inline float depth_within_sky(const ColourView& view, const BlockSurfaces& surfaces) {
    constexpr float margin = 0.999F; // Far more than any rounding.
    if (!(view.sky_distance < __builtin_inff())) {
        return view.sky_distance;
    }
    // A length is greatest at one of the corners.
    float longest = 0.0F;
    for (std::size_t corner = 0; corner < 4; ++corner) {
        const float x = surfaces.x + static_cast<float>(block_size * (corner & 1U));
        const float y = surfaces.y + static_cast<float>(block_size * (corner >> 1U));
        float square = 0.0F;
        for (const float* form : view.ray) {
            const float along = x * form[0] + y * form[1] + form[2];
            square += along * along;
        }
        longest = max(longest, __builtin_sqrtf(square));
    }
    return view.perspective ? margin * view.sky_distance / longest : 0.0F;
}

/// The lanes of a run whose surfaces are to be drawn: those in front of the sky, or else of the
/// opaque ones that are `behind`.
inline std::uint32_t shown_lanes(const ColourView& view, const Run& run, float within_sky,
                                 const BlockSurfaces* behind) {
    // A translucent face in an opaque one's plane is shown, whichever way their depths round.
    constexpr float coincident = 0x1p-18F;
    const Floats depth = run.read(run.surfaces.depth);
    const Ints present = depth < __builtin_inff();
    if (behind != nullptr) {
        const Run opaque(*behind, run.row * block_size + run.column);
        return bits(present &
                    (depth - wide::abs(depth) * coincident <= opaque.read(behind->depth)));
    }
    if (bits(present & (wide::abs(depth) >= within_sky)) != 0) {
        const Triple position = position_of(view, run.rays(view), present ? depth : all(1.0F));
        return bits(present & (inner(position, position) <= view.sky_distance * view.sky_distance));
    }
    return bits(present);
}

/// A block's rows are too short and too many for the CPU to fetch them ahead by itself.
[[gnu::always_inline]] inline void prefetch_row(const ColourView& view,
                                                const BlockSurfaces& surfaces, std::size_t row) {
    const std::size_t first = surfaces.window.first + row * surfaces.window.stride;
    const auto fetch = [&](const auto* image) __attribute__((always_inline)) {
        for (std::size_t i = 0; i < surfaces.window.columns; i += 64 / sizeof *image) {
            __builtin_prefetch(image + first + i);
        }
        __builtin_prefetch(image + first + surfaces.window.columns - 1);
    };
    fetch(surfaces.depth);
    fetch(surfaces.occluders);
    fetch(surfaces.triangles);
    for (std::size_t light = 0; light < view.light_count; ++light) {
        if (view.lights[light].mask != nullptr) {
            fetch(view.lights[light].mask); // The others' are nearly always in the same words.
            break;
        }
    }
}

/// Shades the opaque surfaces, or else blends translucent ones over those that are `behind`.
[[gnu::flatten, gnu::noinline]] void paint(const ColourView& view, const BlockSurfaces& given,
                                           const BlockSurfaces* behind, ColourBlock& block) {
    // A group is shaded when it is full, or when another slot needs its place.
    constexpr std::uint32_t places = 32;
    const BlockSurfaces surfaces = given;
    RunGroup groups[places]; // NOLINT(*-member-init)
    for (RunGroup& group : groups) {
        group.count = 0;
    }
    const auto list = [&](std::uint32_t slot, std::size_t at, std::uint32_t own) {
        RunGroup& group = groups[slot % places];
        if (group.count == RunGroup::most || (group.count > 0 && group.slot != slot)) {
            shade_group(view, given, behind != nullptr, group, block);
        }
        group.slot = slot;
        group.in_block[group.count] = static_cast<std::uint16_t>(at);
        group.own[group.count++] = static_cast<std::uint16_t>(own);
    };
    const float within_sky = depth_within_sky(view, surfaces);
    const Triple plain_sky = saturate(triple(view.sky_colour));
    for (std::size_t row = 0; row < surfaces.window.rows; ++row) {
        constexpr std::size_t lead = 3;
        if (behind == nullptr && row + lead < surfaces.window.rows) {
            prefetch_row(view, surfaces, row + lead);
        }
        for (std::size_t column = 0; column < surfaces.window.columns; column += width) {
            const std::size_t at = row * block_size + column;
            const Run run(surfaces, at);
            const std::uint32_t in_window = first_flags(surfaces.window.columns - column);
            std::uint32_t left = in_window & shown_lanes(view, run, within_sky, behind);
            if (behind == nullptr && left != every_lane) {
                put_colour(plain_sky, at, block);
                if (left != in_window && view.sky != nullptr) {
                    list(sky_slot, at, in_window & ~left);
                }
            }
            while (left != 0) {
                __builtin_prefetch(surfaces.normals + 3 * run.first);
                const std::uint32_t slot = surfaces.occluders[run.first + __builtin_ctz(left)];
                const std::uint32_t own =
                    left & bits(run.read(surfaces.occluders) == static_cast<std::int32_t>(slot));
                list(slot, at, own);
                left &= ~own;
            }
        }
    }
    for (RunGroup& group : groups) {
        if (group.count > 0) {
            shade_group(view, given, behind != nullptr, group, block);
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

/// Drops every fourth byte of four pixels' words.
inline void put_four(const std::int32_t* words, std::uint8_t* bytes) {
    using Bytes = std::uint8_t __attribute__((vector_size(16)));
    Bytes four;
    __builtin_memcpy(&four, words, sizeof four);
    four = __builtin_shufflevector(four, four, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    __builtin_memcpy(bytes, &four, sizeof four);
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
        // What is written past a pixel is overwritten by the next. SSE2 cannot shuffle bytes.
        std::uint8_t* bytes = to.first + static_cast<std::ptrdiff_t>(row) * to.row_bytes;
        std::size_t column = 0;
        for (; width > 4 && column + 6 <= columns; column += 4) {
            put_four(words + column, bytes + 3 * column);
        }
        for (; column < columns - 1; ++column) {
            __builtin_memcpy(bytes + 3 * column, words + column, 4);
        }
        __builtin_memcpy(bytes + 3 * (columns - 1), words + columns - 1, 3);
    }
}

} // namespace

const ColourKernels SHADOWVOL_KERNELS(colour_kernels){shade, blend, add, develop};

} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
