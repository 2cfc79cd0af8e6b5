#pragma once

#include "areas/contacts.hpp"

namespace shadowvol::detail::areas {

/// What an AreaMesh needs in order to receive shadows. It depends on no pose or light.
struct ReceivingMesh {
    /// Makes it on first use, in the shape's cache. `team` shares the work, unless it is null.
    static const ReceivingMesh& of(const FrameMesh& mesh, const RayKernels& kernels, Team* team);

    ReceivingMesh(const FrameMesh* source, const RayKernels* kernels, Team* team);

    [[nodiscard]] std::size_t bytes() const;

    std::vector<BarycentricMap> maps;
    /// No barycentric coordinate of a face changes faster than this with distance.
    std::vector<double> steepness;
    std::vector<Contact> contacts; ///< With itself.
    /// Whether all of a face's back is inside its own closed part, where no outside light comes.
    std::vector<std::uint8_t> enclosed;
    /// Whether it is known to cast no shadow on itself, from any light outside it.
    bool convex = false;
};

} // namespace shadowvol::detail::areas
