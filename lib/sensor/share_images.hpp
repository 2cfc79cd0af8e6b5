#pragma once

#include "penumbra/visibility.hpp"
#include "raster/surfaces.hpp"

namespace shadowvol::detail::sensing {

/// For each light, the share of its disc that each pixel sees. It starts from the mask, which holds
/// the answer wherever no edge crosses the disc, and measures the rest.
class ShareImages {
public:
    ShareImages(const SensorConfig& config, Team& team, const Surfaces& surfaces);

    /// Throws Error if the frame's discs need more than the limit.
    void check(const Frame& frame) const;
    /// Drops the last lights, whose bits the mask may no longer hold if a render fails.
    void begin();
    /// `normals` is empty if the surfaces are the host's.
    void render(const Frame& frame, const Camera& camera, std::span<const std::uint32_t> mask,
                std::span<const Vector3f> normals);
    /// A light with no disc costs nothing until its image is asked for.
    [[nodiscard]] std::span<const float> of(LightId light, std::span<const std::uint32_t> mask);
    /// Likewise for any light's bit of the mask.
    [[nodiscard]] std::span<const std::uint8_t> lit(LightId light,
                                                    std::span<const std::uint32_t> mask);

private:
    struct Image {
        LightId light;
        bool filled = false;
        std::vector<float> shares;
        bool picked = false;
        std::vector<std::uint8_t> lit;
    };

    [[nodiscard]] Image& image_of(LightId light);
    void soften(const Camera& camera, const penumbra::Casters& casters,
                std::span<const std::uint32_t> mask, std::span<const Vector3f> normals,
                Image& image);

    InstructionSet set_;
    double tolerance_;
    Team* team_;
    const Surfaces* surfaces_;
    penumbra::DiscSilhouetteBuilder builder_;
    std::vector<penumbra::Visibility>
        workers_;               ///< One for each worker, once a light has had a disc.
    std::vector<Image> images_; ///< In the order of the frame's lights.
};

} // namespace shadowvol::detail::sensing
