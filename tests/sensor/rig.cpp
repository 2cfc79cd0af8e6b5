// Runs the shared cases through the sensor.

#include "cases/cases.hpp"

#include <shadowvol/sensor.hpp>

namespace test {

void CaseTest::SetUpTestSuite() {}
void CaseTest::TearDownTestSuite() {}

void CaseTest::expect_match(const Scene& scene, const Trial& trial) {
    // What is drawn and casts nothing is an occluder in a layer that the lights lack.
    constexpr std::uint32_t casting_layers = 1;
    std::array staged{Staged(scene, lamp),
                      Staged(scene, lamp, {.streams = {.layout = sv::StreamLayout::homogeneous}})};
    for (Staged& stage : staged) {
        for (const Object& object : scene.objects) {
            if (object.drawn && !object.casts) {
                stage.service.add_occluder({.mesh = stage.service.add_mesh(object.mesh.build()),
                                            .pose = object.pose,
                                            .layers = ~casting_layers});
            }
        }
    }
    sv::Sensor sensor({.width = scene.width, .height = scene.height});
    for (sv::Light light : trial.lights) {
        light.layers = casting_layers;
        const Referee referee(scene, light, {0.5, 0.5}, trial.least_cosine);
        for (const bool own_depth : {true, false}) {
            SCOPED_TRACE(::testing::Message() << "light " << light.position.transpose()
                                              << (own_depth ? ", own depth" : ", referee's depth"));
            std::vector<std::vector<std::uint32_t>> masks;
            const auto render = [&](const sv::Frame& frame, sv::ViewId view) {
                own_depth ? sensor.render(frame, view)
                          : sensor.render(frame, view, referee.depth());
                masks.emplace_back(sensor.mask().begin(), sensor.mask().end());
            };
            for (Staged& stage : staged) {
                stage.service.set_light(stage.light, light);
                render(next_frame(stage.service), stage.view);
            }
            render(staged[0].service.snapshot(), staged[0].view);
            expect_pass(referee.judge(mask_as_stencil(masks[0], scene, 0)), trial);
            EXPECT_TRUE(masks[0] == masks[1]) << "the layouts differ";
            EXPECT_TRUE(masks[0] == masks[2]) << "a snapshot differs";
        }
    }
}

demo::Image CaseTest::picture_of(const Scene& scene, Staged& staged) {
    sv::Sensor sensor({.width = scene.width, .height = scene.height});
    sensor.render(next_frame(staged.service), staged.view, Referee(scene, lamp).depth());
    return mask_as_stencil(sensor.mask(), scene, staged.light.slot);
}

} // namespace test
