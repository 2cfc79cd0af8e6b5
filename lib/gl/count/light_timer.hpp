#pragma once

#include "gl/device/saved_state.hpp"

#include <shadowvol/gl/stencil_pass.hpp>

namespace shadowvol::gl::detail {

/// A ring of timestamp queries. Unlike elapsed-time queries, they can nest within the host's.
class LightTimer {
public:
    void begin(const LightTime& what);
    void end();
    std::vector<LightTime> take_finished(const Capabilities& gl);

private:
    struct Measurement {
        Object<Kind::query> start;
        Object<Kind::query> stop;
        LightTime what;
    };

    static constexpr std::size_t capacity = 4096;

    std::vector<Measurement> ring_;
    std::size_t taken_ = 0;
    std::size_t ended_ = 0;
};

} // namespace shadowvol::gl::detail
