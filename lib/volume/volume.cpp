#include "support/fail.hpp"
#include "support/float_mode.hpp"
#include "volume/homogeneous.hpp"

#include <shadowvol/volume.hpp>

namespace shadowvol {

Volume::Volume(const EdgeSet& edge_set, const Vector4d& light, InstructionSet instruction_set) {
    using namespace detail;
    const DefaultFloatMode float_mode;
    const MeshData& mesh = Access::data(edge_set);
    light_ = local_light(normalized_light("light", light), mesh);
    const bool two_sided = may_enclose(mesh.rest, light_);
    const LitShape lit(mesh, mesh.rest, select_kernels(instruction_set), light_, two_sided);

    allocating("computing a volume", [&] {
        std::vector<std::uint32_t> sides(LitShape::side_capacity(mesh));
        const SideCounts counts = lit.find_sides(nullptr, sides.data());
        const std::size_t doubled = counts.doubled(two_sided);
        sides.resize(counts.total() + doubled);
        std::copy_n(sides.data() + counts.total() - doubled, doubled,
                    sides.data() + counts.total());

        silhouette_.reserve(sides.size());
        for (const std::uint32_t side : sides) {
            silhouette_.push_back(segment_of(mesh, side));
        }
        sides_.resize(sides.size() * vertices_per_side(light_));
        expand_sides(lit, sides, sides_.data());

        std::vector<std::uint32_t> facing(lit.all_words().count);
        lit.find_facing(lit.all_words(), facing.data());
        const CapCounts caps = count_caps(lit, facing.data(), lit.all_words());
        cap_.resize(caps.cap);
        boot_.resize(caps.boot);
        expand_caps(lit, facing.data(), lit.all_words(), cap_.data(), boot_.data());
    });
}

} // namespace shadowvol
