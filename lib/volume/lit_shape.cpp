#include "volume/lit_shape.hpp"

#include "support/fail.hpp"

namespace shadowvol::detail {

Vector4d normalized_light(const char* field, const Vector4d& light) {
    require_finite(field, light);
    const double largest = light.head<3>().cwiseAbs().maxCoeff();
    if (light.w() < 0.0) {
        reject(field, " has w = ", light.w(), ": give 1 for a position or 0 for a direction");
    }
    if (light.w() == 0.0 && largest == 0.0) {
        reject(field, " is (0, 0, 0, 0): give the direction toward the light, or w = 1");
    }
    Vector4d result = light / (light.w() > 0.0 ? light.w() : largest);
    if (light.w() == 0.0) {
        result.normalize();
    }
    require_finite(field, result);
    return result;
}

Vector4f local_light(const Eigen::Vector4d& light, const Vector3d& origin) {
    // No mesh is large enough to tell a light this far away from a directional one.
    constexpr double horizon = 1e30;
    const Eigen::Vector3d xyz = light.head<3>() - origin * light.w();
    const double largest = xyz.cwiseAbs().maxCoeff();
    if (light.w() != 0.0 && largest < horizon) {
        return {static_cast<float>(xyz.x()), static_cast<float>(xyz.y()),
                static_cast<float>(xyz.z()), 1.0F};
    }
    const Eigen::Vector3f direction = (xyz / largest).normalized().cast<float>();
    return {direction.x(), direction.y(), direction.z(), 0.0F};
}

bool may_enclose(const Shape& shape, const Vector4f& light) {
    const float margin = 1e-4F * shape.bounds.sizes().maxCoeff();
    const auto position = light.head<3>().array();
    return light.w() != 0.0F && (position >= shape.bounds.min().array() - margin).all() &&
           (position <= shape.bounds.max().array() + margin).all();
}

LitShape::LitShape(const MeshData& mesh, const Shape& shape, const Kernels& kernels,
                   const Vector4f& light, bool two_sided, const PlaneBlock* planes)
    : mesh_(&mesh), shape_(&shape), planes_(planes != nullptr ? planes : shape.planes.data()),
      kernels_(&kernels), light_(light), two_sided_(two_sided) {
    const Eigen::Vector3f xyz = light.head<3>() - shape.bounds.center() * light.w();
    centred_ = {xyz.x(), xyz.y(), xyz.z(), light.w()};
}

void LitShape::find_facing(WordRange words, std::uint32_t* facing) const {
    const PlaneBlock* planes = planes_ + words.first * (facing_word_bits / lanes);
    if (shape_->deformed) {
        kernels_->facing(planes, words.count, centred_, facing + words.first);
    } else {
        kernels_->boxed_facing(mesh_->word_boxes.data() + words.first / lanes, planes, words.count,
                               centred_, facing + words.first);
    }
}

std::uint32_t* LitShape::find_sides(const Section& section, const std::uint32_t* facing,
                                    std::uint32_t* out) const {
    if (section.kind == EdgeKind::border) {
        return kernels_->borders(planes_, section.first, section.count, section.corner, centred_,
                                 out);
    }
    const bool twisted = section.kind == EdgeKind::twisted;
    if (shape_->deformed) {
        return kernels_->scan(&mesh_->link_sides[section.first], &mesh_->link_others[section.first],
                              section.count, twisted, facing, out);
    }
    return kernels_->search(section.tree, twisted, centred_, out);
}

SideCounts LitShape::find_sides(const std::uint32_t* facing, std::uint32_t* out) const {
    SideCounts counts;
    for (const Section& section : sections()) {
        std::uint32_t* end = find_sides(section, facing, out);
        counts.add(section.kind, static_cast<std::size_t>(end - out));
        out = end;
    }
    return counts;
}

} // namespace shadowvol::detail
