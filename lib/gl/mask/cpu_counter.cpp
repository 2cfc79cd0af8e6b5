#include "gl/mask/cpu_counter.hpp"

#include "support/assert.hpp"
#include "support/depth_convention.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

/// What a 24-bit buffer resolves, and so the unit of StencilConfig::depth_bias.
constexpr double window_step = 0x1p-24;
/// A step of a host's float depth is eight of the sensor's, as it is for volumes that GL draws: its
/// shaders round several times. For a window depth, the sensor's step is already two.
constexpr float hosts_float_steps = 8.0F;

/// Turns images between bottom row first and top row first.
template <class Value>
void flip_rows(std::span<Value> images, std::size_t width, std::size_t height) {
    for (Value* image = images.data(); image != images.data() + images.size();
         image += width * height) {
        for (std::size_t row = 0; row < height / 2; ++row) {
            std::swap_ranges(image + row * width, image + (row + 1) * width,
                             image + (height - 1 - row) * width);
        }
    }
}

/// Takes window depths to the default depth range. The far plane and beyond become the far plane.
/// `nudge` is added to the rest.
void to_default_range(std::span<float> depths, const Target& host, DepthConvention convention,
                      float nudge) {
    const auto [from, to] = host.depth_range;
    const bool is_default = from == 0.0 && to == 1.0;
    const auto offset = static_cast<float>(from);
    const auto scale = static_cast<float>(1.0 / (to - from));
    const float sky = is_reversed(convention) ? 0.0F : 1.0F;
    // Fixed-point depth holds only 0 and 1 exactly.
    const float error = is_default ? 0.0F : static_cast<float>(2 * window_step) * std::abs(scale);
    const float inward = 1.0F - 2.0F * sky;
    for (float& depth : depths) {
        const float value = (depth - offset) * scale;
        depth = (value - sky) * inward > error ? std::clamp(value + nudge, 0.0F, 1.0F) : sky;
    }
}

/// Turns logarithmic depths into distances, each the least that its rounding allows.
void to_distances(std::span<float> depths, const DepthTexture& given, double steps) {
    const double span = std::log1p(given.log_c * (given.log_far - given.log_near));
    for (float& depth : depths) {
        // The error of 24 bits, and that of the host's logarithm, which grows with it.
        const double least = depth - steps * window_step * (1.0 + depth);
        const double distance = (std::exp(least * span) - 1.0) / given.log_c + given.log_near;
        depth = depth < 1.0F && distance > 0.0 ? static_cast<float>(distance) : 0.0F;
    }
}

} // namespace

CpuCounter::CpuCounter(int width, int height, const MaskConfig& config)
    : width_(width), height_(height), counter_(width, height, config.max_threads, config.executor) {
}

CpuCounter::Reading CpuCounter::read_depth(const PassCore& core, const View& view,
                                           const DepthTexture& given, const Target& host) {
    const DepthFormat format = DepthPass::bind_checked(core.gl, given, host.viewport);
    depth_.resize(static_cast<std::size_t>(width_) * height_);
    {
        const Saved<PackState> saved(core.gl, core.config.state_saving);
        glGetTexImage(GL_TEXTURE_2D, 0, format.is_depth ? GL_DEPTH_COMPONENT : GL_RED, GL_FLOAT,
                      depth_.data());
    }
    if (host.upper_left) {
        flip_rows(std::span(depth_), width_, height_);
    }
    const float steps = core.config.depth_bias;
    if (given.formula == DepthFormula::logarithmic) {
        to_distances(depth_, given, steps);
    } else if (given.formula == DepthFormula::linear) {
        for (float& depth : depth_) {
            depth = depth > 0.0F ? depth : 0.0F; // As in a shader, NaN is no surface.
        }
    } else {
        constexpr double least_range = 1e-6; // Keeps the bias finite.
        const double range = std::abs(host.depth_range[1] - host.depth_range[0]);
        const auto widened = static_cast<float>(steps / std::max(range, least_range));
        if (view.depth != DepthConvention::one_to_zero) {
            to_default_range(depth_, host, view.depth, 0.0F);
            return {DepthEncoding::window, widened};
        }
        // The sensor takes this convention to keep a float's relative precision.
        const bool keeps_precision = format.is_float && host.depth_range[0] == 0.0;
        to_default_range(depth_, host, view.depth,
                         keeps_precision ? 0.0F : widened * static_cast<float>(window_step));
        return {DepthEncoding::window, 0.5F * hosts_float_steps * steps};
    }
    return {DepthEncoding::linear, hosts_float_steps * steps};
}

void CpuCounter::draw(const PassCore& core, const Frame& frame, const FrameView& view,
                      const DepthTexture* given, const Target& host, GLuint texture,
                      std::size_t layers) {
    const Saved<TransferState> saved(core.gl, core.config.state_saving);
    const Reading reading = given != nullptr
                                ? read_depth(core, view, *given, host)
                                : Reading{DepthEncoding::linear, core.config.depth_bias};
    SHADOWVOL_ASSERT(layers > 0);
    words_.resize(layers * width_ * height_);
    profiled(core.config.profiler, Stage::stencil, frame.number(), [&] {
        counter_.render(frame, view, given != nullptr ? depth_ : std::span<const float>(),
                        reading.encoding, reading.depth_bias, words_);
    });
    if (host.upper_left) {
        flip_rows(std::span(words_), width_, height_);
    }
    glActiveTexture(GL_TEXTURE0 + counts_unit);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, width_, height_, static_cast<GLsizei>(layers),
                    GL_RED_INTEGER, GL_UNSIGNED_INT, words_.data());
}

} // namespace shadowvol::gl::detail
