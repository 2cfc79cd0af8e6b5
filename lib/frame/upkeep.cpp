#include "frame/upkeep.hpp"

namespace shadowvol::detail {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20U;
constexpr std::size_t frames_to_shrink = 100;
/// One being built, one waiting and one being drawn.
constexpr std::size_t usual_buffers = 3;
/// What culling an occluder logs for undoing it, at most.
constexpr std::size_t logged_bytes = 64;

} // namespace

bool Upkeep::Gauge::observe(std::size_t bytes) {
    peak = std::max(peak, bytes);
    low_frames = 2 * bytes <= peak && peak - bytes >= megabyte / 2 ? low_frames + 1 : 0;
    return low_frames >= frames_to_shrink;
}

bool Upkeep::before_frame(const Scene& scene, std::size_t buffers_in_use) {
    scene_.peak = std::max(scene_.peak, scene.most_bytes());
    // A scene at rest is not smaller than in motion, so the logs count whether or not it wrote any.
    const std::size_t logs = logged_bytes * scene.occluders.items().size();
    const std::array low{scene_.observe(scene.bytes()),
                         lists_.observe(LightsAndViews::bytes_for(scene)),
                         buffers_.observe(std::max(buffers_in_use, usual_buffers) * megabyte),
                         pool_.observe(std::max(pool_demand_, logs) + logs)};
    if (std::ranges::find(low, true) == low.end()) {
        return false;
    }
    scene_ = lists_ = buffers_ = pool_ = {};
    pool_demand_ = 0;
    shrink_ = new_pool_ = true;
    ++era_;
    return true;
}

void Upkeep::after_frame(const Totals& before, const Totals& now, std::size_t fixed_bytes,
                         const StreamPool& pool) noexcept {
    decide_eviction(before, now, fixed_bytes);
    const std::size_t used = pool.used_bytes();
    pool_demand_ = std::max(used, usual_buffers * now.pool_bytes());

    // Blocks of sizes that are no longer asked for stay free for ever. Each worker also keeps a few
    // blocks of every size.
    const std::size_t least_waste = (8 + 2 * workers_) * megabyte;
    const std::size_t allowed_waste =
        std::max(least_waste, std::min(budget_, std::max(pool_.peak, pool_demand_)));
    shrink_ = false;
    new_pool_ = pool.carved_bytes() > std::max(used, 2 * now.pool_bytes()) + allowed_waste;
    era_ += new_pool_ ? 1 : 0;
}

void Upkeep::decide_eviction(const Totals& before, const Totals& now, std::size_t fixed_bytes) {
    // When a volume comes or goes, all those after it move along. If most of them are only cached,
    // that is paid for until it has cost as much as searching for them again would.
    constexpr std::size_t few_volumes = 4096;
    constexpr std::size_t rewrites_per_search = 4;
    constexpr std::size_t searched_bytes_per_rewrite = 32;
    const std::size_t idle = now.volumes - now.needed_volumes;
    if (idle <= few_volumes + now.needed_volumes) {
        idle_rewrites_ = 0;
    } else if (now.count_changes != before.count_changes) {
        idle_rewrites_ += idle;
    }
    const std::size_t worth = rewrites_per_search * idle +
                              (now.footprint - now.needed_footprint) / searched_bytes_per_rewrite;
    evict_ =
        idle_rewrites_ > worth || fixed_bytes + now.needed_bytes() + now.idle_bytes() > budget_;
}

} // namespace shadowvol::detail
