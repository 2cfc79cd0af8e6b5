// Packets of rays through a frame's instances. Floats cull, and doubles decide each triangle that
// is left, by the test of Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection"
// (1997). Every triangle is grown by that test's rounding error, so no ray slips between two. A
// result therefore does not depend on the rays that share its packet.

#include "rays/cast_kernels.hpp"

#include "rays/leaf_view.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {
namespace cast {

/// 64 roundings of a double, as a share of the magnitudes that go into a test.
constexpr double double_error = 0x1p-47;
/// Two roundings of a float, as a share of a coordinate: see plane_tolerance().
constexpr double corner_error = 0x1p-23;
/// This many rays are quicker alone than in a frustum.
constexpr std::size_t few_rays = 2;
/// Rays whose slopes differ by more than this are not taken together.
constexpr float most_spread = 0.8F;

/// One triangle of a leaf, in every lane.
struct Triangle {
    Triangle(const TriangleBlock& block, std::size_t lane) { // NOLINT(*-member-init)
        const auto read = [&](int c, int axis) {
            return widen(block.corner[c][axis][lane] - HalfFloats{});
        };
        for (int axis = 0; axis < 3; ++axis) {
            corner[axis] = read(0, axis);
            first[axis] = read(1, axis) - corner[axis];
            second[axis] = read(2, axis) - corner[axis];
        }
        cross(first, second, normal);
    }

    [[nodiscard]] Doubles span(int axis) const { return abs(first[axis]) + abs(second[axis]); }

    /// How far its plane may be from where it was meant, times the normal's length.
    [[nodiscard]] Doubles tolerance(const CastInstance& instance) const {
        const auto part = [&](int axis) {
            return abs(normal[axis]) *
                   (corner_error * (abs(corner[axis]) + span(axis)) + instance.error[axis]);
        };
        return part(0) + part(1) + part(2);
    }

    /// A unit of the world, likewise.
    [[nodiscard]] double world_unit(const CastSpace& space) const {
        Doubles square{};
        for (int k = 0; k < 3; ++k) {
            const double column[3] = {space.to_tree[0][k], space.to_tree[1][k],
                                      space.to_tree[2][k]};
            square += dot(column, normal) * dot(column, normal);
        }
        return __builtin_sqrt(square[0]);
    }

    static void cross(const Doubles (&a)[3], const Doubles (&b)[3], Doubles (&result)[3]) {
        result[0] = a[1] * b[2] - a[2] * b[1];
        result[1] = a[2] * b[0] - a[0] * b[2];
        result[2] = a[0] * b[1] - a[1] * b[0];
    }

    Doubles corner[3], first[3], second[3], normal[3];
};

/// Where a register of rays meet a triangle's plane. `distance`, `u` and `v` are times `rate`.
struct Crossing {
    Crossing(const Triangle& triangle, const TreeRays& in, std::size_t first) { // NOLINT(*-init)
        for (int axis = 0; axis < 3; ++axis) {
            corner[axis] = triangle.corner[axis] - load(in.origins[axis] + first);
            way[axis] = load(in.directions[axis] + first);
        }
        sign = dot(triangle.normal, way);
        rate = abs(sign);
        distance = times_sign(dot(triangle.normal, corner), sign);
    }

    /// Finds u and v. Returns a bit for each ray that goes through the triangle.
    std::uint32_t pierce(const Triangle& triangle, const TreeRays& in, std::size_t first) {
        Doubles across[3];
        Triangle::cross(corner, way, across);
        u = times_sign(dot(triangle.second, across), sign);
        v = -times_sign(dot(triangle.first, across), sign);
        const Doubles size = triangle.span(0) + triangle.span(1) + triangle.span(2);
        const Doubles error = load(in.scales + first) * (double_error * size);
        // A ray that runs along the plane misses it.
        return below(Doubles{}, min(min(min(u, v), rate - u - v) + error * load(in.reaches + first),
                                    rate - error * size));
    }

    Doubles corner[3], way[3], sign, rate, distance, u, v;
};

/// Casts one packet. `any` stops each ray at the first hit that is found.
template <bool any>
class Caster {
public:
    Caster(const CastScene& scene, const CastTerms& terms,
           RayPacket& packet) // NOLINT(*-member-init)
        : scene_(scene), terms_(terms), packet_(packet), live_(packet.rays) {
        packet.hit = packet.hit_nearby = 0;
        __builtin_memcpy(limits_, packet.lengths, sizeof limits_);
        for (std::size_t first = 0; first < most_rays && !any; first += double_width) {
            store(packet.hits.distances + first, all(__builtin_inf()));
            store(packet.hits.doubts + first, Doubles{});
        }
        if (scene.instance_count == 1) {
            visit(scene.tree, 0, live_, nullptr, 0);
        } else if (scene.instance_count > 1) {
            world_.enter<false>(packet, limits_, scene.space, nullptr, live_);
            walk(scene.tree, live_);
        }
    }

private:
    /// A visitor for traverse_near_first(), over the scene's tree or a mesh's.
    template <class Tree>
    struct Together {
        static constexpr std::size_t fetch_ahead = 1;
        struct Boxes {
            const BvhNode* node;
            std::uint32_t rays; ///< Those that met the node.
        };

        std::uint32_t test(const BvhNode& node, std::size_t lane, Boxes& boxes,
                           Floats& enter) const {
            boxes = {&node, rays};
            return frustum.boxes_in(node, lane, __builtin_inff(), enter);
        }

        [[nodiscard]] std::uint32_t rays_in(const Boxes& boxes, std::size_t i) const {
            return caster.in(tree).rays_in(*boxes.node, i, boxes.rays & caster.live_);
        }

        bool enters(const Boxes& boxes, std::size_t i) {
            rays = rays_in(boxes, i);
            if (count(rays) > few_rays) {
                return true;
            }
            if (rays != 0) {
                caster.walk_apart(tree, boxes.node->child[i], rays);
            }
            return false;
        }

        void visit(const Boxes& boxes, std::size_t i, std::size_t leaf) {
            if (const std::uint32_t some = rays_in(boxes, i); some != 0) {
                caster.visit(tree, leaf, some, boxes.node, i);
            }
        }

        Caster& caster;
        const Tree& tree;
        const Frustum& frustum;
        std::uint32_t rays;
    };

    [[nodiscard]] const TreeRays& in(const BvhView& /*tree*/) const { return world_; }
    [[nodiscard]] const TreeRays& in(const MeshBvh& /*tree*/) const { return mesh_; }

    /// Takes rays through a tree: together if they can go so, or else in halves, or else apart.
    template <class Tree>
    void walk(const Tree& tree, std::uint32_t rays) {
        const int first = __builtin_ctz(rays);
        const std::uint32_t later = ~0U << (first + 32 - __builtin_clz(rays)) / 2;
        if (!walk_together(tree, rays)) {
            const std::uint32_t apart = (walk_together(tree, rays & ~later) ? 0 : rays & ~later) |
                                        (walk_together(tree, rays & later) ? 0 : rays & later);
            walk_apart(tree, 0, apart);
        }
    }

    template <class Tree>
    bool walk_together(const Tree& tree, std::uint32_t rays) {
        if (count(rays) <= few_rays) {
            return false;
        }
        const Frustum frustum(in(tree), rays);
        if (frustum.spread <= most_spread) {
            Together<Tree> visitor{*this, tree, frustum, rays};
            traverse_near_first(tree, visitor);
        }
        return frustum.spread <= most_spread;
    }

    /// Takes each ray through what is below a node.
    template <class Tree>
    [[gnu::noinline]] void walk_apart(const Tree& tree, std::int32_t node, std::uint32_t rays) {
        const TreeRays& space = in(tree);
        if constexpr (any) {
            const auto meets = [&](std::uint32_t ray, const BvhNode& boxes) {
                std::uint32_t found = 0;
                for (std::size_t lane = 0; lane < lanes; lane += width) {
                    Floats enter{};
                    found |= space.boxes_on(ray, boxes, lane, enter) << lane;
                }
                return found;
            };
            traverse_in_turns(tree, node, rays, meets, [&](std::uint32_t ray, std::uint32_t leaf) {
                visit_one(tree, leaf, ray);
                return !is_live(ray);
            });
        }
        while (rays != 0 && !any) {
            const std::size_t ray = pop(rays);
            traverse_nearest(
                tree, node,
                [&](const BvhNode& boxes, std::size_t lane, Floats& enter) {
                    return space.boxes_on(ray, boxes, lane, enter);
                },
                [&](float enter) { return enter <= space.limits[ray]; },
                [&](std::size_t leaf) { visit_one(tree, leaf, ray); });
        }
    }

    [[nodiscard]] bool is_live(std::size_t ray) const { return !any || (live_ >> ray & 1U) != 0; }

    /// An instance.
    [[gnu::noinline]] void visit(const BvhView& /*tree*/, std::size_t leaf, std::uint32_t rays,
                                 const BvhNode* /*node*/, std::size_t /*box*/) {
        CastInstance& instance = scene_.instances[leaf];
        if ((instance.layers & terms_.layers) == 0) {
            return;
        }
        number_ = static_cast<std::uint32_t>(leaf);
        const MeshBvh* tree = __atomic_load_n(&instance.tree, __ATOMIC_ACQUIRE);
        if (tree == nullptr) {
            tree = scene_.tree_of(scene_.context, number_);
            __atomic_store_n(&instance.tree, tree, __ATOMIC_RELEASE);
        }
        mesh_.enter<true>(packet_, limits_, instance.space,
                          terms_.nearby > 0.0 ? &instance : nullptr, rays);
        walk(*tree, rays);
        for_each_register<double_width>(any || scene_.instance_count == 1 ? 0 : rays & packet_.hit,
                                        [&](std::size_t i) { world_.set_limits(limits_, i); });
    }

    /// A block of triangles. Several rays must come with its box.
    [[gnu::noinline]] void visit(const MeshBvh& tree, std::size_t leaf, std::uint32_t rays,
                                 const BvhNode* node, std::size_t box) {
        if (count(rays) == 1) {
            visit_one(tree, leaf, __builtin_ctz(rays));
            return;
        }
        const LeafView view(mesh_, rays, *node, box, tree.blocks[leaf]);
        // They are listed first, so that no branch waits on a test.
        std::uint32_t near[lanes];
        std::uint32_t met = 0;
        for (std::uint32_t left = view.triangles; left != 0;) {
            const std::uint32_t lane = pop(left);
            near[lane] = view.rays_on(lane, rays);
            met |= static_cast<std::uint32_t>(near[lane] != 0) << lane;
        }
        while (met != 0) {
            const std::uint32_t lane = pop(met);
            if ((near[lane] & live_) != 0) {
                test(tree, leaf, lane, near[lane] & live_);
            }
        }
    }

    void visit_one(const BvhView& tree, std::size_t leaf, std::size_t ray) {
        visit(tree, leaf, 1U << ray, nullptr, 0);
    }

    void visit_one(const MeshBvh& tree, std::size_t leaf, std::size_t ray) {
        for (std::uint32_t left = triangles_on(mesh_, ray, tree.blocks[leaf]);
             left != 0 && is_live(ray);) {
            test(tree, leaf, pop(left), 1U << ray);
        }
    }

    /// Decides one triangle.
    [[gnu::noinline, gnu::flatten]] void test(const MeshBvh& tree, std::size_t leaf,
                                              std::size_t lane, std::uint32_t rays) {
        const Triangle triangle(tree.blocks[leaf], lane);
        const CastInstance& instance = scene_.instances[number_];
        const Doubles tolerance = any ? Doubles{} : triangle.tolerance(instance);
        for_each_register<double_width>(rays, [&](std::size_t first) {
            Crossing at(triangle, mesh_, first);
            std::uint32_t met = rays >> first & below(Doubles{}, at.distance);
            if constexpr (!any) {
                const Doubles most = load(limits_ + first) * (1.0 + float_error) * at.rate;
                met &= ~below(most, at.distance - tolerance);
            }
            met &= met != 0 ? at.pierce(triangle, mesh_, first) : 0;
            if (met != 0) {
                take(triangle, any ? triangle.tolerance(instance) : tolerance,
                     static_cast<std::uint32_t>(leaf * lanes + lane), at, met, first);
            }
        });
    }

    /// Keeps the crossings that are in range.
    void take(const Triangle& triangle, Doubles tolerance, std::uint32_t place, const Crossing& at,
              std::uint32_t inside, std::size_t first) {
        const CastInstance& instance = scene_.instances[number_];
        // A ray that has been lifted has allowed for the rounding of its own start.
        Doubles margin = terms_.nearby > 0.0 ? tolerance : 2.0 * tolerance;
        if (terms_.reach > 0.0) {
            margin = max(margin, all(terms_.reach * triangle.world_unit(instance.space)));
        }
        const Doubles lengths = load(packet_.lengths + first);
        inside &= below(margin, at.distance);
        if constexpr (any) {
            inside &= below(at.distance + max(margin, 2.0 * tolerance), lengths * at.rate);
            const std::uint32_t nearby =
                terms_.nearby > 0.0 ? inside & nearby_among(triangle, at, first) : 0;
            packet_.hit_nearby |= nearby << first;
            packet_.hit |= (inside & ~nearby) << first;
            live_ &= ~packet_.hit;
        } else {
            const Doubles distances = at.distance / at.rate;
            const Doubles inverse = 1.0 / at.rate;
            const Doubles doubts = tolerance * inverse;
            inside &= ~below(distances, all(terms_.min_distance)) & ~below(lengths, distances);
            const CastHits& best = packet_.hits;
            const Doubles gaps = distances - load(best.distances + first);
            const Doubles both = doubts + load(best.doubts + first);
            inside &= ~below(both, gaps);
            for (std::uint32_t tied = inside & ~below(gaps, -both); tied != 0;) {
                const std::uint32_t i = pop(tied);
                const std::size_t ray = first + i;
                if (!scene_.is_before(
                        scene_.context, {distances[i], number_, place},
                        {best.distances[ray], best.faces[ray].instance, best.faces[ray].place})) {
                    inside &= ~(1U << i);
                }
            }
            const Ints mask = double_mask_of(inside);
            const auto keep = [&](auto* row, Doubles values) {
                const Ints old = load(reinterpret_cast<const std::int32_t*>(row + first));
                store(reinterpret_cast<std::int32_t*>(row + first),
                      mask ? __builtin_bit_cast(Ints, values) : old);
            };
            keep(packet_.hits.distances, distances);
            keep(packet_.hits.doubts, doubts);
            keep(packet_.hits.weights[0], at.u * inverse);
            keep(packet_.hits.weights[1], at.v * inverse);
            keep(packet_.hits.faces,
                 __builtin_bit_cast(Doubles, (lane_numbers() & 1) != 0
                                                 ? all(static_cast<std::int32_t>(place))
                                                 : all(static_cast<std::int32_t>(number_))));
            // A face that coincides with this one is in a box that is padded for its own doubt.
            keep(limits_, min(distances + 2.0 * doubts, lengths));
            packet_.hit |= inside << first;
            mesh_.set_limits(limits_, first);
        }
    }

    /// The rays from surfaces that start near a triangle's plane, or cross it near their own.
    [[nodiscard]] std::uint32_t nearby_among(const Triangle& triangle, const Crossing& at,
                                             std::size_t first) const {
        Doubles rise{};
        Doubles unit{};
        for (int axis = 0; axis < 3; ++axis) {
            rise += load(packet_.ups[axis] + first) * load(packet_.directions[axis] + first);
            unit += abs(triangle.normal[axis]) * scene_.instances[number_].stretch;
        }
        return below(Doubles{}, rise) & (below(at.distance, terms_.nearby * unit) |
                                         below(at.distance * rise, terms_.nearby * at.rate));
    }

    const CastScene& scene_;
    const CastTerms terms_;
    RayPacket& packet_;
    std::uint32_t live_;
    std::uint32_t number_ = 0;             ///< Of the instance that `mesh_` is in.
    alignas(64) double limits_[most_rays]; ///< Nothing further matters.
    TreeRays world_, mesh_;
};

template <bool any>
void cast_packet(const CastScene& scene, const CastTerms& terms, RayPacket& packet) {
    const Caster<any> caster(scene, terms, packet);
}

} // namespace cast
} // namespace

extern const CastKernels SHADOWVOL_KERNELS(cast_kernels){cast::cast_packet<false>,
                                                         cast::cast_packet<true>};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
