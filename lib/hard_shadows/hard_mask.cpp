#include "hard_shadows/hard_mask.hpp"

#include "hard_shadows/shadow_counter.hpp"
#include "raster/rasteriser.hpp"

namespace shadowvol::detail::sensing {

struct HardMask::State {
    static constexpr InstructionSet set = InstructionSet::automatic;

    State(int given_width, int given_height, int max_threads, std::shared_ptr<Executor> executor)
        : width(given_width), height(given_height),
          team("MaskConfig.max_threads", max_threads, std::move(executor)),
          surfaces(width, height, SHADOWVOL_SELECT_KERNELS(set, image_kernels)),
          rasteriser(SHADOWVOL_SELECT_KERNELS(set, raster_kernels), team),
          counter(set, team, surfaces) {}

    int width;
    int height;
    Team team;
    Surfaces surfaces;
    Rasteriser rasteriser;
    ShadowCounter counter;
};

HardMask::HardMask(int width, int height, int max_threads, std::shared_ptr<Executor> executor)
    : state_(std::make_unique<State>(width, height, max_threads, std::move(executor))) {}

HardMask::~HardMask() = default;

ShadowTally HardMask::render(const Frame& frame, const FrameView& view,
                             std::span<const float> depth, DepthEncoding encoding, float depth_bias,
                             std::span<std::uint32_t> mask) {
    const DefaultFloatMode float_mode;
    State& state = *state_;
    const Camera camera(view, state.width, state.height, !depth.empty());
    refit_large_meshes(frame, state.team);
    if (depth.empty()) {
        state.rasteriser.draw_depth(frame, camera, depth_bias, state.surfaces);
    } else {
        state.surfaces.load(depth, encoding, camera, depth_bias, state.team);
    }
    return state.counter.count(frame, camera, mask);
}

} // namespace shadowvol::detail::sensing
