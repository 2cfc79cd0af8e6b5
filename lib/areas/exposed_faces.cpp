#include "areas/exposed_faces.hpp"

#include "support/sizes.hpp"

namespace shadowvol::detail::areas {

void ExposedFaces::rebuild(const Receiver& receiver, FaceRange range) {
    receiver_ = &receiver;
    range_ = range;
    find_faces();
    if (faces_.empty()) {
        return;
    }
    list_contacts();
    group_boxes();
    lists_.resize(std::max(lists_.size(), levels_.size()));
    blockers_.clear();
    for (std::uint32_t i = 0; i < receiver.blockers.size(); ++i) {
        if (receiver.blockers[i].instance->casts && receiver.blockers[i].box.meets(boxes_.back())) {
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
    std::erase_if(faces_, [&](std::uint32_t face) {
        return std::abs(planes[face].height(light)) <= grazing;
    });
    boxes_.resize(faces_.size());
    indices_.assign(range_.end - range_.first, none);
    for (std::uint32_t i = 0; i < faces_.size(); ++i) {
        indices_[faces_[i] - range_.first] = i;
        boxes_[i] = receiver_->face_boxes[faces_[i]];
    }
}

void ExposedFaces::list_contacts() {
    const std::int8_t* facing = receiver_->facing.data();
    const std::uint32_t first = range_.first;
    std::size_t count = 0;
    for (const Blocker& blocker : receiver_->blockers) {
        const std::span contacts(
            std::ranges::lower_bound(blocker.contacts, first, {}, &Contact::face),
            std::ranges::lower_bound(blocker.contacts, range_.end, {}, &Contact::face));
        ContactLink* links = room_for(links_, count + contacts.size());
        for (const Contact& contact : contacts) {
            // A cover has no side, and counts even if the covering face is left out as dark.
            const int casting = static_cast<int>(blocker.facing[contact.other] != 0) |
                                static_cast<int>(contact.side == 0);
            links[count].contact = &contact;
            links[count].blocker = &blocker;
            count += casting & static_cast<int>(indices_[contact.face - first] != none) &
                     static_cast<int>(contact.side != -facing[contact.face]);
        }
    }
    contacts_.assign(faces_.size(), nullptr);
    for (ContactLink& link : std::span(links_).first(count)) {
        link.next = std::exchange(contacts_[indices_[link.contact->face - first]], &link);
    }
}

void ExposedFaces::group_boxes() {
    levels_.assign({0, boxes_.size()});
    for (std::size_t first = 0; first == 0 || boxes_.size() - first > 1;
         levels_.push_back(boxes_.size())) {
        for (const std::size_t end = boxes_.size(); first < end;) {
            CullBox group;
            for (const std::size_t stop = std::min(first + group_size, end); first < stop;
                 ++first) {
                group.extend(boxes_[first]);
            }
            boxes_.push_back(group);
        }
    }
}

const EdgeBoxes& ExposedFaces::cull(std::size_t level, std::size_t index, const EdgeBoxes& above) {
    if (above.count <= list_slack) { // One register's worth is picked as soon as it is culled.
        return above;
    }
    lists_[level].reset(above.count);
    receiver_->kernels.areas->cull(above, std::bit_cast<Extent>(boxes_[levels_[level] + index]),
                                   lists_[level].list);
    return lists_[level].list;
}

std::span<const std::uint32_t> ExposedFaces::pick(const EdgeBoxes& list, std::size_t first,
                                                  std::size_t count) {
    std::array<Extent, group_size> boxes;
    for (std::size_t i = 0; i < count; ++i) {
        boxes[i] = std::bit_cast<Extent>(boxes_[first + i]);
    }
    std::uint32_t* picked = room_for(picked_, list.count + list_slack);
    return {picked, receiver_->kernels.areas->pick(list, boxes.data(), count, picked)};
}

} // namespace shadowvol::detail::areas
