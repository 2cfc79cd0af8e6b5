// The part of Shader that takes the points which have an edge close by. See close_up.hpp.

#include "penumbra/shader.hpp"
#include "support/prefetch.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// Calls visit(run, edge) for each candidate that may shade any of some points.
template <class Visit>
void for_each_over(const CandidateList& list, std::uint64_t points, const Visit& visit) {
    const auto low = static_cast<std::int32_t>(points);
    const auto high = static_cast<std::int32_t>(points >> 32U);
    for (const Candidates& edges : std::span(list.blocks, divide_up(list.count, lanes))) {
        std::uint32_t found = 0;
        for (std::uint32_t lane = 0; lane < lanes; ++lane) {
            const std::int32_t shaded =
                (edges.points[0][lane] & low) | (edges.points[1][lane] & high);
            found |= static_cast<std::uint32_t>(shaded != 0) << lane;
        }
        for_each_bit(found, [&](std::size_t lane) { visit(edges.run[lane], edges.edge[lane]); });
    }
}

/// Starts fetching the corners that add_close_edge() will read for some points. Each is two cache
/// misses away, so all the triangles are asked for before any of their points.
void fetch_close_edges(const Gathered& found, std::uint64_t points) {
    struct Triangle {
        const Vector3f* points;
        const std::uint32_t* corners;
    };
    std::array<Triangle, 128> wanted; // NOLINT(*-member-init)
    std::size_t count = 0;
    for_each_over(found.list, points, [&](std::uint32_t run, std::uint32_t edge) {
        const Met& met = found.met[run];
        for (const std::size_t number : triangles_at(*met.outline, edge)) {
            Triangle& triangle = wanted[count++ % wanted.size()];
            triangle = {met.caster->mesh->points.data(), met.caster->triangles + 3 * number};
            prefetch(triangle.corners);
        }
    });
    for (const Triangle& triangle : std::span(wanted).first(std::min(count, wanted.size()))) {
        for (std::size_t c = 0; c < 3; ++c) {
            prefetch(triangle.points + triangle.corners[c]);
        }
    }
}

} // namespace

void Shader::measure_closely(std::uint64_t points) {
    fetch_close_edges(found_, points);
    stand(points & ~stood_);
    for_each_bit(points, [&](std::size_t i) {
        Spot& spot = spots_[i];
        const bool settles = !spot.surface.is_pixel() || spot.is_on_top();
        if (settles) {
            settle(spot);
        }
        if (spot.has_set()) {
            return; // Standing has found its surface.
        }
        if (!settles) {
            measure_lifted(spot, true);
            return;
        }
        SeenEdges seen = no_edges();
        add_close_edges(spot, seen);
        // An edge that was that far off may have crossed the centre and left the disc.
        spot.surface.centre = spot.shift < 0.25 ? spot.surface.centre : Centre::unknown;
        finish(spot, seen);
    });
}

void Shader::stand(std::uint64_t points) {
    if (points == 0) {
        return;
    }
    // Only pixels come several at a time.
    const Surface& first = spots_[std::countr_zero(points)].surface;
    const bool given = first.is_normal && !first.is_pixel();
    for_each_bit(points, [&](std::size_t i) {
        Spot& spot = spots_[i];
        spot.top = nullptr;
        spot.line = spot.surface.is_pixel() ? spot.surface.to_eye.cast<double>()
                    : given                 ? spot.surface.up.cast<double>()
                                            : spot.sight.axis;
    });
    const auto lifts = [](const Met& met) { return met.lift > 0.0; };
    Ground* ground = room_for(grounds_, std::ranges::count_if(found_.met, lifts));
    for (const Met& met : found_.met) {
        if (lifts(met)) {
            land(*met.caster, (given ? 1.0 : oblique_lift) * met.lift, points, *ground++);
        }
    }
    stood_ |= points;
    for_each_bit(given ? 0 : points, [&](std::size_t i) {
        Spot& spot = spots_[i];
        // Further off than that, a pixel may be on an occluder that was not searched so far.
        if (spot.top != nullptr && (!spot.surface.is_normal || spot.is_on_top())) {
            spot.surface.up = spot.top->normal.cast<float>();
            spot.surface.is_normal = true;
        }
    });
}

void Shader::land(const Caster& caster, double reach, std::uint64_t points, Ground& ground) {
    static_assert(batch_size <= Plumbs::most);
    Plumbs lines; // NOLINT(*-member-init)
    lines.count = 0;
    for_each_bit(points, [&](std::size_t i) {
        Eigen::Vector3d::Map(lines.points[lines.count]) = caster.in_mesh(spots_[i].point);
        Eigen::Vector3d::Map(lines.up[lines.count++]) = caster.to_mesh * spots_[i].line;
    });
    lines.high = reach;
    lines.low = -(reach + deepest_surface * slack_);
    std::array<Landing, batch_size> landings; // NOLINT(*-member-init)
    ray_kernels_->plumb(*caster.tree, lines, landings.data());

    ground.landed &= stood_; // The rest are from another batch.
    std::size_t next = 0;
    for_each_bit(points, [&](std::size_t i) {
        const std::size_t line = next++;
        if (landings[line].place == Landing::none) {
            return;
        }
        ground.landed |= std::uint64_t{1} << i;
        const Footing& footing = ground.footings[i] =
            footing_at(caster, landings[line], Eigen::Vector3d(lines.points[line]),
                       Eigen::Vector3d(lines.up[line]));
        const Footing*& top = spots_[i].top;
        top = top == nullptr || footing.height > top->height ? &footing : top;
    });
}

void Shader::settle(Spot& spot) {
    // A pixel goes to its surface. A point stays, unless it is under one.
    const double least = spot.surface.is_pixel() ? spot.top->height : 0.0;
    // A lamp lies another way from there.
    if (const Sight sight = casters_->sight_from(spot.point + spot.line * least);
        sight.sine > 0.0) {
        spot.sight = sight;
        spot.moved = spot.line * least;
    }
    const Ground* ground = grounds_.data();
    for (Met& met : found_.met) {
        met.step = spot.line * least;
        if (met.lift == 0.0) {
            continue;
        }
        if ((ground->landed >> spot.number & 1U) != 0) {
            const Footing& on = ground->footings[spot.number];
            met.step = spot.line * std::max(on.height, least) + on.normal * on.clearance;
        }
        ++ground;
    }
    spot.surface.slack = static_cast<float>(0x1p-50 * spot.point.lpNorm<1>());
}

void Shader::add_close_edges(const Spot& spot, SeenEdges& seen) const {
    const Pyramid pyramid(spot.sight);
    const Met* met = nullptr;
    Eigen::Vector3d eye = Eigen::Vector3d::Zero();
    for_each_over(found_.list, std::uint64_t{1} << spot.number,
                  [&](std::uint32_t run, std::uint32_t edge) {
                      if (&found_.met[run] != met) {
                          met = &found_.met[run];
                          eye = met->eye_at(spot.point);
                      }
                      add_close_edge(*met->caster, *met->outline, edge, eye, pyramid, seen);
                  });
}

} // namespace shadowvol::detail::penumbra
