#include "raster/surfaces.hpp"

#include "support/depth_convention.hpp"
#include "support/fail.hpp"
#include "support/large_arrays.hpp"
#include "support/rounding.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::sensing {
namespace {

DepthCode depth_code(DepthEncoding encoding, const Camera& camera, float bias) {
    DepthCode code{};
    code.window = encoding == DepthEncoding::window;
    code.perspective = camera.perspective;
    code.relative =
        (code.window ? 2.0F : 1.0F) * depth_step * bias; // A window's z and w both round.
    const DepthConvention depth = camera.view->depth;
    if (!code.window) {
        // A host that writes the far plane's distance for the sky has rounded it, perhaps inward.
        constexpr double far_error = 1e-6;
        const double scale = camera.perspective ? (1.0 + far_error) * (1.0 + code.relative)
                                                : (1.0 - far_error) * (1.0 - code.relative);
        copy_rows(camera.nearness_at(far_z(depth)) * scale, code.far);
        return code;
    }
    const double at_zero = needs_clip_control(depth) ? 0.0 : -1.0; // Device z at window depth 0.
    const Eigen::RowVector3d first = camera.nearness_at(at_zero);
    const double scale = camera.nearness_at(1.0)[2] - first[2];
    // Only reversed depth under clip control keeps a float's relative precision. All other kinds
    // have steps of 2^-24 somewhere on their way.
    double fixed_bias = 0.0;
    if (depth != DepthConvention::one_to_zero) {
        code.relative = 0.0F;
        fixed_bias = std::copysign(double{depth_step} * bias, scale);
    }
    const Eigen::RowVector3d zero = first / -scale;
    code.sky = is_reversed(depth) ? 0.0F : 1.0F;
    code.zero = static_cast<float>(zero[2]);
    keep_rounded(code.zero);
    code.remainder = static_cast<float>(zero[2] - code.zero - fixed_bias);
    copy_rows(zero.head<2>(), code.slope);
    code.scale = static_cast<float>(scale);
    return code;
}

} // namespace

Surfaces::Surfaces(int width, int height, const ImageKernels& kernels)
    : kernels_(&kernels), width_(width), height_(height),
      block_columns_(divide_up(width_, block_size)) {
    resize_large(blocks_, block_columns_ * divide_up(height_, block_size));
    Nearness empty{};
    std::fill_n(empty.low, parts, 1.0F);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
        const std::size_t x = i % block_columns_ * block_size;
        const std::size_t y = i / block_columns_ * block_size;
        // What lies beyond the image's edge is never drawn.
        for (auto& tile : blocks_[i].q) {
            std::ranges::fill(tile, std::numeric_limits<float>::quiet_NaN());
        }
        blocks_[i].x = static_cast<float>(x) + 0.5F * static_cast<float>(1 - width);
        blocks_[i].y = static_cast<float>(y) + 0.5F * static_cast<float>(1 - height);
        if (x % sheet_size == 0 && y % sheet_size == 0) {
            sheets_.push_back({empty, i});
        }
    }
}

Window Surfaces::window(std::size_t block) const {
    const std::size_t x = block % block_columns_ * block_size;
    const std::size_t y = block / block_columns_ * block_size;
    return {.first = y * width_ + x,
            .stride = width_,
            .columns = std::min(block_size, width_ - x),
            .rows = std::min(block_size, height_ - y),
            .followed = x + 2 * block_size <= width_};
}

void Surfaces::summarise(std::size_t block) {
    kernels_->summarise(blocks_[block]);
    const std::size_t column = block % block_columns_;
    const std::size_t row = block / block_columns_;
    Nearness& range =
        sheets_[row / tile_size * divide_up(width_, sheet_size) + column / tile_size].range;
    const std::size_t part = row % tile_size * tile_size + column % tile_size;
    using Parts = Eigen::Array<float, parts, 1>;
    range.low[part] = Parts::Map(blocks_[block].range.low).minCoeff();
    range.high[part] = Parts::Map(blocks_[block].range.high).maxCoeff();
}

void Surfaces::load(std::span<const float> depth, DepthEncoding encoding, const Camera& camera,
                    float bias, Team& team) {
    require_enumerator("encoding", encoding, DepthEncoding::window);
    if (depth.size() != pixels()) {
        reject("depth holds ", depth.size(), " values: give one for each of the sensor's ", width_,
               "x", height_, " pixels");
    }
    const DepthCode code = depth_code(encoding, camera, bias);
    images_ = nullptr;
    bias_ = {0.0, code.relative};
    if (code.window) {
        const double step =
            code.relative > 0.0F ? code.relative * code.zero : double{depth_step} * bias;
        bias_[0] = std::abs(step * code.scale);
    }
    std::atomic<bool> valid{true};
    // A row of blocks at a time, so that each thread reads memory in order.
    team.run(blocks_.size() / block_columns_, [&](std::size_t row, std::size_t) {
        for (std::size_t i = row * block_columns_; i < (row + 1) * block_columns_; ++i) {
            fill(i, [&](Block& block) {
                if (!kernels_->decode(depth.data(), window(i), code, block)) {
                    valid.store(false, std::memory_order_relaxed); // The loop's end orders it.
                }
            });
        }
    });
    if (!valid) {
        const auto bad = static_cast<std::size_t>(
            std::find_if(depth.begin(), depth.end(),
                         [&](float d) { return !(d >= 0.0F) || (code.window && d > 1.0F); }) -
            depth.begin());
        reject("depth is ", depth[bad], " at column ", bad % width_, " of row ", bad / width_,
               code.window ? ": give window depths from 0 to 1, or use DepthEncoding::linear"
                           : ": give a distance along the view's axis, or 0 for no surface");
    }
}

} // namespace shadowvol::detail::sensing
