#include "areas/contacts.hpp"

#include "support/sizes.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t contact_batch = 256;

/// A convex polygon over a face's plane.
struct Outline {
    /// Keeps the part where `value` is positive.
    template <class Value>
    void clip(const Value& value) {
        const Outline old = *this;
        size = 0;
        for (std::size_t i = 0; i < old.size && size + 2 <= corners.size(); ++i) {
            const Raised& a = old.corners[i];
            const Raised& b = old.corners[(i + 1) % old.size];
            if (value(a) > 0.0) {
                corners[size++] = a;
            }
            if ((value(a) > 0.0) != (value(b) > 0.0)) {
                const double t = value(a) / (value(a) - value(b));
                corners[size++] = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y),
                                   a.height + t * (b.height - a.height)};
            }
        }
    }

    /// Keeps what is over the face, or within `margin` of that.
    void clip_to_face(double margin) {
        clip([&](const Raised& p) { return p.x + margin; });
        clip([&](const Raised& p) { return p.y + margin; });
        clip([&](const Raised& p) { return 1.0 + margin - p.x - p.y; });
    }

    /// As a share of the face's, and negative if it runs clockwise.
    [[nodiscard]] double area() const {
        double sum = 0.0;
        for (std::size_t i = 0; i < size; ++i) {
            const Raised& b = corners[(i + 1) % size];
            sum += corners[i].x * b.y - b.x * corners[i].y;
        }
        return sum;
    }

    std::array<Raised, 12> corners;
    std::size_t size;
};

/// Finds the contacts of one face at a time.
class ContactFinder {
public:
    ContactFinder(const Surface& receiver, const Surface& caster, const Relation& relation,
                  std::vector<Contact>& found)
        : receiver_(receiver), caster_(caster), relation_(relation), found_(found),
          itself_(relation.rank == Relation::Rank::same) {}

    void search(std::uint32_t face, const Chart& chart) {
        face_ = face;
        gates_ = gates_of(receiver_.faces[face]);
        Eigen::AlignedBox3d box;
        for (std::size_t i = 0; i < 3; ++i) {
            box.extend(relation_.to_caster(receiver_.corner(face, i)));
        }
        const double margin = 16.0 * relation_.lift * relation_.to_caster.linear.cwiseAbs().sum();
        caster_.tree.near_box(box_around(box, margin), [&](std::uint32_t other) {
            if (!itself_ || other != face) {
                meet(other, chart);
            }
        });
    }

private:
    using Corners = std::array<Raised, 3>;

    void meet(std::uint32_t other, const Chart& chart) {
        Corners corners;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3& point = caster_.corner(other, i);
            corners[i] = chart.raise(itself_ ? point : relation_.to_receiver(point), 1.0, 0.0);
        }
        const auto highest = [&](const auto& value) {
            return std::max({value(corners[0]), value(corners[1]), value(corners[2])});
        };
        const double inside = std::min({highest([](const Raised& p) { return p.x; }),
                                        highest([](const Raised& p) { return p.y; }),
                                        highest([](const Raised& p) { return 1.0 - p.x - p.y; })});
        const double near = std::min(highest([](const Raised& p) { return p.height; }),
                                     highest([](const Raised& p) { return -p.height; }));
        if (inside < -gate_width || near < -relation_.lift) {
            return;
        }
        cut(other, corners, 1);
        cut(other, corners, -1);
        const bool earlier = itself_ ? caster_.faces[other].source < receiver_.faces[face_].source
                                     : relation_.rank == Relation::Rank::earlier;
        if (earlier && inside > 0.0) {
            cover(other, corners);
        }
    }

    void cut(std::uint32_t other, Corners corners, std::int8_t side) {
        for (Raised& corner : corners) {
            corner.height = side * corner.height - relation_.lift;
        }
        Raised down{};
        Raised up{};
        bool crosses = false;
        for (std::size_t i = 0; i < 3; ++i) {
            const Raised& a = corners[i];
            const Raised& b = corners[(i + 1) % 3];
            if (a.height > 0.0 && b.height <= 0.0) {
                down = surfacing(b, a);
                crosses = true;
            } else if (a.height <= 0.0 && b.height > 0.0) {
                up = surfacing(a, b);
            }
        }
        if (!crosses) {
            return;
        }
        strokes_.clear();
        unsigned shut = add_stroke({down.x, down.y, 1.0}, {up.x, up.y, 1.0}, 1, gates_, strokes_);
        for (unsigned i = 0; i < 3 && itself_; ++i) {
            // A count is handed only to a neighbour that does not fold over the face.
            shut &= receiver_.mates[face_][i].face == other ? ~(1U << i) : ~0U;
        }
        if (!strokes_.empty() || shut != 0) {
            const Stroke stroke = strokes_.empty() ? Stroke{} : strokes_[0];
            found_.push_back({stroke.a, stroke.b, face_, other,
                              strokes_.empty() ? Contact::Kind::gate : Contact::Kind::cut, side,
                              static_cast<std::uint8_t>(shut)});
        }
    }

    void cover(std::uint32_t other, const Corners& corners) {
        Outline outline{{corners[0], corners[1], corners[2]}, 3};
        outline.clip([&](const Raised& p) { return relation_.lift - p.height; });
        outline.clip([&](const Raised& p) { return relation_.lift + p.height; });
        Outline within = outline;
        within.clip_to_face(0.0);
        constexpr double negligible = 1e-10;
        if (std::abs(within.area()) < negligible) {
            return;
        }
        outline.clip_to_face(0.25);
        if (within.area() < 0.0) {
            std::reverse(outline.corners.begin(), outline.corners.begin() + outline.size);
        }
        for (std::size_t i = 0; i < outline.size; ++i) {
            const Raised& a = outline.corners[i];
            const Raised& b = outline.corners[(i + 1) % outline.size];
            found_.push_back({{a.x, a.y}, {b.x, b.y}, face_, other, Contact::Kind::cover, 0, 7});
        }
    }

    const Surface& receiver_;
    const Surface& caster_;
    const Relation& relation_;
    std::vector<Contact>& found_;
    bool itself_;
    std::uint32_t face_ = 0;
    Gates gates_{};
    std::vector<Stroke> strokes_;
};

/// For each face of a closed part, the first face of that part.
std::vector<std::uint32_t> closed_parts(const Surface& surface) {
    std::vector<std::uint32_t> parts(surface.faces.size(), none);
    std::vector<std::uint32_t> stack;
    for (std::uint32_t first = 0; first < parts.size(); ++first) {
        if (!surface.faces[first].closed || parts[first] != none) {
            continue;
        }
        parts[first] = first;
        for (stack.push_back(first); !stack.empty();) {
            const std::uint32_t face = stack.back();
            stack.pop_back();
            for (const Mate& mate : surface.mates[face]) {
                if (parts[mate.face] == none) {
                    parts[mate.face] = first;
                    stack.push_back(mate.face);
                }
            }
        }
    }
    return parts;
}

} // namespace

std::vector<Contact> find_contacts(const Surface& receiver, std::span<const Chart> charts,
                                   const Surface& caster, const Relation& relation, Team& team) {
    std::vector<std::uint32_t> faces;
    receiver.tree.near_box(box_around(relation.to_receiver(caster.bounds), 16.0 * relation.lift),
                           [&](std::uint32_t face) {
                               if (receiver.faces[face].area > 0.0) {
                                   faces.push_back(face);
                               }
                           });
    std::sort(faces.begin(), faces.end());
    std::vector<std::vector<Contact>> batches(divide_up(faces.size(), contact_batch));
    team.run(batches.size(), [&](std::size_t batch, std::size_t) {
        ContactFinder finder(receiver, caster, relation, batches[batch]);
        const std::size_t end = std::min(faces.size(), (batch + 1) * contact_batch);
        for (std::size_t i = batch * contact_batch; i < end; ++i) {
            finder.search(faces[i], charts[faces[i]]);
        }
    });
    std::vector<Contact> contacts;
    for (const std::vector<Contact>& batch : batches) {
        contacts.insert(contacts.end(), batch.begin(), batch.end());
    }
    return contacts;
}

Receptor::Receptor(const Surface& surface, Team& team)
    : charts(surface.faces.size()), steepness(charts.size()), enclosed(surface.faces.size()) {
    // A closed part may pass through itself, or be flat. So each face looks for itself whether the
    // part winds around its back.
    const std::vector<std::uint32_t> parts = closed_parts(surface);
    const double lift = relative_lift * surface.reach;
    team.run(divide_up(charts.size(), contact_batch), [&](std::size_t batch, std::size_t) {
        const std::size_t end = std::min(charts.size(), (batch + 1) * contact_batch);
        for (auto face = static_cast<std::uint32_t>(batch * contact_batch); face < end; ++face) {
            charts[face] = Chart(surface, face);
            steepness[face] = length(charts[face].along_x) + length(charts[face].along_y);
            if (parts[face] == none || surface.faces[face].area == 0.0) {
                continue;
            }
            const Source behind{-surface.planes[face].normal, 0.0};
            int winding = 0;
            surface.cross(surface.point_at(face, probe) + lift * behind.xyz, behind, nullptr,
                          [&](std::uint32_t other) {
                              winding += parts[other] == parts[face]
                                             ? surface.planes[other].facing(behind)
                                             : 0;
                          });
            enclosed[face] = winding != 0 ? 1 : 0;
        }
    });
    contacts = find_contacts(surface, charts, surface, {{}, {}, lift}, team);
    for (const Contact& contact : contacts) {
        if (contact.kind == Contact::Kind::cut && contact.side < 0 &&
            parts[contact.other] == parts[contact.face]) {
            enclosed[contact.face] = 0;
        }
    }
}

} // namespace shadowvol::detail::areas
