#include "gl/count/light_timer.hpp"

namespace shadowvol::gl::detail {

void LightTimer::begin(const LightTime& what) {
    if (ended_ % capacity == ring_.size()) {
        ring_.reserve(capacity);
        ring_.emplace_back();
    }
    taken_ += ended_ - taken_ == capacity ? 1 : 0;
    Measurement& measurement = ring_[ended_ % capacity];
    measurement.what = what;
    glQueryCounter(measurement.start, GL_TIMESTAMP);
}

void LightTimer::end() {
    glQueryCounter(ring_[ended_++ % capacity].stop, GL_TIMESTAMP);
}

std::vector<LightTime> LightTimer::take_finished(const Capabilities& gl) {
    const Saved<QueryState> saved(gl);
    std::vector<LightTime> times;
    for (; taken_ < ended_; ++taken_) {
        const Measurement& measurement = ring_[taken_ % capacity];
        GLint available = GL_FALSE;
        glGetQueryObjectiv(measurement.stop, GL_QUERY_RESULT_AVAILABLE, &available);
        if (available == GL_FALSE) {
            break;
        }
        GLint64 start = 0;
        GLint64 stop = 0;
        glGetQueryObjecti64v(measurement.start, GL_QUERY_RESULT, &start);
        glGetQueryObjecti64v(measurement.stop, GL_QUERY_RESULT, &stop);
        times.emplace_back(measurement.what).time = std::chrono::nanoseconds(stop - start);
    }
    return times;
}

} // namespace shadowvol::gl::detail
