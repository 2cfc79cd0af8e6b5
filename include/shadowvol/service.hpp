#pragma once

#include <shadowvol/frame.hpp>

namespace shadowvol {

namespace detail {

/// One of Eigen's transforms that holds a whole column-major 4 by 4 matrix, as Pose does.
template <class T>
concept ForeignPose = std::same_as<T, Eigen::Isometry3d> || std::same_as<T, Eigen::Affine3d>;

} // namespace detail

/// The most meshes, occluders, materials and textures in one Service: this many of each.
inline constexpr std::size_t max_occluders = std::size_t{1} << 24U;
/// The most lights in one Service.
inline constexpr std::size_t max_lights = 65'536;
/// The most views in one Service.
inline constexpr std::size_t max_views = 256;

/// A scene, and the jobs that turn copies of it into frames of shadow volumes.
///
/// One thread at a time may call it: the simulation's. Edits reach the next submit() or
/// snapshot(), and never disturb frames in flight. A call that throws Error changes nothing.
/// Services share no state.
class SHADOWVOL_API Service {
public:
    /// Starts an empty scene. Throws Error on a config value out of range.
    explicit Service(const ServiceConfig& config = {});
    /// Takes over the other's scene. The other may then only be destroyed or assigned to.
    Service(Service&& other) noexcept;
    /// Ends this service, then takes over the other's scene.
    Service& operator=(Service&& other) noexcept;
    /// Finishes the frame in progress and closes the queue. It does not wait for the consumer.
    ~Service();

    /// Adds a mesh for occluders to share.
    MeshId add_mesh(const EdgeSet& edge_set);
    /// Moves a mesh's vertices, keeping its topology. `positions` is copied, and matches the
    /// MeshSource's in count and order. Vertices that were welded must stay together.
    /// A mesh is searched more slowly while it keeps deforming. It regains its speed at once in its
    /// rest pose, and in any other after it has kept still for some frames.
    void deform(MeshId mesh, const Positions& positions);
    /// The same, with new normals for a mesh that was built with some. Without them, a mesh is
    /// shaded flat while it is deformed.
    void deform(MeshId mesh, const Positions& positions, const Positions& normals);
    /// Removes a mesh that no occluder uses. Frames in flight keep it alive.
    void remove(MeshId mesh);

    /// Copies a texture, for materials and skies to share.
    TextureId add_texture(const Texture& texture);
    /// Removes a texture that no material or view uses. Frames in flight keep it alive.
    void remove(TextureId texture);

    /// Adds a material for occluders to share.
    MaterialId add_material(const Material& material);
    /// Replaces all of a material's fields.
    void set_material(MaterialId id, const Material& material);
    /// Removes a material that no occluder uses.
    void remove(MaterialId material);
    /// A material as it is now.
    [[nodiscard]] Material material(MaterialId id) const;

    /// Adds an occluder.
    OccluderId add_occluder(const Occluder& occluder);
    /// Replaces all of an occluder's fields.
    void set_occluder(OccluderId id, const Occluder& occluder);
    /// Moves an occluder. Setting the pose that it already has costs the frame nothing.
    void set_pose(OccluderId id, const Pose& pose);
    /// Moves many occluders: all of them, or on an error none.
    void set_poses(std::span<const OccluderId> ids, std::span<const Pose> poses);
    /// The same, from a span, vector or array of Eigen::Isometry3d or Eigen::Affine3d.
    template <class Poses>
    requires detail::ForeignPose<detail::ElementOf<Poses>>
    void set_poses(std::span<const OccluderId> ids, const Poses& poses) {
        set_matrices(ids, std::data(poses), std::size(poses));
    }
    /// Removes an occluder.
    void remove(OccluderId occluder);
    /// An occluder as it is now.
    [[nodiscard]] Occluder occluder(OccluderId id) const;

    /// Adds a light.
    LightId add_light(const Light& light);
    /// Replaces all of a light's fields.
    void set_light(LightId id, const Light& light);
    /// Removes a light.
    void remove(LightId light);
    /// A light as it is now, in the form that frames hold: see Light::position and Light::axis.
    [[nodiscard]] Light light(LightId id) const;

    /// Adds a view. All views share the frame's silhouettes.
    ViewId add_view(const View& view);
    /// Replaces all of a view's fields.
    void set_view(ViewId id, const View& view);
    /// Removes a view.
    void remove(ViewId view);
    /// A view as it is now.
    [[nodiscard]] View view(ViewId id) const;

    /// The scene as it is now, for sensors and queries. It builds no volume: a sensor finds the
    /// silhouettes that it needs, and they are cached for later snapshots. It waits for nothing,
    /// and leaves frames() alone. Any number of snapshots may be held at once, and each is a copy.
    [[nodiscard]] Frame snapshot();

    /// Copies the scene, starts the jobs that build its volumes, and returns the frame's number,
    /// counting from 1.
    ///
    /// It first helps the previous frame's jobs to finish, and under Delivery::every_frame waits
    /// for a free frame buffer. If that frame failed unnoticed by wait(), or the consumer reported
    /// an error, it throws that error, once, and submits nothing. `payload` travels with the frame,
    /// and is destroyed by a later submit() or with the last of the service's frames and queues.
    std::uint64_t submit(std::any payload = {});
    /// Waits until a frame's jobs are done, helping with them. Throws if it is the newest frame
    /// and they failed; the frame is then not published.
    void wait(std::uint64_t frame);

    /// Where the consumer gets its frames.
    [[nodiscard]] FrameQueue frames() const;

private:
    struct State;

    /// Takes packed matrices of 16 doubles, because the host's Eigen may align them differently.
    void set_matrices(std::span<const OccluderId> ids, const void* matrices, std::size_t count);

    std::unique_ptr<State> state_;
};

} // namespace shadowvol
