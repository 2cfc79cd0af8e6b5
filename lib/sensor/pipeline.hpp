#pragma once

#include "hard_shadows/shadow_counter.hpp"
#include "sensor/share_images.hpp"
#include "shading/colour_pass.hpp"

namespace shadowvol::detail::sensing {

/// The passes that make one view's images, and those images. A Sensor has one, and another for each
/// thread of a batch.
class Pipeline {
public:
    /// Throws Error on a config value out of range.
    explicit Pipeline(const SensorConfig& given);

    /// Sensor::render().
    void render(const Frame& frame, const FrameView& view);
    void render(const Frame& frame, const FrameView& view, std::span<const float> depth,
                DepthEncoding encoding);
    /// Makes only the images that are asked for, of one state, and keeps none.
    void render_into(const Frame& frame, const FrameView& view, const BatchImages& images);
    /// Throws Error if a frame's lights need more than a limit.
    void check(const Frame& frame) const;
    /// Leaves no image to be read.
    void forget();

    template <class T>
    [[nodiscard]] std::span<const T> if_drawn(const std::vector<T>& image) const {
        return drew_surfaces_ ? image : std::span<const T>();
    }

    SensorConfig config;
    Team team;
    Surfaces surfaces;
    Rasteriser rasteriser;
    ShareImages shares;
    std::vector<std::uint32_t> mask;
    std::vector<std::uint8_t> colour;
    std::vector<float> barycentrics;

private:
    void find_light(const Frame& frame, const Camera& camera, bool own_surfaces);
    /// Returns whether the surfaces that it leaves are those of a render with no colour. Their
    /// light is then left too, unless no light casts a shadow and it was not `wanted`.
    bool paint(const Frame& frame, const FrameView& view, const shading::Picture& picture,
               bool light_wanted);

    ShadowCounter counter_;
    shading::ColourPass colours_;
    std::vector<shading::LightImage> light_images_;
    bool drew_surfaces_ = false;
};

} // namespace shadowvol::detail::sensing
