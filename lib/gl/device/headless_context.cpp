#include "support/fail.hpp"

#include <shadowvol/gl/context.hpp>

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <array>

namespace shadowvol::gl {
namespace {

using shadowvol::detail::fail;

// Displays are never terminated: EGL gives the whole process one for each device, and the host may
// be using it too.
class HeadlessContext final : public Context {
public:
    HeadlessContext(EGLDisplay display, EGLContext context)
        : display_(display), context_(context) {}

    ~HeadlessContext() override {
        if (eglGetCurrentContext() == context_) {
            release();
        }
        eglDestroyContext(display_, context_);
    }

    void make_current() override {
        eglBindAPI(EGL_OPENGL_API);
        if (eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE) {
            fail(ErrorCode::unsupported, "eglMakeCurrent failed with error 0x", std::hex,
                 eglGetError(), ": release the context on its last thread first");
        }
    }

    void release() noexcept override {
        eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    }

    /// Null if the display cannot make one.
    static std::unique_ptr<Context> create(EGLDisplay display, EGLContext share,
                                           const HeadlessConfig& config) {
        if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE) {
            return nullptr;
        }
        const EGLenum hosts_api = eglQueryAPI();
        eglBindAPI(EGL_OPENGL_API);
        const EGLint profile = config.compatibility ? EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT
                                                    : EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT;
        EGLContext context = EGL_NO_CONTEXT;
        // Some drivers give exactly the version that is asked for.
        for (const EGLint version : {46, 45, 33}) {
            const std::array<EGLint, 9> attributes{EGL_CONTEXT_MAJOR_VERSION,
                                                   version / 10,
                                                   EGL_CONTEXT_MINOR_VERSION,
                                                   version % 10,
                                                   EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                                   profile,
                                                   EGL_CONTEXT_OPENGL_DEBUG,
                                                   config.debug ? EGL_TRUE : EGL_FALSE,
                                                   EGL_NONE};
            context = eglCreateContext(display, EGL_NO_CONFIG_KHR, share, attributes.data());
            if (context != EGL_NO_CONTEXT) {
                break;
            }
        }
        eglBindAPI(hosts_api);
        return context == EGL_NO_CONTEXT ? nullptr
                                         : std::make_unique<HeadlessContext>(display, context);
    }

    [[nodiscard]] std::unique_ptr<Context> create_shared(const HeadlessConfig& config) const {
        return create(display_, context_, config);
    }

private:
    EGLDisplay display_;
    EGLContext context_;
};

std::unique_ptr<Context> create_on_device(const HeadlessConfig& config) {
    std::array<EGLDeviceEXT, 64> devices{};
    EGLint count = 0;
    if (const auto query =
            reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"))) {
        query(devices.size(), devices.data(), &count);
    }
    if (config.device < -1 || config.device >= count) {
        shadowvol::detail::reject("HeadlessConfig.device is ", config.device, " but EGL lists ",
                                  count, ": give a lower one, or -1 for the first that works");
    }
    for (EGLint i = 0; i < count; ++i) {
        if (config.device == -1 || config.device == i) {
            EGLDisplay display =
                eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
            if (auto context = HeadlessContext::create(display, EGL_NO_CONTEXT, config)) {
                return context;
            }
        }
    }
    return nullptr;
}

} // namespace

std::unique_ptr<Context> headless_context(const HeadlessConfig& config) {
    const auto* share = dynamic_cast<const HeadlessContext*>(config.share_with);
    if (share == nullptr && config.share_with != nullptr) {
        shadowvol::detail::reject("HeadlessConfig.share_with is the host's own context: give one "
                                  "from headless_context(), or make the shared one yourself");
    }
    auto context = share != nullptr ? share->create_shared(config) : create_on_device(config);
    if (!context) {
        fail(ErrorCode::unsupported, "no EGL device offers OpenGL 3.3: install a GL driver "
                                     "(on Debian, libegl-mesa0 and libgl1-mesa-dri need no GPU)");
    }
    return context;
}

} // namespace shadowvol::gl
