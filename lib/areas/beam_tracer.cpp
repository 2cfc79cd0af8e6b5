#include "areas/beam_tracer.hpp"

#include "areas/lamp_integral.hpp"

namespace shadowvol::detail::areas {

std::optional<Exposure> BeamTracer::measure(const Receiver& receiver, const ShadedFace& target,
                                            const Beam& beam, std::size_t budget,
                                            PolygonStack& polygons) {
    for (const ContactLink* link = target.contacts; link != nullptr; link = link->next) {
        if (link->contact->kind == Contact::Kind::cover) {
            return std::nullopt;
        }
    }
    if (target.blockers.size() > budget) {
        return std::nullopt;
    }
    const LocalLight light = receiver.instance->light_at(beam.shift);
    const BarycentricMap& map = receiver.receiving->maps[target.face];
    const int side = beam.side;
    const Homogeneous shear = shear_of(map.locate(light, side), light.w);
    std::array<Point2, 3> whole;
    std::ranges::transform(face_corners, whole.begin(), beam.part);
    lit_.reset(whole);
    tests_ = 0;
    heap_.clear();
    projections_.clear();
    for (const std::uint32_t index : target.blockers) {
        const Blocker& blocker = receiver.blockers[index];
        const AffineMap& to_receiver = blocker.relation.to_receiver;
        const auto cast_of = [&](const FacePoint& p, double w) {
            return Cast(p.x - p.height * shear.x, p.y - p.height * shear.y, w - p.height * shear.w,
                        p.height);
        };
        const auto axis = [&](int i) {
            return cast_of(map.locate(LocalLight{to_receiver.linear.col(i), 0.0}, side), 0.0);
        };
        const auto place = static_cast<std::uint32_t>(projections_.size());
        projections_.push_back(
            {&blocker,
             {axis(0), axis(1), axis(2)},
             cast_of(map.locate(to_receiver.shift, side, target.offset(blocker, side)), 1.0)});
        if (const auto height =
                reach(projections_.back(), {Mat3::Identity(), blocker.instance->mesh->bounds})) {
            push({*height, Candidate::Kind::mesh, place, 0});
        }
    }
    while (!heap_.empty() && !lit_.pieces().empty()) {
        std::pop_heap(heap_.begin(), heap_.end());
        const Candidate nearest = heap_.back();
        heap_.pop_back();
        if (nearest.kind != Candidate::Kind::face) {
            open(nearest);
        } else if (!subtract(corners_of(nearest))) {
            return std::nullopt;
        }
        if (tests_ > budget) {
            return std::nullopt;
        }
    }

    Moments moments;
    std::optional<LampIntegral> lamp;
    if (light.w != 0.0) {
        lamp.emplace(receiver, target.face, beam.shift, polygons);
    }
    for (const SmallPolygon& piece : lit_.pieces()) {
        std::array<Point2, SmallPolygon::room> flat;
        std::transform(piece.corners.begin(), piece.corners.begin() + piece.size, flat.begin(),
                       [](const FacePoint& p) {
                           return Point2{p.x, p.y};
                       });
        if (const std::span corners = std::span(flat).first(piece.size); lamp) {
            lamp->add(polygons.start_with(corners));
        } else {
            add_to(moments, moments_of(corners), 1.0);
        }
    }
    return lamp ? lamp->sum() : under_sun(*receiver.instance, target.face, light, moments);
}

std::optional<double> BeamTracer::reach(const Projection& projection, const OrientedBox& box) {
    ++tests_;
    const Cast centre =
        projection.origin + projection.turned(times(box.axes.transpose(), box.box.center()));
    std::array<Cast, 3> arms;
    double thickness = 0.0;
    for (int i = 0; i < 3; ++i) {
        arms[i] = projection.turned(box.axes.row(i)) * (0.5 * box.box.sizes()[i]);
        thickness += std::abs(arms[i][3]);
    }
    const int tallest =
        std::ranges::max(std::array{0, 1, 2}, {}, [&](int i) { return std::abs(arms[i][3]); });
    const double per_height = thickness > 0.0 ? 1.0 / arms[tallest][3] : 0.0;
    const auto meets = [&](const SmallPolygon& piece) {
        for (std::size_t i = 0, before = piece.size - 1; i < piece.size; before = i++) {
            const FacePoint& a = piece.corners[before];
            const FacePoint& b = piece.corners[i];
            const auto inward = [&](const Cast& p) {
                return (b.x - a.x) * (p[1] - a.y * p[2]) - (b.y - a.y) * (p[0] - a.x * p[2]);
            };
            // Only what is above the face casts. So any positive multiple of the height may be
            // added, and the one that cancels the tallest arm does most.
            const double lean = std::max(-inward(arms[tallest]) * per_height, 0.0);
            const auto leaning = [&](const Cast& p) { return inward(p) + lean * p[3]; };
            const auto most = [&](const auto& value) {
                return value(centre) + std::abs(value(arms[0])) + std::abs(value(arms[1])) +
                       std::abs(value(arms[2]));
            };
            if (most(inward) < 0.0 || (centre[3] < thickness && most(leaning) < 0.0)) {
                return false;
            }
        }
        return true;
    };
    return centre[3] + thickness > 0.0 && std::ranges::any_of(lit_.pieces(), meets)
               ? std::optional(centre[3] - thickness)
               : std::nullopt;
}

std::array<BeamTracer::Cast, 3> BeamTracer::corners_of(const Candidate& face) const {
    const Projection& projection = projections_[face.blocker];
    const auto at = [&](std::size_t i) -> Cast {
        return projection.origin +
               projection.turned(projection.blocker->instance->mesh->corner(face.number, i));
    };
    return {at(0), at(1), at(2)};
}

void BeamTracer::push(const Candidate& candidate) {
    heap_.push_back(candidate);
    std::push_heap(heap_.begin(), heap_.end());
}

/// Pushes what is in a mesh or a child of its BVH.
void BeamTracer::open(const Candidate& candidate) {
    Projection& projection = projections_[candidate.blocker];
    const LitInstance& instance = *projection.blocker->instance;
    if (candidate.kind == Candidate::Kind::mesh) {
        projection.bounds = &OrientedBounds::of(*instance.placed->mesh);
    }
    const BvhNode* nodes = instance.mesh->tree->nodes;
    const OrientedBounds& bounds = *projection.bounds;
    std::int32_t child = 0;
    if (candidate.kind == Candidate::Kind::child) {
        if (!reach(projection, bounds[candidate.number])) { // Less is lit than when it was pushed.
            return;
        }
        child = nodes[candidate.number / lanes].child[candidate.number % lanes];
    }
    if (child >= 0) {
        for (std::uint32_t lane = 0; lane < lanes && nodes[child].child[lane] != 0; ++lane) {
            const std::uint32_t number = static_cast<std::uint32_t>(child) * lanes + lane;
            if (const auto height = reach(projection, bounds[number])) {
                push({*height, Candidate::Kind::child, candidate.blocker, number});
            }
        }
        return;
    }
    faces_.clear();
    instance.mesh->list_leaf(~child, faces_);
    for (const std::uint32_t face : faces_) {
        ++tests_;
        Candidate found{0.0, Candidate::Kind::face, candidate.blocker, face};
        const auto [a, b, c] = corners_of(found);
        const auto within = [](const Cast& p) { // Positive inside the face's sides, and above it.
            return Eigen::Array4d(p[0], p[1], p[2] - p[0] - p[1], p[3]);
        };
        if (projection.blocker->facing[face] != 0 &&
            within(a).max(within(b)).max(within(c)).minCoeff() > 0.0) {
            found.height = std::min({a[3], b[3], c[3]});
            push(found);
        }
    }
}

bool BeamTracer::subtract(const std::array<Cast, 3>& corners) {
    ++tests_;
    // Each edge's line is in proportion to the barycentric coordinate of the opposite corner. So
    // their sum, weighted by those corners' heights, is positive where the triangle is above.
    std::array<Vec3, 4> lines;
    for (std::size_t i = 0; i < 3; ++i) {
        const Vec3 from = corners[(i + 1) % 3].head<3>();
        lines[i] = from.cross(corners[(i + 2) % 3].head<3>() - from);
    }
    const double turn = dot(lines[0], corners[0].head<3>() - corners[1].head<3>());
    lines[3] = corners[0][3] * lines[0] + corners[1][3] * lines[1] + corners[2][3] * lines[2];
    const bool is_above = std::min({corners[0][3], corners[1][3], corners[2][3]}) > 0.0;
    constexpr std::size_t most_pieces = 24; // Every test is against each.
    std::array<Line2, 4> borders;
    std::ranges::transform(lines, borders.begin(), [&](const Vec3& line) {
        return Line2{turn * line.x(), turn * line.y(), turn * line.z()};
    });
    return lit_.subtract(std::span(borders).first(is_above ? 3 : 4), most_pieces);
}

} // namespace shadowvol::detail::areas
