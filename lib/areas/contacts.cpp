#include "areas/contacts.hpp"

#include "areas/oriented_bounds.hpp"
#include "areas/polygons.hpp"
#include "bvh/coincidence.hpp"
#include "support/sizes.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t contact_batch = 256;
/// If more faces' upright boxes than this meet one face's, they are sought by oriented ones.
constexpr std::size_t most_in_box = 128;
/// Faces coincide only if the cosine between their normals is at least this,
constexpr double parallel = 0.999;
/// and they overlap by at least this share of the smaller.
constexpr double least_overlap = 1e-7;
/// A cover is cut off this far outside its face. Any margin keeps the new edges off that.
constexpr double cover_margin = 0.25;

using FaceCorners = std::array<FacePoint, 3>;

/// Finds the contacts of one face at a time.
class ContactFinder {
public:
    ContactFinder(const ContactMesh& receiver, const ContactMesh& blocker, const Relation& relation,
                  const Mat3& pose_error, std::vector<Contact>& found)
        : receiver_(receiver), blocker_(blocker), relation_(relation), pose_error_(pose_error),
          found_(found), itself_(receiver.instance == nullptr) {}

    void search(std::uint32_t face, const BarycentricMap& map) {
        list_near(face, map);
        // For the side behind, and the side in front.
        std::array<Contact, 2> rises{{{{}, {}, face, 0, Contact::Kind::rise, -1, all_samples},
                                      {{}, {}, face, 0, Contact::Kind::rise, 1, all_samples}}};
        for (const auto& [other, corners] : near_) {
            check_cancelled_at(++steps_);
            coincide(face, other, corners, rises);
        }
        for (const Contact& rise : rises) {
            if (rise.a.x > 0.0) {
                found_.push_back(rise);
            }
            for (const auto& [other, corners] : near_) {
                cut(face, other, corners, rise.side, relation_.offset + rise.a.x);
            }
        }
    }

private:
    /// Lists the blocker's faces that reach a face's plane, over or beside the face.
    void list_near(std::uint32_t face, const BarycentricMap& map) {
        std::array<Vec3, 3> own;
        Eigen::AlignedBox3d box;
        for (std::size_t i = 0; i < 3; ++i) {
            box.extend(own[i] = relation_.to_blocker(receiver_.mesh->corner(face, i)));
        }
        const double margin = relation_.reach() * most_stretch(relation_.to_blocker.linear);
        candidates_.clear();
        crowded_ =
            crowded_ || !blocker_.mesh->list_in(widened(box, margin), candidates_, most_in_box);
        if (crowded_) {
            candidates_.clear();
            OrientedBounds::of(*blocker_.source).list_near(own, margin, candidates_);
            check_cancelled();
        }
        near_.clear();
        for (const std::uint32_t other : candidates_) {
            FaceCorners corners;
            for (std::size_t i = 0; i < 3; ++i) {
                const Vec3& point = blocker_.mesh->corner(other, i);
                corners[i] = map.locate(itself_ ? point : relation_.to_receiver(point), 1.0, 0.0);
            }
            const auto highest = [&](const auto& value) {
                return std::max({value(corners[0]), value(corners[1]), value(corners[2])});
            };
            const double inside =
                std::min({highest([](const FacePoint& p) { return p.x; }),
                          highest([](const FacePoint& p) { return p.y; }),
                          highest([](const FacePoint& p) { return 1.0 - p.x - p.y; })});
            const double through = std::min(highest([](const FacePoint& p) { return p.height; }),
                                            highest([](const FacePoint& p) { return -p.height; }));
            if (inside >= -sample_clearance && through >= -relation_.reach() &&
                (!itself_ || other != face)) {
                near_.emplace_back(other, corners);
            }
        }
    }

    /// How far apart two parallel faces may be, and still coincide.
    [[nodiscard]] double tolerance(std::uint32_t face, std::uint32_t other) const {
        const auto error = [](const ContactMesh& of, std::uint32_t which) {
            const auto size = [&](std::size_t i) { return of.mesh->corner(which, i).cwiseAbs(); };
            return point_error(*of.source, size(0).cwiseMax(size(1)).cwiseMax(size(2)));
        };
        const Vec3& normal = receiver_.mesh->planes[face].normal;
        return relation_.offset + dot(normal.cwiseAbs(), error(receiver_, face)) +
               dot(times(relation_.to_receiver.linear.transpose(), normal).cwiseAbs(),
                   error(blocker_, other)) +
               times(pose_error_.transpose(), normal).cwiseAbs().sum();
    }

    /// If two faces coincide, raises `rises` to the other, and adds its cover if it is on top.
    void coincide(std::uint32_t face, std::uint32_t other, const FaceCorners& corners,
                  std::array<Contact, 2>& rises) {
        const AreaMesh& mesh = *blocker_.mesh;
        const Vec3 normal =
            itself_ ? mesh.planes[other].normal
                    : times(relation_.to_blocker.linear.transpose(), mesh.planes[other].normal);
        if (!(std::abs(dot(normal, receiver_.mesh->planes[face].normal)) >
              parallel * length(normal))) {
            return;
        }
        SmallPolygon outline{{corners[0], corners[1], corners[2]}, 3};
        SmallPolygon overlap = outline;
        overlap.clip_to_face(0.0);
        if (std::abs(overlap.area()) <= least_overlap * std::min(std::abs(outline.area()), 1.0)) {
            return;
        }
        const auto [low, high] = std::ranges::minmax(std::span(overlap.corners).first(overlap.size),
                                                     {}, &FacePoint::height);
        if (std::max(-low.height, high.height) > tolerance(face, other)) {
            return;
        }
        for (Contact& rise : rises) {
            const double height = rise.side > 0 ? high.height : -low.height;
            if (height > std::max(rise.a.x, 0.5 * relation_.offset)) {
                rise.a.x = height;
                rise.other = other;
            }
        }

        const auto precedence = [](const ContactMesh& of, std::uint32_t which) {
            const std::uint32_t triangle = of.mesh->faces[which].triangle;
            return of.instance != nullptr ? Precedence(*of.instance, triangle)
                                          : Precedence(*of.source, triangle);
        };
        if (!precedence(blocker_, other).is_above(precedence(receiver_, face))) {
            return;
        }
        outline.clip_to_face(cover_margin);
        if (overlap.area() < 0.0) {
            std::reverse(outline.corners.begin(), outline.corners.begin() + outline.size);
        }
        for (std::size_t i = 0; i < outline.size; ++i) {
            const FacePoint& a = outline.corners[i];
            const FacePoint& b = outline.corners[(i + 1) % outline.size];
            found_.push_back(
                {{a.x, a.y}, {b.x, b.y}, face, other, Contact::Kind::cover, 0, all_samples});
        }
    }

    /// Adds the line where another face passes through the plane that is `offset` off one side.
    void cut(std::uint32_t face, std::uint32_t other, FaceCorners corners, std::int8_t side,
             double offset) {
        for (FacePoint& corner : corners) {
            corner.height = side * corner.height - offset;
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
        unsigned spoiled = add_segment({down.x, down.y, 1.0}, {up.x, up.y, 1.0}, 1,
                                       edge_samples_of(receiver_.mesh->faces[face]), segments_);
        for (unsigned i = 0; i < 3 && itself_; ++i) {
            // A count is handed only to a neighbour that does not fold over the face.
            spoiled &= receiver_.mesh->neighbours[face][i].face == other ? ~(1U << i) : ~0U;
        }
        if (!segments_.empty() || spoiled != 0) {
            const Segment segment = segments_.empty() ? Segment{} : segments_[0];
            found_.push_back({segment.a, segment.b, face, other,
                              segments_.empty() ? Contact::Kind::sample : Contact::Kind::cut, side,
                              static_cast<std::uint8_t>(spoiled)});
        }
    }

    const ContactMesh& receiver_;
    const ContactMesh& blocker_;
    const Relation& relation_;
    const Mat3& pose_error_;
    std::vector<Contact>& found_;
    bool itself_;
    std::size_t steps_ = 0;
    bool crowded_ = false; ///< Once one face is, its neighbours likely are too.
    std::vector<std::uint32_t> candidates_;
    std::vector<std::pair<std::uint32_t, FaceCorners>> near_;
    std::vector<Segment> segments_;
};

} // namespace

std::vector<Contact> find_contacts(const ContactMesh& receiver,
                                   std::span<const BarycentricMap> maps, const ContactMesh& blocker,
                                   const Relation& relation, const Mat3& pose_error, Team* team) {
    std::vector<std::uint32_t> faces;
    receiver.mesh->list_in(widened(relation.to_receiver(blocker.mesh->bounds), relation.reach()),
                           faces, none);
    std::erase_if(faces,
                  [&](std::uint32_t face) { return receiver.mesh->faces[face].area == 0.0; });
    std::ranges::sort(faces);
    std::vector<std::vector<Contact>> batches(divide_up(faces.size(), contact_batch));
    run_on(team, batches.size(), [&](std::size_t batch) {
        ContactFinder finder(receiver, blocker, relation, pose_error, batches[batch]);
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
