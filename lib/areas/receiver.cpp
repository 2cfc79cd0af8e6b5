#include "areas/receiver.hpp"

#include "support/prefetch.hpp"

#include <algorithm>
#include <numeric>

namespace shadowvol::detail::areas {
namespace {

Vec3 to_world(const Body& body, const Vec3& point) {
    return body.translation + times(body.linear, body.origin + point);
}

} // namespace

LitArea Tally::in_world(const Body& body) const {
    LitArea result{.area = area, .lit_area = lit, .projected_area = projected};
    if (lit > 0.0) {
        result.lit_centroid = to_world(body, lit_moment / lit);
    }
    if (projected > 0.0) {
        result.projected_centroid = to_world(body, projected_moment / projected);
    }
    return result;
}

Tally Receiver::measure(const Setting& setting, std::uint32_t first, std::uint32_t end,
                        double tolerance, std::span<LitArea> results) {
    setting_ = &setting;
    first_ = first;
    tolerance_ = tolerance;
    results_ = results;
    tally_ = {};
    find_exposed(end);
    if (exposed_.empty()) {
        return tally_;
    }
    list_touches(end);
    group_boxes();
    casters_.clear();
    for (std::uint32_t i = 0; i < setting.casters.size(); ++i) {
        if (setting.casters[i].body->casts && setting.casters[i].box.meets(boxes_.back())) {
            casters_.push_back(i);
        }
    }

    lists_.resize(std::max(lists_.size(), levels_.size()));
    strokes_.clear();
    descend(levels_.size() - 2, 0, setting.shadows.list);

    if (!setting.soft) {
        sort_by_strokes();
        count_layers_over_all();
        record_all();
    }
    return tally_;
}

void Receiver::find_exposed(std::uint32_t end) {
    const Body& body = *setting_->body;
    const Surface& surface = body.surface();
    const std::int8_t* facing = setting_->facing.data();
    const double volume = std::abs(body.determinant);
    places_.resize(end - first_);
    std::uint32_t count = 0;
    double total = 0.0;
    for (std::uint32_t face = first_; face < end; ++face) {
        prefetch(&results_[surface.faces[std::min(face + 16, end - 1)].source]);
        const double area = surface.faces[face].area * volume * normal_stretch(body, face);
        results_[surface.faces[face].source] = {.area = area};
        total += area;
        places_[count] = face;
        count += static_cast<int>(facing[face] != 0) & static_cast<int>(area > 0.0);
    }
    tally_.area = total;

    const double grazing = grazing_height(body) - body.blur;
    const double* steepness = body.prepared->receptor->steepness.data();
    exposed_.resize(count);
    count = 0;
    for (const std::uint32_t face : std::span(places_).first(exposed_.size())) {
        const double height = std::abs(surface.planes[face].height(body.light));
        const Vec3 toward =
            body.light.w == 0.0 ? body.light.xyz : body.light.seen_from(surface.corner(face, 0));
        // On a sliver, or under a grazing light, the lift moves shadows by more than a gate allows.
        const bool shifted = setting_->most_lift * steepness[face] * toward.cwiseAbs().sum() >
                             0.1 * gate_width * height;
        exposed_[count] = {.face = face, .shut = shifted ? 7U : 0U};
        count += height > grazing ? 1 : 0;
    }
    exposed_.resize(count);
    boxes_.resize(count);
    std::ranges::fill(places_, none);
    for (std::uint32_t i = 0; i < count; ++i) {
        places_[exposed_[i].face - first_] = i;
        boxes_[i] = setting_->face_boxes[exposed_[i].face];
    }
}

void Receiver::list_touches(std::uint32_t end) {
    const std::int8_t* facing = setting_->facing.data();
    std::size_t count = 0;
    for (const Caster& caster : setting_->casters) {
        const std::span contacts(
            std::ranges::lower_bound(caster.contacts, first_, {}, &Contact::face),
            std::ranges::lower_bound(caster.contacts, end, {}, &Contact::face));
        touch_store_.resize(std::max(touch_store_.size(), count + contacts.size()));
        Touch* store = touch_store_.data();
        for (const Contact& contact : contacts) {
            // A cover has no side, and counts whether or not its face is left out.
            const int casting = static_cast<int>(caster.facing[contact.other] != 0) |
                                static_cast<int>(contact.side == 0);
            store[count].contact = &contact;
            store[count].caster = &caster;
            count += casting & static_cast<int>(places_[contact.face - first_] != none) &
                     static_cast<int>(contact.side != -facing[contact.face]);
        }
    }
    touches_.assign(exposed_.size(), nullptr);
    for (Touch& touch : std::span(touch_store_).first(count)) {
        touch.next = std::exchange(touches_[places_[touch.contact->face - first_]], &touch);
    }
}

void Receiver::group_boxes() {
    levels_.assign({0, boxes_.size()});
    for (std::size_t first = 0; first == 0 || boxes_.size() - first > 1;
         levels_.push_back(boxes_.size())) {
        for (const std::size_t end = boxes_.size(); first < end;) {
            Box group;
            for (const std::size_t stop = std::min(first + group_size, end); first < stop;
                 ++first) {
                group.extend(boxes_[first]);
            }
            boxes_.push_back(group);
        }
    }
}

Target Receiver::target(std::size_t index) const {
    return {exposed_[index].face, touches_[index], casters_, boxes_[index]};
}

/// Hands down those of the shaders that meet a box. Level 1 has the boxes of the groups.
void Receiver::descend(std::size_t level, std::size_t index, const ShaderList& above) {
    lists_[level].reset(above.count);
    ShaderList& list = lists_[level].list;
    setting_->kernels->sift(above, std::bit_cast<Extent>(boxes_[levels_[level] + index]), list);
    const std::size_t first = group_size * index;
    const std::size_t end = std::min(first + group_size, levels_[level] - levels_[level - 1]);
    if (level == 1 && !setting_->soft) {
        draw_group(first, end - first, pick(list, first, end - first));
        return;
    }
    for (std::size_t child = first; child < end; ++child) {
        if (level > 1) {
            descend(level - 1, child, list);
        } else {
            record(exposed_[child].face,
                   disc_.measure(*setting_, target(child), pick(list, child, 1), tolerance_));
        }
    }
}

/// The shaders that meet any of a run of exposed faces. They last until the next call.
std::span<const std::uint32_t> Receiver::pick(const ShaderList& list, std::size_t first,
                                              std::size_t count) {
    std::array<Extent, group_size> boxes;
    for (std::size_t i = 0; i < count; ++i) {
        boxes[i] = std::bit_cast<Extent>(boxes_[first + i]);
    }
    picked_.resize(std::max(picked_.size(), list.count + list_slack));
    return {picked_.data(), setting_->kernels->pick(list, boxes.data(), count, picked_.data())};
}

void Receiver::draw_group(std::size_t first, std::size_t count,
                          std::span<const std::uint32_t> shaders) {
    const Body& body = *setting_->body;
    group_strokes_.resize(std::max(group_strokes_.size(), group_size * shaders.size()));
    GroupStrokes drawn{group_strokes_.data(), shaders.size(), {}, {}};
    if (!shaders.empty()) {
        for (std::size_t lane = 0; lane < count; ++lane) {
            const std::uint32_t face = exposed_[first + lane].face;
            const Chart& chart = body.prepared->receptor->charts[face];
            for (int i = 0; i < 3; ++i) {
                group_.origin[i][lane] = chart.origin[i];
                group_.normal[i][lane] = chart.normal[i];
                group_.along_x[i][lane] = chart.along_x[i];
                group_.along_y[i][lane] = chart.along_y[i];
                group_.gates[i][lane] = gate_place(body.surface().faces[face], i);
            }
        }
        std::copy_n(body.light.xyz.data(), 3, group_.light);
        group_.light[3] = body.light.w;
        group_.faces = count;
        setting_->kernels->draw(group_, setting_->shaders.data(), shaders.data(), shaders.size(),
                                drawn);
    }
    unsigned marked = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
        exposed_[first + lane].shut |= drawn.shut[lane];
        marked |= (static_cast<unsigned>(drawn.counts[lane] != 0) |
                   static_cast<unsigned>(touches_[first + lane] != nullptr))
                  << lane;
    }
    for (; marked != 0; marked &= marked - 1) {
        const int lane = std::countr_zero(marked);
        finish_face(first + lane, {drawn.strokes + lane * drawn.stride, drawn.counts[lane]});
    }
}

/// Keeps the shadows of edges on a face, and adds its contacts.
void Receiver::finish_face(std::size_t index, std::span<const Stroke> shadows) {
    const Body& body = *setting_->body;
    Exposed& exposed = exposed_[index];
    exposed.first_stroke = static_cast<std::uint32_t>(strokes_.size());
    for (const Stroke& shadow : shadows) {
        strokes_.push_back(shadow);
    }
    if (touches_[index] != nullptr) {
        Pen pen(*setting_, exposed.face, body.facing[exposed.face], {}, strokes_);
        pen.draw(touches_[index],
                 [](const Caster& caster, std::uint32_t other) { return caster.facing[other]; });
        exposed.shut |= pen.shut;
    }
    exposed.strokes = static_cast<std::uint32_t>(strokes_.size()) - exposed.first_stroke;
}

void Receiver::sort_by_strokes() {
    constexpr std::uint32_t many = 7;
    std::array<std::uint32_t, many + 2> starts{};
    for (const Exposed& exposed : exposed_) {
        ++starts[std::min(exposed.strokes, many) + 1];
    }
    plain_ = starts[1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sorted_.resize(exposed_.size());
    for (std::uint32_t i = 0; i < exposed_.size(); ++i) {
        sorted_[starts[std::min(exposed_[i].strokes, many)]++] = i;
    }
}

void Receiver::count_layers_over_all() {
    const Body& body = *setting_->body;
    for (const std::uint32_t i : std::span(sorted_).subspan(plain_)) {
        Exposed& exposed = exposed_[i];
        setting_->kernels->sound(&strokes_[exposed.first_stroke], exposed.strokes,
                                 gates_of(body.surface().faces[exposed.face]).data(),
                                 exposed.rises.data());
    }
    // One ray counts the layers over a whole patch.
    for (std::uint32_t i = 0; i < exposed_.size(); ++i) {
        if (Exposed& exposed = exposed_[i]; places_[exposed.face - first_] != none) {
            const std::int8_t side = body.facing[exposed.face];
            exposed.base =
                count_layers(*setting_, target(i), probe, side, Vec3::Zero()) - exposed.rises[3];
            spread(i);
        }
    }
}

/// Hands a face's count on to all that can be reached from it through open gates.
void Receiver::spread(std::uint32_t start) {
    const Body& body = *setting_->body;
    const std::span places(places_);
    const std::uint32_t first = first_;
    queue_.resize(std::max(queue_.size(), exposed_.size()));
    places[exposed_[start].face - first] = none;
    queue_[0] = start;
    for (std::size_t done = 0, size = 1; done < size; ++done) {
        const Exposed& from = exposed_[queue_[done]];
        const std::array<Mate, 3>& mates = body.surface().mates[from.face];
        unsigned waiting = 0;
        for (unsigned i = 0; i < 3; ++i) {
            const std::uint32_t other = mates[i].face - first;
            waiting |= static_cast<unsigned>(
                           places[other < places.size() ? other : from.face - first] != none)
                       << i;
        }
        for (waiting &= ~from.shut; waiting != 0; waiting &= waiting - 1) {
            const int i = std::countr_zero(waiting);
            const Mate& mate = mates[i];
            std::uint32_t& place = places[mate.face - first];
            if (place != none && (exposed_[place].shut >> mate.corner & 1U) == 0 &&
                body.facing[from.face] + mate.sign * body.facing[mate.face] == 0) {
                Exposed& next = exposed_[place];
                next.base = from.base + from.rises[i] - next.rises[mate.corner];
                next.known = mate.corner;
                queue_[size++] = std::exchange(place, none);
            }
        }
    }
}

void Receiver::record_all() {
    const Body& body = *setting_->body;
    std::size_t lit = 0;
    for (const std::uint32_t i : std::span(sorted_).first(plain_)) {
        sorted_[lit] = i;
        lit += exposed_[i].base <= 0 ? 1 : 0;
    }
    for (const std::uint32_t i : std::span(sorted_).first(lit)) {
        const std::uint32_t face = exposed_[i].face;
        record(face, setting_->space.directional()
                         ? under_sun(body, face, body.light, whole_face)
                         : expose(*setting_, face, {}, Vec3::Zero(), {}, probe, 0, sweep_));
    }
    for (const std::uint32_t i : std::span(sorted_).subspan(plain_)) {
        const Exposed& exposed = exposed_[i];
        const Gates gates = gates_of(body.surface().faces[exposed.face]);
        const std::array places{gates[0], gates[1], gates[2], probe};
        const auto strokes = std::span(strokes_).subspan(exposed.first_stroke, exposed.strokes);
        record(exposed.face, expose(*setting_, exposed.face, {}, Vec3::Zero(), strokes,
                                    places[exposed.known], exposed.base, sweep_));
    }
}

void Receiver::record(std::uint32_t face, const Exposure& exposure) {
    const auto& [lit, projected] = exposure;
    if (!(lit.sum > 0.0)) {
        return;
    }
    const Body& body = *setting_->body;
    const Surface& surface = body.surface();
    LitArea& result = results_[surface.faces[face].source];
    result.lit_area = std::min(lit.sum, 1.0) * result.area;
    result.projected_area = std::min(projected.sum * result.area, result.lit_area);
    Vec3 centroid = surface.point_at(face, {lit.x / lit.sum, lit.y / lit.sum});
    result.lit_centroid = to_world(body, centroid);
    tally_.lit += result.lit_area;
    tally_.lit_moment += result.lit_area * centroid;
    if (setting_->space.directional() && !setting_->soft) {
        result.projected_centroid = result.lit_centroid;
    } else if (projected.sum > 0.0) {
        centroid =
            surface.point_at(face, {projected.x / projected.sum, projected.y / projected.sum});
        result.projected_centroid = to_world(body, centroid);
    }
    tally_.projected += result.projected_area;
    tally_.projected_moment += result.projected_area * centroid;
}

} // namespace shadowvol::detail::areas
