#include "sensor/share_images.hpp"

#include "hard_shadows/lit_pixels.hpp"
#include "support/fail.hpp"
#include "support/large_arrays.hpp"
#include "support/prefetch.hpp"

namespace shadowvol::detail::sensing {
namespace {

constexpr std::size_t most_shares = std::size_t{1} << 30U;

std::span<const std::uint32_t> layer_of(std::span<const std::uint32_t> mask, LightId light,
                                        std::size_t pixels) {
    return mask.subspan(light.slot / LitPixels::lights_per_layer * pixels, pixels);
}

/// Writes 1 or 0 for a light's bit in a run of pixels.
template <class Value>
void copy_bits(std::span<const std::uint32_t> words, LightId light, std::size_t first,
               std::size_t count, std::span<Value> out) {
    const std::uint32_t bit = 1U << light.slot % LitPixels::lights_per_layer;
    for (std::size_t i = first; i < first + count; ++i) {
        out[i] = (words[i] & bit) != 0 ? Value{1} : Value{0};
    }
}

/// Hands the pixels of one light's image to a Visibility, a tile at a time.
class TileShading {
public:
    TileShading(const Camera& camera, const Surfaces& surfaces, const penumbra::Casters& casters,
                std::span<const Vector3f> normals, std::span<float> shares)
        : camera_(&camera), surfaces_(&surfaces),
          space_(&casters.space()), shadowing_{&casters, camera.view->layers}, normals_(normals),
          shares_(shares) {
        using Line = Eigen::Array<float, tile_size, 1>;
        const Line numbers = Line::LinSpaced(0.0F, tile_size - 1);
        columns_ = numbers.replicate<tile_size, 1>();
        rows_ = numbers.transpose().replicate<tile_size, 1>().reshaped();
        Eigen::Matrix4d from_eye = Eigen::Matrix4d::Identity();
        from_eye.topLeftCorner<3, 3>() = space_->axes() * camera.view->pose.linear();
        from_eye.col(3).head<3>() = space_->from_world(camera.view->pose.translation());
        from_screen_ = from_eye * camera.eye_from_screen;
        eye_ = from_eye * camera.eye;
        camera_position_ = from_eye.col(3).head<3>();
    }

    void shade(const Block& block, const Window& window, penumbra::Visibility& visibility) const {
        // Normals are far from the cache by now, so all are asked for before any is read.
        std::array<std::uint64_t, parts> dark{};
        std::uint64_t wanted = 0;
        for (std::size_t row = 0; row < tile_size; row += patch) {
            for (std::size_t column = 0; column < tile_size; column += patch) {
                const std::size_t first = row * tile_size + column;
                const bool soft = may_soften(block, first, visibility.gatherer());
                for (std::size_t i = 0; i < patch * patch && soft; ++i) {
                    const std::size_t tile = first + i / patch * tile_size + i % patch;
                    wanted |= std::uint64_t{1} << tile;
                    prefetch(block.q[tile], parts);
                    dark[tile] = ask_for_normals(block, tile, window);
                }
            }
        }
        for_each_bit(wanted, [&](std::size_t tile) {
            shade_tile(block, tile, block.present[tile] & ~turned_away(dark[tile], tile, window),
                       window, visibility);
        });
    }

private:
    using Row = Eigen::Array<float, parts, 1>;

    /// Most of an image is far from any penumbra, so squares of this many tiles are tried first.
    static constexpr std::size_t patch = 4;

    [[nodiscard]] bool may_soften(const Block& block, std::size_t first,
                                  penumbra::EdgeGatherer& gatherer) const {
        using Square =
            Eigen::Map<const Eigen::Array<float, patch, patch>, 0, Eigen::OuterStride<tile_size>>;
        const std::array qs{Square(block.range.low + first).minCoeff(),
                            Square(block.range.high + first).maxCoeff()};
        if (qs[0] > qs[1]) {
            return false; // All sky.
        }
        if (!(qs[1] - qs[0] <= 0.25F * std::abs(qs[0]))) {
            return true; // Too deep for one beam.
        }
        const Eigen::Vector2d low = corner_of(block, first).cast<double>();
        constexpr double last = patch * tile_size - 1;
        const Eigen::AlignedBox3d box(Eigen::Vector3d(low.x(), low.y(), qs[0]),
                                      Eigen::Vector3d(low.x() + last, low.y() + last, qs[1]));
        penumbra::Batch corners{.points = {},
                                .origin = (from_screen_ * box.center().homogeneous()).hnormalized(),
                                .active = 0xff,
                                .box = {}};
        for (int i = 0; i < 8; ++i) {
            const Eigen::Vector3d corner =
                box.corner(static_cast<Eigen::AlignedBox3d::CornerType>(i));
            const Eigen::Vector3f at =
                ((from_screen_ * corner.homogeneous()).hnormalized() - corners.origin)
                    .cast<float>();
            corners.box.extend(at);
            for (int axis = 0; axis < 3; ++axis) {
                corners.points.position[axis][i] = at[axis];
            }
        }
        return gatherer.may_soften(shadowing_, corners, 2.0F * error_at(corners.origin, qs[0]));
    }

    /// At least a quarter of the pull, so that a pixel's own surface is found. Every edge within
    /// reach is gathered, so that reach is held to the width of a pixel.
    [[nodiscard]] float error_at(const Eigen::Vector3d& point, double q) const {
        const double distance = (point - camera_position_).norm();
        const double pull = surfaces_->depth_bias(q) * (camera_->perspective ? distance / q : 1.0);
        const double pixel = camera_->perspective ? camera_->pixel_angle / q
                                                  : camera_->eye_from_screen.col(0).norm();
        return static_cast<float>(
            std::max(0x1p-23 * distance, 0.25 * std::min(pull, 0.25 * pixel)));
    }

    static std::size_t pixel_at(const Window& window, std::size_t tile, std::size_t i) {
        return window.first + (tile - tile % tile_size + i / tile_size) * window.stride +
               tile % tile_size * tile_size + i % tile_size;
    }

    /// Returns the dark pixels, whose normals turned_away() will read.
    [[nodiscard]] std::uint64_t ask_for_normals(const Block& block, std::size_t tile,
                                                const Window& window) const {
        if (normals_.empty() || !space_->directional()) {
            return 0;
        }
        std::uint64_t dark = 0;
        for (std::size_t first = 0; first < parts; first += tile_size) {
            const auto present = static_cast<unsigned>(block.present[tile] >> first & 0xffU);
            const std::size_t pixel = pixel_at(window, tile, first);
            unsigned found = 0;
            if (present == 0xffU) {
                const auto lit = Eigen::Array<float, tile_size, 1>::Map(&shares_[pixel]);
                found = ~static_cast<unsigned>((lit * bit_values_).sum()) & present;
            } else {
                for_each_bit(present, [&](std::size_t i) {
                    found |= static_cast<unsigned>(shares_[pixel + i] == 0.0F) << i;
                });
            }
            if (found != 0) {
                prefetch(&normals_[pixel], std::bit_width(found));
            }
            dark |= std::uint64_t{found} << first;
        }
        return dark;
    }

    /// Those of some pixels on which a directional light has wholly set.
    [[nodiscard]] std::uint64_t turned_away(std::uint64_t pixels, std::size_t tile,
                                            const Window& window) const {
        const Eigen::Vector3f sun = space_->axes().row(2).cast<float>();
        const auto set = static_cast<float>(-space_->radius());
        std::uint64_t found = 0;
        for_each_bit(pixels, [&](std::size_t i) {
            const Vector3f& normal = normals_[pixel_at(window, tile, i)];
            found |= static_cast<std::uint64_t>(normal.dot(sun) < set) << i;
        });
        return found;
    }

    void shade_tile(const Block& block, std::size_t tile, std::uint64_t left, const Window& window,
                    penumbra::Visibility& visibility) const {
        // Pixels at very different depths would make a loose beam, and share floats badly.
        while (left != 0) {
            const auto first = static_cast<std::size_t>(std::countr_zero(left));
            const float q = block.q[tile][first];
            const float reach = 0.25F * std::abs(q);
            std::uint64_t alike = left;
            if (block.range.high[tile] - block.range.low[tile] > reach) {
                alike = std::uint64_t{1} << first;
                for_each_bit(left, [&](std::size_t i) {
                    alike |= static_cast<std::uint64_t>(std::abs(block.q[tile][i] - q) <= reach)
                             << i;
                });
            }
            shade_alike(block, tile, alike, window, visibility);
            left &= ~alike;
        }
    }

    void shade_alike(const Block& block, std::size_t tile, std::uint64_t pixels,
                     const Window& window, penumbra::Visibility& visibility) const {
        const auto first = static_cast<std::size_t>(std::countr_zero(pixels));
        penumbra::BatchPoints steps; // NOLINT(*-member-init)
        Row::Map(steps.position[0]) = columns_ - columns_(static_cast<Eigen::Index>(first));
        Row::Map(steps.position[1]) = rows_ - rows_(static_cast<Eigen::Index>(first));
        Row::Map(steps.position[2]) = Row::Map(block.q[tile]) - block.q[tile][first];
        // Both ends of the map are measured from the first pixel, so that floats lose nothing.
        const Eigen::Vector4d origin = from_screen_ * surface_at(block, tile, first);
        penumbra::Batch batch; // NOLINT(*-member-init)
        batch.origin = origin.hnormalized();
        batch.active = pixels;
        Eigen::Matrix4d map = from_screen_ / origin.w();
        map.topRows<3>() -= batch.origin * map.row(3);
        map.col(3) = Eigen::Vector4d::UnitW();
        visibility.gatherer().place(steps, map.cast<float>(), batch);

        const auto pixel = [&](std::size_t i) { return pixel_at(window, tile, i); };
        const auto share_of = [&](std::size_t i) -> float& { return shares_[pixel(i)]; };
        PointSurface common;
        common.error = error_at(batch.origin, block.q[tile][first]);
        const Eigen::Vector3d to_eye = eye_.head<3>() - batch.origin * eye_.w();
        const double scale = 1.0 / to_eye.norm();
        const Eigen::Vector3f first_line = (to_eye * scale).cast<float>();
        const auto nearness = static_cast<float>(eye_.w() * scale);
        visibility.shade(shadowing_, batch, common, share_of, [&](std::size_t i) {
            penumbra::ShadedSurface surface{common};
            // A neighbour's line to the eye may pass behind a face that is seen at a slant.
            surface.to_eye = (first_line - batch.at(i) * nearness).normalized();
            const Vector3f normal = normals_.empty() ? Vector3f::Zero() : normals_[pixel(i)];
            surface.is_normal = !normal.isZero(0.0F);
            surface.up = surface.is_normal ? space_->axes().cast<float>() * normal : surface.to_eye;
            return surface;
        });
    }

    Row columns_; ///< Of each pixel in a tile.
    Row rows_;
    Eigen::Array<float, tile_size, 1> bit_values_{1, 2, 4, 8, 16, 32, 64, 128};
    const Camera* camera_;
    const Surfaces* surfaces_;
    const LightSpace* space_;
    penumbra::Shadowing shadowing_;
    std::span<const Vector3f> normals_;
    std::span<float> shares_;
    Eigen::Matrix4d from_screen_; ///< To light space, which the next two are in.
    Eigen::Vector4d eye_;
    Eigen::Vector3d camera_position_;
};

} // namespace

ShareImages::ShareImages(const SensorConfig& config, Team& team, const Surfaces& surfaces)
    : set_(config.instruction_set), tolerance_(config.disc_tolerance), team_(&team),
      surfaces_(&surfaces), builder_(set_, &team) {}

void ShareImages::check(const Frame& frame) const {
    const auto discs = static_cast<std::size_t>(
        std::count_if(frame.lights().begin(), frame.lights().end(), has_disc));
    if (discs * surfaces_->pixels() > most_shares) {
        fail(ErrorCode::limit_exceeded, discs, " lights with discs need ", surfaces_->pixels(),
             " shares each, over the limit of ", most_shares, " in all: use fewer discs or pixels");
    }
}

void ShareImages::begin() {
    for (Image& image : images_) {
        image.light = {};
    }
}

void ShareImages::render(const Frame& frame, const Camera& camera,
                         std::span<const std::uint32_t> mask, std::span<const Vector3f> normals) {
    const std::span lights = frame.lights();
    images_.resize(lights.size());
    for (std::size_t i = 0; i < lights.size(); ++i) {
        images_[i].light = lights[i].id;
        images_[i].filled = images_[i].picked = false;
    }
    for (std::size_t i = 0; i < lights.size(); ++i) {
        if (!has_disc(lights[i])) {
            continue;
        }
        soften(camera, penumbra::Casters::of(frame, lights[i]), mask, normals, images_[i]);
    }
}

void ShareImages::soften(const Camera& camera, const penumbra::Casters& casters,
                         std::span<const std::uint32_t> mask, std::span<const Vector3f> normals,
                         Image& image) {
    while (workers_.size() < team_->size()) {
        workers_.emplace_back(set_, tolerance_);
    }
    resize_large(image.shares, surfaces_->pixels());
    const TileShading shading(camera, *surfaces_, casters, normals, image.shares);
    casters.prepare_largest(builder_, camera.view->layers);
    const std::span words = layer_of(mask, image.light, surfaces_->pixels());
    // On blocks side by side, one thread would wait while the other built the silhouettes they
    // share.
    team_->run_apart(surfaces_->blocks().size(), [&](std::size_t block, std::size_t worker) {
        const Window window = surfaces_->window(block);
        prefetch(&surfaces_->blocks()[block].range);
        prefetch(surfaces_->blocks()[block].present, parts);
        for (std::size_t row = 0; row < window.rows; ++row) {
            // A block's rows are too short for the CPU to fetch them ahead by itself.
            const std::size_t ahead =
                window.first + std::min(row + 6, window.rows - 1) * window.stride;
            prefetch(&words[ahead], window.columns);
            prefetch(&image.shares[ahead], window.columns);
            copy_bits(words, image.light, window.first + row * window.stride, window.columns,
                      std::span(image.shares));
        }
        shading.shade(surfaces_->blocks()[block], window, workers_[worker]);
    });
    penumbra::Visibility::share_room(workers_);
    image.filled = true;
}

ShareImages::Image& ShareImages::image_of(LightId light) {
    const auto image = std::ranges::find(images_, light, &Image::light);
    if (!light || image == images_.end()) {
        fail(ErrorCode::invalid_handle, "the sensor's last render had no such light (slot ",
             light.slot, "), or was cut short: render a frame that holds it first");
    }
    return *image;
}

std::span<const float> ShareImages::of(LightId light, std::span<const std::uint32_t> mask) {
    Image& image = image_of(light);
    if (!image.filled) {
        resize_large(image.shares, surfaces_->pixels());
        copy_bits(layer_of(mask, light, surfaces_->pixels()), light, 0, surfaces_->pixels(),
                  std::span(image.shares));
        image.filled = true;
    }
    return image.shares;
}

std::span<const std::uint8_t> ShareImages::lit(LightId light, std::span<const std::uint32_t> mask) {
    Image& image = image_of(light);
    if (!image.picked) {
        resize_large(image.lit, surfaces_->pixels());
        copy_bits(layer_of(mask, light, surfaces_->pixels()), light, 0, surfaces_->pixels(),
                  std::span(image.lit));
        image.picked = true;
    }
    return image.lit;
}

} // namespace shadowvol::detail::sensing
