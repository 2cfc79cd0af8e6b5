#include "render/stage.hpp"

#include "common/colour.hpp"

namespace render {
namespace {

using demo::paint;
using demo::place;
constexpr double tau = 2.0 * std::numbers::pi;

/// An open lantern: a dome of loose diamonds, with no thickness and no consistent winding.
demo::Mesh lantern() {
    constexpr int columns = 20;
    constexpr int rows = 7;
    const auto point = [](double column, double row) {
        const double rise = row / rows * 0.22 * tau;
        return sv::Vector3d(std::cos(rise) * std::cos(column / columns * tau),
                            1.35 * std::sin(rise),
                            std::cos(rise) * std::sin(column / columns * tau));
    };
    demo::Mesh mesh;
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column) {
            mesh.append({{point(column, row + 0.5), point(column + 0.5, row),
                          point(column + 1, row + 0.5), point(column + 0.5, row + 1)},
                         {0, 1, 2, 0, 3, 2}});
        }
    }
    return mesh;
}

demo::Model built_in_model() {
    demo::Model model{
        .meshes = {demo::knot(720, 64), lantern(), demo::sphere(96), demo::cube(),
                   demo::torus(192, 96, 0.22)},
        .names = {"knot", "lantern", "sphere", "cube", "ring"},
        .instances = {{0, place({-1.9, 1.62, 0.0}, {1.5, 1.5, 1.5}, {0, 0.5, 0})},
                      {1, place({2.0, 0.0, 0.7}, {1.15, 1.15, 1.15})},
                      {2, place({-0.3, 0.4, 2.6}, {0.4, 0.4, 0.4})},
                      {3, place({-3.7, 0.3, 2.3}, {0.3, 0.3, 0.3}, {0, 0.6, 0})},
                      {4, place({4.6, 0.85, -1.2}, {0.7, 0.7, 0.7}, {tau / 4, 0, 0})}}};
    for (int i = 0; i < 9; ++i) {
        const double angle = 0.26 * (i - 4);
        const double height = 0.7 + 0.1 * (8 - i);
        model.instances.push_back(
            {3, place({5.5 * std::sin(angle), height, 1.0 - 5.0 * std::cos(angle)},
                      {0.16, height, 0.16}, {0, -angle, 0})});
    }
    return model;
}

} // namespace

Stage::Stage(const Options& options, sv::Service& service) : options_(&options) {
    for (const std::string& path : options.models) {
        props_.push_back(
            Prop::read(path, options.up ? demo::Axes::own : demo::Axes::y_up, demo::Detail::looks));
    }
    if (props_.empty()) {
        props_.push_back({.name = "built-in scene", .model = built_in_model()});
    }
    upright_ = demo::upright(options.up.value_or(1));
    const sv::Pose turn = options.models.empty() ? sv::Pose::Identity() : upright_;
    for (Prop& prop : props_) {
        prop.place(service, turn, paint(0.8, 0.76, 0.7));
        for (const demo::Model::Instance& instance : prop.model.instances) {
            bounds_.extend(demo::bounds_of(prop.model.meshes[instance.mesh], turn * instance.pose));
        }
    }
    if (const double diagonal = bounds_.diagonal().norm(); diagonal > 0.0) {
        radius_ = diagonal / 2;
    }
    if (!options.no_ground) {
        // Just below the model, so that it does not fight with a flat base for the same pixels.
        const sv::Vector3d middle(bounds_.center().x(), bounds_.min().y() - 1e-4 * radius_,
                                  bounds_.center().z());
        service.add_occluder({.mesh = service.add_mesh(demo::sheet(16).build()),
                              .pose = place(middle, sv::Vector3d::Constant(12 * radius_)),
                              .material = service.add_material(paint(0.55, 0.55, 0.55))});
    }
    add_lights(service);
}

bool Stage::is_plain() const {
    const auto plain = [](const demo::Look& look) {
        const auto& [colour, texture] = look.material;
        return look.normals.empty() && look.colours.empty() && !texture &&
               (!colour || colour->w() == 1.0F);
    };
    return std::ranges::all_of(
        props_, [&](const Prop& prop) { return std::ranges::all_of(prop.model.looks, plain); });
}

void Stage::add_lights(sv::Service& service) const {
    const auto add = [&](sv::Light light, const sv::Vector3d& colour) {
        // A lamp is made as wide as a sun, seen from the middle of the scene.
        const double angle = options_->sun_radius_degrees * tau / 360;
        if (light.position.w() == 0.0) {
            light.angular_radius = angle;
        } else {
            light.radius =
                std::sin(angle) * (light.position.hnormalized() - bounds_.center()).norm();
        }
        service.add_light(demo::tinted(light, colour));
    };
    const std::array<sv::Vector3d, 4> colours{
        {{1.0, 0.9, 0.75}, {0.2, 0.3, 0.55}, {0.5, 0.2, 0.2}, {0.2, 0.4, 0.2}}};
    for (std::size_t i = 0; i < options_->lights.size(); ++i) {
        add({.position = upright_.matrix() * sv::Vector4d(options_->lights[i].data())},
            colours[i % colours.size()]);
    }
    if (!options_->lights.empty()) {
        return;
    }
    if (options_->models.empty()) {
        add(sv::Light::point({-5.5, 5.0, -3.0}, 17.0), {0.16, 0.55, 1.0});
        add(sv::Light::point({2.0, 1.05, 0.7}, 7.5), {3.0, 1.35, 0.3});
        sv::Light spot = sv::Light::spot({3.5, 6.0, 8.0}, {-5.3, -5.5, -8.0}, 0.75, 24.0);
        spot.spot_exponent = 15.0; // It has faded out by its rim.
        add(spot, {1.1, 0.27, 0.48});
    } else {
        add(sv::Light::point(bounds_.center() + radius_ * sv::Vector3d(-2.2, 2.8, 1.8)),
            colours[0]);
        add(sv::Light::directional({1.0, 0.9, 0.35}), colours[1]);
    }
}

sv::View Stage::view(sv::DepthConvention depth) const {
    const Options& options = *options_;
    const double fov_y = options.fov_degrees * tau / 360;
    const double aspect = static_cast<double>(options.width) / options.height;
    const double narrowest = std::atan(std::tan(fov_y / 2) * std::min(aspect, 1.0));
    const bool built_in = options.models.empty();

    sv::Vector3d target = built_in ? sv::Vector3d(0.1, 0.6, 0.3) : sv::Vector3d(bounds_.center());
    if (options.target) {
        target = upright_ * sv::Vector3d(options.target->data());
    }
    const double distance = (built_in ? 0.53 : 1.05) * radius_ / std::sin(narrowest);
    sv::Vector3d eye =
        target + distance * sv::Vector3d(built_in ? 0.1 : 0.4, 0.5, 1.0).normalized();
    if (options.eye) {
        eye = upright_ * sv::Vector3d(options.eye->data());
    }
    // Reversed float depth is as good with a near plane very close. The usual kind is not.
    const double z_near = (depth == sv::DepthConvention::one_to_zero ? 1e-3 : 3e-2) *
                          std::min((eye - target).norm(), radius_);

    sv::View view{.pose = sv::look_at(eye, target), .depth = depth, .environment = demo::night()};
    view.projection = sv::perspective({.fov_y = fov_y,
                                       .aspect = aspect,
                                       .z_near = options.z_near.value_or(z_near),
                                       .depth = depth});
    if (options.method != "auto") {
        view.method =
            options.method == "zpass" ? sv::StencilMethod::z_pass : sv::StencilMethod::z_fail;
    }
    view.keep_caps = !options.debug.empty();
    return view;
}

} // namespace render
