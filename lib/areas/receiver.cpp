#include "areas/receiver.hpp"

#include <algorithm>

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

    // One ray counts the layers over a whole patch.
    for (std::uint32_t i = 0; i < exposed_.size() && !setting.soft; ++i) {
        if (!exposed_[i].counted) {
            const std::int8_t side = setting.body->facing[exposed_[i].face];
            spread({i, count_layers(setting, target(i), probe, side, Vec3::Zero()), 3});
        }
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
        const double area = surface.faces[face].area * volume * normal_stretch(body, face);
        results_[surface.faces[face].source] = {.area = area};
        total += area;
        places_[count] = face;
        count += facing[face] != 0 ? 1 : 0;
    }
    tally_.area = total;

    const double grazing = grazing_height(body) - body.blur;
    exposed_.resize(count);
    count = 0;
    for (const std::uint32_t face : std::span(places_).first(exposed_.size())) {
        exposed_[count].face = face;
        if (results_[surface.faces[face].source].area > 0.0 &&
            std::abs(surface.planes[face].height(body.light)) > grazing) {
            ++count;
        }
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
    for (std::size_t lane = 0; lane < count; ++lane) {
        finish_face(first + lane, {drawn.strokes + lane * drawn.stride, drawn.counts[lane]},
                    drawn.shut[lane]);
    }
}

/// Keeps the shadows of edges on a face, and adds its contacts.
void Receiver::finish_face(std::size_t index, std::span<const Stroke> shadows, unsigned shut) {
    const Body& body = *setting_->body;
    const std::uint32_t face = exposed_[index].face;
    const auto first_stroke = static_cast<std::uint32_t>(strokes_.size());
    strokes_.insert(strokes_.end(), shadows.begin(), shadows.end());
    if (touches_[index] != nullptr) {
        Pen pen(*setting_, face, body.light, body.facing[face], {}, strokes_);
        pen.draw(touches_[index],
                 [](const Caster& caster, std::uint32_t other) { return caster.facing[other]; });
        shut |= pen.shut;
    }
    // On a sliver, or under a grazing light, the lift moves shadows by more than a gate allows for.
    const Chart& chart = body.prepared->receptor->charts[face];
    const Vec3 toward = body.light.seen_from(chart.origin);
    if (setting_->most_lift * chart.steepness * toward.cwiseAbs().sum() >
        0.1 * gate_width * std::abs(dot(chart.normal, toward))) {
        shut = 7;
    }
    exposed_[index] = {face, first_stroke,
                       static_cast<std::uint32_t>(strokes_.size()) - first_stroke,
                       static_cast<std::uint8_t>(shut), false};
}

/// Measures a face, and all that can be reached from it through open gates.
void Receiver::spread(Known start) {
    const Body& body = *setting_->body;
    const Surface& surface = body.surface();
    exposed_[start.index].counted = true;
    for (known_.assign(1, start); !known_.empty();) {
        const Known known = known_.back();
        known_.pop_back();
        const Exposed& exposed = exposed_[known.index];
        const std::uint32_t face = exposed.face;
        const auto strokes = std::span(strokes_).subspan(exposed.first_stroke, exposed.strokes);
        // A face with no stroke has the same layers everywhere.
        std::array<int, 3> at_gates{known.layers, known.layers, known.layers};
        if (!strokes.empty()) {
            const Gates gates = gates_of(surface.faces[face]);
            Soundings soundings{{gates[0].x, gates[1].x, gates[2].x, probe.x},
                                {gates[0].y, gates[1].y, gates[2].y, probe.y},
                                {}};
            setting_->kernels->sound(strokes.data(), strokes.size(), soundings);
            const int base = known.layers - static_cast<int>(soundings.layers[known.at]);
            for (std::size_t i = 0; i < 3; ++i) {
                at_gates[i] = base + static_cast<int>(soundings.layers[i]);
            }
            const Point at{soundings.x[known.at], soundings.y[known.at]};
            record(face, expose(*setting_, face, {}, Vec3::Zero(), strokes, at, base, sweep_));
        } else if (known.layers <= 0) {
            record(face, expose(*setting_, face, {}, Vec3::Zero(), {}, probe, 0, sweep_));
        }

        for (unsigned i = 0; i < 3; ++i) {
            const Mate& mate = surface.mates[face][i];
            const std::uint32_t place =
                mate.face - first_ < places_.size() ? places_[mate.face - first_] : none;
            if (place == none) {
                continue;
            }
            Exposed& next = exposed_[place];
            if (!next.counted && ((exposed.shut >> i | next.shut >> mate.corner) & 1U) == 0 &&
                body.facing[face] + mate.sign * body.facing[mate.face] == 0) {
                next.counted = true;
                known_.push_back({place, at_gates[i], mate.corner});
            }
        }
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
