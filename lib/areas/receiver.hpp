#pragma once

#include "areas/disc.hpp"

#include <shadowvol/area_query.hpp>

namespace shadowvol::detail::areas {

/// A sum over faces. Moments are in the receiver's own space, so a huge world costs no precision.
struct Tally {
    void add(const Tally& other) {
        area += other.area;
        lit += other.lit;
        projected += other.projected;
        lit_moment += other.lit_moment;
        projected_moment += other.projected_moment;
    }

    [[nodiscard]] LitArea in_world(const Body& body) const;

    double area = 0.0;
    double lit = 0.0;
    double projected = 0.0;
    Vec3 lit_moment = Vec3::Zero();
    Vec3 projected_moment = Vec3::Zero();
};

/// Measures a run of an occluder's faces. It is one worker's scratch space.
class alignas(64) Receiver {
public:
    /// Fills the faces' entries in `results`. `tolerance` is a share of a face, under a disc.
    Tally measure(const Setting& setting, std::uint32_t first, std::uint32_t end, double tolerance,
                  std::span<LitArea> results);

private:
    /// A face that the light may reach.
    struct Exposed {
        std::uint32_t face = 0;
        unsigned shut = 0; ///< A bit for each gate.
        std::uint32_t first_stroke = 0;
        std::uint32_t strokes = 0;
        int base = 0;
        std::array<int, 4> rises{}; ///< The layers at its gates and its probe, less `base`.
        unsigned known = 3;         ///< The one of those at which it was given its count.
    };

    void find_exposed(std::uint32_t end);
    void list_touches(std::uint32_t end);
    void group_boxes();
    void descend(std::size_t level, std::size_t index, const ShaderList& above);
    std::span<const std::uint32_t> pick(const ShaderList& list, std::size_t first,
                                        std::size_t count);
    void draw_group(std::size_t first, std::size_t count, std::span<const std::uint32_t> shaders);
    void finish_face(std::size_t index, std::span<const Stroke> shadows);
    void sort_by_strokes();
    void count_layers_over_all();
    void spread(std::uint32_t start);
    void record_all();
    [[nodiscard]] Target target(std::size_t index) const;
    void record(std::uint32_t face, const Exposure& exposure);

    FaceGroup group_{};
    const Setting* setting_ = nullptr;
    std::uint32_t first_ = 0;
    double tolerance_ = 0.0;
    std::span<LitArea> results_;
    Tally tally_;

    std::vector<Exposed> exposed_;
    std::vector<std::uint32_t> places_; ///< Each face's index in `exposed_`, until it is counted.
    std::vector<const Touch*> touches_; ///< The head of each face's list.
    std::vector<Touch> touch_store_;
    std::vector<std::uint32_t> casters_;
    /// The exposed faces' boxes, and then levels of boxes around groups of them.
    std::vector<Box> boxes_;
    std::vector<std::size_t> levels_; ///< Where each starts, and where the last ends.
    std::vector<ShaderStore> lists_;  ///< For each level, the shaders that meet its current box.
    std::vector<std::uint32_t> picked_;
    std::vector<Stroke> group_strokes_;
    std::vector<Stroke> strokes_;
    std::vector<std::uint32_t> queue_;
    /// The exposed faces by their number of strokes, which spares the CPU many wrong guesses.
    std::vector<std::uint32_t> sorted_;
    std::size_t plain_ = 0; ///< How many of those have none.
    Sweep sweep_;
    DiscIntegral disc_;
};

} // namespace shadowvol::detail::areas
