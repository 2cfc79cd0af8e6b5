#include "frame/frame_variant.hpp"

#include "support/keys.hpp"

namespace shadowvol::detail {

FrameVariant::FrameVariant(const Frame& original, InstructionSet set)
    : buffer_(std::make_shared<Buffer>(FrameAccess::data(original).scene.service)),
      frame_(FrameAccess::lease(buffer_, buffer_->data)) {
    const FrameData& source = FrameAccess::data(original);
    buffer_->data.snapshot = source.snapshot.value_or(SnapshotTerms{&select_kernels(set), {}});
    buffer_->data.scene = source.scene;
}

const Frame& FrameVariant::frame() {
    FrameData& data = buffer_->data;
    if (data.key == 0 || data.scene.revision() != revision_) {
        data.cache.expire();
        data.key = new_keys();
        revision_ = data.scene.revision();
    }
    return frame_;
}

} // namespace shadowvol::detail
