#include "penumbra/umbra_kernels.hpp"

#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {
namespace {

using namespace wide;

[[gnu::flatten]] std::uint64_t eclipsed(const UmbraBlock* blocks, std::size_t count,
                                        const Beam& beam, const BeamPoints& points) {
    std::uint64_t left = points.active;
    for (std::size_t first = 0; first < count * lanes && left != 0; first += width) {
        const auto& planes = blocks[first / lanes].plane;
        const std::size_t lane = first % lanes;
        Floats offsets[umbra_planes]; // Of the planes, among the points.
        Floats deepest = all(__builtin_inff());
        for (std::size_t k = 0; k < umbra_planes; ++k) {
            const Floats normal[3] = {load(planes[k][0] + lane), load(planes[k][1] + lane),
                                      load(planes[k][2] + lane)};
            const Floats middle =
                dot(beam.origin, normal) + (load(planes[k][3] + lane) - 2.0F * beam.pad);
            offsets[k] = middle - dot(points.centre, normal);
            // In this order, it keeps a NaN.
            deepest = min(
                deepest, middle + dot(beam.half, {abs(normal[0]), abs(normal[1]), abs(normal[2])}));
        }
        for (std::uint32_t found = at_most(Floats{}, deepest); found != 0 && left != 0;) {
            const std::uint32_t u = pop(found);
            for (std::size_t i = 0; i < batch_size; i += width) {
                const auto depth = [&](std::size_t k) {
                    const auto term = [&](std::size_t axis) {
                        return load(points.points->position[axis] + i) * planes[k][axis][lane + u];
                    };
                    return (term(0) + term(1)) + (term(2) + offsets[k][u]);
                };
                const Floats least = min(min(depth(0), depth(1)), min(depth(2), depth(3)));
                left &= ~(std::uint64_t{at_most(Floats{}, least)} << i);
            }
        }
    }
    return points.active & ~left;
}

} // namespace

const UmbraKernels SHADOWVOL_KERNELS(umbra_kernels){eclipsed};

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
