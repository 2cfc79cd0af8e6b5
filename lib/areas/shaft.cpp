#include "areas/shaft.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Umbras are subtracted for this many of the nearest instances that are not much smaller than the
/// receiver, and for this many faces of each.
constexpr std::size_t most_hiders = 32;
constexpr double least_hider = 0.5;
constexpr std::size_t most_hiding_faces = 12;
/// An umbra is not subtracted if it would leave more pieces of a face, since each is a volume to
/// test.
constexpr std::size_t most_pieces_of_face = 5;
/// A box's face with a smaller share of its surface is left out.
constexpr double negligible_face = 1e-12;
/// So is one that the light is lower over than this angle.
constexpr double edge_on_angle = 1e-12;

} // namespace

/// Finds the faces by which a ray to the light may leave the box.
bool Shaft::find_faces() {
    const double blur = all_->lighting().blur;
    const Vec3& half = box_->half;
    const double surface = half.x() * half.y() + half.y() * half.z() + half.z() * half.x();
    face_count_ = 0;
    bool is_outside = light_.w == 0.0;
    for (int i = 0; i < 6; ++i) {
        const auto arm = [&](int k) -> Vec3 { return box_->axes.row(k % 3) * half[k % 3]; };
        const double sign = i < 3 ? 1.0 : -1.0;
        const Vec3 normal = sign * box_->axes.row(i % 3);
        const double height = dot(normal, light_.seen_from(sign * arm(i)));
        is_outside = is_outside || height > blur + box_->slack;
        if (height + blur > edge_on_angle * length(light_.xyz) &&
            half[(i + 1) % 3] * half[(i + 2) % 3] > negligible_face * surface) {
            BoxFace& face = faces_[face_count_++];
            face.corner = sign * arm(i) - arm(i + 1) - arm(i + 2);
            face.axes = {2.0 * arm(i + 1), 2.0 * arm(i + 2)};
            face.lit.reset(std::array<Point2, 4>{{{0.0, 0.0}, {1.0, 0.0}, {1.0, 1.0}, {0.0, 1.0}}});
        }
    }
    return is_outside;
}

/// Adds planes that every ray from a piece to the light is inside.
void Shaft::bound(const BoxFace& face, const SmallPolygon& piece) {
    const double blur = all_->lighting().blur;
    std::array<Vec3, SmallPolygon::room> corners;
    Vec3 middle = Vec3::Zero();
    for (std::size_t i = 0; i < piece.size; ++i) {
        const FacePoint& p = piece.corners[i];
        corners[i] = face.corner + p.x * face.axes[0] + p.y * face.axes[1];
        middle += corners[i] / static_cast<double>(piece.size);
    }
    const auto add = [&](const Vec3& normal) {
        constexpr double rounding = 1e-14;
        double least = dot(normal, light_.xyz) - blur;
        if (light_.w == 0.0) {
            if (!(least >= -rounding)) {
                return;
            }
            least = std::numeric_limits<double>::max();
        }
        for (const Vec3& corner : std::span(corners).first(piece.size)) {
            least = std::min(least, dot(normal, corner));
        }
        planes_.push_back({normal, least});
    };
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 normal = box_->axes.row(axis);
        add(dot(normal, light_.seen_from(middle)) > 0.0 ? normal : Vec3(-normal));
    }
    for (std::size_t i = 0; i < piece.size; ++i) {
        const Vec3 along = (corners[(i + 1) % piece.size] - corners[i]).normalized();
        const Vec3 inward = light_.seen_from(corners[i]).cross(along);
        // The plane leans out, until it touches the near side of the light.
        if (const double away = length(inward); away > blur) {
            const double sine = blur / away;
            const double cosine =
                std::copysign(std::sqrt(1.0 - sine * sine), dot(inward, middle - corners[i]));
            add((cosine * inward + sine * along.cross(inward)).normalized());
        }
    }
    volume_ends_.push_back(planes_.size());
}

void Shaft::find_volumes() {
    planes_.clear();
    for (int i = 0; i < 6; ++i) {
        planes_.push_back({(i < 3 ? 1.0 : -1.0) * box_->axes.row(i % 3), -box_->half[i % 3]});
    }
    volume_ends_.assign(1, planes_.size());
    for (const BoxFace& face : std::span(faces_).first(face_count_)) {
        for (const SmallPolygon& piece : face.lit.pieces()) {
            bound(face, piece);
        }
    }
}

bool Shaft::meets(const WorldBox& box) const {
    const Vec3 centre = box.centre - box_->centre;
    const auto misses = [&](const HalfSpace& side) {
        return dot(side.normal, centre) + box.reach(side.normal) + box_->slack < side.least;
    };
    const HalfSpace* first = planes_.data();
    return std::ranges::any_of(volume_ends_, [&](std::size_t end) {
        return std::none_of(std::exchange(first, planes_.data() + end), planes_.data() + end,
                            misses);
    });
}

/// Subtracts the umbras of a blocker's largest faces. Under a disc a crack would open between two,
/// so each is taken together with its neighbour across its longest edge.
void Shaft::subtract(const LitInstance& blocker, double tolerance) {
    const AreaMesh& mesh = *blocker.mesh;
    const Vec3 centre =
        blocker.placed->centre - all_->lighting().instances->origin() - box_->centre;
    std::array<Eigen::Array4d, 6> walls;
    std::size_t count = 0;
    // Adds the planes of a face's umbra, but for that through one edge.
    const auto add_walls = [&](std::uint32_t face, std::size_t open) {
        const auto at = [&](std::size_t c) -> Vec3 {
            return centre +
                   times(blocker.linear(), mesh.corner(face, c) - blocker.placed->mesh_centre);
        };
        const Vec3& light = light_.xyz;
        std::optional<Umbra> umbra =
            Umbra::of({at(0), at(1), at(2)}, {light.x(), light.y(), light.z(), light_.w},
                      all_->lighting().blur);
        if (umbra) {
            umbra->planes(3, 3) -= tolerance;
            for (int row = 0; row < 4; ++row) {
                if (static_cast<std::size_t>(row) != open) {
                    walls[count++] = umbra->planes.row(row);
                }
            }
        }
        return umbra.has_value();
    };
    const std::span largest(mesh.large->largest_first);
    for (const LargeTriangle& large : largest.first(std::min(largest.size(), most_hiding_faces))) {
        const std::uint32_t face = mesh.face_of[large.number];
        const std::size_t longest =
            std::ranges::max(std::array{0U, 1U, 2U}, {}, [&](std::size_t i) {
                return length(mesh.corner(face, (i + 1) % 3) - mesh.corner(face, i));
            });
        const Neighbour& next = mesh.neighbours[face][longest];
        const bool pairs =
            next.face != none && blocker.facing[face] + next.sign * blocker.facing[next.face] == 0;
        count = 0;
        if ((pairs && next.face < face) || (mesh.faces[face].closed && blocker.facing[face] != 1) ||
            !add_walls(face, pairs ? longest : none) ||
            (pairs && !add_walls(next.face, next.corner))) {
            continue;
        }
        for (BoxFace& side : std::span(faces_).first(face_count_)) {
            std::array<Line2, 6> borders;
            std::transform(walls.begin(), walls.begin() + count, borders.begin(),
                           [&](const Eigen::Array4d& wall) {
                               const Vec3 normal(wall.data());
                               return Line2{dot(normal, side.axes[0]), dot(normal, side.axes[1]),
                                            dot(normal, side.corner) + wall[3]};
                           });
            side.lit.subtract(std::span(borders).first(count), most_pieces_of_face);
        }
    }
}

void Shaft::walk(std::int32_t node) {
    const Instances& instances = *all_->lighting().instances;
    const InstanceBounds& bounds = all_->bounds();
    std::array<std::pair<double, std::int32_t>, lanes> children;
    std::size_t count = 0;
    for (const std::int32_t child : instances.tree().nodes[node].child) {
        if (child != 0) {
            children[count++] = {length(bounds[child].centre - box_->centre), child};
        }
    }
    std::ranges::sort(std::span(children).first(subtractions_left_ > 0 ? count : 0));
    for (const auto& [distance, child] : std::span(children).first(count)) {
        if (!meets(bounds[child])) {
            continue;
        }
        if (child > 0) {
            walk(child);
        } else if (const Instance& other = instances.all()[~child]; &other != receiver_) {
            found_.push_back(&other);
            if (subtractions_left_ > 0 &&
                bounds[child].half.sum() > least_hider * box_->half.sum() &&
                all_->get(other, LitInstances::Detail::box).casts) {
                --subtractions_left_;
                subtract(all_->get(other, LitInstances::Detail::facing),
                         bounds[child].slack + box_->slack);
                find_volumes();
            }
        }
    }
}

std::optional<std::span<const Instance* const>> Shaft::list_blockers(const LitInstances& all,
                                                                     const Instance& receiver) {
    const Lighting& lighting = all.lighting();
    const Instances& instances = *lighting.instances;
    all_ = &all;
    receiver_ = &receiver;
    box_ = &all.bounds()[~static_cast<std::int32_t>(&receiver - instances.all().data())];
    light_ = {lighting.space.toward(), 0.0};
    if (!lighting.space.directional()) {
        light_ = {lighting.light.position.head<3>() - instances.origin() - box_->centre +
                      lighting.nudge,
                  1.0};
    }
    if (!find_faces()) {
        return std::nullopt;
    }
    find_volumes();
    subtractions_left_ = most_hiders;
    found_.clear();
    walk(0);
    return found_;
}

} // namespace shadowvol::detail::areas
