#include "areas/receiver.hpp"

#include <algorithm>
#include <numeric>

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t group_size = 4;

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
    box_faces();
    drop_screened();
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

    const std::size_t shaders = setting.shaders.size();
    lists_.resize(std::max(lists_.size(), levels_.size() * shaders + 1));
    std::iota(lists_.data(), lists_.data() + shaders, 0U);
    strokes_.clear();
    descend(levels_.size() - 2, 0, 0, shaders);

    // One ray counts the layers over a whole patch.
    for (std::uint32_t i = 0; i < exposed_.size() && !setting.soft; ++i) {
        if (!exposed_[i].counted) {
            const std::int8_t side = setting.body->facing[exposed_[i].face];
            spread({i, count_layers(setting, target(i), probe, side, Vec3::Zero()), probe});
        }
    }
    return tally_;
}

double Receiver::world_area(std::uint32_t face) const {
    const Body& body = *setting_->body;
    return body.surface().faces[face].area * std::abs(body.determinant) *
           length(world_normal(body, face));
}

void Receiver::find_exposed(std::uint32_t end) {
    const Body& body = *setting_->body;
    const Surface& surface = body.surface();
    const std::uint8_t* enclosed = body.prepared->receptor->enclosed.data();
    const bool seen_within = setting_->seen_within;
    const double grazing = grazing_height(body) - body.blur;
    exposed_.resize(end - first_);
    places_.assign(end - first_, none);
    std::uint32_t count = 0;
    double total = 0.0;
    for (std::uint32_t face = first_; face < end; ++face) {
        const double area = world_area(face);
        results_[surface.faces[face].source] = {.area = area};
        total += area;
        const double height = surface.planes[face].height(body.light);
        const double back = seen_within || enclosed[face] == 0 ? -height : height;
        const bool open = area > 0.0 && std::max(height, back) > grazing;
        exposed_[count].face = face;
        count += open ? 1 : 0;
    }
    tally_.area = total;
    exposed_.resize(count);
}

void Receiver::list_touches(std::uint32_t end) {
    for (std::uint32_t i = 0; i < exposed_.size(); ++i) {
        places_[exposed_[i].face - first_] = i;
    }
    const std::int8_t* facing = setting_->body->facing.data();
    touch_store_.clear();
    for (const Caster& caster : setting_->casters) {
        for (auto contact = std::ranges::lower_bound(caster.contacts, first_, {}, &Contact::face);
             contact != caster.contacts.end() && contact->face < end; ++contact) {
            if (places_[contact->face - first_] != none &&
                contact->side * facing[contact->face] >= 0) {
                touch_store_.push_back({&*contact, &caster, nullptr});
            }
        }
    }
    touches_.assign(exposed_.size(), nullptr);
    for (Touch& touch : touch_store_) {
        touch.next = std::exchange(touches_[places_[touch.contact->face - first_]], &touch);
    }
}

void Receiver::box_faces() {
    const Body& body = *setting_->body;
    const Face* faces = body.surface().faces.data();
    const Float4* spots = setting_->spots.data();
    boxes_.resize(exposed_.size());
    for (std::size_t i = 0; i < exposed_.size(); ++i) {
        const auto [a, b, c] = faces[exposed_[i].face].corners;
        const Box box = setting_->space.hull({lesser(lesser(spots[a], spots[b]), spots[c]),
                                              greater(greater(spots[a], spots[b]), spots[c])},
                                             body.base[3]);
        boxes_[i] = {box.low - body.rounding, box.high + body.rounding};
    }
}

void Receiver::drop_screened() {
    Box all;
    for (const Box& box : boxes_) {
        all.extend(box);
    }
    constexpr std::size_t most_screens = 128;
    screens_.clear();
    for (const Screen& screen : setting_->screens) {
        if (screens_.size() < most_screens && screen.box.meets(all)) {
            screens_.push_back(&screen);
        }
    }
    if (screens_.empty()) {
        return;
    }
    const Surface& surface = setting_->body->surface();
    std::size_t kept = 0;
    for (std::size_t i = 0; i < exposed_.size(); ++i) {
        const auto found = std::ranges::find_if(screens_, [&](const Screen* screen) {
            return screen->box.holds(boxes_[i]) && screen->hides(surface, exposed_[i].face);
        });
        if (found != screens_.end()) {
            std::iter_swap(screens_.begin(), found); // It probably hides the next face too.
        } else {
            exposed_[kept].face = exposed_[i].face;
            boxes_[kept++] = boxes_[i];
        }
    }
    exposed_.resize(kept);
    boxes_.resize(kept);
}

void Receiver::group_boxes() {
    levels_.assign({0, boxes_.size()});
    for (std::size_t first = 0; boxes_.size() - first > 1; levels_.push_back(boxes_.size())) {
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

/// Hands down those of the shaders in lists_[first, end) that meet a box.
void Receiver::descend(std::size_t level, std::size_t index, std::size_t first, std::size_t end) {
    const Box box = boxes_[levels_[level] + index];
    const Box* shader_boxes = setting_->shader_boxes.data();
    std::uint32_t* lists = lists_.data();
    std::size_t kept = end;
    for (std::size_t i = first; i < end; ++i) {
        const std::uint32_t shader = lists[i];
        lists[kept] = shader;
        kept += shader_boxes[shader].meets(box) ? 1 : 0;
    }
    if (level > 0) {
        const std::size_t stop =
            std::min(group_size * (index + 1), levels_[level] - levels_[level - 1]);
        for (std::size_t child = group_size * index; child < stop; ++child) {
            descend(level - 1, child, end, kept);
        }
    } else if (setting_->soft) {
        record(exposed_[index].face,
               disc_.measure(*setting_, target(index), {lists + end, lists + kept}, tolerance_));
    } else {
        draw(exposed_[index], {lists + end, lists + kept});
    }
}

void Receiver::draw(Exposed& exposed, std::span<std::uint32_t> shaders) {
    const Body& body = *setting_->body;
    const std::uint32_t face = exposed.face;
    const auto first_stroke = static_cast<std::uint32_t>(strokes_.size());
    const Touch* touches = touches_[places_[face - first_]];
    unsigned shut = 0;
    if (!shaders.empty() || touches != nullptr) {
        Pen pen(*setting_, face, body.light, body.facing[face], {}, strokes_);
        for (const std::uint32_t index : shaders.first(pen.sift(setting_->shaders, shaders))) {
            pen.draw(setting_->shaders[index], setting_->shaders[index].weight);
        }
        pen.draw(touches,
                 [](const Body& owner, std::uint32_t other) { return owner.facing[other]; });
        shut = pen.shut;
    }
    // On a sliver, or under a grazing light, the lift moves shadows by more than a gate allows for.
    const Chart& chart = body.prepared->receptor->charts[face];
    const Vec3 toward = body.light.seen_from(chart.origin);
    if (setting_->most_lift * chart.steepness * toward.cwiseAbs().sum() >
        0.1 * gate_width * std::abs(dot(chart.normal, toward))) {
        shut = 7;
    }
    exposed = {face, first_stroke, static_cast<std::uint32_t>(strokes_.size()) - first_stroke,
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
        const int base = known.layers - layers_at(strokes, known.at);
        if (!strokes.empty()) {
            record(face, expose(*setting_, face, {}, Vec3::Zero(),
                                sweep_.lit(strokes, known.at, known.layers)));
        } else if (base <= 0) {
            record(face, expose(*setting_, face, {}, Vec3::Zero(), {&whole_triangle, 1}));
        }

        const Gates gates = gates_of(surface.faces[face]);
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
                known_.push_back({place, base + layers_at(strokes, gates[i]),
                                  gates_of(surface.faces[mate.face])[mate.corner]});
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
