#include "bvh/frame_trees.hpp"

#include "support/sizes.hpp"

namespace shadowvol::detail {

void FrameTrees::begin(const Frame& frame) {
    meshes_ = frame.meshes();
    entries_.resize(meshes_.size());
    for (Entry& entry : entries_) {
        entry.wanted = false;
    }
    pending_.clear();
    pending_.reserve(entries_.capacity());
}

void FrameTrees::want(const FrameMesh& mesh) {
    const auto index = static_cast<std::size_t>(&mesh - meshes_.data());
    if (!std::exchange(entries_[index].wanted, true)) {
        pending_.push_back(index);
    }
}

void FrameTrees::prepare(Team& team) {
    team.run(pending_.size(), [&](std::size_t job, std::size_t) {
        Entry& entry = entries_[pending_[job]];
        entry.pieces = entry.shape.begin(meshes_[pending_[job]]);
    });
    pieces_.clear();
    for (const std::size_t mesh : pending_) {
        reserve_spare(pieces_, pieces_.size() + entries_[mesh].pieces);
        for (std::size_t number = 0; number < entries_[mesh].pieces; ++number) {
            pieces_.push_back({mesh, number});
        }
    }
    team.run(pieces_.size(), [&](std::size_t job, std::size_t) {
        const Piece& piece = pieces_[job];
        entries_[piece.mesh].shape.refit(meshes_[piece.mesh], piece.number);
    });
    team.run(pieces_.empty() ? 0 : pending_.size(), [&](std::size_t job, std::size_t) {
        entries_[pending_[job]].shape.finish(meshes_[pending_[job]]);
    });
    pending_.clear();
}

} // namespace shadowvol::detail
