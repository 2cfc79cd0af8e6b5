#pragma once

#include "support/allocations.hpp"
#include "support/helpers.hpp"

#include <shadowvol/sensor.hpp>

namespace test {

/// A frame's soft shadows allocate nothing the second time, and are the same bits on any threads
/// and instructions.
inline void expect_steady_shares(const sv::Frame& frame, sv::ViewId view) {
    sv::SensorConfig config{.width = 100, .height = 75, .executor = thread_executor(1)};
    sv::Sensor first(config);
    first.render(frame, view);
    const std::size_t before = allocation_count();
    first.render(frame, view);
    EXPECT_EQ(allocation_count(), before);
    config.executor = thread_executor(3);
    for (const sv::InstructionSet set : instruction_sets()) {
        config.instruction_set = set;
        sv::Sensor other(config);
        other.render(frame, view);
        for (const sv::FrameLight& light : frame.lights()) {
            EXPECT_TRUE(std::ranges::equal(other.shares(light.id), first.shares(light.id)));
        }
    }
}

} // namespace test
