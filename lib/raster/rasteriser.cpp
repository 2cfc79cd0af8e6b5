#include "raster/rasteriser.hpp"

#include "bvh/instances.hpp"
#include "bvh/mesh_bvh.hpp"
#include "raster/fronts.hpp"
#include "support/depth_convention.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

#include <optional>

namespace shadowvol::detail::sensing {

/// All the memory that drawing takes.
struct RasterLists {
    /// An instance that may be seen, and the columns and rows of the bins that it may cover.
    struct Seen {
        RasterItem item;
        Eigen::AlignedBox2i bins;
        double tolerance;               ///< See tolerance_bound(). It is in the units of eye space.
        std::optional<double> distance; ///< Set if it is translucent: from the eye to its middle.
    };

    /// Where one bin's list ends, and the greatest tolerance in it.
    struct Bin {
        std::size_t end;
        double tolerance;
    };

    std::vector<const Instance*> in_frustum;
    std::vector<Seen> seen; ///< For each of those.
    std::vector<Bin> bins;
    std::vector<const RasterItem*> listed;
    std::vector<RasterScratch> workers;
};

namespace {

/// A bin is a block, unless an image has no more blocks than this: threads would then stand idle.
/// It changes how depths are rounded, so it must not depend on the number of threads.
constexpr std::size_t few_blocks = 8;
/// Ties are looked for between faces whose slope to the eye's ray is up to this. A steeper one
/// magnifies their distance more.
constexpr double steepest_tie = 256.0;
/// The rounding of a drawn q, as a share of it: sixteen of a float's.
constexpr double drawn_depth_error = 0x1p-20;
/// Edges are scaled as if their mesh were this large, so that the square of a normal stays within a
/// float's range for both its largest and its smallest triangle.
constexpr double scaled_mesh_size = 1e4;
/// Culling leaves this share of an instance's distance to spare: ten times what ScreenPlacement
/// pads it by.
constexpr double culling_margin = 1e-4;

/// Lists the view's instances whose balls are not wholly beside it.
void cull_to_frustum(const Frame& frame, const View& view, std::vector<const Instance*>& found) {
    const Eigen::Matrix3d to_eye = view.pose.linear().inverse();
    std::array<Eigen::Vector3d, 4> normals;
    std::array<double, 4> offsets{};
    for (int k = 0; k < 4; ++k) {
        const auto side = [&](int i) {
            return view.projection(3, i) + (k % 2 == 0 ? 1.0 : -1.0) * view.projection(k / 2, i);
        };
        const Eigen::Vector3d normal =
            to_eye.transpose() * Eigen::Vector3d(side(0), side(1), side(2));
        normals[k] = normal / normal.norm();
        offsets[k] = side(3) / normal.norm();
    }
    const std::span instances = Instances::of(frame).all();
    found.clear();
    found.reserve(instances.size());
    for (const Instance& instance : instances) {
        const Eigen::Vector3d centre = instance.centre - view.pose.translation();
        const double reach = instance.radius + instance.rounding +
                             culling_margin * (centre.lpNorm<1>() + instance.radius);
        bool beside = false;
        for (int k = 0; k < 4; ++k) {
            beside |= normals[k].dot(centre) + offsets[k] < -reach;
        }
        if (!beside && instance.occluder->in_depth_buffer &&
            (instance.occluder->layers & view.layers) != 0) {
            found.push_back(&instance);
        }
    }
}

/// Leaves `seen.bins` empty if the instance covers no pixel.
void place(const Camera& camera, const Instance& instance, double bin_size, double eye_units,
           RasterLists::Seen& seen) {
    seen.bins.setEmpty();
    seen.distance.reset();
    const FrameMesh& mesh = *instance.mesh;
    const ScreenPlacement placement(camera, mesh, instance.occluder->pose);
    const Eigen::Vector2d last_centre = camera.half_size.array() - 0.5;
    const Eigen::AlignedBox2d covered =
        placement.screen_rectangle().intersection({-last_centre, last_centre});
    if (covered.isEmpty() || !placement.anchor_from_screen.allFinite()) {
        return;
    }
    seen.bins = {((covered.min() + camera.half_size) / bin_size).cast<int>(),
                 ((covered.max() + camera.half_size) / bin_size).cast<int>()};
    seen.tolerance = eye_units * tolerance_bound(instance);

    RasterItem& item = seen.item;
    copy_rows(placement.screen_from_anchor, item.screen_from_anchor[0]);
    copy_rows(placement.anchor, item.anchor);
    const Eigen::Vector4d eye = placement.anchor_from_screen.col(2);
    copy_rows(eye / eye.cwiseAbs().maxCoeff(), item.eye);
    const Eigen::Matrix3d normals = instance.to_mesh.transpose();
    copy_rows(normals / normals.cwiseAbs().maxCoeff(), item.normal_matrix[0]);
    item.edge_scale = static_cast<float>(std::min<double>(
        scaled_mesh_size / mesh.bounds.sizes().maxCoeff(), std::numeric_limits<float>::max()));
    item.occluder = instance.occluder->id.slot;
    item.tree = &bvh_of(mesh);
    item.instance = &instance;
    const bool front_only = instance.occluder->front_only;
    item.fronts = front_only ? Fronts::of(mesh).by_leaf() : nullptr;
    item.mirrored = front_only && placement.screen_from_anchor.determinant() < 0.0;

    if (camera.blends(*instance.occluder)) {
        const Eigen::Vector4d middle =
            placement.eye_from_points * mesh.bounds.center().cast<double>().homogeneous();
        seen.distance = camera.perspective ? (middle - camera.eye).norm() : -middle.dot(camera.eye);
        if (placement.surrounds_eye(camera)) {
            seen.distance = std::numeric_limits<double>::infinity(); // Its far walls are seen.
        }
    }
}

/// A counting sort, which keeps the frame's order within each bin.
void list_by_bin(std::size_t columns, std::size_t rows, RasterLists& lists) {
    const auto for_each_cover = [&](const auto& visit) {
        for (const RasterLists::Seen& seen : std::span(lists.seen).first(lists.in_frustum.size())) {
            if (seen.distance) {
                continue;
            }
            for (int y = seen.bins.min().y(); y <= seen.bins.max().y(); ++y) {
                for (int x = seen.bins.min().x(); x <= seen.bins.max().x(); ++x) {
                    SHADOWVOL_ASSERT(y * columns + x < lists.bins.size());
                    visit(lists.bins[y * columns + x], seen);
                }
            }
        }
    };
    lists.bins.assign(columns * rows, {});
    for_each_cover([](RasterLists::Bin& bin, const RasterLists::Seen& seen) {
        ++bin.end;
        bin.tolerance = std::max(bin.tolerance, seen.tolerance);
    });
    std::size_t total = 0;
    for (RasterLists::Bin& bin : lists.bins) {
        total += std::exchange(bin.end, total);
    }
    const RasterItem** listed = room_for(lists.listed, total);
    for_each_cover([&](RasterLists::Bin& bin, const RasterLists::Seen& seen) {
        listed[bin.end++] = &seen.item;
    });
}

/// For faces that are each within `tolerance` of one plane, in the units of eye space.
TieMargin tie_margin(const Camera& camera, double tolerance) {
    const double apart = steepest_tie * 2.0 * tolerance;
    // Rounding moves a corner across the screen by a small part of `edge_pixels`.
    const double sideways = 0.25 * steepest_tie * camera.edge_pixels;
    if (camera.perspective) {
        return {static_cast<float>(apart),
                static_cast<float>(drawn_depth_error + sideways * camera.pixel_angle), 0.0F};
    }
    const double pixel = camera.eye_from_screen.leftCols<2>().colwise().norm().maxCoeff();
    return {0.0F, drawn_depth_error, static_cast<float>(apart + sideways * pixel)};
}

void resize_images(SurfaceImages& images, std::size_t pixels) {
    resize_large(images.depth, pixels);
    resize_large(images.normals, pixels, Vector3f(0, 0, 0));
    resize_large(images.occluders, pixels);
    resize_large(images.triangles, pixels);
}

RasterView aimed_at(SurfaceImages& images, RasterView view) {
    view.depth = images.depth.data();
    view.normals = images.normals.data()->data();
    view.occluders = images.occluders.data();
    view.triangles = images.triangles.data();
    return view;
}

/// The part of a bin that is in the image. It starts at these pixels of its block.
Span area_of(const Window& window, std::size_t left, std::size_t bottom, std::size_t size) {
    return {static_cast<std::int32_t>(left),
            static_cast<std::int32_t>(std::min(left + size, window.columns)) - 1,
            static_cast<std::int32_t>(bottom),
            static_cast<std::int32_t>(std::min(bottom + size, window.rows)) - 1};
}

/// A view with no images.
RasterView view_of(const Camera& camera, float bias) {
    RasterView view{};
    copy_rows(camera.nearness_at(near_z(camera.view->depth)), view.near);
    copy_rows(camera.nearness_at(far_z(camera.view->depth)), view.far);
    copy_rows(camera.half_size, view.half_size);
    // A thousand roundings of a coordinate that is as large as the focal length, up to 1/16 pixel.
    // A looser bound would let many boxes through that lie between the pixels of a small image.
    constexpr double box_rounding = 0x1p-14;
    constexpr double most_box_error = 1.0 / 16;
    const double box_error =
        box_rounding * (1.0 / camera.pixel_angle + camera.half_size.maxCoeff());
    view.box_error = static_cast<float>(camera.perspective ? std::min(box_error, most_box_error)
                                                           : most_box_error);
    view.bias = depth_step * bias;
    view.perspective = camera.perspective;
    return view;
}

} // namespace

Rasteriser::Rasteriser(const RasterKernels& kernels, Team& team)
    : kernels_(&kernels), team_(&team), pool_(ScratchPool<RasterLists>::shared()) {}

void Rasteriser::draw(const Frame& frame, const Camera& camera, float bias, Surfaces& surfaces) {
    resize_images(images_, surfaces.pixels());
    view_ = view_of(camera, bias);
    draw_bins(frame, camera, aimed_at(images_, view_), surfaces);
}

void Rasteriser::list_translucent(const Camera& camera, const RasterLists& lists, int bins_a_side) {
    translucent_.clear();
    for (const RasterLists::Seen& seen : std::span(lists.seen).first(lists.in_frustum.size())) {
        if (seen.distance) {
            reserve_spare(translucent_, translucent_.size() + 1);
            translucent_.push_back({seen.item,
                                    {seen.bins.min() / bins_a_side, seen.bins.max() / bins_a_side},
                                    tie_margin(camera, seen.tolerance),
                                    *seen.distance});
        }
    }
    std::ranges::sort(translucent_, {}, [](const Translucent& one) {
        return std::pair(-one.distance, one.item.instance);
    });
    if (!translucent_.empty()) {
        overlays_.resize(team_->size());
        for (Overlay& overlay : overlays_) {
            resize_images(overlay.images, RasterScratch::pixels);
        }
    }
}

const SurfaceImages* Rasteriser::draw_translucent(std::size_t number, const Surfaces& surfaces,
                                                  std::size_t block, std::size_t worker) {
    const Translucent& one = translucent_[number];
    const std::size_t columns = surfaces.block_columns();
    if (!one.blocks.contains(Eigen::Vector2i(static_cast<int>(block % columns),
                                             static_cast<int>(block / columns)))) {
        return nullptr;
    }
    Overlay& overlay = overlays_[worker];
    overlay.block.x = surfaces.blocks()[block].x;
    overlay.block.y = surfaces.blocks()[block].y;
    const Window whole = surfaces.window(block);
    const Window window{0, block_size, whole.columns, whole.rows, false};
    const RasterItem* item = &one.item;
    const RasterJob job{&item, 1, area_of(window, 0, 0, block_size), window, one.ties, true};
    return kernels_->draw(job, aimed_at(overlay.images, view_), overlay.scratch, overlay.block)
               ? &overlay.images
               : nullptr;
}

void Rasteriser::draw_depth(const Frame& frame, const Camera& camera, float bias,
                            Surfaces& surfaces) {
    draw_bins(frame, camera, view_of(camera, bias), surfaces);
}

void Rasteriser::draw_bins(const Frame& frame, const Camera& camera, const RasterView& view,
                           Surfaces& surfaces) {
    const ScratchPool<RasterLists>::Lease lists(*pool_);
    lists->workers.resize(std::max(lists->workers.size(), team_->size()));
    cull_to_frustum(frame, *camera.view, lists->in_frustum);

    const std::size_t bins_a_side = surfaces.blocks().size() <= few_blocks ? 2 : 1; // Of a block.
    const std::size_t bin_size = block_size / bins_a_side;
    const std::size_t count = lists->in_frustum.size();
    // Placing one takes no time unless its BVH must be built or refit, as a mesh of its own may.
    const std::size_t each =
        std::clamp<std::size_t>(4 * count / (frame.meshes().size() + 1), 8, 64);
    const double eye_units = camera.view->pose.linear().inverse().rowwise().norm().maxCoeff();
    RasterLists::Seen* seen = room_for(lists->seen, count);
    team_->run(divide_up(count, each), [&](std::size_t job, std::size_t) {
        for (std::size_t i = job * each; i < std::min((job + 1) * each, count); ++i) {
            place(camera, *lists->in_frustum[i], static_cast<double>(bin_size), eye_units, seen[i]);
        }
    });
    const std::size_t columns = divide_up(surfaces.width(), bin_size);
    list_by_bin(columns, divide_up(surfaces.height(), bin_size), *lists);

    list_translucent(camera, *lists, static_cast<int>(bins_a_side));

    const auto block_of = [&](std::size_t bin) {
        return bin / columns / bins_a_side * surfaces.block_columns() + bin % columns / bins_a_side;
    };
    const auto draw_bin = [&](std::size_t bin, std::size_t worker, Block& block) {
        const Window window = surfaces.window(block_of(bin));
        const Span area = area_of(window, bin % columns % bins_a_side * bin_size,
                                  bin / columns % bins_a_side * bin_size, bin_size);
        const std::size_t first = bin == 0 ? 0 : lists->bins[bin - 1].end;
        const RasterLists::Bin& own = lists->bins[bin];
        kernels_->draw({lists->listed.data() + first, own.end - first, area, window,
                        view.depth != nullptr ? tie_margin(camera, own.tolerance) : TieMargin{},
                        false},
                       view, lists->workers[worker], block);
    };
    surfaces.set_drawn(view.bias, view.depth != nullptr ? &images_ : nullptr);
    if (bins_a_side == 1) {
        // Blocks side by side share a cache line in every row of every image.
        team_->run_apart(lists->bins.size(), [&](std::size_t bin, std::size_t worker) {
            surfaces.fill(bin, [&](Block& block) { draw_bin(bin, worker, block); });
        });
        return;
    }
    surfaces.fill_all([&](std::span<Block> blocks) {
        // The fullest bins tend to be at the top, toward the horizon, and should not come last.
        team_->run(lists->bins.size(), [&](std::size_t job, std::size_t worker) {
            const std::size_t bin = lists->bins.size() - 1 - job;
            draw_bin(bin, worker, blocks[block_of(bin)]);
        });
    });
}

} // namespace shadowvol::detail::sensing
