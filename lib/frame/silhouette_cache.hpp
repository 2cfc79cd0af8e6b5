#pragma once

#include "cache/budget.hpp"
#include "frame/frame_data.hpp"

#include <unordered_map>

namespace shadowvol::detail {

/// The silhouettes that the readers of a snapshot have asked for. Any number of threads may ask at
/// once, and each is searched for only once.
///
/// It stays with its frame buffer. So a later snapshot finds a silhouette again unless the mesh's
/// shape has changed, or the light has moved in its space.
class SilhouetteCache {
public:
    /// The most triangles in a mesh that one job searches.
    static constexpr std::size_t most_small = 65'536;
    /// Room for that job.
    using Scratch = std::array<std::uint32_t, 3 * most_small + most_small / 16>;

    /// The frame must be a snapshot.
    static SilhouetteCache& of(const Frame& frame);
    static bool is_large(const FrameMesh& mesh) {
        return mesh.edge_set.triangles().size() > 3 * most_small;
    }

    explicit SilhouetteCache(const FrameData* frame);
    void rebuild(const FrameData* frame);

    /// A volume with compact sides and no caps, which lasts as long as the frame. `shows_inside`
    /// says that a view may see into the mesh. A large mesh must have been given to find_large().
    FrameVolume volume(const FrameOccluder& occluder, const FrameLight& light,
                       const Vector4f& local_light, bool shows_inside, Scratch& scratch);
    /// Has a team share the search of a large mesh.
    void find_large(const FrameOccluder& occluder, const FrameLight& light,
                    const Vector4f& local_light, Team& team, std::vector<std::uint32_t>& scratch);

    /// How many searches this snapshot has needed.
    [[nodiscard]] std::size_t searches() const { return searches_; }

private:
    struct Entry {
        std::mutex mutex;
        std::uint64_t used_in = 0; ///< The key of the last frame that asked for it.
        std::uint64_t shape_key = 0;
        Vector4f local_light = Vector4f::Zero();
        SideCounts counts;
        std::vector<std::uint32_t> sides;
    };

    /// Entries are spread over several maps, so that threads seldom wait for one.
    struct alignas(64) Shard {
        std::mutex mutex;
        std::unordered_map<std::uint64_t, Entry> entries; ///< By the two slots.
    };

    /// room(words) gives scratch space.
    template <class Room>
    const Entry& find(const FrameOccluder& occluder, const FrameLight& light,
                      const Vector4f& local_light, Team* team, const Room& room);
    template <class Room>
    void search(const FrameMesh& mesh, Team* team, const Room& room, Entry& entry) const;

    Budget budget_; ///< Of the entries that this snapshot has used.
    std::array<Shard, 16> shards_;
    const FrameData* frame_;
    std::uint64_t frame_key_ = 0;
    std::atomic<std::size_t> held_bytes_ = 0;
    std::atomic<std::size_t> searches_ = 0;
};

} // namespace shadowvol::detail
