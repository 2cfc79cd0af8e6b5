#pragma once

// For colour_kernels.cpp: Blinn-Phong reflection, by the formula in docs/colour.md.

#include "shading/fragments.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// A face that is turned from a light is in its own shadow, though its smooth normals may not be
/// turned away yet. Their cosine is then at most the bend. Fading the light out before that leaves
/// nothing for the shadow's jagged edge to cut.
inline Floats terminator_fade(Floats cosine, Floats bend) {
    const Floats t = clamp((cosine - bend) / max(bend, all(1e-6F)), 0.0F, 1.0F);
    return t * t * (3.0F - 2.0F * t);
}

/// One light on one material.
class Reflection {
public:
    Reflection(const ColourLight& light, const ColourItem& item, bool takes_shadows)
        : light_(light), item_(item),
          shadowed_(takes_shadows && (light.shares != nullptr || light.mask != nullptr)),
          glossy_(item.specular * (light.specular[0] + light.specular[1] + light.specular[2]) > 0),
          ambient_(triple(item.colour) * triple(light.ambient)),
          diffuse_(triple(item.colour) * triple(light.colour)),
          specular_(triple(light.specular) * all(item.specular)), highlight_(0.5F * item.shininess),
          spot_(light.spot_exponent) {}

    void add(const BlockSurfaces& surfaces, const RunGroup& group, Fragments* fragments) const {
        if (light_.directional) {
            add_from<false>(surfaces, group, fragments);
        } else {
            add_from<true>(surfaces, group, fragments);
        }
    }

private:
    template <bool lamp>
    void add_from(const BlockSurfaces& surfaces, const RunGroup& group,
                  Fragments* fragments) const {
        Fragments* lit[RunGroup::most]; // Those of which it reaches any lane.
        std::size_t count = 0;
        const auto keep_if_reached = [&](Fragments& at) {
            lit[count] = &at;
            count += bits(at.reached) != 0 ? 1 : 0;
        };
        for (std::size_t i = 0; i < group.count; ++i) {
            Fragments& at = fragments[i];
            at.share = shadowed_ ? share_of(Run(surfaces, group.in_block[i])) : all(1.0F);
            at.reached = at.own & (at.share > 0.0F);
            keep_if_reached(at);
        }
        if constexpr (lamp) {
            const std::size_t unshadowed = count;
            for (std::size_t i = 0; i < unshadowed; ++i) {
                fade_with_distance(*lit[i]);
            }
            count = 0;
            for (std::size_t i = 0; i < unshadowed; ++i) {
                fade_with_angle(*lit[i]);
                keep_if_reached(*lit[i]);
            }
        }
        for (std::size_t i = 0; i < count; ++i) {
            find_angles(lamp ? lit[i]->toward : triple(light_.position), *lit[i]);
        }
        for (std::size_t i = 0; i < count; ++i) {
            reflect<lamp>(*lit[i]);
        }
    }

    [[nodiscard]] Floats share_of(const Run& run) const {
        if (light_.shares != nullptr) {
            return run.read(light_.shares);
        }
        return (run.read(light_.mask) & static_cast<std::int32_t>(light_.bit)) == 0 ? Floats{}
                                                                                    : all(1.0F);
    }

    /// It also finds the way to a lamp.
    void fade_with_distance(Fragments& at) const {
        const Triple offset = triple(light_.position) - at.position;
        const Floats square = inner(offset, offset);
        const Floats inverse = inverse_root(square);
        at.toward = offset * inverse;
        at.strength = all(1.0F);
        if (light_.fades) {
            const Floats distance = square * inverse;
            const Floats reach = min(distance * light_.inverse_range, all(1.0F));
            const Floats window = 1.0F - reach * reach;
            const float* terms = light_.attenuation;
            at.strength = window * window /
                          max(terms[0] + distance * terms[1] + square * terms[2], all(1e-9F));
        }
    }

    void fade_with_angle(Fragments& at) const {
        at.reached &= at.strength > 0.0F;
        if (light_.cone_cos >= -1.0F) {
            const Floats cosine = -inner(at.toward, triple(light_.axis));
            at.reached &= cosine >= light_.cone_cos;
            if (light_.spot_exponent > 0.0F) {
                at.strength *= spot_.raise(cosine);
            }
        }
    }

    void find_angles(const Triple& toward, Fragments& at) const {
        at.cosine = max(inner(at.normal, toward), Floats{});
        if (glossy_) {
            const Triple halfway = toward + at.to_eye;
            const Floats aligned = max(inner(at.normal, halfway), Floats{});
            at.alignment = aligned * aligned / max(inner(halfway, halfway), all(1e-36F));
        }
    }

    /// Each light with shadows saturates alone, as in a renderer that gives it a pass of its own.
    template <bool lamp>
    void reflect(Fragments& at) const {
        // Past this, (1 - base) times the exponent leaves a highlight under 1/4000 of its peak.
        constexpr float faint = 8.3F;
        Triple added = ambient_ + diffuse_ * at.cosine;
        if (item_.colours != nullptr) {
            added = added * at.tint.rgb;
        }
        if (glossy_) {
            const Ints shines =
                (at.cosine > 0.0F) & ((1.0F - at.alignment) * highlight_.value() < faint);
            if (bits(shines & at.reached) != 0) {
                added = added + specular_ * only(shines, highlight_.raise(at.alignment));
            }
        }
        if constexpr (lamp) {
            added = added * at.strength;
        }
        if (shadowed_ && item_.smooth) {
            added = added * (at.bend > 0.0F ? terminator_fade(at.cosine, at.bend) : all(1.0F));
        }
        if (shadowed_) {
            at.shadowed = at.shadowed + saturate(added) * only(at.reached, at.share);
        } else if constexpr (lamp) {
            at.unshadowed =
                at.unshadowed + Triple(only(at.reached, added.x), only(at.reached, added.y),
                                       only(at.reached, added.z));
        } else {
            at.unshadowed = at.unshadowed + added;
        }
    }

    const ColourLight light_;
    const ColourItem& item_;
    const bool shadowed_;
    const bool glossy_;
    const Triple ambient_, diffuse_, specular_; ///< The light's, times the material's.
    const Exponent highlight_;                  ///< For the square of n.h.
    const Exponent spot_;
};

} // namespace
} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
