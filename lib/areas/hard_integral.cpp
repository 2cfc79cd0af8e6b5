#include "areas/hard_integral.hpp"

#include "support/assert.hpp"
#include "support/sizes.hpp"

#include <numeric>

namespace shadowvol::detail::areas {
namespace {

/// A face with more segments is measured at once, by a ray of its own. So memory stays in
/// proportion to the faces, however many shadows cross.
constexpr std::size_t most_kept = 48;
/// A beam is also tried on a face that at least this many edges may shade, with a test for each.
constexpr std::size_t crowd_of_edges = 512;

constexpr FaceCount finished_face{.spoiled = all_samples, .finished = true, .base = 1};

/// Whether the receiver's offset moves shadows on a face by so much that an edge sample could be on
/// different sides of one for its two faces. That happens on a sliver, or under a grazing light.
bool is_shifted(const Receiver& receiver, std::uint32_t face) {
    const LocalLight& light = receiver.instance->light;
    const Vec3 toward =
        light.w == 0.0 ? light.xyz : light.seen_from(receiver.mesh->corner(face, 0));
    return receiver.most_offset * receiver.receiving->steepness[face] * toward.cwiseAbs().sum() >
           0.1 * sample_clearance * std::abs(receiver.mesh->planes[face].height(light));
}

/// Adds the segments of a face's contacts. Returns the edge samples that they spoil.
unsigned add_contacts(const ContactLink* link, int side, std::vector<Segment>& segments) {
    unsigned spoiled = 0;
    for (; link != nullptr; link = link->next) {
        const Contact& contact = *link->contact;
        spoiled |= shows_on(*link, side) ? contact.samples : 0U;
        if (contact.kind == Contact::Kind::cover) {
            add_segment({contact.a.x, contact.a.y, 1.0}, {contact.b.x, contact.b.y, 1.0}, 1, {},
                        segments);
        } else if (contact.kind == Contact::Kind::cut && shows_on(*link, side)) {
            segments.push_back(
                {contact.a, contact.b,
                 side * link->blocker->handedness * link->blocker->facing[contact.other]});
        }
    }
    return spoiled;
}

/// Adds the shadows of some edges on a face that has a rise, which the kernel cannot allow for.
void add_shadows(const Receiver& receiver, const ShadedFace& target, int side,
                 std::span<const std::uint32_t> edges, std::vector<Segment>& segments) {
    const LocalLight& light = receiver.instance->light;
    const Homogeneous shear =
        shear_of(receiver.receiving->maps[target.face].locate(light, side), light.w);
    for (const std::uint32_t index : edges) {
        if (std::array<FacePoint, 2> ends;
            locate_edge(receiver, target, side, receiver.edges[index], ends)) {
            const Homogeneous a = cast(ends[0], shear);
            const Homogeneous b = cast(ends[1], shear);
            if (overlap(a, b) > 0.0) {
                add_segment(a, b, side * receiver.edges[index].weight, {}, segments);
            }
        }
    }
}

/// Keeps the segments of one face: the `shadows` that the kernel found of `edges`, and its
/// contacts.
void keep_segments(ExposedFaces& exposed, std::size_t index, std::span<const std::uint32_t> edges,
                   std::span<const Segment> shadows, HardScratch& scratch) {
    FaceCount& count = scratch.counts[index];
    count.first_segment = static_cast<std::uint32_t>(scratch.segments.size());
    if (exposed.contacts(index) != nullptr) {
        const ShadedFace target = exposed.shaded(index);
        const int side = exposed.receiver().facing[target.face] > 0 ? 1 : -1;
        count.spoiled |= add_contacts(target.contacts, side, scratch.segments);
        if (!target.rises.empty()) {
            add_shadows(exposed.receiver(), target, side, edges, scratch.segments);
            count.spoiled = all_samples;
            shadows = {};
        }
    }
    for (const Segment& shadow : shadows) {
        scratch.segments.push_back(shadow);
    }
    count.segments = static_cast<std::uint32_t>(scratch.segments.size()) - count.first_segment;
}

/// The count at a face's inner sample.
int count_at_inner(ExposedFaces& exposed, std::size_t index, HardScratch& scratch) {
    ++scratch.rays;
    const ShadedFace target = exposed.shaded(index);
    return count_by_ray(exposed.receiver(), target, inner_sample,
                        exposed.receiver().facing[target.face], Vec3::Zero());
}

/// Measures a face by a beam, unless that gives up.
bool finish_by_beam(ExposedFaces& exposed, std::size_t index, std::size_t budget,
                    HardScratch& scratch, const RecordExposure& record) {
    if (scratch.beams_to_skip > 0) {
        --scratch.beams_to_skip;
        return false;
    }
    const ShadedFace target = exposed.shaded(index);
    const std::optional<Exposure> found =
        scratch.beams.measure(exposed.receiver(), target, {exposed.receiver().facing[target.face]},
                              budget, scratch.cells.polygons);
    scratch.beams_last_skipped = found ? 0 : 2 * scratch.beams_last_skipped + 1;
    scratch.beams_to_skip = scratch.beams_last_skipped / 4;
    if (found) {
        record(exposed.faces()[index], *found);
        scratch.counts[index] = finished_face;
    }
    return found.has_value();
}

/// Measures the last face that was given segments, and frees them.
void finish_alone(ExposedFaces& exposed, std::size_t index, HardScratch& scratch,
                  const RecordExposure& record) {
    check_cancelled();
    const Receiver& receiver = exposed.receiver();
    const std::uint32_t first = scratch.counts[index].first_segment;
    const auto segments = std::span(scratch.segments).subspan(first);
    if (segments.size() < crowd_of_segments ||
        !finish_by_beam(exposed, index, tests_for_segment * segments.size(), scratch, record)) {
        const int base = count_at_inner(exposed, index, scratch) - count_at(segments, inner_sample);
        const std::uint32_t face = exposed.faces()[index];
        record(face, expose(receiver, face, {}, Vec3::Zero(), segments, base, scratch.cells));
        scratch.counts[index] = finished_face;
    }
    scratch.segments.resize(first);
}

/// Finds the segments on `size` exposed faces, from `first` on.
void project_group(ExposedFaces& exposed, std::size_t first, std::size_t size,
                   std::span<const std::uint32_t> edges, HardScratch& scratch,
                   const RecordExposure& record) {
    SHADOWVOL_ASSERT(size <= group_size);
    const Receiver& receiver = exposed.receiver();
    GroupSegments found{
        room_for(scratch.group_segments, group_size * edges.size()), edges.size(), {}, {}};
    if (!edges.empty()) {
        FaceGroup& group = scratch.group;
        for (std::size_t lane = 0; lane < size; ++lane) {
            const std::uint32_t face = exposed.faces()[first + lane];
            const BarycentricMap& map = receiver.receiving->maps[face];
            for (int i = 0; i < 3; ++i) {
                group.origin[i][lane] = map.origin[i];
                group.normal[i][lane] = map.normal[i];
                group.along_x[i][lane] = map.along_x[i];
                group.along_y[i][lane] = map.along_y[i];
                group.samples[i][lane] = sample_place(receiver.mesh->faces[face], i);
            }
        }
        std::copy_n(receiver.instance->light.xyz.data(), 3, group.light);
        group.light[3] = receiver.instance->light.w;
        group.faces = size;
        receiver.kernels.areas->project(group, receiver.edges.data(), edges.data(), edges.size(),
                                        found);
    }
    unsigned marked = 0;
    for (std::size_t lane = 0; lane < size; ++lane) {
        scratch.counts[first + lane] = {
            .spoiled = found.spoiled[lane] |
                       (is_shifted(receiver, exposed.faces()[first + lane]) ? all_samples : 0U)};
        marked |= (static_cast<unsigned>(found.counts[lane] != 0) |
                   static_cast<unsigned>(exposed.contacts(first + lane) != nullptr))
                  << lane;
    }
    for (; marked != 0; marked &= marked - 1) {
        const int lane = std::countr_zero(marked);
        keep_segments(exposed, first + lane, edges,
                      {found.segments + lane * found.stride, found.counts[lane]}, scratch);
        if (scratch.counts[first + lane].segments > most_kept) {
            finish_alone(exposed, first + lane, scratch, record);
        }
    }
}

/// Orders the faces by their number of segments, which spares the CPU many mispredicted branches.
/// Returns how many have none.
std::size_t sort_by_segments(std::span<const FaceCount> counts,
                             std::vector<std::uint32_t>& sorted) {
    constexpr std::uint32_t many = 7;
    std::array<std::uint32_t, many + 2> starts{};
    for (const FaceCount& count : counts) {
        ++starts[std::min(count.segments, many) + 1];
    }
    const std::size_t plain = starts[1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sorted.resize(counts.size());
    for (std::uint32_t i = 0; i < counts.size(); ++i) {
        sorted[starts[std::min(counts[i].segments, many)]++] = i;
    }
    return plain;
}

/// Hands a face's count on to all that can be reached from it through unspoiled edge samples.
void spread_count(const ExposedFaces& exposed, std::uint32_t start, HardScratch& scratch) {
    const LitInstance& instance = *exposed.receiver().instance;
    const std::span uncounted(scratch.uncounted);
    const std::span faces = exposed.faces();
    const std::uint32_t first = exposed.range().first;
    FaceCount* counts = scratch.counts.data();
    std::uint32_t* queue = room_for(scratch.queue, faces.size());
    uncounted[faces[start] - first] = none;
    queue[0] = start;
    for (std::size_t done = 0, size = 1; done < size; ++done) {
        const FaceCount& from = counts[queue[done]];
        const std::uint32_t face = faces[queue[done]];
        const std::array<Neighbour, 3>& neighbours = instance.mesh->neighbours[face];
        unsigned waiting = 0;
        for (unsigned i = 0; i < 3; ++i) {
            const std::uint32_t other = neighbours[i].face - first;
            waiting |= static_cast<unsigned>(
                           uncounted[other < uncounted.size() ? other : face - first] != none)
                       << i;
        }
        for (waiting &= ~from.spoiled; waiting != 0; waiting &= waiting - 1) {
            const int i = std::countr_zero(waiting);
            const Neighbour& neighbour = neighbours[i];
            std::uint32_t& index = uncounted[neighbour.face - first];
            if (index != none && (counts[index].spoiled >> neighbour.corner & 1U) == 0 &&
                instance.facing[face] + neighbour.sign * instance.facing[neighbour.face] == 0) {
                FaceCount& next = counts[index];
                next.base = from.base + from.rises[i] - next.rises[neighbour.corner];
                queue[size++] = std::exchange(index, none);
            }
        }
    }
}

/// Gives every face its `base`, by one ray for each connected patch.
void count_all(ExposedFaces& exposed, HardScratch& scratch) {
    scratch.uncounted.assign(exposed.indices().begin(), exposed.indices().end());
    for (std::uint32_t i = 0; i < exposed.faces().size(); ++i) {
        if (const std::uint32_t face = exposed.faces()[i];
            scratch.uncounted[face - exposed.range().first] != none &&
            !scratch.counts[i].finished) {
            FaceCount& count = scratch.counts[i];
            count.base = count_at_inner(exposed, i, scratch) - count.rises[3];
            spread_count(exposed, i, scratch);
        }
    }
}

} // namespace

void measure_hard(ExposedFaces& exposed, HardScratch& scratch, const RecordExposure& record) {
    const Receiver& receiver = exposed.receiver();
    const LitInstance& instance = *receiver.instance;
    SHADOWVOL_ASSERT(!receiver.lighting->soft);
    const auto record_all_lit = [&](std::uint32_t face) {
        record(face, instance.light.w == 0.0
                         ? under_sun(instance, face, instance.light, whole_face)
                         : expose(receiver, face, {}, Vec3::Zero(), {}, 0, scratch.cells));
    };
    if (receiver.is_unshaded()) {
        std::ranges::for_each(exposed.faces(), record_all_lit);
        return;
    }
    scratch.beams_to_skip = scratch.beams_last_skipped = 0;
    scratch.counts.resize(exposed.faces().size());
    scratch.segments.clear();
    exposed.for_each_run(
        group_size, [&](std::size_t first, std::size_t size, std::span<const std::uint32_t> edges) {
            std::size_t done = 0;
            if (edges.size() >= crowd_of_edges) {
                check_cancelled();
                while (done < size &&
                       finish_by_beam(exposed, first + done, edges.size(), scratch, record)) {
                    ++done;
                }
            }
            if (done < size) {
                project_group(exposed, first + done, size - done, edges, scratch, record);
            }
        });
    const std::size_t plain = sort_by_segments(scratch.counts, scratch.sorted);
    const std::span crossed = std::span(scratch.sorted).subspan(plain);
    for (const std::uint32_t i : crossed) {
        FaceCount& count = scratch.counts[i];
        receiver.kernels.areas->count_at_samples(
            &scratch.segments[count.first_segment], count.segments,
            edge_samples_of(receiver.mesh->faces[exposed.faces()[i]]).data(), count.rises.data());
    }
    count_all(exposed, scratch);

    std::size_t lit = 0;
    for (const std::uint32_t i : std::span(scratch.sorted).first(plain)) {
        scratch.sorted[lit] = i;
        lit += scratch.counts[i].base <= 0 ? 1 : 0;
    }
    for (const std::uint32_t i : std::span(scratch.sorted).first(lit)) {
        record_all_lit(exposed.faces()[i]);
    }
    for (const std::uint32_t i : crossed) {
        const FaceCount& count = scratch.counts[i];
        const std::uint32_t face = exposed.faces()[i];
        const auto segments =
            std::span(scratch.segments).subspan(count.first_segment, count.segments);
        record(face, expose(receiver, face, {}, Vec3::Zero(), segments, count.base, scratch.cells));
    }
}

} // namespace shadowvol::detail::areas
