#include "penumbra/casters.hpp"

#include "bvh/mesh_bvh.hpp"
#include "frame/frame_data.hpp"
#include "support/float_mode.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// A silhouette of a mesh with this many triangles takes long enough for threads to share it.
constexpr std::size_t shared_triangles = 200'000;

/// The Casters of each of a frame's lights. It is kept in the frame's cache.
class FrameCasters {
public:
    explicit FrameCasters(const Frame* frame) { rebuild(frame); }

    void rebuild(const Frame* frame) {
        lights_.resize(frame->lights().size());
        for (std::size_t i = 0; i < lights_.size(); ++i) {
            if (!has_disc(frame->lights()[i])) {
                lights_[i].reset();
            } else if (!lights_[i]) {
                lights_[i] = std::make_unique<Lazy>();
            } else {
                lights_[i]->once.reset();
            }
        }
    }

    const Casters& of(const Frame& frame, const FrameLight& light) {
        SHADOWVOL_ASSERT(has_disc(light));
        Lazy& lazy = *lights_[&light - frame.lights().data()];
        lazy.once([&] {
            if (lazy.casters) {
                lazy.casters->rebuild(frame, light);
            } else {
                lazy.casters.emplace(frame, light);
            }
        });
        return *lazy.casters;
    }

private:
    struct Lazy {
        Once once;
        std::optional<Casters> casters;
    };

    std::vector<std::unique_ptr<Lazy>> lights_; ///< In the frame's order.
};

} // namespace

const Casters& Casters::of(const Frame& frame, const FrameLight& light) {
    return FrameAccess::data(frame).cache.get<FrameCasters>(&frame).of(frame, light);
}

Casters::Casters(const Frame& frame, const Light& light) {
    rebuild(frame, light);
}

void Casters::rebuild(const Frame& frame, const Light& light) {
    const DefaultFloatMode float_mode;
    instances_ = &Instances::of(frame);
    layers_ = light.layers;
    has_range_ = light.position.w() != 0.0 && std::isfinite(light.range);
    in_range_.clear();
    largest_.clear();
    const Instance* smallest = nullptr;
    const auto note = [&](const Instance& instance) {
        smallest = smallest == nullptr || instance.radius < smallest->radius ? &instance : smallest;
        if (instance.mesh->edge_set.triangles().size() >= 3 * shared_triangles) {
            largest_.push_back(&instance);
        }
    };
    if (has_range_) {
        instances_->for_each_near(light.position.head<3>(), light.range + light.radius,
                                  [&](const Instance& instance) {
                                      reserve_spare(in_range_, in_range_.size() + 1);
                                      in_range_.push_back(&instance);
                                      note(instance);
                                  });
        std::ranges::sort(in_range_);
    } else {
        std::ranges::for_each(instances_->all(), note);
    }
    // The smallest occluder has most to lose by rounding.
    space_.emplace(light, smallest != nullptr ? smallest->centre : instances_->origin(),
                   instances_->bounds());

    // Entries that a moving light has no use for now are kept while they are few.
    const std::size_t needed = has_range_ ? in_range_.size() : instances_->all().size();
    if (slots_.size() < needed || slots_.size() > 4 * needed + 16) {
        resize_spare(slots_, needed);
    }
    for (Slot& slot : slots_) {
        if (Entry* entry = slot.entry.load()) {
            entry->placed_.reset();
            entry->searched_.reset();
        }
    }
}

Casters::Entry* Casters::find(const Instance& instance) const {
    auto number = static_cast<std::size_t>(&instance - instances_->all().data());
    if (has_range_) {
        number = std::ranges::lower_bound(in_range_, &instance) - in_range_.begin();
    }
    if ((instance.occluder->layers & layers_) == 0 ||
        (has_range_ && (number == in_range_.size() || in_range_[number] != &instance))) {
        return nullptr;
    }
    Entry* entry = slots_[number].entry.load();
    if (entry == nullptr) {
        auto made = std::make_unique<Entry>();
        if (slots_[number].entry.compare_exchange_strong(entry, made.get())) {
            entry = made.release();
        }
    }
    entry->placed_([&] {
        Caster& caster = entry->caster_;
        caster = {space_->place(instance), instance.mesh->edge_set.triangles().data(),
                  &bvh_of(*instance.mesh), Eigen::Vector3f::Zero()};
        caster.half = ((caster.from_mesh.cwiseAbs() * caster.mesh_half).array() +
                       2.0 * oblique_offset * caster.most_offset())
                          .cast<float>();
    });
    return entry;
}

const DiscSilhouette& Casters::Entry::silhouette(const LightSpace& space,
                                                 DiscSilhouetteBuilder& builder) {
    searched_([&] { builder.build(space, caster_, silhouette_); });
    return silhouette_;
}

void Casters::prepare_largest(DiscSilhouetteBuilder& builder, std::uint32_t layers) const {
    if (largest_.size() >= builder.threads()) {
        return;
    }
    for (const Instance* instance : largest_) {
        if (Entry* entry = (instance->occluder->layers & layers) != 0 ? find(*instance) : nullptr) {
            static_cast<void>(entry->silhouette(space(), builder));
        }
    }
}

} // namespace shadowvol::detail::penumbra
