#include "areas/exposed_faces.hpp"

#include "bvh/coincidence.hpp"
#include "support/assert.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

/// No face is taken to be edge on at a greater angle than this, however narrow it is.
constexpr double most_tilt = 1e-3;
/// A list of more edges than this is also culled by a slab along its faces,
constexpr std::size_t most_by_box = 64;
/// if their box is at least this many times as wide.
constexpr float least_slab_gain = 3.0F;

/// Whether a hard light, `height` over a face's plane, could be in it but for the rounding of the
/// input.
bool is_edge_on(const Receiver& receiver, std::uint32_t face, double height) {
    const AreaMesh& mesh = *receiver.mesh;
    const LitInstance& instance = *receiver.instance;
    const Vec3 toward = instance.light.seen_from(mesh.corner(face, 0));
    if (height > most_tilt * length(instance.light.seen_from(mesh.point_at(face, face_centre)))) {
        return false;
    }
    Eigen::AlignedBox3d box;
    for (std::size_t i = 0; i < 3; ++i) {
        box.extend(mesh.corner(face, i));
    }
    // Corners that share a coordinate were rounded alike.
    const Vec3 error = (box.sizes().array() > 0.0)
                           .select(point_error(*instance.placed->mesh,
                                               box.min().cwiseAbs().cwiseMax(box.max().cwiseAbs())),
                                   0.0);
    // Each corner's error counts as much as the light's barycentric coordinate for that corner.
    const BarycentricMap& map = receiver.receiving->maps[face];
    const double x = dot(map.along_x, toward);
    const double y = dot(map.along_y, toward);
    const double leverage = std::abs(x) + std::abs(y) + std::abs(instance.light.w - x - y);
    return height <= leverage * dot(map.normal.cwiseAbs(), error) +
                         pose_tilt(*instance.placed) * length(toward);
}

} // namespace

ShadedFace ExposedFaces::shaded(std::size_t index) {
    rises_.clear();
    for (const ContactLink* link = contacts_[index]; link != nullptr; link = link->next) {
        if (link->contact->kind == Contact::Kind::rise) {
            rises_.push_back(link);
        }
    }
    return {faces_[index], contacts_[index], rises_, blockers_};
}

void ExposedFaces::rebuild(const Receiver& receiver, FaceRange range) {
    SHADOWVOL_ASSERT(range.first <= range.end && range.end <= receiver.facing.size());
    receiver_ = &receiver;
    range_ = range;
    find_faces();
    if (faces_.empty() || receiver.is_unshaded()) {
        return;
    }
    const std::span boxes = boxes_.reset(faces_.size());
    indices_.assign(range_.end - range_.first, none);
    for (std::uint32_t i = 0; i < faces_.size(); ++i) {
        indices_[faces_[i] - range_.first] = i;
        boxes[i] = receiver.face_boxes[faces_[i]];
    }
    list_contacts(boxes);
    boxes_.group();
    lists_.resize(std::max(lists_.size(), boxes_.top() + 1));
    blockers_.clear();
    for (std::uint32_t i = 0; i < receiver.blockers.size(); ++i) {
        if (receiver.blockers[i].instance->casts &&
            receiver.blockers[i].box.meets(boxes_[boxes_.top()][0])) {
            blockers_.push_back(i);
        }
    }
}

void ExposedFaces::find_faces() {
    const LitInstance& instance = *receiver_->instance;
    const Plane* planes = receiver_->mesh->planes.data();
    const Facet* facets = receiver_->mesh->faces.data();
    const std::int8_t* facing = receiver_->facing.data();
    const LocalLight light = instance.light;
    const double grazing = grazing_height(instance) - instance.blur;
    faces_.resize(range_.end - range_.first);
    std::uint32_t count = 0;
    for (std::uint32_t face = range_.first; face < range_.end; ++face) {
        faces_[count] = face;
        count += static_cast<int>(facing[face] != 0) & static_cast<int>(facets[face].area > 0.0);
    }
    faces_.resize(count);
    // Under a disc, so slight a tilt changes no share.
    const double doubtful =
        receiver_->lighting->soft
            ? -1.0
            : most_tilt * (length(light.xyz) + light.w * receiver_->mesh->reach);
    std::erase_if(faces_, [&](std::uint32_t face) {
        const double height = std::abs(planes[face].height(light));
        return height <= grazing || (height <= doubtful && is_edge_on(*receiver_, face, height));
    });
}

void ExposedFaces::list_contacts(std::span<CullBox> boxes) {
    const std::int8_t* facing = receiver_->facing.data();
    const std::uint32_t first = range_.first;
    std::size_t count = 0;
    for (const Blocker& blocker : receiver_->blockers) {
        const std::span contacts(
            std::ranges::lower_bound(blocker.contacts, first, {}, &Contact::face),
            std::ranges::lower_bound(blocker.contacts, range_.end, {}, &Contact::face));
        ContactLink* links = room_for(links_, count + contacts.size());
        for (const Contact& contact : contacts) {
            // A face that is left out as dark covers only what is dark anyway. Its rise counts.
            const int casting = static_cast<int>(blocker.facing[contact.other] != 0) |
                                static_cast<int>(contact.kind == Contact::Kind::rise);
            links[count].contact = &contact;
            links[count].blocker = &blocker;
            count += casting & static_cast<int>(indices_[contact.face - first] != none) &
                     static_cast<int>(contact.side != -facing[contact.face]);
        }
    }
    contacts_.assign(faces_.size(), nullptr);
    for (ContactLink& link : std::span(links_).first(count)) {
        const std::uint32_t index = indices_[link.contact->face - first];
        link.next = std::exchange(contacts_[index], &link);
        if (link.contact->kind == Contact::Kind::rise) {
            const LitInstance& instance = *receiver_->instance;
            const CullBox& flat = receiver_->face_boxes[link.contact->face];
            const Float4 rise = receiver_->lighting->space.spread_of(
                instance.stretch * link.contact->a.x, instance.base[3] + flat.high[3]);
            boxes[index].extend({flat.low - rise, flat.high + rise});
        }
    }
}

EdgeBoxes ExposedFaces::cull(std::size_t level, std::size_t index, const EdgeBoxes& above) {
    if (above.count <= list_slack) { // One register's worth is picked as soon as it is culled.
        return above;
    }
    lists_[level].reset(above.count);
    receiver_->kernels.areas->cull(above, std::bit_cast<Extent>(boxes_[level][index]),
                                   lists_[level].list);
    if (lists_[level].list.count > most_by_box && receiver_->lighting->space.directional()) {
        cull_by_slab(level, index);
    }
    if (lists_[level].list.count > most_by_box && receiver_->edges_turn) {
        cull_by_wedges(level, index);
    }
    return lists_[level].list;
}

std::pair<std::size_t, std::size_t> ExposedFaces::under(std::size_t level,
                                                        std::size_t index) const {
    std::size_t size = 1;
    for (std::size_t i = 0; i < level; ++i) {
        size *= group_size;
    }
    return {index * size, std::min(faces_.size(), (index + 1) * size)};
}

/// Under a wide disc most edges are on the silhouette for some of it, but few as these faces see
/// them.
void ExposedFaces::cull_by_wedges(std::size_t level, std::size_t index) {
    Eigen::AlignedBox3d box;
    for (auto [i, end] = under(level, index); i < end; ++i) {
        for (std::size_t c = 0; c < 3; ++c) {
            box.extend(receiver_->mesh->corner(faces_[i], c));
        }
    }
    const Vec3 centre = box.center();
    const Vec3 half = 0.5 * box.sizes().array() + receiver_->most_reach;
    EdgeStore& store = lists_[level];
    store.keep_if([&](std::size_t i) {
        const auto side = [&](const double* plane) { // That all of the box is on, or 0.
            const double height = dot(Vec3(plane), centre) + plane[3];
            const double spread = dot(Vec3(plane).cwiseAbs(), half);
            return static_cast<int>(height > spread) - static_cast<int>(height < -spread);
        };
        const Wedge& wedge = receiver_->wedges[store.list.numbers[i]];
        return side(wedge.planes[0]) * side(wedge.planes[1]) >= 0;
    });
}

/// The box round long, slanted faces is mostly empty, and meets every edge at their ends.
void ExposedFaces::cull_by_slab(std::size_t level, std::size_t index) {
    const auto [first, end] = under(level, index);
    const auto corner = [&](std::size_t i, std::size_t c) {
        return receiver_->cull_points[receiver_->mesh->faces[faces_[i]].corners[c % 3]];
    };
    std::array<float, 2> normal{};
    for (std::size_t c = 0; c < 3; ++c) {
        const Float4 edge = corner(first, c + 1) - corner(first, c);
        if (std::abs(edge[0]) + std::abs(edge[1]) > std::abs(normal[0]) + std::abs(normal[1])) {
            normal = {edge[1], -edge[0]};
        }
    }
    const float scale = std::abs(normal[0]) + std::abs(normal[1]);
    if (!(scale > 0.0F)) {
        return;
    }
    normal = {normal[0] / scale, normal[1] / scale};
    const Float4 sides = boxes_[level][index].high - boxes_[level][index].low;
    const float widest =
        (std::abs(normal[0]) * sides[0] + std::abs(normal[1]) * sides[1]) / least_slab_gain;
    float low = endless;
    float high = -endless;
    for (std::size_t i = first; i < end; ++i) {
        // Its box allows for its rise, and for rounding. The products below round again.
        const float margin = boxes_[0][i].high[0] - receiver_->face_boxes[faces_[i]].high[0] +
                             2.0F * receiver_->instance->rounding[0];
        for (std::size_t c = 0; c < 3; ++c) {
            const float across = normal[0] * corner(i, c)[0] + normal[1] * corner(i, c)[1];
            low = std::min(low, across - margin);
            high = std::max(high, across + margin);
        }
        if (!(high - low < widest)) {
            return;
        }
    }
    lists_[level].keep_in_slab(normal, low, high);
}

std::span<const std::uint32_t> ExposedFaces::pick(const EdgeBoxes& list, std::size_t first,
                                                  std::size_t count) {
    std::array<Extent, group_size> boxes;
    for (std::size_t i = 0; i < count; ++i) {
        boxes[i] = std::bit_cast<Extent>(boxes_[0][first + i]);
    }
    std::uint32_t* picked = room_for(picked_, list.count + list_slack);
    return {picked, receiver_->kernels.areas->pick(list, boxes.data(), count, picked)};
}

} // namespace shadowvol::detail::areas
