#pragma once

#include <shadowvol/frame.hpp>

namespace shadowvol {

/// The most pixels along either side of a Sensor's image.
inline constexpr int max_sensor_size = 16'384;

/// Everything that tunes a Sensor.
struct SensorConfig {
    /// The image's width in pixels: 1 to max_sensor_size.
    int width = 640;
    /// Its height, likewise.
    int height = 480;
    /// The most threads that work on a render, the caller's included: 1 to 1,024, or 0 for the
    /// executor's concurrency. It changes no result.
    int max_threads = 0;
    /// The host's job system. Null uses a oneTBB arena of the sensor's own.
    std::shared_ptr<Executor> executor{};
    /// Force a narrower set to measure. It changes no result.
    InstructionSet instruction_set = InstructionSet::automatic;
    /// How far surfaces are pulled toward the eye, in steps of the depth image: 0 to 65,536. A step
    /// is 2^-24 of a linear depth, and what a 24-bit buffer resolves of a window depth. Too little
    /// darkens pixels where two surfaces meet; too much moves shadow edges.
    float depth_bias = 4.0F;
    /// Under a light with a disc, the error allowed in a pixel's share of it: 0.0001 to 0.25. A
    /// smaller error takes longer.
    double disc_tolerance = 0.01;
    /// Whether a render that finds its own surfaces also makes Sensor::colour().
    bool colour = false;
    /// Antialiases the colour with this many samples a pixel: 1, 4, 9 or 16. Each costs a render.
    int samples = 1;
    /// Whether the colour is encoded in sRGB, as screens and image files expect of linear light.
    /// Simulators mostly leave it as it is.
    bool srgb = false;
    /// Whether a render that finds its own surfaces also makes Sensor::barycentrics().
    bool barycentrics = false;
};

/// The most states in one Batch.
inline constexpr std::size_t max_batch_states = 65'536;
/// The most pixels in all of its states together.
inline constexpr std::size_t max_batch_pixels = std::size_t{1} << 30U;

/// States of one scene. Each is a frame with some poses and lights replaced, seen from a view.
struct Batch {
    /// The camera of each state. There are as many states as views.
    std::span<const View> views{};
    /// The occluders that move.
    std::span<const OccluderId> occluders{};
    /// State by state, a pose for each of those.
    std::span<const Pose> poses{};
    /// The lights that change.
    std::span<const LightId> lights{};
    /// State by state, a value for each of those.
    std::span<const Light> light_values{};
};

/// The host's memory for a batch's images, state after state. Each is as the Sensor's of that name,
/// and costs nothing if it is left empty.
struct BatchImages {
    std::span<std::uint8_t> colour{}; ///< Three bytes a pixel, whatever SensorConfig::colour is.
    std::span<float> depth{};         ///< One number a pixel.
    std::span<std::uint32_t> occluders{}; ///< One number a pixel.
    bool top_row_first = false;           ///< Turns each image over, as NumPy and files have them.
};

/// What the numbers in a depth image mean.
enum class DepthEncoding {
    /// The distance along the view's axis, in the units of its eye space. Zero, infinity, or the
    /// far plane's distance or more means that there is no surface.
    linear,
    /// What glReadPixels gives under View::projection and View::depth, with the default depth
    /// range. The far plane's value means that there is no surface.
    window,
};

/// A camera that tells which lights reach each pixel, and can colour them, on the CPU. It needs no
/// GL.
///
/// Every image is row by row, bottom row first, and lasts until the next render. One thread at a
/// time may call a sensor, and any number of sensors may read one frame at once. A call that throws
/// for bad input leaves the last images as they were.
class SHADOWVOL_API Sensor {
public:
    /// What occluders() and triangles() hold where there is no surface.
    static constexpr std::uint32_t no_surface = 0xffffffff;

    /// Throws Error on a config value out of range.
    explicit Sensor(const SensorConfig& config = {});
    /// Takes over the other's images. The other may then only be destroyed or assigned to.
    Sensor(Sensor&& other) noexcept;
    /// Drops its images, then takes over the other's.
    Sensor& operator=(Sensor&& other) noexcept;
    /// Frees its images.
    ~Sensor();

    /// Renders a scene whose only surfaces are the view's occluders, less those that are not
    /// Occluder::in_depth_buffer. The frame may be released on return.
    void render(const Frame& frame, ViewId view);
    /// Finds the shadows on the host's surfaces: one depth for each pixel's centre. Throws Error if
    /// `depth` has another size, or holds a NaN, a negative number or a window depth over 1.
    void render(const Frame& frame, ViewId view, std::span<const float> depth,
                DepthEncoding encoding = DepthEncoding::linear);
    /// Renders many states of a frame's scene, spread over the threads, and leaves the sensor with
    /// no images of its own. Throws Error before it writes any if a state or a size is wrong.
    void render_batch(const Frame& frame, const Batch& batch, const BatchImages& images);

    /// Layers of one word a pixel, as ShadowMask::finish_read() gives them. For the light whose
    /// LightId::slot is i, bit i % 32 of layer i / 32 is set where the surface is within its range
    /// and cone and not in its shadow. Where there is no surface, no bit is set.
    [[nodiscard]] std::span<const std::uint32_t> mask() const;
    /// One light's bit of mask(), as 1 or 0 for each pixel. Throws Error if the last render's frame
    /// had no such light.
    [[nodiscard]] std::span<const std::uint8_t> lit(LightId light) const;
    /// The share of a light that each pixel's surface sees: the visible part of its disc, or its
    /// bit of the mask if it has no disc. It is 0 where there is no surface, and outside the
    /// light's range and cone. Throws Error if the last render's frame had no such light.
    [[nodiscard]] std::span<const float> shares(LightId light) const;

    /// Each pixel's linear depth, or infinity where there is no surface. This and the next three
    /// are empty unless the last render found the surfaces itself.
    [[nodiscard]] std::span<const float> depth() const;
    /// The unit normal of each pixel's triangle, in the world and on the eye's side; or zero.
    [[nodiscard]] std::span<const Vector3f> normals() const;
    /// The OccluderId::slot of each pixel's occluder, or no_surface.
    [[nodiscard]] std::span<const std::uint32_t> occluders() const;
    /// The number of each pixel's triangle in its MeshSource, or no_surface.
    [[nodiscard]] std::span<const std::uint32_t> triangles() const;
    /// Red, green and blue for each pixel, if SensorConfig::colour asks for them too. It alone
    /// shows what is behind a translucent occluder.
    [[nodiscard]] std::span<const std::uint8_t> colour() const;
    /// Two numbers a pixel, if SensorConfig::barycentrics asks for them too: the weights of its
    /// triangle's second and third corners, as the MeshSource gave them; or zeros.
    [[nodiscard]] std::span<const float> barycentrics() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol
