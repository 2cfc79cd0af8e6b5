#include "areas/contacts.hpp"

#include "support/sizes.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t contact_batch = 256;

/// A convex polygon over a face's plane.
struct SpacePolygon {
    /// Keeps the part where `value` is positive.
    template <class Value>
    void clip(const Value& value) {
        const SpacePolygon old = *this;
        size = 0;
        for (std::size_t i = 0; i < old.size && size + 2 <= corners.size(); ++i) {
            const FacePoint& a = old.corners[i];
            const FacePoint& b = old.corners[(i + 1) % old.size];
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
        clip([&](const FacePoint& p) { return p.x + margin; });
        clip([&](const FacePoint& p) { return p.y + margin; });
        clip([&](const FacePoint& p) { return 1.0 + margin - p.x - p.y; });
    }

    /// As a share of the face's, and negative if it runs clockwise.
    [[nodiscard]] double area() const {
        double sum = 0.0;
        for (std::size_t i = 0; i < size; ++i) {
            const FacePoint& b = corners[(i + 1) % size];
            sum += corners[i].x * b.y - b.x * corners[i].y;
        }
        return sum;
    }

    std::array<FacePoint, 12> corners;
    std::size_t size;
};

/// Finds the contacts of one face at a time.
class ContactFinder {
public:
    ContactFinder(const AreaMesh& receiver, const AreaMesh& blocker, const Relation& relation,
                  std::vector<Contact>& found)
        : receiver_(receiver), blocker_(blocker), relation_(relation), found_(found),
          itself_(relation.rank == Relation::Rank::same) {}

    void search(std::uint32_t face, const BarycentricMap& map) {
        face_ = face;
        samples_ = edge_samples_of(receiver_.faces[face]);
        Eigen::AlignedBox3d box;
        for (std::size_t i = 0; i < 3; ++i) {
            box.extend(relation_.to_blocker(receiver_.corner(face, i)));
        }
        near_.clear();
        blocker_.list_in(
            widened(box, relation_.reach() * relation_.to_blocker.linear.cwiseAbs().sum()), near_);
        for (const std::uint32_t other : near_) {
            if (!itself_ || other != face) {
                meet(other, map);
            }
        }
    }

private:
    using Corners = std::array<FacePoint, 3>;

    void meet(std::uint32_t other, const BarycentricMap& map) {
        Corners corners;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3& point = blocker_.corner(other, i);
            corners[i] = map.locate(itself_ ? point : relation_.to_receiver(point), 1.0, 0.0);
        }
        const auto highest = [&](const auto& value) {
            return std::max({value(corners[0]), value(corners[1]), value(corners[2])});
        };
        const double inside =
            std::min({highest([](const FacePoint& p) { return p.x; }),
                      highest([](const FacePoint& p) { return p.y; }),
                      highest([](const FacePoint& p) { return 1.0 - p.x - p.y; })});
        const double near = std::min(highest([](const FacePoint& p) { return p.height; }),
                                     highest([](const FacePoint& p) { return -p.height; }));
        if (inside < -sample_clearance || near < -relation_.offset) {
            return;
        }
        cut(other, corners, 1);
        cut(other, corners, -1);
        const bool earlier = itself_ ? blocker_.faces[other].source < receiver_.faces[face_].source
                                     : relation_.rank == Relation::Rank::earlier;
        if (earlier && inside > 0.0) {
            cover(other, corners);
        }
    }

    void cut(std::uint32_t other, Corners corners, std::int8_t side) {
        for (FacePoint& corner : corners) {
            corner.height = side * corner.height - relation_.offset;
        }
        FacePoint down{};
        FacePoint up{};
        bool crosses = false;
        for (std::size_t i = 0; i < 3; ++i) {
            const FacePoint& a = corners[i];
            const FacePoint& b = corners[(i + 1) % 3];
            if (a.height > 0.0 && b.height <= 0.0) {
                down = plane_crossing(b, a);
                crosses = true;
            } else if (a.height <= 0.0 && b.height > 0.0) {
                up = plane_crossing(a, b);
            }
        }
        if (!crosses) {
            return;
        }
        segments_.clear();
        unsigned spoiled =
            add_segment({down.x, down.y, 1.0}, {up.x, up.y, 1.0}, 1, samples_, segments_);
        for (unsigned i = 0; i < 3 && itself_; ++i) {
            // A count is handed only to a neighbour that does not fold over the face.
            spoiled &= receiver_.neighbours[face_][i].face == other ? ~(1U << i) : ~0U;
        }
        if (!segments_.empty() || spoiled != 0) {
            const Segment segment = segments_.empty() ? Segment{} : segments_[0];
            found_.push_back({segment.a, segment.b, face_, other,
                              segments_.empty() ? Contact::Kind::sample : Contact::Kind::cut, side,
                              static_cast<std::uint8_t>(spoiled)});
        }
    }

    void cover(std::uint32_t other, const Corners& corners) {
        SpacePolygon outline{{corners[0], corners[1], corners[2]}, 3};
        outline.clip([&](const FacePoint& p) { return relation_.offset - p.height; });
        outline.clip([&](const FacePoint& p) { return relation_.offset + p.height; });
        SpacePolygon within = outline;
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
            const FacePoint& a = outline.corners[i];
            const FacePoint& b = outline.corners[(i + 1) % outline.size];
            found_.push_back({{a.x, a.y}, {b.x, b.y}, face_, other, Contact::Kind::cover, 0, 7});
        }
    }

    const AreaMesh& receiver_;
    const AreaMesh& blocker_;
    const Relation& relation_;
    std::vector<Contact>& found_;
    bool itself_;
    std::uint32_t face_ = 0;
    EdgeSamples samples_{};
    std::vector<Segment> segments_;
    std::vector<std::uint32_t> near_;
};

} // namespace

std::vector<Contact> find_contacts(const AreaMesh& receiver, std::span<const BarycentricMap> maps,
                                   const AreaMesh& blocker, const Relation& relation, Team* team) {
    std::vector<std::uint32_t> faces;
    receiver.list_in(widened(relation.to_receiver(blocker.bounds), relation.reach()), faces);
    std::erase_if(faces, [&](std::uint32_t face) { return receiver.faces[face].area == 0.0; });
    std::sort(faces.begin(), faces.end());
    std::vector<std::vector<Contact>> batches(divide_up(faces.size(), contact_batch));
    run_on(team, batches.size(), [&](std::size_t batch) {
        ContactFinder finder(receiver, blocker, relation, batches[batch]);
        const std::size_t end = std::min(faces.size(), (batch + 1) * contact_batch);
        for (std::size_t i = batch * contact_batch; i < end; ++i) {
            finder.search(faces[i], maps[faces[i]]);
        }
    });
    std::vector<Contact> contacts;
    for (const std::vector<Contact>& batch : batches) {
        contacts.insert(contacts.end(), batch.begin(), batch.end());
    }
    return contacts;
}

} // namespace shadowvol::detail::areas
