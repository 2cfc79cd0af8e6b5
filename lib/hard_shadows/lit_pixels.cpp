#include "hard_shadows/lit_pixels.hpp"

#include "bvh/basis.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// A range is held to this, so that it stays finite as a float.
constexpr double longest_range = 1e30;
/// A block takes about a microsecond here, so fewer than this are not worth waking a thread for.
constexpr std::size_t blocks_per_job = 20;

template <class Visit>
void for_each_block(const Surfaces& surfaces, Team& team, const Visit& visit) {
    const std::size_t blocks = surfaces.blocks().size();
    team.run(divide_up(blocks, blocks_per_job), [&](std::size_t job, std::size_t) {
        const std::size_t end = std::min((job + 1) * blocks_per_job, blocks);
        for (std::size_t block = job * blocks_per_job; block < end; ++block) {
            visit(block);
        }
    });
}

} // namespace

LitPixels::LightReach LitPixels::reach_of(const FrameLight& light, const Frustum& frustum,
                                          const Camera& camera) {
    const bool has_range = !std::isinf(light.range);
    LightReach source{};
    source.bit = 1U << light.id.slot % lights_per_layer;
    DrawList list;
    source.shines = frustum.prepare(light, list).visible;
    source.everywhere =
        light.position.w() == 0.0 || (!has_range && light.half_angle >= std::numbers::pi);
    if (source.everywhere) {
        return source;
    }
    Eigen::Matrix4d from_eye = camera.view->pose.matrix();
    from_eye.col(3).head<3>() -= light.position.head<3>();
    from_eye.topRows<3>() = basis_about(light.axis) * from_eye.topRows<3>();
    from_eye.row(3) << 0.0, 0.0, 0.0, has_range ? std::min(light.range, longest_range) : 0.0;
    const Eigen::Matrix4d offset = from_eye * camera.eye_from_screen;

    copy_rows(offset / offset.col(3).cwiseAbs().cwiseMax(offset.col(0).norm()).maxCoeff(),
              source.reach.offset[0]);
    source.reach.has_range = has_range;
    source.reach.cone_cos = static_cast<float>(std::cos(light.half_angle));
    source.reach.cone_sin = static_cast<float>(std::sin(light.half_angle));
    for (int axis = 0; axis < 3 && has_range; ++axis) {
        camera.add_plane(offset.row(3) - offset.row(axis), source.hull);
        camera.add_plane(offset.row(3) + offset.row(axis), source.hull);
    }
    return source;
}

LitPixels::LitPixels(std::span<const FrameLight* const> lights, const Frustum& frustum,
                     const Camera& camera, const Surfaces& surfaces, Team& team, Storage& storage)
    : surfaces_(&surfaces) {
    SHADOWVOL_ASSERT(lights.size() <= lights_per_layer);
    storage.lights.clear();
    for (const FrameLight* light : lights) {
        storage.lights.push_back(reach_of(*light, frustum, camera));
    }
    lights_ = storage.lights;
    const std::size_t words = first_word(0, surfaces.blocks().size());
    storage.words.resize(std::max(storage.words.size(), words));
    words_ = std::span(storage.words).first(words);
    const auto begin_block = [&](const LightReach& source, std::size_t index,
                                 std::uint64_t* tiles) {
        const Block& block = surfaces.blocks()[index];
        if (source.everywhere) {
            std::copy_n(block.present, parts, tiles);
            return;
        }
        std::fill_n(tiles, parts, 0);
        for_each_bit(source.shines ? surfaces.tiles_in(source.hull, index) : 0,
                     [&](std::size_t tile) {
                         tiles[tile] = surfaces.kernels().reached(block, tile, source.reach);
                     });
    };
    for_each_block(surfaces, team, [&](std::size_t block) {
        for (std::size_t light = 0; light < lights_.size(); ++light) {
            begin_block(lights_[light], block, &words_[first_word(light, block)]);
        }
    });
}

void LitPixels::write(Team& team, std::uint32_t* image) const {
    for_each_block(*surfaces_, team, [&](std::size_t block) {
        std::array<LitBlock, lights_per_layer> shining; // NOLINT(*-member-init)
        std::size_t count = 0;
        for (std::size_t light = 0; light < lights_.size(); ++light) {
            const std::uint64_t* tiles = &words_[first_word(light, block)];
            if (std::any_of(tiles, tiles + parts, [](std::uint64_t lit) { return lit != 0; })) {
                shining[count++] = {lights_[light].bit, tiles};
            }
        }
        surfaces_->kernels().write_mask(shining.data(), count, surfaces_->window(block), image);
    });
}

} // namespace shadowvol::detail::sensing
