#include "cull/lights_and_views.hpp"

namespace shadowvol::detail {
namespace {

constexpr std::size_t lists_per_job = 512;
/// With more probes than this, searching for what they concern costs more than it saves.
constexpr std::size_t most_probes = 2048;

} // namespace

Probe LightsAndViews::reach_of(const Light& light) const {
    const bool local = culling_.by_light && light.position.w() != 0.0;
    return {.position = light.position.head<3>(),
            .range = local ? (1.0 + 1e-9) * light.range : Light::unlimited,
            .w = light.position.w()};
}

void LightsAndViews::add_probe(const Probe& probe) {
    const bool narrow = !std::isinf(probe.range) || (probe.view != nullptr && culling_.by_view);
    everything_ = everything_ || !narrow || probes_.size() == most_probes;
    if (!everything_) {
        probes_.push_back(probe);
    }
}

std::size_t LightsAndViews::update(const Scene& scene) {
    const bool new_lights = scene.lights.revision() != lights_revision_;
    const bool new_views = scene.views.revision() != views_revision_;
    changed_ = new_lights || new_views;
    renumbered_ = false;
    everything_ = false;
    changed_views_ = 0;
    probes_.clear();
    if (!changed_) {
        return 0;
    }
    const std::size_t lists = scene.views.items().size() * scene.lights.items().size();
    make_room(probes_, std::min(most_probes, lists + 2 * scene.lights.items().size()));
    resize_with_room(lists_, lists);
    resize_with_room(light_parts_, lists);
    if (new_lights) {
        update_lights(scene.lights);
    }
    if (new_views) {
        update_views(scene.views);
    }
    return divide_up(lists, lists_per_job);
}

void LightsAndViews::update_lights(const Table<FrameLight>& lights) {
    index_.update(lights, lights_revision_, culling_.by_light);
    resize_with_room(known_lights_, lights.slot_count());
    lights.for_each_changed(lights_revision_, [&](std::size_t slot) {
        KnownLight now;
        if (const FrameLight* light = lights.in_slot(slot)) {
            now = {light->id, lights.index_in(slot), reach_of(*light)};
            add_probe(now.reach);
        }
        const KnownLight before = std::exchange(known_lights_[slot], now);
        if (before.id) {
            add_probe(before.reach);
        }
        renumbered_ = renumbered_ || now.id != before.id || now.index != before.index;
    });
}

void LightsAndViews::update_views(const Table<FrameView>& views) {
    // A scene with no view needs every volume.
    everything_ = everything_ || views.items().empty() != known_views_.empty();
    renumbered_ =
        renumbered_ || !std::ranges::equal(views.items(), known_views_, {}, &FrameView::id);
    views.for_each_changed(views_revision_,
                           [&](std::size_t slot) { changed_views_ |= view_flag(slot); });
    known_views_.clear();
    frustums_.clear();
    for (const FrameView& view : views.items()) {
        known_views_.push_back(view.id);
        frustums_.emplace_back(view, culling_);
    }
}

void LightsAndViews::prepare_lists(const Scene& scene, std::size_t job) {
    const std::span<const FrameLight> lights = scene.lights.items();
    const std::size_t end = std::min((job + 1) * lists_per_job, lists_.size());
    for (std::size_t list = job * lists_per_job; list < end; ++list) {
        const std::size_t view = list / lights.size();
        const FrameLight& light = lights[list % lights.size()];
        if (renumbered_ || scene.views.revision_of(known_views_[view].slot) > views_revision_ ||
            scene.lights.revision_of(light.id.slot) > lights_revision_) {
            light_parts_[list] = frustums_[view].prepare(light, lists_[list]);
        }
    }
}

void LightsAndViews::finish(const Scene& scene) {
    const std::span<const FrameLight> lights = scene.lights.items();
    for (std::size_t view = 0; view < known_views_.size() && changed_views_ != 0; ++view) {
        if (scene.views.revision_of(known_views_[view].slot) <= views_revision_) {
            continue;
        }
        for (std::size_t i = 0; i < lights.size() && !everything_; ++i) {
            if (const auto& part = light_parts_[view * lights.size() + i]; part.visible) {
                Probe probe = reach_of(lights[i]);
                probe.view = &frustums_[view];
                probe.light_in_view = &part;
                add_probe(probe);
            }
        }
    }
    lights_revision_ = scene.lights.revision();
    views_revision_ = scene.views.revision();
}

} // namespace shadowvol::detail
