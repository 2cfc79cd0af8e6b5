#include "gl/device/owner.hpp"

#include <shadowvol/gl/context.hpp>

#include <GL/glew.h>

namespace shadowvol::gl {

Renderer current_renderer() {
    detail::require_context();
    Renderer renderer{.name = reinterpret_cast<const char*>(glGetString(GL_RENDERER)),
                      .version = reinterpret_cast<const char*>(glGetString(GL_VERSION))};
    // GL has no query for it. Zink and D3D12 name the device beneath them.
    for (const char* known : {"llvmpipe", "softpipe", "SWR", "SwiftShader", "Software Rasterizer",
                              "Software Renderer", "Basic Render Driver"}) {
        renderer.software = renderer.software || renderer.name.find(known) != std::string::npos;
    }
    return renderer;
}

} // namespace shadowvol::gl
