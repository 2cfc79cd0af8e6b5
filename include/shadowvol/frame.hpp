#pragma once

#include <shadowvol/config.hpp>
#include <shadowvol/edge_set.hpp>
#include <shadowvol/material.hpp>

#include <any>
#include <chrono>
#include <exception>

namespace shadowvol {

namespace detail {
struct FrameAccess;
struct FrameData;
class FrameExchange;
class FrameOwner;
} // namespace detail

/// An occluder as it was at submit().
struct FrameOccluder : Occluder {
    OccluderId id{};          ///< Its handle.
    std::uint64_t serial = 0; ///< It is greater for an occluder that was added later.
};

/// A light as it was at submit().
struct FrameLight : Light {
    LightId id{}; ///< Its handle.
};

/// A view as it was at submit().
struct FrameView : View {
    ViewId id{}; ///< Its handle.
};

/// A mesh as it was at submit(). A key is never zero, and never names other data anywhere in the
/// process, so it tells a renderer what it has uploaded already.
struct FrameMesh {
    /// Its handle.
    MeshId id{};
    /// Its topology.
    EdgeSet edge_set{};
    /// The edge set's points, or their deformed positions. They are relative to this `edge_set`'s
    /// origin(). That differs from the origin of the host's copy only while the mesh is deformed to
    /// more than 1,024 of its diagonals from there, where floats would lose its detail.
    std::span<const Vector3f> points{};
    /// The box around `points`.
    Eigen::AlignedBox3f bounds{};
    /// The key of `points`.
    std::uint64_t points_key = 0;
    /// The key of EdgeSet::triangles().
    std::uint64_t triangles_key = 0;
};

/// The shadow of one occluder under one light, in the space of its FrameMesh's points. Only the
/// streams of the frame's layout are filled. docs/architecture.md gives their encoding.
struct FrameVolume {
    /// What casts it.
    OccluderId occluder{};
    /// What it hides.
    LightId light{};
    /// That light, as in Volume::light().
    Vector4f local_light = Vector4f::Zero();
    /// This many of the last sides bound two layers of shadow. They are listed once, and must be
    /// drawn twice.
    std::uint32_t doubled_sides = 0;
    /// This many of the first triangles are in both cap and boot, whichever way they face.
    std::uint32_t two_sided_triangles = 0;
    /// The key of `edges` or `sides`, as in FrameMesh.
    std::uint64_t sides_key = 0;
    /// The key of `facing`, or of `cap` and `boot`. Zero if no view needed them.
    std::uint64_t caps_key = 0;
    /// Compact: one word a side.
    std::span<const std::uint32_t> edges{};
    /// Compact: one bit a triangle, set if it faces the light.
    std::span<const std::uint32_t> facing{};
    /// Homogeneous: four or three vertices a side, as in Volume::sides().
    std::span<const Vector4f> sides{};
    /// Homogeneous: as in Volume::cap().
    std::span<const std::uint32_t> cap{};
    /// Homogeneous: as in Volume::boot().
    std::span<const std::uint32_t> boot{};
};

/// How one view must draw one volume. The sides are always drawn.
struct VolumeDraw {
    std::uint32_t volume = 0; ///< An index into Frame::volumes().
    bool z_fail = false;      ///< Count fragments that fail the depth test, not those that pass.
    bool cap = false;         ///< Draw the cap.
    bool boot = false;        ///< Draw the boot.
};

/// What one view must draw for one light.
struct DrawList {
    /// The volumes that can shadow something in the view.
    std::span<const VolumeDraw> draws{};
    /// Whether the light can reach anything in the view.
    bool visible = true;
    /// The low corner of a box, in normalized device coordinates, around all that it can reach.
    Vector3f reach_min{-1.0F, -1.0F, -1.0F};
    /// The box's high corner.
    Vector3f reach_max{1.0F, 1.0F, 1.0F};
};

/// Wall time spent on a frame. See Stage.
struct StageTimes {
    std::chrono::nanoseconds snapshot{};    ///< In submit().
    std::chrono::nanoseconds cull{};        ///< In jobs.
    std::chrono::nanoseconds deform{};      ///< In jobs.
    std::chrono::nanoseconds silhouettes{}; ///< In jobs.
    std::chrono::nanoseconds publish{};     ///< In jobs.
    std::chrono::nanoseconds total{};       ///< From snapshot to publication, waits included.
};

/// What a frame holds and what it cost.
struct FrameStats {
    std::size_t pairs = 0;                ///< Light and occluder pairs within range and layers.
    std::size_t light_tests = 0;          ///< Exact range and cone tests that this frame made.
    std::size_t culled_pairs = 0;         ///< Pairs whose volumes miss every view.
    std::size_t computed_silhouettes = 0; ///< Volumes whose silhouettes were searched for.
    std::size_t cached_silhouettes = 0;   ///< Volumes whose silhouettes an earlier frame found.
    std::size_t capped_volumes = 0;       ///< Volumes that have cap and boot streams.
    std::size_t sides = 0;                ///< Extruded edges in all volumes.
    std::size_t z_pass_draws = 0;         ///< Draws by z-pass, over all views.
    std::size_t z_fail_draws = 0;         ///< Draws by z-fail, over all views.
    std::size_t degenerate_occluders = 0; ///< Occluders skipped for a pose that flattens them.
    std::size_t stream_bytes = 0;         ///< The size of all streams.
    std::size_t written_bytes = 0;        ///< How much of that this frame wrote.
    std::uint64_t dropped_frames = 0;     ///< Frames replaced undrawn since the service began.
    InstructionSet instruction_set = InstructionSet::baseline; ///< The kernels that ran.
    StageTimes times{};                                        ///< Where the time went.
};

/// A lease on one immutable, self-contained frame. Draw the host's objects from its poses, or
/// shadows will lag the things that cast them.
///
/// One from a FrameQueue has volumes to draw. One from Service::snapshot() has the scene alone, and
/// suits sensors and queries.
///
/// Any thread may read it. All that it returns lives until it is destroyed or assigned to, even if
/// the Service goes first. A null frame throws Error from every accessor.
class SHADOWVOL_API Frame {
public:
    /// A null frame.
    Frame() = default;
    /// Takes the other's lease.
    Frame(Frame&& other) noexcept;
    /// Ends this lease and takes the other's.
    Frame& operator=(Frame&& other) noexcept;
    /// Hands the frame buffer back.
    ~Frame();

    /// Whether the frame is not null.
    explicit operator bool() const noexcept { return data_ != nullptr; }

    /// What Service::submit() returned, or 0 for a snapshot.
    [[nodiscard]] std::uint64_t number() const;
    /// Tells this frame from every other in the process. Snapshots with no edit between them are
    /// one frame.
    [[nodiscard]] std::uint64_t key() const;
    /// What Service::submit() was given.
    [[nodiscard]] const std::any& payload() const;
    /// Counts, bytes and times.
    [[nodiscard]] const FrameStats& stats() const;
    /// The layout of the volumes' streams.
    [[nodiscard]] StreamLayout layout() const;

    /// Every mesh. Each list is in order of addition, but a removal moves the last into the gap.
    [[nodiscard]] std::span<const FrameMesh> meshes() const;
    /// Every occluder.
    [[nodiscard]] std::span<const FrameOccluder> occluders() const;
    /// Every light.
    [[nodiscard]] std::span<const FrameLight> lights() const;
    /// Every view.
    [[nodiscard]] std::span<const FrameView> views() const;

    /// One mesh. Throws Error if the frame has no such thing, as do the next four.
    [[nodiscard]] const FrameMesh& mesh(MeshId id) const;
    /// One occluder.
    [[nodiscard]] const FrameOccluder& occluder(OccluderId id) const;
    /// One light.
    [[nodiscard]] const FrameLight& light(LightId id) const;
    /// One view.
    [[nodiscard]] const FrameView& view(ViewId id) const;
    /// One material. A null handle gives the default, as it does to an occluder.
    [[nodiscard]] const Material& material(MaterialId id) const;

    /// The volumes that some view needs, and those still cached. A scene with no view gets every
    /// volume, capped. Their order and contents do not depend on threads or instruction set. A
    /// snapshot has none.
    [[nodiscard]] std::span<const FrameVolume> volumes() const;
    /// What `view` must draw for `light`. Throws Error for a snapshot.
    [[nodiscard]] const DrawList& draw_list(ViewId view, LightId light) const;

private:
    friend detail::FrameAccess;
    [[nodiscard]] const detail::FrameData& data() const;

    std::shared_ptr<detail::FrameOwner> owner_;
    detail::FrameData* data_ = nullptr;
};

/// The consumer's end of a Service. Each frame is handed out once.
///
/// Copies refer to the same queue. Any thread may call it, and it may outlive the Service.
class SHADOWVOL_API FrameQueue {
public:
    /// Refers to the other's queue. There is no move, so a FrameQueue is never empty.
    FrameQueue(const FrameQueue& other) = default;
    /// Refers to the other's queue.
    FrameQueue& operator=(const FrameQueue& other) = default;

    /// The oldest frame that is ready. If there is none it waits, helping with the jobs. Returns a
    /// null frame if none is being built and either the Service is gone or interrupt() was called.
    /// A thread that would wait after its own submit() has failed gets that error instead, even if
    /// it has had it before.
    [[nodiscard]] Frame acquire() const;
    /// The next frame if it is ready, or else a null frame.
    [[nodiscard]] Frame try_acquire() const;
    /// Makes the next acquire() that has nothing to wait for return, or the one waiting now.
    void interrupt() const;
    /// Says that a consumer has left. Once all have, a submit() that would wait throws instead,
    /// until a frame is acquired. If `error` is set, the next submit() throws that.
    void detach(std::exception_ptr error = nullptr) const;
    /// Says that a consumer has come, and forgets the error of any before it. A service's first
    /// and only consumer need not say so.
    void attach() const;
    /// Whether the Service is gone. Its last frames can still be acquired.
    [[nodiscard]] bool closed() const;

private:
    friend class Service;
    explicit FrameQueue(std::shared_ptr<detail::FrameExchange> exchange);

    std::shared_ptr<detail::FrameExchange> exchange_;
};

} // namespace shadowvol
