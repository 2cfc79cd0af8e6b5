#include "frame/frame_exchange.hpp"

namespace shadowvol {

Frame::Frame(Frame&& other) noexcept
    : owner_(std::move(other.owner_)), data_(std::exchange(other.data_, nullptr)) {}

Frame& Frame::operator=(Frame&& other) noexcept {
    Frame taken(std::move(other));
    std::swap(owner_, taken.owner_);
    std::swap(data_, taken.data_);
    return *this;
}

Frame::~Frame() {
    if (data_ != nullptr) {
        owner_->release(*data_);
    }
}

const detail::FrameData& Frame::data() const {
    if (data_ == nullptr) {
        detail::fail(ErrorCode::invalid_handle, "the frame is null: test it before use");
    }
    return *data_;
}

std::uint64_t Frame::number() const {
    return data().number;
}

std::uint64_t Frame::key() const {
    return data().key;
}

const std::any& Frame::payload() const {
    return data().payload;
}

const FrameStats& Frame::stats() const {
    return data().stats;
}

StreamLayout Frame::layout() const {
    return data().layout;
}

std::span<const FrameMesh> Frame::meshes() const {
    return data().scene.meshes.items();
}

std::span<const FrameOccluder> Frame::occluders() const {
    return data().scene.occluders.items();
}

std::span<const FrameLight> Frame::lights() const {
    return data().scene.lights.items();
}

std::span<const FrameView> Frame::views() const {
    return data().scene.views.items();
}

const FrameMesh& Frame::mesh(MeshId id) const {
    return data().scene.meshes.at(id);
}

const FrameOccluder& Frame::occluder(OccluderId id) const {
    return data().scene.occluders.at(id);
}

const FrameLight& Frame::light(LightId id) const {
    return data().scene.lights.at(id);
}

const FrameView& Frame::view(ViewId id) const {
    return data().scene.views.at(id);
}

const Material& Frame::material(MaterialId id) const {
    static const Material plain;
    const detail::Scene& scene = data().scene;
    return id ? scene.materials.at(id) : plain;
}

std::span<const FrameVolume> Frame::volumes() const {
    return data().volumes;
}

const DrawList& Frame::draw_list(ViewId view, LightId light) const {
    if (data().snapshot) {
        detail::reject("the frame is a snapshot, which has no volumes to draw: use submit(), and "
                       "take the frame from frames()");
    }
    const detail::Scene& scene = data().scene;
    return data().lists[scene.views.index_of(view) * scene.lights.items().size() +
                        scene.lights.index_of(light)];
}

FrameQueue::FrameQueue(std::shared_ptr<detail::FrameExchange> exchange)
    : exchange_(std::move(exchange)) {}

Frame FrameQueue::acquire() const {
    return exchange_->acquire(true);
}

Frame FrameQueue::try_acquire() const {
    return exchange_->acquire(false);
}

void FrameQueue::interrupt() const {
    exchange_->interrupt();
}

void FrameQueue::detach(std::exception_ptr error) const {
    exchange_->detach(std::move(error));
}

void FrameQueue::attach() const {
    exchange_->attach();
}

bool FrameQueue::closed() const {
    return exchange_->closed();
}

} // namespace shadowvol
