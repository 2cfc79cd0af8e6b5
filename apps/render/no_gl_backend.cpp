// Takes the place of gl_backend.cpp where the library is built without GL.

#include "render/backend.hpp"

namespace render {

Shot draw_with_gl(const Options& /*options*/, const Stage& /*stage*/, sv::Service& /*service*/) {
    throw NoGl("this program was built without OpenGL");
}

} // namespace render
