#include "areas/face_integrator.hpp"

#include "support/prefetch.hpp"

#include <algorithm>
#include <numeric>

namespace shadowvol::detail::areas {
namespace {

Vec3 to_world(const LitInstance& instance, const Vec3& point) {
    return instance.translation + times(instance.linear, instance.origin + point);
}

} // namespace

LitArea AreaSum::in_world(const LitInstance& instance) const {
    LitArea result{.area = area, .lit_area = lit, .projected_area = projected};
    if (lit > 0.0) {
        result.lit_centroid = to_world(instance, lit_moment / lit);
    }
    if (projected > 0.0) {
        result.projected_centroid = to_world(instance, projected_moment / projected);
    }
    return result;
}

AreaSum FaceIntegrator::measure(const Receiver& receiver, std::uint32_t first, std::uint32_t end,
                                double tolerance, std::span<LitArea> results) {
    receiver_ = &receiver;
    first_ = first;
    tolerance_ = tolerance;
    results_ = results;
    sum_ = {};
    find_exposed(end);
    if (exposed_.empty()) {
        return sum_;
    }
    list_contacts(end);
    group_boxes();
    blockers_.clear();
    for (std::uint32_t i = 0; i < receiver.blockers.size(); ++i) {
        if (receiver.blockers[i].instance->casts && receiver.blockers[i].box.meets(boxes_.back())) {
            blockers_.push_back(i);
        }
    }

    lists_.resize(std::max(lists_.size(), levels_.size()));
    segments_.clear();
    descend(levels_.size() - 2, 0, receiver.shadows.list);

    if (!receiver.soft) {
        sort_by_segments();
        count_all();
        record_all();
    }
    return sum_;
}

void FaceIntegrator::find_exposed(std::uint32_t end) {
    const LitInstance& instance = *receiver_->instance;
    const AreaMesh& mesh = instance.mesh();
    const std::int8_t* facing = receiver_->facing.data();
    const double volume = std::abs(instance.determinant);
    places_.resize(end - first_);
    std::uint32_t count = 0;
    double total = 0.0;
    for (std::uint32_t face = first_; face < end; ++face) {
        prefetch(&results_[mesh.faces[std::min(face + 16, end - 1)].source]);
        const double area = mesh.faces[face].area * volume * normal_stretch(instance, face);
        results_[mesh.faces[face].source] = {.area = area};
        total += area;
        places_[count] = face;
        count += static_cast<int>(facing[face] != 0) & static_cast<int>(area > 0.0);
    }
    sum_.area = total;

    const double grazing = grazing_height(instance) - instance.blur;
    const double* steepness = instance.prepared->receiving->steepness.data();
    exposed_.resize(count);
    count = 0;
    for (const std::uint32_t face : std::span(places_).first(exposed_.size())) {
        const double height = std::abs(mesh.planes[face].height(instance.light));
        const Vec3 toward = instance.light.w == 0.0
                                ? instance.light.xyz
                                : instance.light.seen_from(mesh.corner(face, 0));
        // On a sliver, or under a grazing light, the offset moves shadows by more than an edge
        // sample allows.
        const bool shifted = receiver_->most_offset * steepness[face] * toward.cwiseAbs().sum() >
                             0.1 * sample_clearance * height;
        exposed_[count] = {.face = face, .spoiled = shifted ? 7U : 0U};
        count += height > grazing ? 1 : 0;
    }
    exposed_.resize(count);
    boxes_.resize(count);
    std::ranges::fill(places_, none);
    for (std::uint32_t i = 0; i < count; ++i) {
        places_[exposed_[i].face - first_] = i;
        boxes_[i] = receiver_->face_boxes[exposed_[i].face];
    }
}

void FaceIntegrator::list_contacts(std::uint32_t end) {
    const std::int8_t* facing = receiver_->facing.data();
    std::size_t count = 0;
    for (const Blocker& blocker : receiver_->blockers) {
        const std::span contacts(
            std::ranges::lower_bound(blocker.contacts, first_, {}, &Contact::face),
            std::ranges::lower_bound(blocker.contacts, end, {}, &Contact::face));
        links_.resize(std::max(links_.size(), count + contacts.size()));
        ContactLink* store = links_.data();
        for (const Contact& contact : contacts) {
            // A cover has no side, and counts whether or not its face is left out.
            const int casting = static_cast<int>(blocker.facing[contact.other] != 0) |
                                static_cast<int>(contact.side == 0);
            store[count].contact = &contact;
            store[count].blocker = &blocker;
            count += casting & static_cast<int>(places_[contact.face - first_] != none) &
                     static_cast<int>(contact.side != -facing[contact.face]);
        }
    }
    contacts_.assign(exposed_.size(), nullptr);
    for (ContactLink& link : std::span(links_).first(count)) {
        link.next = std::exchange(contacts_[places_[link.contact->face - first_]], &link);
    }
}

void FaceIntegrator::group_boxes() {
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

ShadedFace FaceIntegrator::target(std::size_t index) const {
    return {exposed_[index].face, contacts_[index], blockers_, boxes_[index]};
}

/// Hands down those of the edges that meet a box. Level 1 has the boxes of the groups.
void FaceIntegrator::descend(std::size_t level, std::size_t index, const EdgeBoxes& above) {
    lists_[level].reset(above.count);
    EdgeBoxes& list = lists_[level].list;
    receiver_->kernels->cull(above, std::bit_cast<Extent>(boxes_[levels_[level] + index]), list);
    const std::size_t first = group_size * index;
    const std::size_t end = std::min(first + group_size, levels_[level] - levels_[level - 1]);
    if (level == 1 && !receiver_->soft) {
        project_group(first, end - first, pick(list, first, end - first));
        return;
    }
    for (std::size_t child = first; child < end; ++child) {
        if (level > 1) {
            descend(level - 1, child, list);
        } else {
            record(exposed_[child].face,
                   disc_.measure(*receiver_, target(child), pick(list, child, 1), tolerance_));
        }
    }
}

/// The edges that meet any of a run of exposed faces. They last until the next call.
std::span<const std::uint32_t> FaceIntegrator::pick(const EdgeBoxes& list, std::size_t first,
                                                    std::size_t count) {
    std::array<Extent, group_size> boxes;
    for (std::size_t i = 0; i < count; ++i) {
        boxes[i] = std::bit_cast<Extent>(boxes_[first + i]);
    }
    picked_.resize(std::max(picked_.size(), list.count + list_slack));
    return {picked_.data(), receiver_->kernels->pick(list, boxes.data(), count, picked_.data())};
}

void FaceIntegrator::project_group(std::size_t first, std::size_t count,
                                   std::span<const std::uint32_t> edges) {
    const LitInstance& instance = *receiver_->instance;
    group_segments_.resize(std::max(group_segments_.size(), group_size * edges.size()));
    GroupSegments projected{group_segments_.data(), edges.size(), {}, {}};
    if (!edges.empty()) {
        for (std::size_t lane = 0; lane < count; ++lane) {
            const std::uint32_t face = exposed_[first + lane].face;
            const BarycentricMap& map = instance.prepared->receiving->maps[face];
            for (int i = 0; i < 3; ++i) {
                group_.origin[i][lane] = map.origin[i];
                group_.normal[i][lane] = map.normal[i];
                group_.along_x[i][lane] = map.along_x[i];
                group_.along_y[i][lane] = map.along_y[i];
                group_.samples[i][lane] = sample_place(instance.mesh().faces[face], i);
            }
        }
        std::copy_n(instance.light.xyz.data(), 3, group_.light);
        group_.light[3] = instance.light.w;
        group_.faces = count;
        receiver_->kernels->project(group_, receiver_->edges.data(), edges.data(), edges.size(),
                                    projected);
    }
    unsigned marked = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
        exposed_[first + lane].spoiled |= projected.spoiled[lane];
        marked |= (static_cast<unsigned>(projected.counts[lane] != 0) |
                   static_cast<unsigned>(contacts_[first + lane] != nullptr))
                  << lane;
    }
    for (; marked != 0; marked &= marked - 1) {
        const int lane = std::countr_zero(marked);
        finish_face(first + lane,
                    {projected.segments + lane * projected.stride, projected.counts[lane]});
    }
}

/// Keeps the shadows of edges on a face, and adds its contacts.
void FaceIntegrator::finish_face(std::size_t index, std::span<const Segment> shadows) {
    const LitInstance& instance = *receiver_->instance;
    Exposed& exposed = exposed_[index];
    exposed.first_segment = static_cast<std::uint32_t>(segments_.size());
    for (const Segment& shadow : shadows) {
        segments_.push_back(shadow);
    }
    if (contacts_[index] != nullptr) {
        Projector projector(*receiver_, exposed.face, instance.facing[exposed.face], {}, segments_);
        projector.project(contacts_[index], [](const Blocker& blocker, std::uint32_t other) {
            return blocker.facing[other];
        });
        exposed.spoiled |= projector.spoiled;
    }
    exposed.segments = static_cast<std::uint32_t>(segments_.size()) - exposed.first_segment;
}

void FaceIntegrator::sort_by_segments() {
    constexpr std::uint32_t many = 7;
    std::array<std::uint32_t, many + 2> starts{};
    for (const Exposed& exposed : exposed_) {
        ++starts[std::min(exposed.segments, many) + 1];
    }
    plain_ = starts[1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sorted_.resize(exposed_.size());
    for (std::uint32_t i = 0; i < exposed_.size(); ++i) {
        sorted_[starts[std::min(exposed_[i].segments, many)]++] = i;
    }
}

void FaceIntegrator::count_all() {
    const LitInstance& instance = *receiver_->instance;
    for (const std::uint32_t i : std::span(sorted_).subspan(plain_)) {
        Exposed& exposed = exposed_[i];
        receiver_->kernels->count_at_samples(
            &segments_[exposed.first_segment], exposed.segments,
            edge_samples_of(instance.mesh().faces[exposed.face]).data(), exposed.rises.data());
    }
    // One ray counts the layers over a whole patch.
    for (std::uint32_t i = 0; i < exposed_.size(); ++i) {
        if (Exposed& exposed = exposed_[i]; places_[exposed.face - first_] != none) {
            const std::int8_t side = instance.facing[exposed.face];
            exposed.base = count_by_ray(*receiver_, target(i), inner_sample, side, Vec3::Zero()) -
                           exposed.rises[3];
            spread(i);
        }
    }
}

/// Hands a face's count on to all that can be reached from it through open edge samples.
void FaceIntegrator::spread(std::uint32_t start) {
    const LitInstance& instance = *receiver_->instance;
    const std::span places(places_);
    const std::uint32_t first = first_;
    queue_.resize(std::max(queue_.size(), exposed_.size()));
    places[exposed_[start].face - first] = none;
    queue_[0] = start;
    for (std::size_t done = 0, size = 1; done < size; ++done) {
        const Exposed& from = exposed_[queue_[done]];
        const std::array<Neighbour, 3>& neighbours = instance.mesh().neighbours[from.face];
        unsigned waiting = 0;
        for (unsigned i = 0; i < 3; ++i) {
            const std::uint32_t other = neighbours[i].face - first;
            waiting |= static_cast<unsigned>(
                           places[other < places.size() ? other : from.face - first] != none)
                       << i;
        }
        for (waiting &= ~from.spoiled; waiting != 0; waiting &= waiting - 1) {
            const int i = std::countr_zero(waiting);
            const Neighbour& neighbour = neighbours[i];
            std::uint32_t& place = places[neighbour.face - first];
            if (place != none && (exposed_[place].spoiled >> neighbour.corner & 1U) == 0 &&
                instance.facing[from.face] + neighbour.sign * instance.facing[neighbour.face] ==
                    0) {
                Exposed& next = exposed_[place];
                next.base = from.base + from.rises[i] - next.rises[neighbour.corner];
                next.known = neighbour.corner;
                queue_[size++] = std::exchange(place, none);
            }
        }
    }
}

void FaceIntegrator::record_all() {
    const LitInstance& instance = *receiver_->instance;
    std::size_t lit = 0;
    for (const std::uint32_t i : std::span(sorted_).first(plain_)) {
        sorted_[lit] = i;
        lit += exposed_[i].base <= 0 ? 1 : 0;
    }
    for (const std::uint32_t i : std::span(sorted_).first(lit)) {
        const std::uint32_t face = exposed_[i].face;
        record(face, receiver_->space.directional()
                         ? under_sun(instance, face, instance.light, whole_face)
                         : expose(*receiver_, face, {}, Vec3::Zero(), {}, inner_sample, 0, sweep_));
    }
    for (const std::uint32_t i : std::span(sorted_).subspan(plain_)) {
        const Exposed& exposed = exposed_[i];
        const EdgeSamples samples = edge_samples_of(instance.mesh().faces[exposed.face]);
        const std::array places{samples[0], samples[1], samples[2], inner_sample};
        const auto segments = std::span(segments_).subspan(exposed.first_segment, exposed.segments);
        record(exposed.face, expose(*receiver_, exposed.face, {}, Vec3::Zero(), segments,
                                    places[exposed.known], exposed.base, sweep_));
    }
}

void FaceIntegrator::record(std::uint32_t face, const Exposure& exposure) {
    const auto& [lit, projected] = exposure;
    if (!(lit.sum > 0.0)) {
        return;
    }
    const LitInstance& instance = *receiver_->instance;
    const AreaMesh& mesh = instance.mesh();
    LitArea& result = results_[mesh.faces[face].source];
    result.lit_area = std::min(lit.sum, 1.0) * result.area;
    result.projected_area = std::min(projected.sum * result.area, result.lit_area);
    Vec3 centroid = mesh.point_at(face, {lit.x / lit.sum, lit.y / lit.sum});
    result.lit_centroid = to_world(instance, centroid);
    sum_.lit += result.lit_area;
    sum_.lit_moment += result.lit_area * centroid;
    if (receiver_->space.directional() && !receiver_->soft) {
        result.projected_centroid = result.lit_centroid;
    } else if (projected.sum > 0.0) {
        centroid = mesh.point_at(face, {projected.x / projected.sum, projected.y / projected.sum});
        result.projected_centroid = to_world(instance, centroid);
    }
    sum_.projected += result.projected_area;
    sum_.projected_moment += result.projected_area * centroid;
}

} // namespace shadowvol::detail::areas
