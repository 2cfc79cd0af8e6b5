#pragma once

#include "areas/disc_integral.hpp"

#include <shadowvol/area_query.hpp>

namespace shadowvol::detail::areas {

/// A sum over faces. Moments are in the receiver's own space, so a huge world costs no precision.
struct AreaSum {
    void add(const AreaSum& other) {
        area += other.area;
        lit += other.lit;
        projected += other.projected;
        lit_moment += other.lit_moment;
        projected_moment += other.projected_moment;
    }

    [[nodiscard]] LitArea in_world(const LitInstance& instance) const;

    double area = 0.0;
    double lit = 0.0;
    double projected = 0.0;
    Vec3 lit_moment = Vec3::Zero();
    Vec3 projected_moment = Vec3::Zero();
};

/// Measures a run of an occluder's faces. It is one worker's scratch space.
class alignas(64) FaceIntegrator {
public:
    /// Fills the faces' entries in `results`. `tolerance` is a share of a face, under a disc.
    AreaSum measure(const Receiver& receiver, std::uint32_t first, std::uint32_t end,
                    double tolerance, std::span<LitArea> results);

private:
    /// A face that the light may reach.
    struct Exposed {
        std::uint32_t face = 0;
        unsigned spoiled = 0; ///< A bit for each edge sample.
        std::uint32_t first_segment = 0;
        std::uint32_t segments = 0;
        int base = 0;
        std::array<int, 4>
            rises{};        ///< The layers at its edge samples and its inner sample, less `base`.
        unsigned known = 3; ///< The one of those at which it was given its count.
    };

    void find_exposed(std::uint32_t end);
    void list_contacts(std::uint32_t end);
    void group_boxes();
    void descend(std::size_t level, std::size_t index, const EdgeBoxes& above);
    std::span<const std::uint32_t> pick(const EdgeBoxes& list, std::size_t first,
                                        std::size_t count);
    void project_group(std::size_t first, std::size_t count, std::span<const std::uint32_t> edges);
    void finish_face(std::size_t index, std::span<const Segment> shadows);
    void sort_by_segments();
    void count_all();
    void spread(std::uint32_t start);
    void record_all();
    [[nodiscard]] ShadedFace target(std::size_t index) const;
    void record(std::uint32_t face, const Exposure& exposure);

    FaceGroup group_{};
    const Receiver* receiver_ = nullptr;
    std::uint32_t first_ = 0;
    double tolerance_ = 0.0;
    std::span<LitArea> results_;
    AreaSum sum_;

    std::vector<Exposed> exposed_;
    std::vector<std::uint32_t> places_; ///< Each face's index in `exposed_`, until it is counted.
    std::vector<const ContactLink*> contacts_; ///< The head of each face's list.
    std::vector<ContactLink> links_;
    std::vector<std::uint32_t> blockers_;
    /// The exposed faces' boxes, and then levels of boxes around groups of them.
    std::vector<CullBox> boxes_;
    std::vector<std::size_t> levels_; ///< Where each starts, and where the last ends.
    std::vector<EdgeStore> lists_;    ///< For each level, the edges that meet its current box.
    std::vector<std::uint32_t> picked_;
    std::vector<Segment> group_segments_;
    std::vector<Segment> segments_;
    std::vector<std::uint32_t> queue_;
    /// The exposed faces by their number of segments, which spares the CPU many wrong guesses.
    std::vector<std::uint32_t> sorted_;
    std::size_t plain_ = 0; ///< How many of those have none.
    PlaneSweep sweep_;
    DiscIntegral disc_;
};

} // namespace shadowvol::detail::areas
