#pragma once

#include "common/prop.hpp"
#include "sunlight/csv_input.hpp"
#include "sunlight/options.hpp"

#include <shadowvol/sun_query.hpp>

namespace sunlight {

namespace sv = shadowvol;

/// The areas of the model, a part or a triangle.
struct Areas {
    sv::LitArea whole{};
    sv::LitSides sides{};
};

/// What does not depend on any one sun. A list is empty unless the options ask for it.
struct Summary {
    /// For each row of the table.
    std::vector<Areas> sums{};
    std::vector<sv::SkyView> views{};
    /// For each triangle, whatever the rows are.
    std::vector<Areas> triangle_sums{};
    std::vector<sv::SkyView> triangle_views{};
    /// For each point, in place of all those.
    std::vector<sv::PointSum> point_sums{};
    std::vector<double> point_views{};
};

/// Measures a model, in the rows that the options ask for.
class Survey {
public:
    template <class Row>
    using Take = std::function<void(std::size_t sun, std::span<const Row> rows)>;

    /// Reads the model and the points.
    explicit Survey(const Options& options);

    [[nodiscard]] const demo::Model& model() const { return prop_.model; }
    /// Its occluders are the model's instances, in order.
    [[nodiscard]] const sv::Frame& frame() const { return frame_; }
    [[nodiscard]] const VectorTable& points() const { return points_; }
    /// As Model::up.
    [[nodiscard]] int up() const { return options_->up.value_or(model().up); }

    [[nodiscard]] Summary summarise(const VectorTable& suns);
    /// These two give each sun's rows in turn.
    void for_each_sun(const VectorTable& suns, const std::string& per, const Take<Areas>& take);
    void for_each_sun(const VectorTable& suns, const Take<float>& take);

private:
    [[nodiscard]] sv::Suns library_suns(const VectorTable& suns) const;
    /// Calls measure(sun, frame) with the scene's one light set to each sun.
    void shine_each(const VectorTable& suns,
                    const std::function<void(std::size_t, const sv::Frame&)>& measure);
    /// Joins the instances' rows into the model's, or into each part's.
    template <class Row>
    [[nodiscard]] std::vector<Row> joined(const std::vector<Row>& instances,
                                          const std::string& per) const;
    void find_sums(const VectorTable& suns, Summary& summary);
    void find_sky(Summary& summary);

    const Options* options_;
    sv::QueryConfig config_;
    sv::Service service_;
    demo::Prop prop_;
    VectorTable points_;
    sv::LightId light_;
    sv::Frame frame_;
};

} // namespace sunlight
