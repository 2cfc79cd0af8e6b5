#include "gl/device/owner.hpp"
#include "support/fail.hpp"

#include <shadowvol/gl/context.hpp>

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <array>
#include <vector>

namespace shadowvol::gl {
namespace {

using shadowvol::detail::fail;

/// Makes OpenGL the thread's EGL API, and then the host's again.
class OpenGlApi {
public:
    OpenGlApi() : hosts_(eglQueryAPI()) { eglBindAPI(EGL_OPENGL_API); }
    OpenGlApi(const OpenGlApi&) = delete;
    OpenGlApi& operator=(const OpenGlApi&) = delete;
    ~OpenGlApi() { eglBindAPI(hosts_); }

private:
    EGLenum hosts_;
};

/// EGL 1.4 has all of these from EGL_KHR_create_context, but for 1.5's name for a debug context.
std::vector<EGLint> context_attributes(const HeadlessConfig& config, EGLint version, bool egl_1_5) {
    const EGLint profile = config.compatibility ? EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT
                                                : EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT;
    std::vector<EGLint> attributes{EGL_CONTEXT_MAJOR_VERSION,       version / 10,
                                   EGL_CONTEXT_MINOR_VERSION,       version % 10,
                                   EGL_CONTEXT_OPENGL_PROFILE_MASK, profile};
    if (config.debug) {
        attributes.push_back(egl_1_5 ? EGL_CONTEXT_OPENGL_DEBUG : EGL_CONTEXT_FLAGS_KHR);
        static_assert(EGL_CONTEXT_OPENGL_DEBUG_BIT_KHR == 1); // As is EGL_TRUE.
        attributes.push_back(EGL_TRUE);
    }
    attributes.push_back(EGL_NONE);
    return attributes;
}

// Displays are never terminated: EGL gives the whole process one for each device, and the host may
// be using it too.
class HeadlessContext final : public Context {
public:
    HeadlessContext(EGLDisplay display, EGLContext context)
        : display_(display), context_(context) {}

    ~HeadlessContext() override {
        if (detail::forked()) {
            return; // The driver would wait for threads that only the parent has.
        }
        const OpenGlApi api;
        if (eglGetCurrentContext() == context_) {
            release();
        }
        eglDestroyContext(display_, context_);
    }

    void make_current() override {
        detail::require_own_process();
        const OpenGlApi api;
        if (eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE) {
            fail(ErrorCode::unsupported, "eglMakeCurrent failed with error 0x", std::hex,
                 eglGetError(), ": release the context on its last thread first");
        }
    }

    void release() noexcept override {
        if (!detail::forked()) {
            const OpenGlApi api;
            eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        }
    }

    /// Null if the display cannot make one.
    static std::unique_ptr<Context> create(EGLDisplay display, EGLContext share,
                                           const HeadlessConfig& config) {
        EGLint major = 0;
        EGLint minor = 0;
        if (eglInitialize(display, &major, &minor) == EGL_FALSE) {
            return nullptr;
        }
        const OpenGlApi api;
        // Some drivers give exactly the version that is asked for.
        for (const EGLint version : {46, 45, 33}) {
            EGLContext context = eglCreateContext(
                display, EGL_NO_CONFIG_KHR, share,
                context_attributes(config, version, major > 1 || minor >= 5).data());
            if (context != EGL_NO_CONTEXT) {
                return std::make_unique<HeadlessContext>(display, context);
            }
        }
        return nullptr;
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
    const auto query =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    // The one without the suffix needs EGL 1.5.
    const auto display_of = reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(
        eglGetProcAddress("eglGetPlatformDisplayEXT"));
    if (query != nullptr && display_of != nullptr) {
        query(devices.size(), devices.data(), &count);
    }
    if (config.device < -1 || config.device >= count) {
        shadowvol::detail::reject("HeadlessConfig.device is ", config.device, " but EGL lists ",
                                  count, ": give a lower one, or -1 for the first that works");
    }
    for (EGLint i = 0; i < count; ++i) {
        if (config.device == -1 || config.device == i) {
            EGLDisplay display = display_of(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
            if (auto context = HeadlessContext::create(display, EGL_NO_CONTEXT, config)) {
                return context;
            }
        }
    }
    return nullptr;
}

} // namespace

std::unique_ptr<Context> headless_context(const HeadlessConfig& config) {
    detail::require_own_process();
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
