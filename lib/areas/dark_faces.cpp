#include "areas/dark_faces.hpp"

#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t most_umbras = 512;
/// Only a face this many times as large as the receiver's median is likely to hide many.
constexpr double least_umbra_area = 32.0;
/// How deep in an umbra a face must be, as a share of the coordinates: far more than the rounding
/// of its planes.
constexpr double umbra_margin = 1e-10;
/// The faces that are tested against each umbra together.
constexpr std::uint32_t dark_run = 64;
/// The runs whose common box is tested first.
constexpr std::uint32_t dark_runs = 8;

void add_umbras(const Receiver& receiver, const Blocker& blocker,
                std::vector<PlacedUmbra>& umbras) {
    const LitInstance& other = *blocker.instance;
    const LitInstance& own = *receiver.instance;
    const CullSpace& space = receiver.lighting->space;
    const AreaMesh& mesh = *other.mesh;
    // Areas are compared by their cubes, as volumes are by their squares.
    const double least = least_umbra_area * own.mesh->large->median_area;
    const double scale = own.volume / other.volume;
    for (const auto& [triangle, area] : mesh.large->largest_first) {
        if (area * area * area < least * least * least * scale * scale) {
            break;
        }
        const std::uint32_t face = mesh.face_of[triangle];
        if (mesh.faces[face].closed && other.facing[face] != 1) {
            continue;
        }
        CullBox box;
        std::array<Vec3, 3> corners;
        double size = own.mesh->reach;
        for (std::size_t i = 0; i < 3; ++i) {
            const Float4 point = other.to_cull_space(space, mesh.corner(face, i));
            box.extend({point, point});
            corners[i] = blocker.relation.to_receiver(mesh.corner(face, i));
            size += corners[i].cwiseAbs().sum();
        }
        box = receiver.shadow_box(other, space.hull(box, other.base[3]));
        if (!box.meets(own.box)) {
            continue;
        }
        const Vec3& light = own.light.xyz;
        if (auto umbra =
                Umbra::of(corners, {light.x(), light.y(), light.z(), own.light.w}, own.blur)) {
            umbra->planes.col(3) -= umbra_margin * size;
            // It hides no face that coincides with it.
            umbra->planes(3, 3) -= blocker.relation.tolerance;
            umbras.push_back({*umbra, box});
        }
    }
}

bool hides(const Umbra& umbra, const AreaMesh& mesh, std::uint32_t face) {
    const auto depths = [&](std::size_t i) { return umbra.depths(mesh.corner(face, i)); };
    return depths(0).min(depths(1)).min(depths(2)).minCoeff() > 0.0;
}

/// Those of a run of faces that are not known to be dark.
class OpenFaces {
public:
    /// Starts with those that are not enclosed, and gives them their boxes.
    void fill(Receiver& receiver, std::uint32_t first, std::uint32_t end) {
        const std::int8_t* facing = receiver.facing.data();
        std::size_t count = 0;
        for (std::uint32_t face = first; face < end; ++face) {
            faces_[count] = face;
            count += facing[face] != 0 ? 1 : 0;
        }
        const Float4* points = receiver.cull_points.data();
        const Facet* facets = receiver.mesh->faces.data();
        const LitInstance& own = *receiver.instance;
        const CullSpace& space = receiver.lighting->space;
        CullBox* boxes = receiver.face_boxes.data();
        CullBox all;
        for (std::size_t i = 0; i < count; ++i) {
            const auto [a, b, c] = facets[faces_[i]].corners;
            const CullBox box =
                own.around(space, {lesser(lesser(points[a], points[b]), points[c]),
                                   greater(greater(points[a], points[b]), points[c])});
            boxes[faces_[i]] = box;
            all.extend(box);
        }
        count_ = count;
        box_ = all;
    }

    void drop_hidden(Receiver& receiver, const PlacedUmbra& placed) {
        const CullBox shadow = placed.box;
        if (count_ == 0 || !shadow.meets(box_)) {
            return;
        }
        const CullBox* boxes = receiver.face_boxes.data();
        std::array<std::uint32_t, dark_run> within;
        std::size_t tried = 0;
        for (std::uint32_t i = 0; i < count_; ++i) {
            within[tried] = i;
            tried += shadow.holds(boxes[faces_[i]]) ? 1 : 0;
        }
        while (tried > 0) {
            if (const std::uint32_t i = within[--tried];
                hides(placed.umbra, *receiver.mesh, faces_[i])) {
                receiver.facing[faces_[i]] = 0;
                faces_[i] = faces_[--count_];
            }
        }
    }

    [[nodiscard]] const CullBox& box() const { return box_; }

private:
    std::array<std::uint32_t, dark_run> faces_;
    std::size_t count_ = 0;
    CullBox box_; ///< Round all that it started with.
};

void drop_in_batch(Receiver& receiver, std::span<const PlacedUmbra> umbras, std::uint32_t first,
                   std::uint32_t end) {
    drop_enclosed(receiver, first, end);
    std::array<OpenFaces, dark_runs> runs;
    while (first < end) {
        CullBox all;
        for (OpenFaces& run : runs) {
            const std::uint32_t stop = std::min(end, first + dark_run);
            run.fill(receiver, std::exchange(first, stop), stop);
            all.extend(run.box());
        }
        for (const PlacedUmbra& placed : umbras) {
            if (placed.box.meets(all)) {
                for (OpenFaces& run : runs) {
                    run.drop_hidden(receiver, placed);
                }
            }
        }
    }
}

} // namespace

void drop_enclosed(Receiver& receiver, std::size_t first, std::size_t end) {
    const std::uint8_t* enclosed = receiver.receiving->enclosed.data();
    const std::int8_t* given = receiver.instance->facing.data();
    std::int8_t* facing = receiver.facing.data();
    const bool seen_within = receiver.seen_within;
    for (std::size_t face = first; face < end; ++face) {
        const bool shut_in = ((given[face] == -1) & (enclosed[face] != 0) & !seen_within) != 0;
        facing[face] = shut_in ? std::int8_t{0} : given[face];
    }
}

void find_umbras(const Receiver& receiver, std::vector<PlacedUmbra>& umbras) {
    umbras.clear();
    for (const Blocker& blocker :
         std::span(receiver.blockers)
             .subspan(receiver.instance->casts && receiver.shades_itself ? 0 : 1)) {
        add_umbras(receiver, blocker, umbras);
    }
    std::ranges::sort(umbras, std::greater(),
                      [](const PlacedUmbra& placed) { return placed.umbra.size; });
    umbras.resize(std::min(umbras.size(), most_umbras));
}

void drop_dark_faces(Receiver& receiver, std::span<const PlacedUmbra> umbras, Team* team) {
    const AreaMesh& mesh = *receiver.mesh;
    const auto in_batches = [&](std::size_t count, const auto& work) {
        run_on(team, divide_up(count, least_shared_faces), [&](std::size_t job) {
            work(static_cast<std::uint32_t>(job * least_shared_faces),
                 static_cast<std::uint32_t>(std::min(count, (job + 1) * least_shared_faces)));
        });
    };
    receiver.cull_points.resize(std::max(receiver.cull_points.size(), mesh.points.size()));
    in_batches(mesh.points.size(), [&](std::uint32_t first, std::uint32_t end) {
        for (std::uint32_t i = first; i < end; ++i) {
            receiver.cull_points[i] =
                receiver.instance->to_cull_space(receiver.lighting->space, mesh.points[i]);
        }
    });
    receiver.face_boxes.resize(std::max(receiver.face_boxes.size(), mesh.faces.size()));
    in_batches(mesh.faces.size(), [&](std::uint32_t first, std::uint32_t end) {
        drop_in_batch(receiver, umbras, first, end);
    });
}

} // namespace shadowvol::detail::areas
