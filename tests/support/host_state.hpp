#pragma once

#include "common/gl_tools.hpp"

#include <map>

namespace test {

/// Every piece of GL state that a guest might plausibly disturb, by name.
using GlState = std::map<std::string, std::array<double, 4>>;

GlState capture_state(bool compatibility);

/// Leaves GL as an unkind host might, and makes it plain again at the end. The framebuffer and the
/// viewport stay.
class AwkwardState {
public:
    explicit AwkwardState(bool compatibility);
    AwkwardState(const AwkwardState&) = delete;
    AwkwardState& operator=(const AwkwardState&) = delete;
    ~AwkwardState();

private:
    bool compatibility_;
    demo::Program program_;
    demo::Geometry geometry_{{}, {}};
    std::array<GLuint, 3> textures_{};
    GLuint buffer_ = 0;
    GLuint sampler_ = 0;
};

} // namespace test
